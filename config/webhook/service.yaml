apiVersion: v1
kind: Service
metadata:
  name: capv-webhook-service
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
spec:
  selector:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    control-plane: controller-manager
  ports:
    - port: 443
      targetPort: webhook-server
