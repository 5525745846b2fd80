# To store objects anew as v1beta2, and then record on the provider's own CRDs that this is done.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capv-system-migration-role
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
    resourceNames:
      - vsphereclusteridentities.infrastructure.cluster.x-k8s.io
      - vsphereclusters.infrastructure.cluster.x-k8s.io
      - vsphereclustertemplates.infrastructure.cluster.x-k8s.io
      - vspheredeploymentzones.infrastructure.cluster.x-k8s.io
      - vspherefailuredomains.infrastructure.cluster.x-k8s.io
      - vspheremachines.infrastructure.cluster.x-k8s.io
      - vspheremachinetemplates.infrastructure.cluster.x-k8s.io
      - vspherevms.infrastructure.cluster.x-k8s.io
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions/status]
    verbs: [patch]
    resourceNames:
      - vsphereclusteridentities.infrastructure.cluster.x-k8s.io
      - vsphereclusters.infrastructure.cluster.x-k8s.io
      - vsphereclustertemplates.infrastructure.cluster.x-k8s.io
      - vspheredeploymentzones.infrastructure.cluster.x-k8s.io
      - vspherefailuredomains.infrastructure.cluster.x-k8s.io
      - vspheremachines.infrastructure.cluster.x-k8s.io
      - vspheremachinetemplates.infrastructure.cluster.x-k8s.io
      - vspherevms.infrastructure.cluster.x-k8s.io
  # The manager's role covers the other kinds.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [vsphereclustertemplates, vspheremachinetemplates]
    verbs: [list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capv-system-migration-rolebinding
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capv-system-migration-role
subjects:
  - kind: ServiceAccount
    name: capv-manager
    namespace: capv-system
