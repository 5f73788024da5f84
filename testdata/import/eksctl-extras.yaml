# What becomes an override or a plugin, and roles that exist.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: lab, region: us-east-2, version: "1.36"}
availabilityZones: [us-east-2a, us-east-2b]
vpc: {hostnameType: resource-name}
controlPlaneScalingConfig: {tier: tier-2xl}

iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {name: mailer, namespace: mail}
      attachRoleARN: arn:aws:iam::111122223333:role/mail/sender
    - metadata: {name: indexer, namespace: search}
      roleName: lab-indexer
      attachPolicyARNs: [arn:aws:iam::111122223333:policy/index]
      tags: {team: search}
  podIdentityAssociations:
    - namespace: billing
      serviceAccountName: ledger
      createServiceAccount: true
      targetRoleARN: arn:aws:iam::444455556666:role/ledger
      disableSessionTags: true

capabilities:
  - name: delivery
    type: ARGOCD
    attachPolicyARNs: [arn:aws:iam::111122223333:policy/repositories]
    accessPolicies:
      - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
        accessScope: {type: namespace, namespaces: [billing]}
    configuration:
      argocd:
        namespace: delivery
        awsIdc: {idcInstanceArn: "arn:aws:sso:::instance/ssoins-0a1b2c3d4e5f6071", idcRegion: us-east-1}
        rbacRoleMappings:
          - {role: VIEWER, identities: [{id: 0a1b2c3d, type: SSO_GROUP}]}

managedNodeGroups:
  - name: general
    privateNetworking: true
    volumeKmsKeyID: alias/nodes
    enableDetailedMonitoring: true
    updateConfig: {maxUnavailablePercentage: 25}
    nodeRepairConfig:
      enabled: true
      maxUnhealthyNodeThresholdCount: 4
      nodeRepairConfigOverrides:
        - {nodeMonitoringCondition: KernelReady, nodeUnhealthyReason: SoftLockup, minRepairWaitTimeMins: 20, repairAction: Reboot}
  - name: hardened
    privateNetworking: true
    launchTemplate: {id: lt-0a1b2c3d4e5f60718, version: "4"}
    tags: {audit: strict}

nodeGroups:
  - name: mixed
    privateNetworking: true
    maxInstanceLifetime: 604800
    asgMetricsCollection: [{granularity: 1Minute, metrics: [GroupTotalInstances]}]
    instancesDistribution:
      instanceTypes: [m6i.large, m6a.large]
      onDemandPercentageAboveBaseCapacity: 20
      spotInstancePools: 3
      capacityRebalance: true
