# Lets the manager get a token of that one account, and store it in that one namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capv-token-role
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
rules:
  - apiGroups: ['']
    resources: [serviceaccounts/token]
    resourceNames: [capv-node-manager]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capv-token-rolebinding
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capv-token-role
subjects:
  - kind: ServiceAccount
    name: capv-manager
    namespace: capv-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capv-kubeconfig-role
  namespace: ${SELF_MANAGED_NAMESPACE}
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
rules:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capv-kubeconfig-rolebinding
  namespace: ${SELF_MANAGED_NAMESPACE}
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capv-kubeconfig-role
subjects:
  - kind: ServiceAccount
    name: capv-manager
    namespace: capv-system
