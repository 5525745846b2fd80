apiVersion: v1
kind: Pod
metadata:
  name: kube-vip
  namespace: kube-system
spec:
  hostNetwork: true
  containers:
    - name: kube-vip
      image: ghcr.io/kube-vip/kube-vip:v0.6.4
      args: [manager]
      env:
        #include kube-vip-endpoint
        - { name: vip_cidr, value: '32' }
        - { name: vip_arp, value: 'true' }
        - { name: cp_enable, value: 'true' }
        - { name: cp_namespace, value: kube-system }
        # It also announces Services of type LoadBalancer that have an address.
        - { name: svc_enable, value: 'true' }
        - { name: svc_election, value: 'true' }
        - { name: vip_leaderelection, value: 'true' }
        - { name: vip_leaseduration, value: '15' }
        - { name: vip_renewdeadline, value: '10' }
        - { name: vip_retryperiod, value: '2' }
      securityContext:
        capabilities:
          add: [NET_ADMIN, NET_RAW]
      volumeMounts:
        - { name: kubeconfig, mountPath: /etc/kubernetes/admin.conf }
        - { name: hosts, mountPath: /etc/hosts }
  volumes:
    - { name: kubeconfig, hostPath: { path: /etc/kubernetes/admin.conf } }
    - { name: hosts, hostPath: { path: /etc/kube-vip.hosts, type: File } }
