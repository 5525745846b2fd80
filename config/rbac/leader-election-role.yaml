apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capv-leader-election-role
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capv-leader-election-rolebinding
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capv-leader-election-role
subjects:
  - kind: ServiceAccount
    name: capv-manager
    namespace: capv-system
