# Without a name, kubeadm takes the host name.
nodeRegistration:
  kubeletExtraArgs:
    - { name: cloud-provider, value: external }
