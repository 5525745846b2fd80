securityContext: { runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532 }
volumeMounts:
  - { name: config, mountPath: /etc/cloud, readOnly: true }
  - { name: socket, mountPath: /csi }
envFrom:
  - secretRef: { name: vsphere-csi-environment }
env:
  - { name: VSPHERE_CSI_CONFIG, value: /etc/cloud/csi-vsphere.conf }
  - { name: CSI_NAMESPACE, value: vmware-system-csi }
  - { name: LOGGER_LEVEL, value: PRODUCTION }
  - { name: INCLUSTER_CLIENT_QPS, value: '100' }
  - { name: INCLUSTER_CLIENT_BURST, value: '100' }
