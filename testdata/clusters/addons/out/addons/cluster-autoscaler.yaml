autoDiscovery:
  clusterName: addons
awsRegion: eu-west-1
cloudProvider: aws
envFromConfigMap: cluster-autoscaler-aws
extraArgs:
  expander: least-waste
extraEnv: {}
extraVolumeMounts:
  - mountPath: /var/run/secrets/aws
    name: aws-token
    readOnly: true
extraVolumes:
  - name: aws-token
    projected:
      sources:
        - serviceAccountToken:
            audience: sts.amazonaws.com
            expirationSeconds: 3600
            path: token
fullnameOverride: cluster-autoscaler
image:
  tag: v1.36.1
nodeSelector:
  node-role.kubernetes.io/control-plane: ""
rbac:
  serviceAccount:
    name: cluster-autoscaler
tolerations:
  - effect: NoSchedule
    key: node-role.kubernetes.io/control-plane
