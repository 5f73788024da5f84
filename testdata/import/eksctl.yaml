# Managed and self-managed groups in a new VPC.
---
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: shop
  region: eu-central-1
  version: "1.35"
  tags: {team: web}

availabilityZones: [eu-central-1a, eu-central-1b]
vpc:
  cidr: 10.30.0.0/16
  nat: {gateway: HighlyAvailable}
  clusterEndpoints: {publicAccess: true, privateAccess: true}
  publicAccessCIDRs: [203.0.113.0/24]

cloudWatch:
  clusterLogging:
    enableTypes: ["*"]
    logRetentionInDays: 30
secretsEncryption:
  keyARN: arn:aws:kms:eu-central-1:111122223333:key/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f

accessConfig:
  authenticationMode: API
  accessEntries:
    - principalARN: arn:aws:iam::111122223333:role/Developers
      kubernetesGroups: [developers]
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
          accessScope: {type: namespace, namespaces: [shop]}
iamIdentityMappings:
  - arn: arn:aws:iam::111122223333:role/platform
    username: platform
    groups: [system:masters]

iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {name: uploads, namespace: shop}
      attachPolicy:
        Version: "2012-10-17"
        Statement:
          - Sid: WriteUploads
            Effect: Allow
            Action: s3:PutObject
            Resource: arn:aws:s3:::example-uploads/${aws:userid}/*
            Condition:
              Bool: {aws:SecureTransport: true}
    - metadata: {name: aws-load-balancer-controller, namespace: kube-system}
      wellKnownPolicies: {awsLoadBalancerController: true}
  podIdentityAssociations:
    - namespace: dns
      serviceAccountName: external-dns
      wellKnownPolicies: {externalDNS: true}

addons:
  - name: vpc-cni
    version: latest
    attachPolicyARNs: [arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy]
    configurationValues: '{"env": {"ENABLE_PREFIX_DELEGATION": "true"}}'
  - name: coredns
    version: v1.12.1-eksbuild.2
    configurationValues: |
      replicaCount: 3

managedNodeGroups:
  - name: web
    instanceTypes: [m6i.large, m6a.large]
    spot: true
    minSize: 2
    desiredCapacity: 3
    maxSize: 9
    privateNetworking: true
    volumeSize: 120
    labels: {tier: web}
    taints:
      - {key: tier, value: web, effect: PreferNoSchedule}
    updateConfig: {maxUnavailable: 2}
    preBootstrapCommands:
      - echo "${HOSTNAME} $(date)" >> /var/log/first-boot
    iam:
      withAddonPolicies: {cloudWatch: true, ebs: true, xRay: false}
  - name: edge
    amiFamily: Bottlerocket
    instanceSelector: {vCPUs: 2, memory: 4GiB, cpuArchitecture: arm64}
    bottlerocket:
      enableAdminContainer: true
      settings: {motd: edge}

nodeGroups:
  - name: batch
    amiFamily: AmazonLinux2
    minSize: 0
    maxSize: 20
    privateNetworking: true
    availabilityZones: [eu-central-1b]
    instancesDistribution:
      instanceTypes: [c6i.2xlarge, c5.2xlarge]
      maxPrice: 0.25
      onDemandBaseCapacity: 1
      onDemandPercentageAboveBaseCapacity: 0
    taints:
      batch: "true:NoSchedule"
    ssh: {allow: true, publicKeyName: ops}
    disablePodIMDS: true
    kubeletExtraConfig:
      evictionHard: {memory.available: 300Mi}
    cpuCredits: unlimited

fargateProfiles:
  - name: jobs
    selectors:
      - namespace: jobs
        labels: {runtime: fargate}
