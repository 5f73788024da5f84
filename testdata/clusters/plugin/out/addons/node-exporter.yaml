commonLabels:
  owner: platform
tolerations: []
