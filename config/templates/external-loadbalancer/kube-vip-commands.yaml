# The load balancer holds the endpoint, so kube-vip needs no preparation.
