# A patch of the ClusterClass sets it.
bindPort: 6443
