apiVersion: v1
kind: Secret
metadata:
  name: '${CLUSTER_NAME}'
  #include membership
stringData:
  username: |2-
    ${VSPHERE_USERNAME}
  password: |2-
    ${VSPHERE_PASSWORD}
