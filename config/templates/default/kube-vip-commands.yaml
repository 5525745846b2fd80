# On the first node admin.conf has no rights until kubeadm has reached the endpoint, which kube-vip
# must raise first. cloud-init writes the first of these two files, Ignition the second.
- >-
  if grep -qs 'kind: InitConfiguration' /run/kubeadm/kubeadm.yaml /etc/kubeadm.yml; then
  sed -i '/ path: /s/admin.conf/super-admin.conf/' /etc/kubernetes/manifests/kube-vip.yaml; fi
