apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  amiFamily: AL2023
  amiSelectorTerms:
    - alias: al2023@latest
  associatePublicIPAddress: false
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs:
        deleteOnTermination: true
        encrypted: true
        volumeSize: "50Gi"
        volumeType: gp3
      rootVolume: true
  instanceProfile: "KAC_VALUE_86CA5CFE7067"
  metadataOptions:
    httpEndpoint: enabled
    httpPutResponseHopLimit: 1
    httpTokens: required
  securityGroupSelectorTerms:
    - id: "KAC_VALUE_779C9956C185"
  subnetSelectorTerms:
    - id: "KAC_VALUE_B229D0DE7F9A"
    - id: "KAC_VALUE_9D413795A695"
    - id: "KAC_VALUE_A357C3DA35A3"
  userData: |
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="kac-part"

    --kac-part
    Content-Type: application/node.eks.aws

    apiVersion: node.eks.aws/v1alpha1
    kind: NodeConfig
    spec:
      kubelet:
        config:
          clusterDNS:
            - "10.3.0.10"

    --kac-part--
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: default
spec:
  limits:
    cpu: "1000"
  template:
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values:
            - spot
            - on-demand
