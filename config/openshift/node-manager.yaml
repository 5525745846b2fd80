# The account in the kubeconfig Secret of a cluster that manages itself. No pod runs as it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capv-node-manager
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capv-system-node-manager-role
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
rules:
  # Cluster API's health probe.
  - nonResourceURLs: [/]
    verbs: [get]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, patch, delete]
  # To drain.
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  # To wait for volumes to detach, and to check a stretched cluster's storage.
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, volumeattachments]
    verbs: [list]
  # For `kubeletCertificates: Approve`.
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    verbs: [patch]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client-kubelet, kubernetes.io/kubelet-serving]
    verbs: [approve]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capv-system-node-manager-rolebinding
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capv-system-node-manager-role
subjects:
  - kind: ServiceAccount
    name: capv-node-manager
    namespace: capv-system
