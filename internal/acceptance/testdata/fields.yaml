# What the walks over the schema set each field to. A key is the end of a field's path, in which
# <name> is any entry of a map and [] any element of a list. The longest key that fits counts.
#
#   is:      a value other than the default. Booleans and choices need none: each value is tried.
#   onEKS:   the value under EKS, if that must be another.
#   also:    what must change in the same struct along with it.
#   has:     the least that a struct must hold.
#   beside:  what the field needs in its own struct to mean something.
#   given:   what it needs elsewhere in the cluster. A null takes a field away.
#   key:     the entry of the map that holds the field, if any name will not do.
#   inert:   why the field may leave the bundle as it is. With `beside` it must still take effect somewhere.
#
# Free text holds the word kactext, or in a key kackey. TestAwkwardText puts other text in their place.

name: {is: other}
region: {is: us-east-2, also: {network: {zones: [us-east-2a, us-east-2b]}}}
account: {is: "111122223333"}
tags: {is: {kackey: kactext}}
kmsKeyARN: {is: &key "arn:aws:kms:us-west-2:111122223333:key/a"}
assets.bucket: {is: my-bucket}
credentials.path: {is: kactext}
images.<name>.id: {is: ami-0b0b0b0b, key: ubuntu-amd64}
images.<name>.release: {is: 1.36.1-20260801, key: al2023-amd64-k8s-1.36-standard}
caValidityDays: {is: 1000}
certificateValidityDays: {is: 100}

# Kubernetes
kubernetes.version: {is: 1.35.12, onEKS: "1.35"}
oidc: {has: {issuerURL: "https://id.example.com", clientID: kac}}
issuerURL: {is: "https://other.example.com/kactext"}
clientID: {is: kactext}
usernameClaim: {is: kactext}
usernamePrefix: {is: kactext}
groupsClaim: {is: kactext}
groupsPrefix: {is: kactext, beside: {groupsClaim: groups}}
audit.policy: {is: {rules: [{level: None, users: [kactext]}]}}
maxAgeDays: {is: 7}
serviceAccountIssuer: {is: "https://issuer.example.com/kactext"}
nodeJoinFrom: {is: iam}
imageRepository: {is: registry.example.com/k8s}
skipPhases: {is: [addon/coredns]}
ignorePreflightErrors: {is: [NumCPU]}
featureGates: {is: {MemoryQoS: true}}
apiServer.flags: {is: {external-hostname: kactext}}
controllerManager.flags: {is: {cluster-name: kactext}}
scheduler.flags: {is: {leader-elect-resource-name: kactext}}
etcd.flags: {is: {log-rotation-config-json: kactext}}
kubelet.flags: {is: {runtime-cgroups: kactext}}
kubelet.config: {is: {clusterDomain: kactext}}
coreDNS.corefile: {is: ".:53 {\n  health\n  ready\n  kubernetes cluster.local\n} # kactext"}
coreDNS.replicas: {is: 3}
coreDNS.memoryLimitMiB: {is: 300}
kubeProxy.config: {is: {hostnameOverride: kactext}}
containerd.config: {is: {timeouts: {kackey: kactext}}}
apiServer.volumes.<name>: &mount {has: {hostPath: /var/a, mountPath: /a}}
controllerManager.volumes.<name>: *mount
scheduler.volumes.<name>: *mount
hostPath: {is: /var/kactext}
mountPath: {is: /var/kactext}

# The network
network.vpcID:
  is: vpc-0b0b0b0b
  given: &existingVPC
    network:
      vpcID: vpc-0a1b2c3d
      cidr: 10.0.0.0/16
      internetGatewayID: igw-0a1b2c3d
      zones: null
      subnets:
        private-a: {zone: us-west-2a, cidr: 10.0.0.0/24}
        private-b: {zone: us-west-2b, cidr: 10.0.1.0/24}
        public-a: {zone: us-west-2a, cidr: 10.0.2.0/24, kind: public}
        public-b: {zone: us-west-2b, cidr: 10.0.3.0/24, kind: public}
        x: {zone: us-west-2a, cidr: 10.0.4.0/24}
network.cidr: {is: 10.0.0.0/17}
secondaryCIDRs: {is: [10.9.0.0/16], given: *existingVPC, inert: "It only widens where subnets may lie, unless a rule or a proxy lists the ranges."}
podSubnetsCIDR: {is: 100.64.0.0/16}
takenCIDRs: {is: [10.0.9.0/24], given: *existingVPC, inert: It only keeps new subnets off these ranges.}
internetGatewayID: {is: igw-0b0b0b0b, given: *existingVPC}
egressOnlyGatewayID:
  is: eigw-0b0b0b0b
  given: &existingIPv6VPC
    network:
      vpcID: vpc-0a1b2c3d
      cidr: 10.0.0.0/16
      ipFamily: dual
      internetGatewayID: igw-0a1b2c3d
      egressOnlyGatewayID: eigw-0a1b2c3d
      zones: null
      subnets:
        private-a: {zone: us-west-2a, cidr: 10.0.0.0/24, ipv6CIDR: "2001:db8:0:10::/64"}
        private-b: {zone: us-west-2b, cidr: 10.0.1.0/24, ipv6CIDR: "2001:db8:0:11::/64"}
        public-a: {zone: us-west-2a, cidr: 10.0.2.0/24, ipv6CIDR: "2001:db8:0:12::/64", kind: public}
        public-b: {zone: us-west-2b, cidr: 10.0.3.0/24, ipv6CIDR: "2001:db8:0:13::/64", kind: public}
        x: {zone: us-west-2a, cidr: 10.0.4.0/24, ipv6CIDR: "2001:db8:0:4::/64"}
ipv6CIDR: {is: "2001:db8:0:5::/64", given: *existingIPv6VPC}
ipv6Index: {is: 9, given: {network: {ipFamily: dual, vpcID: null, internetGatewayID: null}}}
podIPv6CIDR: {is: "fd00:8::/48", given: &dualStack {network: {ipFamily: dual}}}
serviceIPv6CIDR: {is: "fd00:8::/112", given: *dualStack}
zones: {is: [us-west-2a, us-west-2c]}
network.subnets.<name>: {has: {zone: us-west-2a, cidr: 10.0.4.0/24}, given: *existingVPC}
id: {is: subnet-0a1b2c3d}
zone: {is: us-west-2b}
<name>.cidr: {is: 10.0.5.0/24}
routeTableID: {is: rtb-0a1b2c3d}
privateLink.services: {is: [kms]}
privateLink.existing: {is: [sts], onEKS: [ec2]}
podCIDR: {is: 10.8.0.0/16}
nodePrefixLength: {is: 25}
serviceCIDR: {is: 10.8.0.0/16}
dnsServiceIP: {is: 10.3.0.11}
subnets: {is: [private-b]}

allowedCIDRs: {is: &range [203.0.113.0/24]}
apiEndpoints.<name>.subnets: {is: [public-a, private-b], beside: {public: false}}
dnsName: {is: api.example.com}
hostedZoneID: {is: Z0123456789, beside: {dnsName: api.example.com}}
extraNames: {is: [k8s.example.com]}
existing: {has: {address: lb.example.com}}
address: {is: other.example.com}
port: {is: 81}
targetGroupARN: {is: &targets "arn:aws:elasticloadbalancing:us-west-2:111122223333:targetgroup/a/1"}

# Downloads
mirror: {is: "https://mirror.example.com/kactext"}
checksums: {is: {"https://dl.k8s.io/release/v1.36.8/bin/linux/amd64/kubelet": aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
versions.containerd: &release {is: 9.9.9}
versions.runc: *release
versions.cniPlugins: *release
versions.etcd: *release
versions.helm: {is: 9.9.9}
versions.iamAuthenticator: {is: 9.9.9, given: {kubernetes: {nodeJoin: iam}}}
versions.ecrCredentialProvider: {is: 9.9.9, given: {machines: {pullFromECR: true}}}
proxy: {has: {https: "http://proxy.example.com:3128"}}
http: {is: "http://other.example.com/kactext"}
https: {is: "http://other.example.com/kactext"}
noProxy: {is: [.example.com]}
trustedCAs: {is: "-----BEGIN CERTIFICATE-----\nMIIBhDCCASmgAwIBAgIUYQPM/Qpc1RLB/rRpsN/QmNrxe5IwCgYIKoZIzj0EAwIw\nFzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAxMB4XDTI2MTIzMDIzNDcxNVoXDTQ2MTIy\nNTIzNDcxNVowFzEVMBMGA1UEAwwMRXhhbXBsZSBDQSAxMFkwEwYHKoZIzj0CAQYI\nKoZIzj0DAQcDQgAEwK/D9VBaOQJaIM8ft/2QNpQvgzUXSAcwZktwzvaPmgAdh6xU\nFTjSBOEnQ64wXrzknf65uYr3O0eTzw/ckU7pY6NTMFEwHQYDVR0OBBYEFC97NbYd\n5VtmTJwnw9umXGAoyuK3MB8GA1UdIwQYMBaAFC97NbYd5VtmTJwnw9umXGAoyuK3\nMA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSQAwRgIhAKhVdrptXS9JlNVB\nur89VjPtptIg//sPbq5K94tt5V+5AiEAze+zpYhlVWZ5UQHdjwKMv2s/QdPh0L7H\nxCWuxQAkO8c=\n-----END CERTIFICATE-----\n"}
logins: {is: [registry.example.com]}

# Machines
imageID: {is: ami-0a1b2c3d}
instanceType: {is: c5.xlarge}
instanceTypes: {is: [c5.xlarge, m5.xlarge]}
architecture: {beside: {instanceType: z9z.large}}
staticWorkers.<name>.architecture: {}
sizeGiB: {is: 200}
iops: {is: 4000}
throughputMiBps: {is: 200}
volumes.<name>: {has: {sizeGiB: 150, mountPath: /var/data}}
instanceStorage: {has: {mountPath: /var/scratch}, given: {machines: {instanceType: m6id.large}}}
metadataHopLimit: {is: 3}
signalTimeoutMinutes: {is: 9}
drainTimeoutMinutes: {is: 11}
securityGroupIDs: {is: [sg-0a1b2c3d]}
ingress.<name>: {has: {port: 80, cidrs: [192.0.2.0/24]}}
toPort: {is: 90}
cidrs: {is: *range}
keyName: {is: kactext}
authorizedKeys: {is: [ssh-ed25519 AAAA kactext end]}
instanceProfileARN: {is: "arn:aws:iam::111122223333:instance-profile/a"}
roleARN: {is: &role "arn:aws:iam::111122223333:role/a"}
managedPolicyARNs: {is: [&policy "arn:aws:iam::111122223333:policy/a"]}
permissionsBoundaryARN: {is: *policy}
path: {is: /team/}
roleName: {is: named}
statements.<name>: {has: &statement {actions: ["s3:GetObject"], resources: ["*"]}}
actions: {is: ["s3:PutObject"]}
statements.<name>.resources: {is: ["arn:aws:s3:::bucket/kactext"]}
conditions: {is: {StringEquals: {"aws:ResourceTag/kackey": [kactext]}}}

files.<name>: {has: {contents: a}}
contents: {is: kactext}
source: {is: source.yaml, also: {contents: null}}
base64: {is: e2FwaVZlcnNpb246IHYxLCBraW5kOiBOYW1lc3BhY2UsIG1ldGFkYXRhOiB7bmFtZTogZH19Cg==, also: {contents: null}}
mode: {is: "0600"}
units.<name>: {has: {contents: "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"}}
units.<name>.contents: {is: "[Service]\nExecStart=/bin/echo kactext\n"}
dropins: {is: {a.conf: "[Service]\nEnvironment=A=kactext\n"}}
labels: {is: {kackey: kactext}}
taints.[]: {has: {key: a, effect: NoSchedule}}
key: {is: kactext}
value: {is: kactext}
registryMirrors: {is: {docker.io: ["https://mirror.example.com/kactext"]}}
butane: {is: "kernel_arguments: {should_exist: [quiet]}"}

# Roles
count: {is: 3}
members.[]: {has: {subnet: private-a, ip: 10.0.0.9}, given: {etcd: {count: null}}}
members.[].subnet: {is: private-b, also: {ip: 10.0.32.9}}
ip: {is: 10.0.0.10}
intervalMinutes: {is: 5}
snapshots.keep: {is: 5}
min: {is: 2, beside: {min: 1, max: 3}}
max: {is: 4, beside: {min: 1, max: 3}}
spotMaxPrice: {is: "0.1", beside: {spot: true}}
onDemandBase: {is: 1, beside: {spot: true}}
rollingUpdate: {beside: {count: 4}}
minInService: {is: 2}
maxBatchSize: {is: 2}
targetGroupARNs: {is: [*targets]}
kubernetesVersion: {is: 1.35.12, onEKS: "1.35"}

# Existing hosts
staticWorkers.<name>: {has: {hosts: [{privateAddress: 10.0.0.20}]}}
hosts.[]: {has: {privateAddress: 10.0.0.20}}
privateAddress: {is: 10.0.0.21}
publicAddress: {is: 203.0.113.9}
hostname: {is: host}
sshHostKey: {is: kactext}
user: {is: kactext}
privateKeyFile: {is: kactext}
certificateFile: {is: kactext}
agentSocket: {is: kactext}
bastion: {is: kactext}
bastionPort: {is: 2222}
bastionUser: {is: kactext}
bastionHostKey: {is: kactext}

serviceAccounts.<name>: {has: {namespace: a}}
namespace: {is: b}
sessionTags: {is: false}
targetRoleARN: {is: "arn:aws:iam::444455556666:role/a"}

# Add-ons
image: {is: "registry.example.com/a:v1"}
pluginImage: {is: "registry.example.com/a:v1"}
version: {is: v9.9.9}
repository: {is: "https://charts.example.com/kactext"}
values: {is: {kackey: kactext}}
fileSystemID: {is: fs-0a1b2c3d}
timeoutMinutes: {is: 9}
addons.flannel: {given: {network: {cni: flannel}}}
addons.cilium: {given: {network: {cni: cilium}}}
addons.calico: {given: {network: {cni: calico}}}
addons.nvidiaDevicePlugin: {given: {nodePools: {gpu: {instanceType: g5.xlarge}}}}
addons.neuronDevicePlugin: {given: {nodePools: {chips: {instanceType: inf2.xlarge}}}}
addons.efaDevicePlugin: {given: {nodePools: {fabric: {instanceType: c5n.18xlarge, subnets: [private-a], efa: true}}}}
karpenter.nodePools: {is: {a: {template: {metadata: {annotations: {a: kactext}}}}}}
karpenter.nodeClasses: {is: {default: {context: kactext}}}
karpenter.nodes.iam.instanceProfileARN: {is: "arn:aws:iam::111122223333:instance-profile/a", beside: {roleARN: *role}}

# Capacity
efa: {given: {nodePools: {x: {instanceType: c5n.18xlarge, subnets: [private-a]}}}}
placement: {has: {strategy: partition}}
placement.strategy: {given: &oneZone {nodePools: {x: {instanceType: m7i.large, subnets: [private-a]}}}}
placement.partitions: {is: 3}
placement.groupName: {is: theirs, also: {strategy: null}}
capacityReservation: {has: {preference: none}}
capacityReservation.id: {is: cr-0a1b2c3d, also: {preference: null}, given: *oneZone}
capacityBlock: {beside: {id: cr-0a1b2c3d, preference: null}, given: {nodePools: {x: {instanceType: p5.4xlarge, subnets: [private-a]}}}}
resourceGroupARN: {is: "arn:aws:resource-groups:us-west-2:111122223333:group/a", also: {preference: null}}

# Plugins
settings: {is: {a: b}, inert: Only the plugin's own CUE reads it.}
computed: {is: {}, inert: It is what kac tells the plugin.}
pools.pool: {is: {}, inert: It is what kac tells the plugin.}
errors: {is: {a: b}, inert: Its whole job is to stop the compile.}
resources.<name>: {has: {Type: "AWS::SNS::Topic"}}
Type: {is: "AWS::SQS::Queue"}
Properties: {is: {Tags: [{Key: a, Value: kactext}]}}
DependsOn: {is: [Other], given: {plugins: {other: {stacks: {network: &other {resources: {Other: {Type: "AWS::SNS::Topic"}}}, controlPlane: *other, pools: *other}}}}}
own.resources.<name>.DependsOn: {is: [Other], given: {plugins: {x: {stacks: {own: *other}}}}}
etcd.resources.<name>.DependsOn: {is: [Etcd0Volume]}
CreationPolicy: {is: {ResourceSignal: {Count: 1}}, beside: {Type: "AWS::CloudFormation::WaitCondition"}}
UpdatePolicy: {is: {EnableVersionUpgrade: true}, beside: {Type: "AWS::OpenSearchService::Domain"}}
Metadata: {is: {kackey: kactext}}
outputs.<name>: {has: {value: a}}
description: {is: kactext}
groupTags: {is: {kackey: kactext}}
firewall.<name>: {has: {from: [workers], to: [workers], port: 80}}
from: {is: [controllers]}
to: {is: [controllers]}
manifests.<name>: {has: {objects: [{apiVersion: v1, kind: Namespace, metadata: {name: a}}]}}
objects: {is: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {kackey: kactext}}]}
yaml: {has: {contents: "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"}, beside: {objects: null}}
yaml.contents: {is: "{apiVersion: v1, kind: Namespace, metadata: {name: b}}"}
order: {is: 0, beside: {}, inert: An order means nothing until there is something to be before or after.}
manifests: &among {beside: {manifests: {a: {objects: [{apiVersion: v1, kind: Namespace, metadata: {name: first}}]}}}}
helmReleases: *among
helmReleases.<name>: {has: {namespace: a, repository: "https://charts.example.com", chart: a, version: 1.0.0}}
chart: {is: b}
purgeAddons: {is: [gone]}
overrides: {is: {network: {VPC: {Metadata: {kackey: kactext}}}}}

# EKS
eks.existing:
  given:
    network:
      zones: null
      vpcID: vpc-0a0a0a0a
      cidr: 192.168.0.0/16
      serviceCIDR: 10.100.0.0/16
      subnets: {a: {id: subnet-0a0a0a0a, zone: us-west-2a, cidr: 192.168.0.0/19}, b: {id: subnet-0b0b0b0b, zone: us-west-2b, cidr: 192.168.32.0/19}}
existing.endpoint: {is: "https://a.example.com"}
existing.certificateAuthority: {is: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCllRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=}
existing.securityGroupID: {is: sg-0a0a0a0a}
existing.oidcIssuer: {is: "https://a.example.com/id/A"}
preinstalledAddons: {given: {nodePools: null, machines: null}}
eks.logs: {is: [api]}
logRetentionDays: {beside: {logs: [api]}}
publicAccessCIDRs: {is: *range}
privateAccessCIDRs: {is: *range}
eks.subnets: {is: [public-a, public-b]}
eks.podSubnets: {is: [], given: {network: {podSubnetsCIDR: 100.64.0.0/16}}}
secretsKMSKeyARN: {is: *key}
admins: {is: [*role]}
accessEntries.<name>: {has: {principalARN: "arn:aws:iam::111122223333:root", groups: [a]}}
principalARN: {is: *role}
username: {is: kactext}
groups: {is: [kactext]}
namespaces: {is: [a]}
configuration: {is: {kackey: kactext}}
addons.<name>.iam: {has: {serviceAccount: a, managedPolicyARNs: ["arn:aws:iam::111122223333:policy/b"]}}
addons.<name>.iam.namespace: {is: b, beside: {via: irsa}, inert: "With Pod Identity EKS knows the namespace, and only checks read it."}
addons.<name>.iam.roleARN: {is: *role, also: {managedPolicyARNs: null}}
serviceAccount: {is: b}
fargateProfiles.<name>: {has: {selectors: [{namespace: a}]}}
autoMode.nodePools: {is: [system]}
nodeRoleARN: {is: *role}
accelerator: {is: nvidia} # Bottlerocket has one image for "neuron" and "none"
releaseVersion: {is: 1.36.1-20260801}
nodegroupName: {is: named}
launchTemplate: {has: {id: lt-0a1b2c3d}}
launchTemplate.id: {is: lt-0b0b0b0b}
launchTemplate.version: {is: 2}
volumeKeyID: {is: alias/a}
bootCommands: {is: [kactext]}
bottlerocket: {is: {motd: kactext}}
