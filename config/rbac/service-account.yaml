apiVersion: v1
kind: ServiceAccount
metadata:
  name: capv-manager
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
