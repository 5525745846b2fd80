dhcp4: true
