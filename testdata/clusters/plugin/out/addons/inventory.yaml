apiVersion: v1
kind: Namespace
metadata:
  name: inventory
---
apiVersion: v1
data:
  cluster: plugin
  owner: platform
kind: ConfigMap
metadata:
  name: cluster
  namespace: inventory
