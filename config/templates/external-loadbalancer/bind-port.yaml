# Whichever port the load balancer listens on.
bindPort: 6443
