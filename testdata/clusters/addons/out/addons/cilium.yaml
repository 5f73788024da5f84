cni:
  chainingMode: portmap
hubble:
  enabled: false
ipam:
  mode: kubernetes
kubeProxyReplacement: false
operator:
  replicas: 1
  tolerations:
    - operator: Exists
routingMode: tunnel
tunnelProtocol: vxlan
