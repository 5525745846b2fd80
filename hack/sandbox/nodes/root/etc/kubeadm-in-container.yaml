---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# It then tolerates the limits and OOM scores that it may not set.
featureGates: { KubeletInUserNamespace: true }
# The swap and the disk are the host's.
failSwapOn: false
evictionHard: { nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0% }
imageGCHighThresholdPercent: 100
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
# Zero leaves the host's settings alone.
conntrack: { maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s }
