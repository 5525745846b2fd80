# kube-vip reaches its own node's API server under the name "kubernetes".
- path: /etc/kube-vip.hosts
  owner: root:root
  permissions: '0644'
  content: |
    127.0.0.1 localhost kubernetes
