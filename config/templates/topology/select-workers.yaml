matchResources:
  machineDeploymentClass:
    names: ['${CLUSTER_CLASS_NAME:=template}-worker']
