users:
  - name: capv
    sudo: ALL=(ALL) NOPASSWD:ALL
    sshAuthorizedKeys: [${VSPHERE_SSH_AUTHORIZED_KEY:= }]
