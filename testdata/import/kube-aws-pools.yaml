# The nested form of v0.16, with one flat key left over from an upgrade.
clusterName: search
s3URI: s3://example-kube-aws/clusters
amiId: "ami-0a1b2c3d"
disableContainerLinuxAutomaticUpdates: true
region: us-east-1
keyName: ops
kmsKeyArn: arn:aws:kms:us-east-1:111122223333:key/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f
sshAccessAllowedSourceCIDRs: [203.0.113.0/24]
adminAPIEndpointName: office
workerRootVolumeSize: 60

apiEndpoints:
  - name: office
    dnsName: api.search.example.com
    loadBalancer:
      hostedZone: {id: Z1D633PJN98FT9}
      apiAccessAllowedSourceCIDRs: [203.0.113.0/24]
  - name: inside
    dnsName: api.search.internal.example.com
    loadBalancer:
      private: true
      type: network
      recordSetManaged: false
      hostedZone: {id: Z2FDTNDATAQYW2}
  - name: alias
    dnsName: search.example.com
    loadBalancer: {managed: false}

subnets:
  - {name: PublicA, availabilityZone: us-east-1a, instanceCIDR: 10.0.0.0/24}
  - {name: PublicB, availabilityZone: us-east-1b, instanceCIDR: 10.0.1.0/24}
  - {name: PrivateA, private: true, availabilityZone: us-east-1a, instanceCIDR: 10.0.16.0/20}
  - {name: PrivateB, private: true, availabilityZone: us-east-1b, instanceCIDR: 10.0.32.0/20}

controller:
  count: 2
  instanceType: t3.small
  subnets: &private
    - name: PrivateA
    - name: PrivateB
  iam:
    role:
      name: search-controller
      managedPolicies:
        - arn: arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess

etcd:
  count: 3
  instanceType: m5.large
  subnets: *private
  dataVolume: {size: 50, type: io1, iops: 1500, encrypted: true}
  version: v3.4.9
  userSuppliedArgs:
    quotaBackendBytes: 4294967296

worker:
  nodePoolRollingStrategy: Parallel
  nodePools:
    - &index
      name: index
      subnets: *private
      instanceType: r5.xlarge
      autoScalingGroup: {minSize: 2, maxSize: 6, rollingUpdateMinInstancesInService: 2}
      nodeLabels: {role: index}
      volumeMounts:
        - {type: gp2, iops: 0, size: 200, device: /dev/xvdf, path: /var/index}
      customFiles:
        - path: /opt/bin/report
          permissions: 0750
          content: |
            #!/bin/sh
            echo "$(hostname) ${1:-\(none)}" """ '{{.Name}}'
      customSystemdUnits:
        - name: report.service
          command: start
          content: |
            [Service]
            Type=oneshot
            ExecStart=/opt/bin/report %p {{.Name}}
    - <<: *index
      name: Index_Canary
      autoScalingGroup: {minSize: 0, maxSize: 1}
      customFiles:
      customSystemdUnits: []
      volumeMounts: []
    - name: crawl
      kubeletOpts: --image-gc-high-threshold=65 --v 4
      featureGates: {PodPriority: true}
      taints: [{key: spot, value: "true", effect: NoExecute}]
      spotFleet:
        targetCapacity: 10
        launchSpecifications:
          - {weightedCapacity: 2, instanceType: c5.xlarge}
          - {weightedCapacity: 4, instanceType: c5.2xlarge}

kubernetes:
  encryptionAtRest: {enabled: true}
  networking:
    selfHosting: {type: flannel, typha: false}
kubelet:
  kubeReserved: cpu=100m,memory=200Mi
kubeDns: {provider: coredns}
openICMP: true
addons:
  rescheduler: {enabled: false}
  metricsServer: {enabled: true}
experimental:
  admission:
    alwaysPullImages: {enabled: true}
  auditLog: {enabled: true, maxAge: 14}
  oidc: {enabled: true, issuerUrl: "https://login.example.com", clientId: search}
  nodeDrainer: {enabled: false, drainTimeout: 5}
hostOS:
kubeAwsPlugins:
  clusterAutoscaler:
    enabled: true
    options: {expander: least-waste}
  kiam: {enabled: true}
