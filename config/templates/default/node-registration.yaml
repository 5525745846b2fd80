nodeRegistration:
  name: '{{ local_hostname }}'
  kubeletExtraArgs:
    - { name: cloud-provider, value: external }
