apiVersion: v1
kind: Secret
metadata:
  name: capv-manager-bootstrap-credentials
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
type: Opaque
stringData:
  # clusterctl pastes values in without escaping them. A block scalar takes any one line as it is.
  credentials.yaml: |
    username: |2-
      ${VSPHERE_USERNAME}
    password: |2-
      ${VSPHERE_PASSWORD}
