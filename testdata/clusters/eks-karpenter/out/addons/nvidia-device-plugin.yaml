apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kac-nvidia-device-plugin
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kac-nvidia-device-plugin
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kac-nvidia-device-plugin
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: node.kubernetes.io/instance-type
                    operator: In
                    values:
                      - p5.48xlarge
                  - key: nvidia.com/gpu.deploy.device-plugin
                    operator: NotIn
                    values:
                      - "false"
                  - key: eks.amazonaws.com/compute-type
                    operator: NotIn
                    values:
                      - auto
                      - hybrid
              - matchExpressions:
                  - key: karpenter.k8s.aws/instance-gpu-manufacturer
                    operator: In
                    values:
                      - nvidia
                  - key: nvidia.com/gpu.deploy.device-plugin
                    operator: NotIn
                    values:
                      - "false"
                  - key: eks.amazonaws.com/compute-type
                    operator: NotIn
                    values:
                      - auto
                      - hybrid
      automountServiceAccountToken: false
      containers:
        - image: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
          name: plugin
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - mountPath: /var/lib/kubelet/device-plugins
              name: device-plugins
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      volumes:
        - hostPath:
            path: /var/lib/kubelet/device-plugins
          name: device-plugins
