apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: capv-ts
  namespace: capv-system
spec:
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-vsphere
      control-plane: controller-manager
  podMetricsEndpoints:
    - port: metrics
      scheme: https
      authorization:
        credentials: { name: capv-metrics-reader-token, key: token }
      # Metrics are served with the webhooks' certificate.
      tlsConfig:
        serverName: capv-webhook-service.capv-system.svc
        ca:
          secret: { name: capv-webhook-service-cert, key: ca.crt }
      relabelings:
        - { action: replace, targetLabel: job, replacement: capv-ts }
