controller:
  env:
    - name: AWS_REGION
      value: us-west-2
serviceAccount:
  name: karpenter
settings:
  clusterName: elastic
  eksControlPlane: true
  interruptionQueue: "KAC_VALUE_D941D87E4A03"
  isolatedVPC: false
