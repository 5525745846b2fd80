joinConfiguration:
  #include node-registration
#include guest
preKubeadmCommands:
  #include hostname-commands
