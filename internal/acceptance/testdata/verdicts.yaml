# What adding, changing and removing each field does to a running cluster. A verdict follows from AWS's and Kubernetes'
# documents, not from what kac diff says today: TestEveryFieldHasItsVerdicts holds kac diff to it.
#
# A key is a field's whole path. (a|b) stands for both. <role> is each place that describes machines: `machines`, `etcd`,
# `controllers`, a pool, static workers, and a plugin's `roles`. A key that names the place wins over it.
#
#   self, eks, both:  the verdicts in that mode. A mode without any must refuse the field.
#   unmanaged:        those of a pool with `managed: false`, if they differ from `eks`, or "refused".
#   is:               the value to add, in place of the sample in fields.yaml. `also`, `beside` and `key` replace the sample's too.
#   to:               the value to change it to. A number goes up by one, and kactext becomes other text, unless it is given.
#   then:             what must change in the cluster along with that.
#   given:            what else the cluster has, before and after. A null takes a field away.
#
# Verdicts are one for all three steps, or {add, change, remove}. A required field only changes, a switch is only added and
# removed, and an entry of a map changes by a new name. A row may be a list of cases, of which the first in a mode has every step.
#
#   nothing:            the bundles mean the same.
#   in place:           no machine is replaced, and there is no finding.
#   rolls ROLE...:      etcd, controllers or pool are replaced in batches. "own" is the field's role, and on hosts `host-changed`.
#   may-roll, regroups: AWS does not say whether they are; a new managed node group takes the old one's place.
#   warns, widens, destructive CODE...: the findings. Of a destructive verdict, only the causes are stated.
#
# The running cluster has two zones, one etcd member, whose outage is not stated, two controllers, and the pool x of two machines.

name: {both: destructive another-cluster, to: third}
region:
  also: {}
  is: us-west-2
  to: us-east-2
  then: {network: {zones: [us-east-2a, us-east-2b]}}
  both: destructive another-cluster
account:
  to: "444455556666"
  both: {add: in place, change: destructive another-cluster, remove: widens account-unpinned}
tags:
  self: in place
  eks: rolls pool; warns node-group-tags # A managed group's machines get tags only through its launch template.
kmsKeyARN:
  - to: &otherKey "arn:aws:kms:us-west-2:111122223333:key/b"
    self: destructive volume-lost
    eks: {add: rolls pool, change: rolls pool, remove: rolls pool; widens encryption-off}
  - to: *otherKey
    given: {eks: {addons: {aws-ebs-csi-driver: {}}}}
    eks: {change: rolls pool; warns volume-key-changed; widens iam-widened}
assets.bucket:
  to: other-bucket
  self: destructive bucket-changed
  eks: {add: warns data-left-behind stack-removed, change: in place, remove: in place} # It holds only large templates.
overrides: # A patch does what its property does.
  - is: {network: {SubnetPrivateA: {Properties: {PrivateDnsNameOptionsOnLaunch: {EnableResourceNameDnsARecord: true}}}}}
    to: {network: {SubnetPrivateA: {Properties: {PrivateDnsNameOptionsOnLaunch: {EnableResourceNameDnsARecord: false}}}}}
    both: in place
  - is: {pool-x: {LaunchTemplate: {Properties: {LaunchTemplateData: {Monitoring: {Enabled: true}}}}}}
    to: {pool-x: {LaunchTemplate: {Properties: {LaunchTemplateData: {Monitoring: {Enabled: false}}}}}}
    both: rolls pool
  - is: {assets: {Bucket: {Properties: {VersioningConfiguration: null}}}}
    both: {add: widens protection-off, remove: in place}
  - is: {control-plane: {LoadBalancerNodes: {Properties: {Name: one}}}}
    to: {control-plane: {LoadBalancerNodes: {Properties: {Name: two}}}}
    self: destructive load-balancer-lost
credentials.path: {self: in place}
credentials.caValidityDays: {self: nothing} # Only `kac credentials` reads it.
credentials.certificateValidityDays: {self: rolls controllers}

# Kubernetes
kubernetes.version:
  - {is: 1.35.12, to: 1.36.8, self: rolls controllers pool}
  - {is: "1.35", to: "1.36", eks: rolls pool}
  - {is: 1.36.8, to: 1.35.12, self: {change: destructive downgrade}}
  - {is: "1.34", to: "1.36", eks: {change: destructive minor-skipped}}
kubernetes.oidc:
  self: {add: rolls controllers; widens cluster-access-widened, remove: rolls controllers; warns login-changed}
  eks: {add: widens cluster-access-widened, remove: warns login-changed}
kubernetes.oidc.(issuerURL|clientID|usernameClaim):
  self: &otherPeople rolls controllers; warns login-changed; widens cluster-access-widened
  eks: &otherPeopleOnEKS warns login-changed; widens cluster-access-widened
kubernetes.oidc.usernamePrefix: {self: &renamed rolls controllers; warns login-changed, eks: warns login-changed} # Without one, the issuer is the prefix.
kubernetes.oidc.groupsPrefix: # Without one, the provider can name any group.
  self: {add: *renamed, change: *renamed, remove: *otherPeople}
  eks: {add: warns login-changed, change: warns login-changed, remove: *otherPeopleOnEKS}
kubernetes.oidc.groupsClaim:
  self:
    add: rolls controllers; widens cluster-access-widened
    change: rolls controllers; warns login-changed; widens cluster-access-widened
    remove: rolls controllers; warns login-changed
  eks: # Every change deletes the provider before it makes another.
    add: warns login-changed; widens cluster-access-widened
    change: warns login-changed; widens cluster-access-widened
    remove: warns login-changed
kubernetes.audit: {self: {add: rolls controllers, remove: rolls controllers; widens logging-off}}
kubernetes.audit.policy: {self: {add: &logsLess rolls controllers; widens logging-off, change: *logsLess, remove: rolls controllers}}
kubernetes.audit.maxAgeDays: {self: {add: rolls controllers; widens logging-off, change: rolls controllers, remove: rolls controllers}}
kubernetes.serviceAccountIssuer:
  self: {add: rolls controllers, change: destructive issuer-changed, remove: destructive issuer-changed}
kubernetes.publishIssuer:
  - self: {add: rolls controllers; widens made-public trust-widened, remove: rolls controllers} # The bucket's policy lets anyone read.
  - given: {serviceAccounts: {other: {namespace: a}}} # The role has had it published.
    self: nothing
kubernetes.nodeJoin:
  self:
    add: rolls controllers pool; warns join-step-skipped; widens cluster-access-widened iam-widened rbac-widened
    remove: rolls controllers pool; warns addon-objects-deleted join-step-skipped; widens cluster-access-widened token-admitted
kubernetes.nodeJoinFrom: # Only controllers change: they admit by IAM role too.
  self:
    add: rolls controllers; widens cluster-access-widened iam-widened rbac-widened
    remove: rolls controllers; warns addon-objects-deleted join-move-ends
kubernetes.coreDNS.(corefile|replicas|memoryLimitMiB): {self: rolls controllers; warns coredns-replaced}
kubernetes.kubeadm.imageRepository: {to: other.example.com/k8s, self: rolls controllers pool} # Every node pulls pause from it.
kubernetes.kubeadm.skipPhases:
  - {to: [addon/coredns, preflight], self: {add: rolls controllers; warns addon-phase-changed, change: rolls controllers, remove: rolls controllers; warns addon-phase-changed coredns-replaced}}
  - {is: [addon/kube-proxy], self: {add: rolls controllers pool; warns addon-phase-changed}} # Workers wait for kube-proxy.
kubernetes.kubeadm.ignorePreflightErrors: {to: [Mem], self: rolls controllers}
(kubernetes|plugins.<name>.kubernetes).featureGates: {to: {MemoryQoS: false}, self: rolls controllers pool}
(kubernetes|plugins.<name>.kubernetes).(apiServer|controllerManager|scheduler).(flags|volumes.<name>): {self: rolls controllers}
(kubernetes|plugins.<name>.kubernetes).(apiServer|controllerManager|scheduler).volumes.<name>.(hostPath|mountPath|readOnly): {self: rolls controllers}
(kubernetes|plugins.<name>.kubernetes).kubeProxy.config: {self: rolls controllers}

# The network
network.vpcID:
  - to: vpc-0c0c0c0c
    given: {network: {internetGatewayID: null, subnets: {public-a: null, public-b: null}, nat: none}, apiEndpoints: null}
    self: destructive subnet-replaced interface-lost
    eks: destructive subnet-replaced
network.cidr:
  - {to: 10.1.0.0/16, both: destructive vpc-lost}
  - is: 10.0.0.0/16
    to: 10.0.0.0/17
    given: # Of an existing VPC, it only says where subnets may lie and what the rules admit.
      network:
        vpcID: vpc-0a1b2c3d
        zones: null
        nat: none
        subnets: {a: {zone: us-west-2a, cidr: 10.0.0.0/24}, b: {zone: us-west-2b, cidr: 10.0.1.0/24}}
    both: {change: in place}
network.secondaryCIDRs:
  to: [10.10.0.0/16]
  self: in place
  eks: {add: &opened widens ingress-opened, change: *opened, remove: in place} # The private endpoint admits the VPC.
network.podSubnetsCIDR: # Nodes are told a lower limit of pods. The control plane's stack imports the subnets.
  to: 100.65.0.0/16
  eks: {add: rolls pool; warns pod-subnets-changed; widens ingress-opened, change: destructive subnet-replaced, remove: destructive export-in-use}
network.takenCIDRs: {to: [10.0.10.0/24], both: nothing}
network.internetGatewayID: {to: igw-0c0c0c0c, both: {change: warns route-changed}}
network.zones:
  - is: [us-west-2a, us-west-2b]
    to: [us-west-2a, us-west-2b, us-west-2c]
    self: {change: rolls controllers pool}
    eks: {change: destructive eks-zones-changed}
  - is: &threeZones [us-west-2a, us-west-2b, us-west-2c]
    to: [us-west-2c, us-west-2b, us-west-2a]
    both: {change: nothing}
  - {is: *threeZones, to: [us-west-2a, us-west-2b], both: {change: destructive export-in-use}}
  - is: [us-west-2a, us-west-2b]
    to: *threeZones
    given: {etcd: {count: 3}}
    self: {change: destructive etcd-moved}
network.subnets.<name>:
  self: &subnetInUse {add: rolls controllers pool, change: destructive export-in-use still-taken, remove: destructive export-in-use}
  eks: {<<: *subnetInUse, add: regroups pool}
network.subnets.<name>.id:
  to: subnet-0b0b0b0b
  self: &adopted {add: destructive export-in-use, change: rolls controllers pool, remove: destructive still-taken}
  eks: {<<: *adopted, change: regroups pool}
network.subnets.<name>.zone: {to: us-west-2a, both: destructive subnet-replaced}
network.subnets.<name>.cidr: {to: 10.0.6.0/24, both: destructive subnet-replaced}
network.subnets.<name>.kind:
  - is: public
    to: private
    self: {add: rolls controllers pool; warns route-changed; widens made-public, change: &private rolls controllers pool; warns route-changed, remove: *private}
    eks: {add: regroups pool; warns route-changed; widens made-public, change: &privateOnEKS regroups pool; warns route-changed, remove: *privateOnEKS}
  - {is: etcd, self: {add: destructive etcd-moved}} # The first such subnet draws the members, unless they are pinned.
network.subnets.<name>.routeTableID: {to: main, both: warns route-changed}
network.nat:
  is: single
  to: none
  both: {add: &released warns address-released route-changed, change: *released, remove: warns route-changed}
network.s3Endpoint: {both: warns route-changed}
network.privateLink: # Its security group is new, and admits the VPC.
  - both: {add: widens ingress-opened, remove: &unlinked warns private-link-removed}
  - given: {proxy: {https: "http://proxy.example.com:3128"}} # Machines learn to pass the proxy by.
    self: {add: rolls etcd controllers pool; widens ingress-opened, remove: rolls etcd controllers pool; warns private-link-removed}
    eks: {add: rolls pool; widens ingress-opened, remove: rolls pool; warns private-link-removed}
  - given:
      proxy: {https: "http://proxy.example.com:3128"}
      network: {vpcID: vpc-0a1b2c3d, cidr: 10.0.0.0/16, zones: null, nat: none, subnets: {a: {zone: us-west-2a, cidr: 10.0.0.0/24}, b: {zone: us-west-2b, cidr: 10.0.1.0/24}}}
    self: {add: rolls etcd controllers pool; warns private-link-shared; widens ingress-opened}
    eks: {add: rolls pool; warns private-link-shared; widens ingress-opened}
network.privateLink.services: {to: [sqs], both: {add: in place, change: *unlinked, remove: *unlinked}}
network.privateLink.existing: {is: [ec2], to: [ec2, ecr.api, sts], both: {add: *unlinked, change: *unlinked, remove: in place}}
network.privateLink.subnets: {to: [private-a], both: {add: warns route-changed, change: warns route-changed, remove: in place}}
network.podCIDR: {to: 10.9.0.0/16, self: destructive range-changed}
network.nodePrefixLength:
  self: {add: &newNodes rolls controllers; warns node-range-changed, change: rolls controllers pool; warns node-range-changed, remove: *newNodes} # A /26 lowers maxPods.
network.serviceCIDR: {to: 10.9.0.0/16, both: destructive range-changed}
network.ipFamily:
  - {is: dual, to: ipv4, self: destructive range-changed}
  - {is: ipv6, to: ipv4, eks: destructive eks-cluster-lost}
network.podIPv6CIDR: {to: "fd00:9::/48", self: destructive range-changed}
network.serviceIPv6CIDR: {to: "fd00:9::/112", self: destructive range-changed}
network.egressOnlyGatewayID:
  - {to: eigw-0c0c0c0c, self: {change: warns route-changed}}
  - {to: eigw-0c0c0c0c, given: &ipv6OnEKS {network: {ipFamily: ipv6}}, eks: {change: warns route-changed}}
network.subnets.<name>.ipv6CIDR:
  - {to: "2001:db8:0:6::/64", self: {change: destructive range-changed}}
  - {to: "2001:db8:0:6::/64", given: *ipv6OnEKS, eks: {change: destructive range-changed}}
network.subnets.<name>.ipv6Index:
  - {self: destructive range-changed}
  - {given: *ipv6OnEKS, eks: destructive range-changed}
network.dnsServiceIP: {to: 10.3.0.12, self: destructive range-changed}
network.cni: {is: cilium, to: calico, self: destructive cni-changed}

apiEndpoints.<name>:
  - given: {apiEndpoints: {default: {}}}
    self: {add: rolls controllers; widens ingress-opened made-public, change: &lost destructive load-balancer-lost, remove: *lost}
  - self: {add: *lost} # The first one takes the place of the implied "default".
apiEndpoints.<name>.public: {is: false, self: *lost}
apiEndpoints.<name>.allowedCIDRs: {to: &otherRange [198.51.100.0/24], self: &narrows {add: in place, change: *opened, remove: *opened}}
apiEndpoints.<name>.subnets:
  - {to: [private-a, public-b], self: &swapped destructive load-balancer-subnet-swapped}
  - {is: [public-a, public-b], to: [public-a], beside: {}, given: {controllers: {subnets: [private-a]}}, self: {change: in place}}
apiEndpoints.<name>.dnsName: {to: k8s.example.com, self: rolls controllers; warns endpoint-changed}
apiEndpoints.<name>.hostedZoneID:
  to: Z9876543210
  self: {add: warns record-may-exist, change: warns record-may-exist, remove: warns endpoint-changed}
apiEndpoints.<name>.extraNames:
  to: [other.example.com]
  self: {add: rolls controllers, change: &moved rolls controllers; warns endpoint-changed, remove: *moved}
apiEndpoints.<name>.existing:
  self: {add: *lost, remove: rolls controllers; warns endpoint-changed; widens ingress-opened made-public}
apiEndpoints.<name>.existing.address: {to: third.example.com, self: *moved}
apiEndpoints.<name>.existing.port: {self: warns endpoint-changed}
apiEndpoints.<name>.existing.targetGroupARN:
  to: &otherTargets "arn:aws:elasticloadbalancing:us-west-2:111122223333:targetgroup/b/2"
  self: &targets {add: *opened, change: warns targets-removed; widens ingress-opened, remove: warns targets-removed}

# Downloads
downloads.mirror: {self: rolls etcd controllers pool}
downloads.checksums:
  to: {"https://dl.k8s.io/release/v1.36.8/bin/linux/amd64/kubelet": bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
  self: rolls controllers pool
downloads.versions.(containerd|runc|cniPlugins|ecrCredentialProvider|iamAuthenticator): {to: 9.9.10, self: rolls controllers pool}
downloads.versions.helm: {to: 9.9.10, self: rolls controllers}
downloads.versions.etcd:
  - {is: 3.7.1, to: 3.7.2, self: {add: rolls etcd; warns etcd-upgrade, change: rolls etcd, remove: destructive etcd-downgrade}}
  - {is: 3.5.26, to: 3.7.1, self: {change: destructive etcd-step-skipped}}
proxy: &everyMachine {self: rolls etcd controllers pool, eks: rolls pool}
proxy.http: *everyMachine
proxy.https: {<<: *everyMachine, beside: {http: "http://proxy.example.com:3128"}}
proxy.noProxy: {<<: *everyMachine, to: [.example.org]}
trustedCAs:
  to: "-----BEGIN CERTIFICATE-----\nMIIBgzCCASmgAwIBAgIUX5cotr75aiWRB1vgEJEKvqDgMw0wCgYIKoZIzj0EAwIw\nFzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAyMB4XDTI2MTIzMDIzNDcxNVoXDTQ2MTIy\nNTIzNDcxNVowFzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAyMFkwEwYHKoZIzj0CAQYI\nKoZIzj0DAQcDQgAEDLme+WBeelYGW8EGimK37P6peXnkPGwnxS0imEgwDT5EU+Ok\nxr+FoAz1ToywLn6ArYEyyHJgBeTq6MTt8bjyz6NTMFEwHQYDVR0OBBYEFNMbHrTm\nQ5vkWoDa4/BVUudta9g4MB8GA1UdIwQYMBaAFNMbHrTmQ5vkWoDa4/BVUudta9g4\nMA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIgcDRj6odA6TqQHpXz\nLMNQ/5SD62XqmYU1xyO5P2NUwckCIQDqS2g44l62GntOTI9d+x8GjGiyNHmoS+Iw\nOlOcZym7KQ==\n-----END CERTIFICATE-----\n"
  self: {add: &allTrust rolls etcd controllers pool; widens ca-trusted, change: *allTrust, remove: rolls etcd controllers pool}
  eks: {add: &poolsTrust rolls pool; widens ca-trusted, change: *poolsTrust, remove: rolls pool}
logins: # etcd gets only that of the downloads' mirror. EKS's nodes may otherwise read nothing in the bucket.
  to: [other.example.com]
  self: {add: &newLogin rolls controllers pool; warns credentials-needed, change: *newLogin, remove: rolls controllers pool}
  eks: {add: rolls pool; warns credentials-needed; widens iam-widened, change: rolls pool; warns credentials-needed, remove: rolls pool}

images.<name>.id:
  - {to: ami-0c0c0c0c, key: ubuntu-amd64, self: rolls etcd controllers pool}
  - {to: ami-0c0c0c0c, key: al2023-amd64-k8s-1.36-standard, given: {nodePools: {x: {managed: false}}}, eks: rolls pool}
images.<name>.release: {to: 1.36.2-20260901, eks: rolls pool}

# Machines
<role>.os:
  - {is: debian, to: fcos, self: rolls own}
  - {is: bottlerocket, to: al2023, eks: regroups own, unmanaged: rolls own}
<role>.imageID:
  to: ami-0b0b0b0b
  self: rolls own
  eks: {add: regroups own, change: rolls own, remove: regroups own} # A group with an image of its own has no AmiType.
  unmanaged: rolls own
<role>.instanceType:
  - &hardware {to: m5.xlarge, self: rolls own, eks: regroups own, unmanaged: rolls own}
nodePools.<name>.instanceType:
  - *hardware
  - {is: m7g.large, self: {add: rolls pool; warns architecture-changed}}
  - {given: {nodePools: {x: {kubernetesVersion: "1.35"}}}, eks: {add: destructive node-group-behind}, unmanaged: {add: rolls pool}}
<role>.instanceTypes:
  to: [c5.xlarge, r5.xlarge]
  self: &mixed {add: rolls own, change: may-roll own, remove: rolls own}
  eks: regroups own
  unmanaged: *mixed
machines.instanceTypes: # etcd takes the first.
  to: [c5.xlarge, r5.xlarge]
  self: {add: rolls etcd controllers pool, change: may-roll controllers pool, remove: rolls etcd controllers pool}
  eks: regroups pool
<role>.architecture:
  is: arm64
  self: rolls own; warns architecture-changed
  eks: regroups own; warns architecture-changed
  unmanaged: rolls own; warns architecture-changed
etcd.architecture: {is: arm64, self: rolls etcd}
staticWorkers.<name>.architecture: {self: warns host-changed}
<role>.(rootVolume|volumes.<name>).type: {is: gp2, to: standard, both: rolls own}
<role>.rootVolume.(sizeGiB|iops|throughputMiBps): &rolls {both: rolls own}
<role>.volumes.<name>:
  self: {add: rolls own; widens iam-widened, change: nothing, remove: rolls own} # A machine asks EC2 for its volumes.
  eks: {add: rolls own, change: nothing, remove: rolls own}
<role>.volumes.<name>.(iops|throughputMiBps|mountPath|filesystem): *rolls
<role>.volumes.<name>.sizeGiB: {both: {change: rolls own}}
<role>.(instanceStorage|instanceStorage.mountPath|tenancy): *rolls
<role>.metadataHopLimit: {both: {add: &hops rolls own; widens metadata-opened, change: *hops, remove: rolls own}}
<role>.signalTimeoutMinutes: {self: rolls own, unmanaged: rolls own} # A machine is told how long it has.
<role>.drainTimeoutMinutes: {self: {add: widens iam-widened, change: in place, remove: warns drain-off}}
<role>.securityGroupIDs:
  to: [sg-0b0b0b0b]
  both: {add: &joins rolls own; widens ingress-opened, change: *joins, remove: rolls own}
# A member's security groups are its network interface's, so they replace no machine of etcd's.
machines.securityGroupIDs:
  to: [sg-0b0b0b0b]
  self: {add: &nodesJoin rolls controllers pool; widens ingress-opened, change: *nodesJoin, remove: rolls controllers pool}
  eks: {add: *joins, change: *joins, remove: rolls pool}
machines.ingress.<name>:
  self: {add: *nodesJoin, change: in place, remove: rolls controllers pool}
  eks: {add: *joins, change: in place, remove: rolls pool}
machines.ssh.allowedCIDRs:
  to: *otherRange
  self: {add: *nodesJoin, change: *opened, remove: rolls controllers pool}
  eks: {add: *joins, change: *opened, remove: rolls pool}
<role>.ingress.<name>:
  both: {add: *joins, change: in place, remove: rolls own} # The first rule makes a security group for the role.
<role>.ingress.<name>.protocol: {is: udp, to: tcp, both: *opened}
<role>.ingress.<name>.port: {both: {change: *opened}}
<role>.ingress.<name>.toPort: {both: &widens {add: *opened, change: *opened, remove: in place}}
<role>.ingress.<name>.cidrs: {to: *otherRange, beside: {securityGroupIDs: [sg-0c0c0c0c]}, both: *widens}
<role>.ingress.<name>.securityGroupIDs: {to: [sg-0b0b0b0b], both: *widens}
<role>.ssh.keyName: {both: &login {add: rolls own; widens login-added, change: rolls own; widens login-added, remove: rolls own}}
<role>.ssh.authorizedKeys: {to: [ssh-ed25519 AAAABBBB], both: *login}
<role>.ssh.allowedCIDRs: {to: *otherRange, both: {add: *joins, change: *opened, remove: rolls own}}
<role>.sessionManager: {both: {add: widens iam-widened login-added, remove: in place}}
<role>.iam.instanceProfileARN:
  to: "arn:aws:iam::111122223333:instance-profile/b"
  self: {add: rolls own; warns role-needs-changed; widens iam-widened, change: rolls own; widens iam-widened, remove: rolls own; widens iam-widened}
<role>.iam.roleARN:
  to: &otherRole "arn:aws:iam::111122223333:role/b"
  self: {add: warns role-needs-changed role-swapped; widens iam-widened, change: warns role-swapped; widens iam-widened, remove: warns role-swapped; widens iam-widened}
  eks: {add: regroups own; warns role-needs-changed; widens iam-widened, change: regroups own; widens iam-widened, remove: regroups own; widens iam-widened}
  unmanaged:
    add: warns role-needs-changed role-swapped; widens cluster-access-widened iam-widened
    change: warns role-swapped; widens cluster-access-widened iam-widened
    remove: warns role-swapped; widens iam-widened
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).managedPolicyARNs:
  to: &otherPolicies ["arn:aws:iam::111122223333:policy/c"]
  both: &allows {add: &mayMore widens iam-widened, change: *mayMore, remove: in place}
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).permissionsBoundaryARN:
  to: &otherPolicy "arn:aws:iam::111122223333:policy/c"
  both: &bounds {add: in place, change: *mayMore, remove: *mayMore}
iam.permissionsBoundaryARN: {to: *otherPolicy, both: *bounds}
iam.path: # It replaces a role and its instance profile. An EKS cluster and a managed group cannot change their role.
  - {to: /other/, self: rolls etcd controllers pool; warns role-replaced, eks: destructive eks-cluster-lost}
  - {to: /other/, given: {eks: {roleARN: *otherRole}}, eks: regroups pool; warns role-replaced}
<role>.iam.path: {to: /other/, self: &newRole rolls own; warns role-replaced, eks: regroups own; warns role-replaced, unmanaged: *newRole}
(serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).path: {to: /other/, both: &newPodRole warns pod-role-changed role-replaced}
<role>.iam.roleName: # It replaces the role, and the instance profile stays.
  to: other
  self: &renamedRole warns role-replaced role-swapped
  eks: regroups own; warns role-replaced
  unmanaged: *renamedRole
machines.iam.roleName: {to: other, eks: regroups pool; warns role-replaced, unmanaged: *renamedRole} # Without EKS several roles would have it.
(serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).roleName: {to: other, both: *newPodRole}
(serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).roleARN:
  to: *otherRole
  self: {add: &otherPodsRole warns pod-role-changed; widens iam-widened, change: *otherPodsRole, remove: warns pod-role-changed; widens trust-widened}
  eks:
    add: &otherAssociation warns pod-role-changed; widens iam-widened trust-widened
    change: *otherAssociation
    remove: warns pod-role-changed; widens trust-widened
(serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).targetRoleARN:
  to: "arn:aws:iam::444455556666:role/b"
  eks: {add: *otherPodsRole, change: *otherPodsRole, remove: warns pod-role-changed}
(serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).sessionTags: {eks: warns pod-role-changed} # Policies may test the tags.
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).statements.<name>:
  both: &statement {add: *mayMore, change: in place, remove: in place}
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).statements.<name>.effect:
  both: &denies {add: in place, remove: *mayMore}
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).statements.<name>.actions: {to: &otherActions ["sqs:SendMessage"], both: *mayMore}
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).statements.<name>.resources: {both: *mayMore}
(<role>.iam|serviceAccounts.<name>|plugins.<name>.serviceAccounts.<name>).statements.<name>.conditions: {both: *bounds}
<role>.tags: {self: in place, eks: rolls own, unmanaged: in place} # A group's tags reach only its future machines.
<role>.tagAtLaunch: {both: rolls own}

<role>.files.<name>: *rolls
<role>.files.<name>.contents: {both: {change: rolls own}}
<role>.files.<name>.source: {to: other.yaml, both: rolls own}
<role>.files.<name>.base64: {to: YTogYgo=, both: rolls own}
<role>.files.<name>.mode: {to: "0640", both: rolls own}
<role>.units.<name>: *rolls
<role>.units.<name>.contents: {beside: {dropins: {a.conf: "[Service]\nNice=1\n"}}, both: rolls own}
<role>.units.<name>.enabled: {is: false, to: true, both: rolls own}
<role>.units.<name>.dropins: *rolls
<role>.labels: &ofNodes {self: rolls own, eks: in place, unmanaged: rolls own} # EKS changes a managed group's running nodes.
<role>.taints: *ofNodes
<role>.taints.[].(key|value): *ofNodes
<role>.taints.[].effect:
  is: NoSchedule
  to: NoExecute
  self: rolls own
  eks: warns pods-evicted
  unmanaged: rolls own
<role>.kubelet.(flags|config): *rolls
<role>.kubelet.featureGates: {to: {MemoryQoS: false}, both: rolls own}
<role>.(registryMirrors|containerd.config): *rolls
<role>.pullFromECR: {self: {add: rolls own; widens iam-widened, remove: rolls own}}
staticWorkers.<name>.pullFromECR: {self: warns host-changed}
<role>.butane:
  to: "kernel_arguments: {should_exist: [debug]}"
  given: {machines: {os: flatcar}}
  self: rolls own

# etcd
etcd.count:
  - {is: 5, to: 7, self: {add: &grows rolls controllers etcd; warns credentials-needed, change: *grows, remove: destructive interface-lost}}
  - {is: 3, to: 1, self: {change: destructive etcd-shrunk}}
etcd.subnets: {is: [etcd-b, etcd-a], to: [etcd-a], self: destructive etcd-moved}
etcd.members:
  - is: [&a {subnet: etcd-a, ip: 10.0.224.4}, &b {subnet: etcd-b, ip: 10.0.224.20}, &c {subnet: etcd-a, ip: 10.0.224.5}] # where they are
    to: [*a, *b, *c, {subnet: etcd-b, ip: 10.0.224.21}]
    self: {add: nothing, change: *grows, remove: nothing}
  - {is: [*a, *b, *c], to: [*b, *a, *c], self: {change: destructive etcd-moved}}
etcd.members.[].subnet:
  is: private-a
  also: {}
  to: private-b
  then: {etcd: {members: [{subnet: private-b, ip: 10.0.32.9}]}}
  self: destructive etcd-moved
etcd.members.[].ip: {to: 10.0.0.11, self: destructive etcd-moved}
etcd.dataVolume.type: {is: gp2, to: gp3, self: warns volume-modified}
etcd.dataVolume.sizeGiB: {self: {add: warns volume-modified, change: warns volume-modified, remove: destructive volume-shrunk}}
etcd.dataVolume.(iops|throughputMiBps): {self: warns volume-modified}
etcd.(flags|snapshots.intervalMinutes): {self: rolls etcd}
etcd.snapshots.keep: {self: {add: rolls etcd; warns snapshots-deleted, change: rolls etcd, remove: rolls etcd}}
etcd.securityGroupIDs: {to: [sg-0b0b0b0b], self: *widens}
etcd.ingress.<name>: {self: {add: *opened, change: in place, remove: in place}}
etcd.ssh.allowedCIDRs: {to: *otherRange, self: *widens}

# Controllers and pools
controllers.count: {self: &sized {add: in place, change: in place, remove: warns scaled-in}}
controllers.subnets:
  - {to: [private-a], self: rolls controllers}
  - {is: [public-a, public-b], self: {add: *swapped}}
controllers.untaint: {self: {add: rolls controllers; widens pod-privileged, remove: rolls controllers}}
(controllers|nodePools.<name>).rollingUpdate.maxBatchSize: {both: in place}
(controllers|nodePools.<name>).rollingUpdate.minInService: {self: in place, unmanaged: in place}
nodePools.<name>:
  is: {count: 2}
  given: {nodePools: {other: {}}}
  both: {add: in place, change: warns stack-removed, remove: warns stack-removed}
nodePools.<name>.count: {both: *sized}
nodePools.<name>.min:
  beside: {count: null, max: 5}
  both: {change: in place} # deploy.sh passes a managed group its present size.
nodePools.<name>.max:
  beside: {count: null, min: 2}
  to: 3
  both: {change: warns scaled-in}
nodePools.<name>.subnets: {to: [private-a], self: rolls pool, eks: regroups pool, unmanaged: rolls pool}
nodePools.<name>.spot: {self: rolls pool, eks: regroups pool, unmanaged: rolls pool}
nodePools.<name>.spotMaxPrice: {to: "0.2", self: may-roll pool, unmanaged: may-roll pool}
nodePools.<name>.onDemandBase: {self: may-roll pool, unmanaged: may-roll pool}
nodePools.<name>.targetGroupARNs: {to: [*otherTargets], self: *targets, unmanaged: *targets}
nodePools.<name>.kubernetesVersion:
  - {is: 1.35.12, to: 1.36.7, self: &heldBack {add: rolls pool; warns older-version, change: rolls pool, remove: rolls pool}}
  - {is: "1.35", to: "1.36", eks: {<<: *heldBack, add: rolls pool; warns node-group-rollback older-version}, unmanaged: *heldBack}
nodePools.<name>.managed:
  - {is: false, to: true, eks: destructive access-entry-clash}
nodePools.<name>.accelerator: {to: neuron, eks: regroups pool, unmanaged: rolls pool}
nodePools.<name>.releaseVersion:
  - {to: 1.36.1-20260701, eks: {add: rolls pool, change: rolls pool; warns node-group-rollback, remove: rolls pool}, unmanaged: refused}
nodePools.<name>.nodegroupName: {to: other, eks: regroups own, unmanaged: refused}
nodePools.<name>.launchTemplate: {eks: &otherTemplate destructive launch-template-swapped, unmanaged: refused}
nodePools.<name>.launchTemplate.id: {to: lt-0c0c0c0c, eks: *otherTemplate, unmanaged: refused}
nodePools.<name>.launchTemplate.version: {eks: rolls own, unmanaged: refused}
nodePools.<name>.launchTemplate.(hasImage|hasInstanceType): {eks: regroups own, unmanaged: refused}
nodePools.<name>.volumeKeyID: {to: alias/b, eks: {add: rolls own, change: rolls own, remove: rolls own; widens encryption-off}}
nodePools.<name>.nodeRepair: {eks: in place, unmanaged: refused}
nodePools.<name>.efa: # The adapters' security group admits only itself. On EKS their device plugin comes and goes with them.
  self: rolls pool
  eks: {add: rolls pool; widens pod-privileged, remove: rolls pool; warns addon-objects-deleted}
# A machine cannot move to another placement group, and a placement group cannot change.
nodePools.<name>.placement: {both: rolls pool}
nodePools.<name>.placement.strategy: {is: spread, to: cluster, both: {change: rolls pool}}
nodePools.<name>.placement.partitions: {both: rolls pool}
nodePools.<name>.placement.groupName: {to: other, both: rolls pool}
nodePools.<name>.capacityReservation: {both: rolls pool}
nodePools.<name>.capacityReservation.id: {to: cr-0b0b0b0b, both: rolls pool}
nodePools.<name>.capacityReservation.resourceGroupARN: {to: "arn:aws:resource-groups:us-west-2:111122223333:group/b", both: rolls pool}
nodePools.<name>.capacityReservation.preference: {is: open, to: none, both: {change: rolls pool}}
nodePools.<name>.capacityReservation.capacityBlock: # A managed group cannot change its capacity type.
  {self: rolls pool, eks: regroups pool; warns reservation-needs-room, unmanaged: rolls pool}
nodePools.<name>.bootCommands: {eks: rolls pool}
nodePools.<name>.bottlerocket: {given: {machines: {os: bottlerocket}}, eks: rolls pool}

# Existing hosts
controllers.hosts:
  given: &onHosts {etcd: null, apiEndpoints: {x: {existing: {address: lb.example.com}}}}
  to: [{privateAddress: 10.0.0.20}, {privateAddress: 10.0.0.21}, {privateAddress: 10.0.0.22}]
  self: {add: destructive etcd-moved volume-lost, change: warns credentials-needed host-added host-changed; widens ingress-opened, remove: destructive etcd-moved}
controllers.hosts.[].privateAddress: {given: *onHosts, to: 10.0.0.22, self: destructive etcd-moved}
controllers.hosts.[].hostname: {given: *onHosts, to: other, self: warns host-changed}
controllers.hosts.[].publicAddress: {given: *onHosts, to: 203.0.113.10, self: in place}
controllers.hosts.[].sshHostKey: {given: *onHosts, self: in place}
controllers.access.(user|port|privateKeyFile|certificateFile|agentSocket|bastion|bastionPort|bastionUser|bastionHostKey):
  given: {<<: *onHosts, controllers: {hosts: [{privateAddress: 10.0.0.20}]}}
  self: in place
staticWorkers.<name>: {self: {add: &newHost warns host-added; widens ingress-opened, change: in place, remove: warns host-removed}}
staticWorkers.<name>.os: {is: debian, to: fcos, self: warns host-changed}
staticWorkers.<name>.hosts: {to: [{privateAddress: 10.0.0.20}, {privateAddress: 10.0.0.21}], self: *newHost}
staticWorkers.<name>.hosts.[].privateAddress: {to: 10.0.0.22, self: warns host-added host-removed; widens ingress-opened}
staticWorkers.<name>.hosts.[].hostname: {to: other, self: warns host-changed}
staticWorkers.<name>.hosts.[].publicAddress: {to: 203.0.113.10, self: in place}
staticWorkers.<name>.hosts.[].sshHostKey: {self: in place}
staticWorkers.<name>.access.(user|port|privateKeyFile|certificateFile|agentSocket|bastion|bastionPort|bastionUser|bastionHostKey): {self: in place}

# Roles for service accounts. The first also makes the issuer public, or on EKS brings the agent of Pod Identity.
# With IRSA the bundle applies the service account and its namespace. The namespace stays when its last role goes.
(serviceAccounts|plugins.<name>.serviceAccounts).<name>:
  - given: &oneRole {serviceAccounts: {other: {namespace: a}}}
    self: {add: &trusts widens trust-widened, change: &renames warns addon-objects-deleted pod-role-changed; widens trust-widened, remove: &dropsRole warns addon-objects-deleted pod-role-changed}
    eks: {add: *trusts, change: &rebinds warns pod-role-changed; widens trust-widened, remove: warns pod-role-changed}
  - self: {add: rolls controllers; warns issuer-switched; widens made-public trust-widened, remove: rolls controllers; warns addon-objects-deleted addon-removed issuer-switched pod-role-changed}
  - given: {kubernetes: {publishIssuer: true}}
    self: {add: *trusts, remove: warns addon-objects-deleted addon-removed pod-role-changed}
(serviceAccounts|plugins.<name>.serviceAccounts).<name>.name: {to: c, self: *renames, eks: *rebinds}
(serviceAccounts|plugins.<name>.serviceAccounts).<name>.namespace:
  to: c
  self: warns addon-objects-deleted addon-removed pod-role-changed; widens trust-widened
  eks: *rebinds
(serviceAccounts|plugins.<name>.serviceAccounts).<name>.via:
  is: irsa
  self: nothing
  eks: {add: warns addon-uninstalled pod-role-changed; widens trust-widened, remove: *renames} # Only the annotation is deleted.

# Add-ons are applied to the running cluster, and replace no machine.
addons.cloudController.enabled: # Kubelets have a flag for it.
  self: {add: rolls controllers pool; warns addon-objects-deleted, remove: rolls controllers pool; widens iam-widened pod-privileged rbac-widened}
  eks: {} # It can only be off.
addons.(cloudController.image|flannel.image|flannel.pluginImage): {to: "registry.example.com/a:v2", self: in place}
addons.(ebsCSI|efsCSI|clusterAutoscaler|loadBalancerController):
  given: *oneRole
  self: {add: &getsRole widens iam-widened trust-widened, remove: &unbinds warns addon-objects-deleted pod-role-changed}
  eks: {add: *getsRole, remove: *dropsRole}
addons.(ebsCSI|efsCSI|clusterAutoscaler|loadBalancerController).enabled:
  given: *oneRole
  self: {add: *unbinds, remove: *getsRole}
  eks: {add: *dropsRole, remove: *getsRole}
addons.metricsServer: {both: {add: in place, remove: &uninstalls warns addon-objects-deleted}}
addons.metricsServer.enabled: {both: {add: *uninstalls, remove: in place}}
addons.nodeDrainer: {self: {add: in place, remove: &undrained warns addon-objects-deleted drain-off}, eks: {add: in place, remove: *uninstalls}}
addons.nodeDrainer.enabled: {self: {add: *undrained, remove: in place}, eks: {add: *uninstalls, remove: in place}}
addons.(ebsCSI|efsCSI|clusterAutoscaler|loadBalancerController|metricsServer|nodeDrainer).(repository|values): &addon {both: in place}
addons.(ebsCSI|efsCSI|clusterAutoscaler|loadBalancerController|metricsServer|nodeDrainer).version: {to: v9.9.10, both: in place}
addons.(cilium|calico).version: {to: v9.9.10, self: in place}
addons.(cilium|calico).(repository|values): {self: in place}
addons.(ebsCSI.defaultStorageClass|nodeDrainer.timeoutMinutes): *addon
addons.efsCSI.fileSystemID: # The driver's role may use only that one.
  to: fs-0b0b0b0b
  both: {add: in place, change: *mayMore, remove: warns addon-objects-deleted; widens iam-widened}
addons.(nvidia|neuron)DevicePlugin.enabled: {self: {}, eks: {add: *uninstalls, remove: warns device-plugin-added; widens pod-privileged}}
addons.efaDevicePlugin.enabled: {self: {}, eks: {add: *uninstalls, remove: widens pod-privileged}}
addons.(nvidia|neuron|efa)DevicePlugin.image: {to: "registry.example.com/a:v2", eks: in place}
addons.karpenter: {eks: {add: &startsNodes widens cluster-access-widened iam-widened trust-widened, remove: &endsNodes destructive karpenter-removed}}
addons.karpenter.enabled: {self: {}, eks: {add: *endsNodes, remove: *startsNodes}}
addons.karpenter.(repository|values): {eks: in place}
addons.karpenter.version: {to: v9.9.10, eks: in place}
addons.karpenter.namespace: {to: c, eks: warns addon-objects-deleted pod-role-changed; widens trust-widened}
addons.karpenter.nodePools: {eks: {add: in place, change: &drifts warns karpenter-drift, remove: warns addon-objects-deleted group-removed}}
addons.karpenter.nodeClasses: {eks: *drifts}
addons.karpenter.nodes.os: {eks: *drifts}
addons.karpenter.nodes.subnets: {to: [private-a], eks: *drifts}
addons.karpenter.nodes.iam.instanceProfileARN: # The role stays. kac's own profile is deleted while machines have it.
  to: "arn:aws:iam::111122223333:instance-profile/b"
  eks: {add: &losesNodeRole destructive karpenter-role-lost, change: *drifts, remove: warns karpenter-drift; widens iam-widened}
addons.karpenter.nodes.iam.roleARN: {to: *otherRole, eks: *losesNodeRole}
addons.karpenter.nodes.iam.path: {to: /other/, eks: *losesNodeRole}
addons.karpenter.nodes.iam.roleName: {to: other, eks: *losesNodeRole}
addons.karpenter.nodes.iam.managedPolicyARNs: {to: [*otherPolicy], eks: *allows}
addons.karpenter.nodes.iam.permissionsBoundaryARN: {to: *otherPolicy, eks: *bounds}
addons.karpenter.nodes.iam.statements.<name>: {eks: *statement}
addons.karpenter.nodes.iam.statements.<name>.effect: {eks: *denies}
addons.karpenter.nodes.iam.statements.<name>.actions: {to: *otherActions, eks: *mayMore}
addons.karpenter.nodes.iam.statements.<name>.resources: {eks: *mayMore}
addons.karpenter.nodes.iam.statements.<name>.conditions: {eks: {add: in place, change: *mayMore, remove: *mayMore}}
purgeAddons: {to: [other], both: {add: &purges destructive addon-data-deleted, change: *purges, remove: in place}}

# Plugins
plugins.<name>.(settings|computed|stacks.pools.pool): {both: nothing}
plugins.<name>.errors: {}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>).resources.<name>: {both: in place}
plugins.<name>.stacks.own.resources.<name>: {both: {add: in place, change: in place, remove: warns stack-removed}}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.Type: {to: "AWS::SNS::Topic", both: destructive type-changed}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.(Properties|Metadata): {both: in place}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.DependsOn: {to: [], both: in place}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.UpdateReplacePolicy: {is: Retain, to: Delete, both: in place}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.DeletionPolicy:
  is: Retain
  to: Delete
  both: {add: in place, change: widens protection-off, remove: widens protection-off}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.CreationPolicy: {to: {ResourceSignal: {Count: 2}}, both: in place}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).resources.<name>.UpdatePolicy: {to: {EnableVersionUpgrade: false}, both: in place}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>).(outputs.<name>|tags): {both: in place}
plugins.<name>.stacks.own.(outputs.<name>|tags): {given: {plugins: {x: {stacks: {own: {resources: {Topic: {Type: "AWS::SNS::Topic"}}}}}}}, both: in place}
plugins.<name>.stacks.(network|etcd|controlPlane|pools|byPool.<name>|own).outputs.<name>.(value|description|export): {both: in place}
plugins.<name>.stacks.(pools|byPool.<name>).groupTags: {self: in place, unmanaged: in place}
# Without a pod network nodes reach each other on all ports, so these rules are about etcd.
plugins.<name>.firewall.<name>: {is: {from: [workers], to: [etcd], port: 80}, self: {add: *opened, change: in place, remove: in place}}
plugins.<name>.firewall.<name>.(from|to): {to: [etcd], self: *opened}
plugins.<name>.firewall.<name>.protocol: {is: udp, to: tcp, beside: &toEtcd {to: [etcd]}, self: *opened}
plugins.<name>.firewall.<name>.port: {beside: *toEtcd, self: {change: *opened}}
plugins.<name>.firewall.<name>.toPort: {beside: *toEtcd, self: *widens}
plugins.<name>.manifests.<name>:
  - is: &configMap {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}
    both: {add: in place, change: in place, remove: *uninstalls}
  - both: {remove: warns addon-removed} # A namespace stays.
plugins.<name>.manifests.<name>.objects: {both: {change: in place}}
plugins.<name>.manifests.<name>.yaml: {is: {contents: "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"}, also: {objects: null}, beside: {}, both: in place}
plugins.<name>.manifests.<name>.yaml.contents: {to: "{apiVersion: v1, kind: Namespace, metadata: {name: e}}", both: {change: warns addon-removed}}
plugins.<name>.manifests.<name>.yaml.source: {to: other.yaml, both: warns addon-removed} # Each names another namespace.
plugins.<name>.manifests.<name>.yaml.base64: {to: e2FwaVZlcnNpb246IHYxLCBraW5kOiBOYW1lc3BhY2UsIG1ldGFkYXRhOiB7bmFtZTogZX19Cg==, both: warns addon-removed}
plugins.<name>.manifests.<name>.keep: {beside: *configMap, both: in place}
plugins.<name>.(manifests|helmReleases).<name>.order: {to: 200, both: in place}
plugins.<name>.helmReleases.<name>: {both: {add: in place, change: *uninstalls, remove: *uninstalls}}
plugins.<name>.helmReleases.<name>.namespace: {to: c, both: *uninstalls} # Helm moves no release.
plugins.<name>.helmReleases.<name>.(chart|version): {to: v9.9.10, both: in place}
plugins.<name>.helmReleases.<name>.(repository|values|keep): *addon
plugins.<name>.helmReleases.<name>.onlyCRDs: {both: {add: *uninstalls, remove: in place}}

# EKS
eks:
  also: {etcd: null, machines: null, addons: null, network: {cni: null}, kubernetes: {version: "1.36"}}
  self: destructive mode-changed
eks.existing: {eks: destructive mode-changed}
# Stating a fact changes nothing. Another endpoint or group is another cluster, from which the pools still import.
eks.existing.endpoint: {to: "https://b.example.com", given: {nodePools: {x: {managed: false}}}, eks: &restated {add: in place, change: destructive export-in-use, remove: in place}}
eks.existing.securityGroupID: {to: sg-0b0b0b0b, eks: *restated}
eks.existing.certificateAuthority:
  to: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCllnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  given: {nodePools: {x: {managed: false}}}
  eks: {add: in place, change: rolls pool, remove: in place}
eks.existing.oidcIssuer: {to: "https://a.example.com/id/B", eks: in place}
eks.existing.cniHasOwnRole: {eks: {add: in place, remove: widens iam-widened}}
eks.logs: {to: [audit], eks: {add: in place, change: widens logging-off, remove: destructive eks-setting-dropped}}
eks.logRetentionDays:
  is: 30
  to: 7
  eks: {add: destructive still-taken, change: widens logging-off, remove: warns data-left-behind}
eks.publicAccess: {eks: {add: warns endpoint-changed, remove: widens ingress-opened made-public}}
eks.publicAccessCIDRs: {to: *otherRange, eks: {<<: *narrows, remove: destructive eks-setting-dropped}}
eks.privateAccess: {eks: {add: warns endpoint-changed, remove: *opened}}
eks.privateAccessCIDRs: {to: *otherRange, eks: *opened}
eks.subnets:
  - {to: [private-a, public-b], eks: in place}
  - {is: [private-a, private-b], to: [private-a, private-c], given: {network: {zones: *threeZones}}, eks: {change: destructive eks-zones-changed}}
eks.podSubnets: {to: [pod-a, pod-b], eks: rolls pool; warns pod-subnets-changed}
eks.securityGroupIDs: {to: [sg-0b0b0b0b], eks: *widens}
eks.roleARN: {to: *otherRole, eks: &newCluster destructive eks-cluster-lost}
eks.permissionsBoundaryARN: {to: *otherPolicy, eks: *bounds}
eks.secretsKMSKeyARN: {to: *otherKey, eks: *newCluster}
eks.support: {is: standard, to: extended, eks: in place}
eks.deletionProtection: {eks: {add: in place, remove: widens protection-off}}
eks.zonalShift: {eks: in place}
eks.creatorIsAdmin: {eks: *newCluster}
eks.preinstalledAddons: {is: false, to: true, eks: *newCluster}
eks.admins: {to: [*otherRole], eks: &admits {add: &admitted widens cluster-access-widened, change: *admitted, remove: in place}}
eks.accessEntries.<name>: {eks: {<<: *admits, change: nothing}} # The logical ID comes from the principal.
eks.accessEntries.<name>.principalARN: {to: *otherRole, eks: *admitted}
eks.accessEntries.<name>.username: {eks: *admits}
eks.accessEntries.<name>.groups: {eks: *admits}
eks.accessEntries.<name>.policies.<name>: {eks: *admits}
eks.accessEntries.<name>.policies.<name>.namespaces: {to: [b], eks: {add: in place, change: *admitted, remove: *admitted}}
eks.oidcProvider: {eks: {add: in place, remove: warns pod-role-changed}}
eks.addons.<name>:
  eks: {add: in place, change: warns addon-uninstalled, remove: warns addon-uninstalled stack-removed}
eks.addons.<name>.version: {is: v1.0.0-eksbuild.1, to: v1.1.0-eksbuild.1, eks: in place}
eks.addons.<name>.(configuration|preserveOnDelete): {eks: in place}
eks.addons.<name>.resolveConflicts: {is: preserve, to: none, eks: in place}
eks.addons.<name>.iam: {eks: {add: widens iam-widened trust-widened, remove: warns addon-uninstalled pod-role-changed}} # The agent of Pod Identity goes too.
eks.addons.<name>.iam.serviceAccount: {to: c, eks: {change: *rebinds}}
eks.addons.<name>.iam.namespace: {to: c, eks: *rebinds}
eks.addons.<name>.iam.via: {is: irsa, eks: {add: warns addon-uninstalled pod-role-changed; widens trust-widened, remove: *rebinds}}
eks.addons.<name>.iam.roleARN: {to: *otherRole, eks: warns pod-role-changed; widens iam-widened trust-widened}
eks.addons.<name>.iam.managedPolicyARNs: {to: *otherPolicies, beside: {statements: {a: {actions: ["s3:GetObject"], resources: ["*"]}}}, eks: *allows}
eks.addons.<name>.iam.roleName: {to: other, eks: *newPodRole}
eks.addons.<name>.iam.path: {to: /other/, eks: *newPodRole}
eks.addons.<name>.iam.permissionsBoundaryARN: {to: *otherPolicy, eks: *bounds}
eks.addons.<name>.iam.statements.<name>: {eks: *statement}
eks.addons.<name>.iam.statements.<name>.effect: {eks: *denies}
eks.addons.<name>.iam.statements.<name>.actions: {to: *otherActions, eks: *mayMore}
eks.addons.<name>.iam.statements.<name>.resources: {eks: *mayMore}
eks.addons.<name>.iam.statements.<name>.conditions: {eks: *bounds}
eks.fargateProfiles.<name>: {eks: {add: widens iam-widened trust-widened, change: &evicts warns pods-evicted, remove: *evicts}} # The first gets a role.
eks.fargateProfiles.<name>.selectors: {to: [{namespace: a}, {namespace: b}], eks: *evicts} # Nothing of a profile can change.
eks.fargateProfiles.<name>.selectors.[].namespace: {to: c, eks: *evicts}
eks.fargateProfiles.<name>.selectors.[].labels: {eks: *evicts}
eks.fargateProfiles.<name>.subnets: {to: [private-a], eks: *evicts}
eks.fargateProfiles.<name>.roleARN:
  to: *otherRole
  eks: {add: &otherPodRole warns pods-evicted; widens iam-widened, change: *otherPodRole, remove: warns pods-evicted; widens iam-widened trust-widened}
eks.autoMode:
  - {given: {eks: {preinstalledAddons: true}}, eks: {add: *mayMore, remove: destructive auto-mode-off}}
  - {eks: {add: *newCluster}} # The default of preinstalledAddons follows it.
eks.autoMode.nodePools: {to: [general-purpose], eks: {add: warns group-removed, change: warns group-removed, remove: in place}}
eks.autoMode.nodeRoleARN: {to: *otherRole, eks: destructive auto-mode-role-changed}
