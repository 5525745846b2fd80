template: |-
  ${VSPHERE_TEMPLATE}
datacenter: |-
  ${VSPHERE_DATACENTER}
datastore: |-
  ${VSPHERE_DATASTORE}
# Admission drops an empty one.
storagePolicyName: |-
  ${VSPHERE_STORAGE_POLICY:= }
folder: |-
  ${VSPHERE_FOLDER}
resourcePool: |-
  ${VSPHERE_RESOURCE_POOL}
network:
  devices:
    - networkName: |-
        ${VSPHERE_NETWORK}
      #include addressing
# A linked clone if the template has a snapshot; otherwise a full clone, grown to diskGiB.
diskGiB: 25
numCPUs: 2
memoryMiB: 8192
powerOffMode: trySoft
