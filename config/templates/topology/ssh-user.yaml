valueFrom:
  template: |
    - name: capv
      sudo: ALL=(ALL) NOPASSWD:ALL
      sshAuthorizedKeys: [{{ toJson .sshKey }}]
