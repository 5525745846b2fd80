clusterNetwork:
  pods:
    cidrBlocks: [192.168.0.0/16]
