apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: '${CLUSTER_NAME}-cloud-provider'
  #include membership
spec:
  # So that a new password or thumbprint reaches the workload cluster.
  strategy: Reconcile
  clusterSelector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
  resources:
    - { kind: Secret, name: '${CLUSTER_NAME}-cloud-provider' }
    - { kind: ConfigMap, name: '${CLUSTER_NAME}-cloud-provider' }
---
apiVersion: v1
kind: Secret
metadata:
  name: '${CLUSTER_NAME}-cloud-provider'
  #include membership
type: addons.cluster.x-k8s.io/resource-set
stringData:
  credentials.yaml: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: cloud-provider-vsphere-credentials
      namespace: kube-system
    stringData:
      server_0: '${VSPHERE_SERVER}'
      username_0: |2-
        ${VSPHERE_USERNAME}
      password_0: |2-
        ${VSPHERE_PASSWORD}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: '${CLUSTER_NAME}-cloud-provider'
  #include membership
data:
  cloud-provider.yaml: |
    #include cloud-provider-manifests
