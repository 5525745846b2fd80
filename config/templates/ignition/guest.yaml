format: ignition
ignition:
  containerLinuxConfig:
    strict: true
    additionalConfig: |
      systemd:
        units:
          - name: kubeadm.service
            enabled: true
            dropins:
              - name: 10-wait.conf
                contents: |
                  [Unit]
                  Wants=containerd.service network-online.target
                  After=containerd.service network-online.target
users:
  - name: core
    sudo: ALL=(ALL) NOPASSWD:ALL
    sshAuthorizedKeys: [${VSPHERE_SSH_AUTHORIZED_KEY:= }]
