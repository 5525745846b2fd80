apiVersion: v1
kind: ServiceAccount
metadata:
  name: capv-metrics-reader
  namespace: capv-system
---
# Kubernetes fills in the token. A PodMonitor can take one only from a Secret.
apiVersion: v1
kind: Secret
metadata:
  name: capv-metrics-reader-token
  namespace: capv-system
  annotations:
    kubernetes.io/service-account.name: capv-metrics-reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capv-system-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capv-system-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capv-system-metrics-reader
subjects:
  - kind: ServiceAccount
    name: capv-metrics-reader
    namespace: capv-system
