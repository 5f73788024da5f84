clusterName: six
defaultTargetType: ip
enableServiceMutatorWebhook: false
enableShield: false
enableWaf: false
enableWafv2: false
env: {}
envFrom: []
extraVolumeMounts: []
extraVolumes: []
region: us-west-2
serviceAccount:
  name: aws-load-balancer-controller
vpcId: "KAC_VALUE_AA9E21230384"
