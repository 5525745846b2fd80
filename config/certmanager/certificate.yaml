apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capv-selfsigned-issuer
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capv-serving-cert
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
spec:
  secretName: capv-webhook-service-cert
  dnsNames:
    - capv-webhook-service.capv-system.svc
    - capv-webhook-service.capv-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capv-selfsigned-issuer
