apiVersion: v1
kind: Namespace
metadata:
  name: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
