# A patch of the ClusterClass adds the pod.
files:
  #include kube-vip-hosts
