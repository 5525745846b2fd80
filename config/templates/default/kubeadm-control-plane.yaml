clusterConfiguration:
  controllerManager:
    extraArgs:
      - { name: cloud-provider, value: external }
initConfiguration:
  localAPIEndpoint:
    #include bind-port
  #include node-registration
joinConfiguration:
  controlPlane:
    localAPIEndpoint:
      #include bind-port
  #include node-registration
#include guest
preKubeadmCommands:
  #include hostname-commands
  #include kube-vip-commands
#include kube-vip-files
