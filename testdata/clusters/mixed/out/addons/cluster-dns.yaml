{
  "apiVersion": "v1",
  "kind": "Service",
  "metadata": {
    "name": "cluster-dns",
    "namespace": "kube-system"
  },
  "spec": {
    "clusterIP": "10.3.0.53",
    "ports": [
      {
        "name": "dns",
        "port": 53,
        "protocol": "UDP"
      },
      {
        "name": "dns-tcp",
        "port": 53,
        "protocol": "TCP"
      }
    ],
    "selector": {
      "k8s-app": "kube-dns"
    }
  }
}
