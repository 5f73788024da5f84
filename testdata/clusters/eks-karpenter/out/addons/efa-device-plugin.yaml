apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kac-efa-device-plugin
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kac-efa-device-plugin
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kac-efa-device-plugin
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: vpc.amazonaws.com/efa.present
                    operator: In
                    values:
                      - "true"
                  - key: eks.amazonaws.com/compute-type
                    operator: NotIn
                    values:
                      - auto
                      - hybrid
      automountServiceAccountToken: false
      containers:
        - image: "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20"
          name: plugin
          resources:
            requests:
              cpu: "10m"
              memory: "20Mi"
          securityContext:
            privileged: true
            runAsUser: 0
          volumeMounts:
            - mountPath: /dev/infiniband
              name: infiniband
            - mountPath: /var/lib/kubelet/device-plugins
              name: device-plugins
            - mountPath: /opt/aws/neuron
              name: neuron
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      volumes:
        - hostPath:
            path: /dev/infiniband
          name: infiniband
        - hostPath:
            path: /var/lib/kubelet/device-plugins
          name: device-plugins
        - hostPath:
            path: /opt/aws/neuron
            type: DirectoryOrCreate
          name: neuron
