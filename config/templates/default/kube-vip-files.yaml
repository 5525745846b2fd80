files:
  #include kube-vip-hosts
  - path: /etc/kubernetes/manifests/kube-vip.yaml
    owner: root:root
    permissions: '0644'
    content: |
      #include kube-vip-pod
