# The flat form, with most of what a team would have set.
clusterName: ledger
externalDNSName: k8s.ledger.example.com
createRecordSet: yes
hostedZoneId: /hostedzone/Z1D633PJN98FT9
#recordSetTTL: 300
releaseChannel: stable
keyName: ops
region: eu-west-1
kmsKeyArn: "arn:aws:kms:eu-west-1:111122223333:key/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"

controller:
  # autoScalingGroup:
  #   minSize: 1

controllerCount: 2
controllerInstanceType: m3.medium
workerCount: 4
workerInstanceType: c4.xlarge
workerRootVolumeSize: 100
workerSpotPrice: "0.09"
etcdCount: 3

vpcCIDR: 10.4.3.0/16
subnets:
  - availabilityZone: eu-west-1b
    instanceCIDR: 10.4.8.0/24
  - availabilityZone: eu-west-1a
    instanceCIDR: 10.4.4.0/24

kubernetesVersion: v1.5.1_coreos.0
containerRuntime: rkt
useCalico: on

experimental:
  nodeDrainer:
    enabled: true
  nodeLabels:
    tier: ledger
    node-role.kubernetes.io/worker: ""
  taints:
    - key: dedicated
      value: ledger
      effect: NoSchedule

stackTags:
  Team: payments
  CostCentre: 0042
