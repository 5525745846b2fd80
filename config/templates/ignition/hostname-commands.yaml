# Ignition does not read guestinfo.metadata. These lines run in one shell, which stops at a failure.
- metadata=$(PATH="$PATH:/usr/share/oem/bin" vmtoolsd --cmd 'info-get guestinfo.metadata')
- >-
  node=$(echo "$metadata" | base64 -d | sed -n 's/^local-hostname: *//p' | tr -d '"')
- test -n "$node"
- hostnamectl set-hostname "$node"
- echo "127.0.0.1 $node" >> /etc/hosts
