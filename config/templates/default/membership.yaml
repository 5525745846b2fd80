namespace: '${NAMESPACE}'
labels:
  cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
