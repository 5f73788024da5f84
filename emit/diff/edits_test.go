package diff

import (
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/hazard"
)

const (
	allMachines = "controllers etcd-0 etcd-1 etcd-2 pool-batch pool-general"
	allNodes    = "controllers pool-batch pool-general"
	pools       = "pool-batch pool-general"
	kmsKey      = "arn:aws:kms:us-west-2:111122223333:key/11111111-2222-3333-4444-555555555555"
	fourZones   = "network: {zones: [us-west-2a, us-west-2b, us-west-2c, us-west-2d]}"
	firstThree  = "[private-a, private-b, private-c]"
	// zoneDUnused is the first of the two deployments that drop a zone.
	zoneDUnused = `
etcd: {subnets: [etcd-a, etcd-b, etcd-c]}
controllers: {subnets: ` + firstThree + `}
apiEndpoints: {default: {subnets: [public-a, public-b, public-c]}}
nodePools: {general: {subnets: ` + firstThree + `}, batch: {subnets: ` + firstThree + `}}`
	ownSubnets = `
network:
  zones: null
  subnets:
    a: {zone: us-west-2a, cidr: 10.0.0.0/24}
    b: {zone: us-west-2b, cidr: 10.0.1.0/24}
    spare: {zone: us-west-2b, cidr: 10.0.2.0/24}
    edge: {zone: us-west-2a, cidr: 10.0.3.0/24, kind: public}
  nat: single
apiEndpoints: {default: {public: false, subnets: [a, b]}}
etcd: {members: [{subnet: a, ip: 10.0.0.10}, {subnet: a, ip: 10.0.0.11}, {subnet: b, ip: 10.0.1.10}]}
controllers: {subnets: [a, b]}
nodePools: {general: {subnets: [a, b]}, batch: {subnets: [a, b]}}`
	dualStack     = "network: {ipFamily: dual}"
	ipv6          = "network: {ipFamily: ipv6}"
	namedRole     = "serviceAccounts: {app: {namespace: web, roleName: App}}"
	roleExists    = `serviceAccounts: {app: {roleName: null, roleARN: "arn:aws:iam::111122223333:role/App"}}`
	podSubnets    = "network: {podSubnetsCIDR: 100.64.0.0/16}"
	byIAM         = "kubernetes: {nodeJoin: iam}"
	toIAM         = "kubernetes: {nodeJoin: iam, nodeJoinFrom: token}"
	toToken       = "kubernetes: {nodeJoin: token, nodeJoinFrom: iam}"
	moveEnds      = "kubernetes: {nodeJoinFrom: null}"
	ownImage      = "nodePools: {general: {imageID: ami-0a1b2c3d4e5f60718}}"
	published     = "kubernetes: {publishIssuer: true}"
	draining      = "machines: {drainTimeoutMinutes: 15}"
	namedEndpoint = "apiEndpoints: {default: {dnsName: k8s.example.com, hostedZoneID: Z123}}"
)

func etcdVersion(version string) string { return `downloads: {versions: {etcd: "` + version + `"}}` }

func issuer(host string) string {
	return "kubernetes: {serviceAccountIssuer: https://" + host + ".example.com}"
}

func plugin(resource string) string {
	return "plugins: {extra: {stacks: {network: {resources: {Extra: " + resource + "}}}}}"
}

// What widens access has a table of its own. An edit's other findings are exactly its codes, and the groups that roll exactly its rolls; "*" is any.
var edits = []struct {
	name         string
	from         []string
	edit         string
	verdict      Verdict
	codes, rolls string
	says         string
}{
	{name: "nothing", verdict: Unchanged},
	{name: "zones reordered", edit: "network: {zones: [us-west-2c, us-west-2a, us-west-2b]}", verdict: Unchanged},
	{name: "defaults written out", edit: "{etcd: {count: 3, subnets: [etcd-a, etcd-b, etcd-c]}, network: {cidr: 10.0.0.0/16}}", verdict: Unchanged},

	{name: "tag", edit: "tags: {team: platform}", verdict: Changed, says: "no machine is replaced"},
	{name: "tag that is given at launch", from: []string{"nodePools: {general: {tagAtLaunch: true}}"}, edit: "tags: {team: platform}", verdict: Changed, rolls: "pool-general", says: "TagSpecifications"},
	{name: "override", edit: "overrides: {pool-general: {Group: {Properties: {MaxInstanceLifetime: 2592000}}}}", verdict: Changed, says: "pool-general: MaxInstanceLifetime: added 2592000"},
	{name: "a named role gets a path", from: []string{namedRole}, edit: "serviceAccounts: {app: {path: /team/}}", verdict: Destructive, codes: "*", says: "RoleName=App"},
	{name: "a named role is taken for an existing one", from: []string{namedRole}, edit: roleExists, verdict: Destructive, codes: "pod-role-changed used-role-deleted"},
	{name: "a retained role is taken for an existing one", from: []string{namedRole, "overrides: {control-plane: {ServiceAccountRoleApp: {DeletionPolicy: Retain}}}"},
		edit: roleExists + "\noverrides: null", verdict: Changed, codes: "pod-role-changed"},
	{name: "an existing role is taken for a named one", from: []string{namedRole, roleExists}, edit: "serviceAccounts: {app: {roleName: App, roleARN: null}}",
		verdict: Destructive, codes: "pod-role-changed still-taken", says: "does not adopt"},
	{name: "a secondary range grows", from: []string{"network: {secondaryCIDRs: [100.64.0.0/20]}"}, edit: "network: {secondaryCIDRs: [100.64.0.0/16]}", verdict: Destructive, codes: "still-taken"},
	{name: "EKS: pods leave their subnets", from: []string{onEKS, podSubnets}, edit: "eks: {podSubnets: []}", verdict: Changed, codes: "pod-subnets-changed", rolls: pools},
	{name: "EKS: unused pod subnets go", from: []string{onEKS, podSubnets, "eks: {podSubnets: []}"}, edit: "{eks: {podSubnets: null}, network: {podSubnetsCIDR: null}}",
		verdict: Changed, codes: "subnet-removed"},
	{name: "EKS: a named group is replaced", from: []string{onEKS, "nodePools: {general: {nodegroupName: web}}"}, edit: "nodePools: {general: {instanceType: m7i.large}}",
		verdict: Destructive, codes: "*", rolls: "pool-general", says: "NodegroupName=web"},
	{name: "pool grows", edit: "nodePools: {general: {max: 20}}", verdict: Changed, says: "MaxSize: 12 -> 20"},
	{name: "pool shrinks", edit: "nodePools: {general: {max: 6}}", verdict: Changed, codes: "scaled-in"},
	{name: "batch size", edit: "nodePools: {general: {rollingUpdate: {maxBatchSize: 4}}}", verdict: Changed, says: "MaxBatchSize: 2 -> 4"},
	{name: "pool added", edit: "nodePools: {gpu: {count: 1}}", verdict: Changed, says: "+ dev-pool-gpu: added"},
	{name: "pool removed", edit: "nodePools: {batch: null}", verdict: Changed, codes: "stack-removed", says: "- dev-pool-batch: removed"},
	{name: "more controllers", edit: "controllers: {count: 3}", verdict: Changed},
	{name: "IAM statement", edit: `nodePools: {general: {iam: {statements: {read: {actions: ["s3:GetObject"], resources: ["*"]}}}}}`, verdict: Changed, says: "s3:GetObject"},
	{name: "allowed ranges", edit: "apiEndpoints: {default: {allowedCIDRs: [203.0.113.0/24]}}", verdict: Changed, says: "SecurityGroupIngress"},
	{name: "etcd volume grows", edit: "etcd: {dataVolume: {sizeGiB: 40}}", verdict: Changed, codes: "volume-modified", says: "Size: 20 -> 40"},
	{name: "an endpoint by its whole name", from: []string{"network: {privateLink: {services: [kms]}}"}, edit: "network: {privateLink: {services: [com.amazonaws.us-west-2.kms]}}", verdict: Unchanged},
	{name: "an endpoint goes with its last caller", from: []string{"{network: {privateLink: {}}, nodePools: {batch: {sessionManager: true}}}"}, edit: "nodePools: {batch: {sessionManager: null}}",
		verdict: Changed, codes: "private-link-removed", says: "com.amazonaws.us-west-2.ssmmessages"},
	{name: "an endpoint passes from a plugin to kac", edit: "{plugins: null, network: {privateLink: {}}}", verdict: Destructive, codes: "still-taken", says: "the DNS name of com.amazonaws.us-west-2.ec2",
		from: []string{plugin("{Type: AWS::EC2::VPCEndpoint, Properties: {VpcId: {Ref: VPC}, VpcEndpointType: Interface, PrivateDnsEnabled: true, ServiceName: {Fn::Sub: 'com.amazonaws.${AWS::Region}.ec2'}}}")}},
	{name: "an endpoint passes from kac to a plugin's own stack", from: []string{"network: {privateLink: {}}"}, verdict: Changed, codes: "private-link-removed",
		edit: `plugins: {link: {stacks: {own: {resources: {Link: {Type: AWS::EC2::VPCEndpoint, Properties: {
			VpcId: {Fn::ImportValue: "dev-network:VPC"}, VpcEndpointType: Interface, PrivateDnsEnabled: true, ServiceName: com.amazonaws.us-west-2.ec2}}}}}}}`},
	{name: "one NAT gateway", edit: "network: {nat: single}", verdict: Changed, codes: "address-released route-changed"},
	{name: "unused zone dropped", from: []string{fourZones, zoneDUnused}, edit: "network: {zones: [us-west-2a, us-west-2b, us-west-2c]}",
		verdict: Changed, codes: "address-released subnet-removed"},

	{name: "to IAM, first step", edit: toIAM, verdict: Changed, codes: "join-move-starts", rolls: allNodes, says: "token -> iam"},
	{name: "to IAM, second step", from: []string{toIAM}, edit: moveEnds, verdict: Changed, codes: "join-move-ends", rolls: "controllers", says: "the shared token is revoked"},
	{name: "to IAM at once", edit: byIAM, verdict: Changed, codes: "join-step-skipped", rolls: allNodes},
	{name: "to the token, first step", from: []string{byIAM}, edit: toToken, verdict: Changed, codes: "join-move-starts", rolls: allNodes, says: hazard.TokenAdmitted.Code},
	{name: "to the token, second step", from: []string{toToken}, edit: moveEnds, verdict: Changed, codes: "addon-objects-deleted join-move-ends", rolls: "controllers", says: "IAM roles stop working"},
	{name: "to the token at once", from: []string{byIAM}, edit: "kubernetes: {nodeJoin: token}", verdict: Changed, codes: "addon-objects-deleted join-step-skipped", rolls: allNodes, says: hazard.TokenAdmitted.Code},
	{name: "a move is turned round", from: []string{toIAM}, edit: toToken, verdict: Changed, codes: "join-move-starts", rolls: pools, says: "iam -> token"},
	{name: "by IAM: path of all roles", from: []string{byIAM}, edit: "iam: {path: /a/}", verdict: Changed, codes: "role-replaced", rolls: allMachines, says: "kac:role:<new Role.Arn>"},
	{name: "path that running roles keep", edit: "{iam: {path: /a/}, machines: {iam: {path: /}}}", verdict: Unchanged},
	{name: "by IAM: pool added", from: []string{byIAM}, edit: "nodePools: {gpu: {count: 1}}", verdict: Changed, says: "no machine is replaced"},
	{name: "by IAM: pool removed", from: []string{byIAM}, edit: "nodePools: {batch: null}", verdict: Changed, codes: "stack-removed"},

	{name: "file in an Ignition pool", edit: `nodePools: {general: {files: {/etc/motd: {contents: "hello\n"}}}}`,
		verdict: Changed, rolls: "pool-general", says: "pool-general: 3 to 12 machines, 2 at a time, keeping 2 in service"},
	{name: "file in a cloud-config pool", edit: `nodePools: {batch: {files: {/etc/motd: {contents: "hello\n"}}}}`,
		verdict: Changed, rolls: "pool-batch", says: "+ /etc/motd, in userdata/pool-batch.yaml"},
	{name: "file everywhere", edit: `machines: {files: {/etc/motd: {contents: "hello\n"}}}`, verdict: Changed, rolls: allMachines, says: "+hello"},
	{name: "file in an empty pool", from: []string{"nodePools: {idle: {count: 0}}"}, edit: "nodePools: {idle: {files: {/etc/motd: {contents: x}}}}", verdict: Changed},
	{name: "label", edit: "nodePools: {general: {labels: {tier: web}}}", verdict: Changed, rolls: "pool-general", says: "tier=web"},
	{name: "instance type", edit: "nodePools: {general: {instanceType: m7i.large}}", verdict: Changed, rolls: "pool-general", says: "in service\n      InstanceType: m6i.large -> m7i.large"},
	{name: "architecture", edit: "nodePools: {general: {instanceType: m7g.large}}", verdict: Changed, codes: "architecture-changed", rolls: "pool-general", says: "<ImageFlatcarAmd64> -> <ImageFlatcarArm64>"},
	{name: "operating system", edit: "nodePools: {general: {os: ubuntu}}", verdict: Changed, rolls: "pool-general"},
	{name: "pool's subnets", edit: "nodePools: {general: {subnets: [private-a]}}", verdict: Changed, rolls: "pool-general", says: "removed <network/SubnetPrivateB>"},
	{name: "pool's first firewall rule", edit: "nodePools: {general: {ingress: {web: {port: 80, cidrs: [10.0.0.0/8]}}}}", verdict: Changed, rolls: "pool-general", says: "<new ExtraSecurityGroup>"},
	{name: "spot price", edit: `nodePools: {batch: {spotMaxPrice: "0.05"}}`, verdict: Changed, rolls: "pool-batch", says: "perhaps 0 to 40 machines"},
	{name: "API server flag", edit: `kubernetes: {apiServer: {flags: {max-requests-inflight: "800"}}}`, verdict: Changed, rolls: "controllers"},
	{name: "only controller rolls", from: []string{"controllers: {count: 1, rollingUpdate: {minInService: 0}}"}, edit: "controllers: {instanceType: m7i.large}",
		verdict: Changed, codes: "outage", rolls: "controllers"},
	{name: "only etcd member rolls", from: []string{"etcd: {count: 1}"}, edit: "etcd: {instanceType: m7i.large}", verdict: Changed, codes: "outage", rolls: "etcd-0"},
	{name: "etcd instance type", edit: "etcd: {instanceType: m7i.large}", verdict: Changed, rolls: "etcd-0 etcd-1 etcd-2"},
	{name: "more etcd members", edit: "etcd: {count: 5}", verdict: Changed, codes: "credentials-needed", rolls: "controllers etcd-0 etcd-1 etcd-2"},
	{name: "etcd goes up a minor", from: []string{etcdVersion("3.6.11")}, edit: etcdVersion("3.7.0"), verdict: Changed, codes: "etcd-upgrade", rolls: "etcd-0 etcd-1 etcd-2"},
	{name: "etcd goes back a patch", from: []string{etcdVersion("3.6.11")}, edit: etcdVersion("3.6.10"), verdict: Changed, rolls: "etcd-0 etcd-1 etcd-2"},
	{name: "etcd from an early patch", from: []string{etcdVersion("3.6.10")}, edit: etcdVersion("3.7.0"), verdict: Destructive, codes: "etcd-step-skipped", rolls: "*", says: "needs 3.6.11"},
	{name: "etcd skips a minor", from: []string{etcdVersion("3.5.26")}, edit: etcdVersion("3.7.0"), verdict: Destructive, codes: "etcd-step-skipped", rolls: "*"},
	{name: "etcd goes back a minor", from: []string{etcdVersion("3.7.0")}, edit: etcdVersion("3.6.11"), verdict: Destructive, codes: "etcd-downgrade", rolls: "*"},
	{name: "a majority of etcd stays", from: []string{"etcd: {count: 5}"}, edit: "etcd: {count: 3}",
		verdict: Destructive, codes: "etcd-members-leave interface-lost", rolls: "controllers etcd-0 etcd-1 etcd-2"},
	{name: "half of etcd stays", from: []string{"etcd: {count: 6}"}, edit: "etcd: {count: 3}", verdict: Destructive, codes: "etcd-shrunk interface-lost volume-lost", rolls: "*"},
	{name: "pool held back", from: []string{`kubernetes: {version: "1.35.12"}`}, edit: `{kubernetes: {version: "1.36.8"}, nodePools: {general: {kubernetesVersion: "1.35.12"}}}`,
		verdict: Changed, rolls: "controllers pool-batch"},
	{name: "draining on", edit: draining, verdict: Changed, says: "no machine is replaced"},
	{name: "draining longer", from: []string{draining}, edit: "machines: {drainTimeoutMinutes: 30}", verdict: Changed, says: "HeartbeatTimeout: 900 -> 1800"},
	{name: "draining off", from: []string{draining}, edit: "nodePools: {general: {drainTimeoutMinutes: 0}}", verdict: Changed, codes: "drain-off"},
	{name: "drained roll", from: []string{draining}, edit: "nodePools: {general: {instanceType: m7i.large}}", verdict: Changed, rolls: "pool-general", says: "each drained first"},
	{name: "draining on with a roll", edit: "nodePools: {general: {instanceType: m7i.large, drainTimeoutMinutes: 5}}", verdict: Changed, codes: "drain-too-late", rolls: "pool-general"},
	{name: "CoreDNS set", edit: "kubernetes: {coreDNS: {replicas: 3}}", verdict: Changed, codes: "coredns-replaced", rolls: "controllers"},
	{name: "CoreDNS unset", from: []string{"kubernetes: {coreDNS: {replicas: 3}}"}, edit: "kubernetes: {coreDNS: null}", verdict: Changed, codes: "coredns-replaced", rolls: "controllers"},
	{name: "zone added", edit: fourZones, verdict: Changed, rolls: allNodes},
	{name: "next patch", edit: `kubernetes: {version: "1.36.9"}`, verdict: Changed, rolls: allNodes},
	{name: "previous patch", edit: `kubernetes: {version: "1.36.7"}`, verdict: Changed, codes: "older-version", rolls: allNodes},
	{name: "next minor", edit: `kubernetes: {version: "1.37.3"}`, verdict: Changed, rolls: "*"},
	{name: "pool catches up two minors", from: []string{`nodePools: {general: {kubernetesVersion: "1.34.5"}}`}, edit: "nodePools: {general: {kubernetesVersion: null}}",
		verdict: Changed, rolls: "pool-general"},
	{name: "own bucket", edit: "assets: {bucket: example-assets}", verdict: Destructive, codes: "bucket-changed data-left-behind stack-removed", rolls: allMachines},
	{name: "endpoint added", from: []string{namedEndpoint}, edit: "apiEndpoints: {office: {public: false}}", verdict: Changed, rolls: "controllers"},
	{name: "DNS name", from: []string{namedEndpoint}, edit: "apiEndpoints: {default: {dnsName: api.example.com}}", verdict: Changed, codes: "endpoint-changed", rolls: "controllers"},
	{name: "own role needs more", from: []string{`nodePools: {general: {iam: {roleARN: "arn:aws:iam::111122223333:role/nodes"}}}`}, edit: "nodePools: {general: {sessionManager: true}}",
		verdict: Changed, codes: "role-needs-changed", rolls: "*"},
	{name: "existing host's file", from: []string{"staticWorkers: {metal: {hosts: [{privateAddress: 10.0.1.20}]}}"}, edit: "staticWorkers: {metal: {files: {/etc/motd: {contents: x}}}}",
		verdict: Changed, codes: "host-changed"},
	{name: "first service account role", edit: `serviceAccounts: {app: {namespace: default, statements: {read: {actions: ["s3:GetObject"], resources: ["*"]}}}}`,
		verdict: Changed, codes: "issuer-switched", rolls: "controllers", says: "kubernetes.publishIssuer"},
	{name: "issuer's bucket goes idle", from: []string{appRole}, edit: "serviceAccounts: null", verdict: Changed, codes: "addon-objects-deleted issuer-switched pod-role-changed", rolls: "controllers"},
	{name: "first role of a published issuer", from: []string{published}, edit: "addons: {ebsCSI: {}}", verdict: Changed},
	{name: "issuer published as the last role goes", from: []string{appRole, "assets: {bucket: example-assets}"}, edit: "{serviceAccounts: null, " + published + "}",
		verdict: Changed, codes: "addon-objects-deleted pod-role-changed"},
	{name: "issuer goes with the last role", from: []string{appRole, "assets: {bucket: example-assets}"}, edit: "serviceAccounts: null",
		verdict: Destructive, codes: "*", rolls: "controllers", says: "kubernetes.publishIssuer"},
	{name: "issuer's bucket given up", from: []string{appRole}, edit: issuer("a"), verdict: Destructive, codes: "issuer-changed pod-role-changed", rolls: "controllers", says: "https://<the issuer bucket> -> "},
	{name: "first issuer", edit: issuer("a"), verdict: Changed, rolls: "controllers"},
	{name: "another issuer", from: []string{issuer("a")}, edit: issuer("b"), verdict: Destructive, codes: "issuer-changed", rolls: "controllers", says: "https://a.example.com -> https://b.example.com"},
	{name: "issuer removed", from: []string{issuer("a")}, edit: "kubernetes: {serviceAccountIssuer: null}", verdict: Destructive, codes: "issuer-changed", rolls: "controllers"},
	{name: "node range", edit: "network: {nodePrefixLength: 23}", verdict: Changed, codes: "node-range-changed", rolls: "controllers"},

	{name: "name", edit: "name: prod", verdict: Destructive, codes: "another-cluster"},
	{name: "region", edit: "{region: us-east-2, network: {zones: [us-east-2a]}}", verdict: Destructive, codes: "another-cluster"},
	{name: "pod range", edit: "network: {podCIDR: 10.8.0.0/16}", verdict: Destructive, codes: "range-changed", rolls: "*"},
	{name: "service range", edit: "network: {serviceCIDR: 10.9.0.0/16}", verdict: Destructive, codes: "range-changed", rolls: "*"},
	{name: "DNS address", edit: "network: {dnsServiceIP: 10.3.0.53}", verdict: Destructive, codes: "range-changed", rolls: "*"},
	{name: "pod network", edit: "network: {cni: cilium}", verdict: Destructive, codes: "addon-removed cni-changed", rolls: "*"},
	{name: "minor skipped", from: []string{`kubernetes: {version: "1.35.12"}`}, edit: `kubernetes: {version: "1.37.3"}`, verdict: Destructive, codes: "minor-skipped", rolls: "*"},
	{name: "downgrade", edit: `kubernetes: {version: "1.35.12"}`, verdict: Destructive, codes: "downgrade", rolls: "*"},
	{name: "VPC range", edit: "network: {cidr: 10.40.0.0/16}", verdict: Destructive, rolls: allMachines,
		codes: "etcd-moved export-in-use interface-lost load-balancer-subnet-swapped still-taken subnet-replaced vpc-lost"},
	{name: "zone in use dropped", from: []string{fourZones}, edit: "network: {zones: [us-west-2a, us-west-2b, us-west-2c]}", verdict: Destructive,
		codes: "address-released export-in-use subnet-removed", rolls: allNodes, says: "dev-network:SubnetPrivateD is removed; imported by dev-control-plane, dev-pool-batch, dev-pool-general"},
	{name: "new zone moves etcd", from: []string{"network: {zones: [us-west-2a, us-west-2b]}"}, edit: "network: {zones: [us-west-2a, us-west-2b, us-west-2c]}",
		verdict: Destructive, codes: "etcd-moved interface-lost volume-lost", rolls: "*", says: "etcd-2: 10.0.224.5 in us-west-2a -> 10.0.224.36 in us-west-2c"},
	{name: "etcd address", from: []string{ownSubnets}, edit: "etcd: {members: [{subnet: a, ip: 10.0.0.10}, {subnet: a, ip: 10.0.0.12}, {subnet: b, ip: 10.0.1.10}]}",
		verdict: Destructive, codes: "etcd-moved interface-lost", rolls: "*"},
	{name: "etcd volume shrinks", edit: "etcd: {dataVolume: {sizeGiB: 10}}", verdict: Destructive, codes: "volume-shrunk"},
	{name: "fewer etcd members", edit: "etcd: {count: 1}", verdict: Destructive, codes: "etcd-shrunk interface-lost outage volume-lost", rolls: "*"},
	{name: "KMS key", edit: "kmsKeyARN: " + kmsKey, verdict: Destructive, codes: "volume-lost", rolls: allMachines},
	{name: "endpoint made private", edit: "apiEndpoints: {default: {public: false}}", verdict: Destructive, codes: "load-balancer-lost", rolls: "controllers", says: "Scheme: internet-facing -> internal"},
	{name: "endpoint renamed", from: []string{namedEndpoint}, edit: "apiEndpoints: {default: null, main: {dnsName: k8s.example.com, hostedZoneID: Z123}}",
		verdict: Destructive, codes: "endpoint-changed load-balancer-lost still-taken", rolls: "controllers"},
	{name: "subnet resized", from: []string{ownSubnets}, edit: "network: {subnets: {spare: {cidr: 10.0.2.0/25}}}", verdict: Destructive, codes: "still-taken subnet-replaced"},
	{name: "subnet renamed", from: []string{ownSubnets}, edit: "network: {subnets: {spare: null, other: {zone: us-west-2b, cidr: 10.0.2.0/24}}}",
		verdict: Destructive, codes: "still-taken subnet-removed"},
	{name: "load balancer's subnet swapped", from: []string{ownSubnets}, edit: "controllers: {subnets: [a, spare]}", verdict: Destructive, codes: "load-balancer-subnet-swapped", rolls: "controllers"},
	{name: "to EKS", edit: onEKS, verdict: Destructive, codes: "*", rolls: "*", says: "self-managed -> eks"},

	{name: "plugin's queue removed", from: []string{plugin("{Type: AWS::SQS::Queue}")}, edit: "plugins: null", verdict: Destructive, codes: "data-lost"},
	{name: "plugin's retained queue removed", from: []string{plugin("{Type: AWS::SQS::Queue, DeletionPolicy: Retain}")}, edit: "plugins: null", verdict: Changed, codes: "data-left-behind"},
	{name: "plugin's database gets another engine", from: []string{plugin("{Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t4g.small, Engine: mysql}}")},
		edit: plugin("{Properties: {Engine: postgres}}"), verdict: Changed, codes: "data-at-risk"},
	{name: "plugin's database grows", from: []string{plugin("{Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t4g.small, Engine: mysql}}")},
		edit: plugin("{Properties: {DBInstanceClass: db.t4g.large}}"), verdict: Changed},
	{name: "plugin's VPC may be replaced", from: []string{plugin("{Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.9.0.0/16}}")},
		edit: plugin("{Properties: {InstanceTenancy: dedicated}}"), verdict: Changed, codes: "may-be-replaced", says: "dedicated (may force replacement)"},
	{name: "plugin's resource retyped", from: []string{plugin("{Type: AWS::SNS::Topic}")}, edit: plugin("{Type: AWS::SQS::Queue}"), verdict: Destructive, codes: "type-changed"},
	{name: "plugin's named topic replaced", from: []string{plugin("{Type: AWS::SNS::Topic, Properties: {TopicName: a.fifo}}")}, edit: plugin("{Properties: {FifoTopic: true}}"),
		verdict: Destructive, codes: "still-taken"},

	{name: "to dual-stack", edit: dualStack, verdict: Destructive, codes: "*", rolls: allNodes, says: "podIPv6CIDR"},
	{name: "from dual-stack", from: []string{dualStack}, edit: "network: {ipFamily: ipv4}", verdict: Destructive, codes: "*", rolls: allNodes, says: hazard.RangeChanged.Message},
	{name: "IPv6 service range", from: []string{dualStack}, edit: `network: {serviceIPv6CIDR: "fd00:9::/112"}`, verdict: Destructive, codes: "range-changed", rolls: "controllers"},
	{name: "a subnet's IPv6 range", from: []string{ownSubnets, dualStack}, edit: "network: {subnets: {spare: {ipv6Index: 9}}}", verdict: Destructive, codes: "may-be-replaced range-changed"},
	{name: "a dual-stack cluster gains a subnet", from: []string{ownSubnets, dualStack}, edit: "network: {subnets: {another: {zone: us-west-2a, cidr: 10.0.9.0/24}}}", verdict: Changed},
	{name: "an endpoint stops admitting IPv6", from: []string{dualStack, namedEndpoint}, edit: "apiEndpoints: {default: {allowedCIDRs: [0.0.0.0/0]}}", verdict: Changed, says: "dualstack"},
	{name: "EKS: to IPv6", from: []string{onEKS}, edit: ipv6, verdict: Destructive, codes: "*", rolls: "*", says: hazard.EKSClusterLost.Message},
	{name: "EKS: from IPv6", from: []string{onEKS, ipv6}, edit: "network: {ipFamily: ipv4}", verdict: Destructive, codes: "*", rolls: "*", says: hazard.EKSClusterLost.Message},

	{name: "EKS: nothing", from: []string{onEKS}, verdict: Unchanged},
	{name: "EKS: logs", from: []string{onEKS}, edit: "eks: {logs: [api]}", verdict: Changed},
	{name: "EKS: admin", from: []string{onEKS}, edit: `eks: {admins: ["arn:aws:iam::111122223333:role/platform"]}`, verdict: Changed},
	{name: "EKS: pool grows", from: []string{onEKS}, edit: "nodePools: {general: {max: 20}}", verdict: Changed},
	{name: "EKS: pool grows, with a desired size of its own", from: []string{onEKS, "overrides: {pool-general: {Nodegroup: {Properties: {ScalingConfig: {DesiredSize: 4}}}}}"},
		edit: "nodePools: {general: {max: 20}}", verdict: Changed, codes: "size-reset"},
	{name: "EKS: tag", from: []string{onEKS}, edit: "tags: {team: platform}", verdict: Changed, codes: "node-group-tags", rolls: "pool-general"},
	{name: "EKS: pool no longer managed", from: []string{onEKS}, edit: "nodePools: {general: {managed: false}}", verdict: Destructive, codes: "access-entry-clash group-removed"},
	{name: "EKS: pool becomes managed", from: []string{onEKS}, edit: "nodePools: {batch: {managed: true}}", verdict: Destructive, codes: "access-entry-clash group-removed"},
	{name: "EKS: pool becomes managed, with a new role", from: []string{onEKS}, edit: "nodePools: {batch: {managed: true, iam: {path: /a/}}}", verdict: Changed, codes: "group-removed role-replaced"},
	{name: "EKS: pool no longer managed, with a new role", from: []string{onEKS}, edit: "nodePools: {general: {managed: false, iam: {path: /a/}}}", verdict: Changed, codes: "group-removed role-replaced"},
	{name: "EKS: pool with a named role no longer managed", from: []string{onEKS, pool("iam: {roleName: nodes}")}, edit: pool("managed: false"), verdict: Changed, codes: "group-removed"},
	{name: "EKS: pool with a named role becomes managed", from: []string{onEKS, pool("managed: false, iam: {roleName: nodes}")}, edit: pool("managed: true"), verdict: Changed, codes: "group-removed"},
	{name: "EKS: managed pool's role is named", from: []string{onEKS}, edit: pool("iam: {roleName: nodes}"), verdict: Changed, codes: "role-replaced", rolls: "pool-general"},
	{name: "EKS: managed pool's role loses its name", from: []string{onEKS, pool("iam: {roleName: nodes}")}, edit: pool("iam: null"), verdict: Changed, codes: "role-replaced", rolls: "pool-general"},
	{name: "EKS: a retained node role is taken for an existing one", from: []string{onEKS, pool("iam: {roleName: nodes}"), "overrides: {pool-general: {Role: {DeletionPolicy: Retain}}}"},
		edit: "{overrides: null, " + pool("iam: {roleName: null, roleARN: 'arn:aws:iam::111122223333:role/nodes'}") + "}", verdict: Destructive, codes: "*", rolls: "*", says: "lose their access entry"},
	{name: "EKS: Karpenter's last rule goes", from: []string{onEKS, withKarpenter, "machines: {ingress: {web: {port: 80, cidrs: [10.0.0.0/8]}}}"}, edit: "machines: null",
		verdict: Changed, codes: "karpenter-drift karpenter-still-uses", rolls: "*", says: "leaves it with its rules"},
	{name: "EKS: a NodePool becomes static", from: []string{onEKS, withKarpenter}, edit: "addons: {karpenter: {nodePools: {a: {replicas: 5}}}}", verdict: Destructive, codes: "node-pool-kind-changed"},
	{name: "EKS: a static NodePool shrinks", from: []string{onEKS, "addons: {karpenter: {nodePools: {a: {replicas: 5}}}}"}, edit: "addons: {karpenter: {nodePools: {a: {replicas: 0}}}}",
		verdict: Changed, codes: "scaled-in", says: "replicas 5 -> 0"},
	{name: "EKS: Karpenter goes with another role", from: []string{onEKS, withKarpenter, "addons: {ebsCSI: {}}"}, edit: "addons: null",
		verdict: Destructive, codes: "addon-objects-deleted addon-uninstalled karpenter-removed pod-role-changed"},
	{name: "EKS: an existing role passes to managed nodes", from: []string{onEKS, `nodePools: {batch: {iam: {roleARN: "export:nodes"}}}`},
		edit: "nodePools: {batch: {managed: true}}", verdict: Destructive, codes: "access-entry-clash group-removed"},
	{name: "EKS: add-on removed", from: []string{onEKS, "eks: {addons: {metrics-server: {}}}"}, edit: "eks: {addons: null}", verdict: Changed, codes: "*", says: hazard.AddonDeleted.Message},
	{name: "EKS: retention for running logs", from: []string{onEKS, "eks: {logs: [api]}"}, edit: "eks: {logRetentionDays: 30}", verdict: Destructive, codes: "still-taken"},
	{name: "EKS: managed pool's label", from: []string{onEKS}, edit: "nodePools: {general: {labels: {tier: web}}}", verdict: Changed},
	{name: "EKS: taint on an own image", from: []string{onEKS, ownImage}, edit: "nodePools: {general: {taints: [{key: a, effect: NoSchedule}]}}",
		verdict: Changed, rolls: "pool-general", says: "by a new group"},
	{name: "EKS: tainted own image goes spot", from: []string{onEKS, ownImage, "nodePools: {general: {taints: [{key: a, effect: NoSchedule}]}}"},
		edit: "nodePools: {general: {spot: true}}", verdict: Changed, rolls: "pool-general"},
	{name: "EKS: path of all roles", from: []string{onEKS}, edit: "iam: {path: /a/}", verdict: Destructive, codes: "*", rolls: "*", says: hazard.EKSClusterLost.Message},
	{name: "EKS: path of all roles, but for an override", from: []string{onEKS}, edit: "{iam: {path: /a/}, overrides: {control-plane: {ClusterRole: {Properties: {Path: {Ref: AWS::NoValue}}}}}}",
		verdict: Changed, codes: "role-replaced", rolls: pools},
	{name: "EKS: override names the cluster's role", from: []string{onEKS}, edit: "overrides: {control-plane: {ClusterRole: {Properties: {RoleName: a}}}}",
		verdict: Destructive, codes: "*", rolls: "*", says: hazard.EKSClusterLost.Message},
	{name: "EKS: path of a tainted own image", from: []string{onEKS, ownImage, "nodePools: {general: {taints: [{key: a, effect: NoSchedule}]}}"},
		edit: "nodePools: {general: {iam: {path: /a/}}}", verdict: Changed, codes: "role-replaced", rolls: "pool-general"},
	{name: "EKS: logs dropped", from: []string{onEKS, "eks: {logs: [api]}"}, edit: "eks: {logs: null}", verdict: Destructive, codes: "eks-setting-dropped", says: "eks.logs: []"},
	{name: "EKS: own bucket", from: []string{onEKS}, edit: "assets: {bucket: example-assets}", verdict: Changed, codes: "data-left-behind stack-removed"},
	{name: "EKS: Auto Mode off", from: []string{onEKS, "eks: {preinstalledAddons: true, autoMode: {}}"}, edit: "eks: {autoMode: null}", verdict: Destructive, codes: "auto-mode-off"},
	{name: "EKS: Auto Mode's pool removed", from: []string{onEKS, "eks: {autoMode: {}}"}, edit: "eks: {autoMode: {nodePools: [system]}}", verdict: Changed, codes: "group-removed"},
	{name: "EKS: own pool's label", from: []string{onEKS}, edit: "nodePools: {batch: {labels: {tier: web}}}", verdict: Changed, rolls: "pool-batch", says: "tier=web"},
	{name: "EKS: file", from: []string{onEKS}, edit: `machines: {files: {/etc/motd: {contents: "hello\n"}}}`, verdict: Changed, rolls: pools, says: "UserData: changes in /etc/motd"},
	{name: "EKS: root volume", from: []string{onEKS}, edit: "nodePools: {general: {rootVolume: {sizeGiB: 80}}}", verdict: Changed, rolls: "pool-general", says: "3 to 12 machines, 2 at a time"},
	{name: "EKS: spot", from: []string{onEKS}, edit: "nodePools: {general: {spot: true}}", verdict: Changed, rolls: "pool-general", says: "by a new group"},
	{name: "EKS: next minor", from: []string{onEKS, `kubernetes: {version: "1.35"}`}, edit: `kubernetes: {version: "1.36"}`, verdict: Changed, rolls: pools},
	{name: "EKS: pool far behind", from: []string{onEKS, `{kubernetes: {version: "1.35"}, nodePools: {batch: {kubernetesVersion: "1.32"}}}`},
		edit: `{kubernetes: {version: "1.36"}, nodePools: {batch: {kubernetesVersion: null}}}`, verdict: Changed, codes: "kubelets-behind", rolls: pools},
	{name: "EKS: zone added for pools", from: []string{onEKS, "eks: {subnets: " + firstThree + "}"}, edit: fourZones, verdict: Changed, rolls: pools},
	{name: "EKS: zone added", from: []string{onEKS}, edit: fourZones, verdict: Destructive, codes: "eks-zones-changed", rolls: pools},
	{name: "EKS: root volume and size", from: []string{onEKS}, edit: "nodePools: {general: {max: 20, rootVolume: {sizeGiB: 80}}}",
		verdict: Destructive, codes: "node-group-mixed-update", rolls: "pool-general"},
	{name: "EKS: minor skipped", from: []string{onEKS, `kubernetes: {version: "1.34"}`}, edit: `kubernetes: {version: "1.36"}`, verdict: Destructive, codes: "minor-skipped", rolls: pools},
	{name: "EKS: service range", from: []string{onEKS}, edit: "network: {serviceCIDR: 10.9.0.0/16}", verdict: Destructive, codes: "*", rolls: "*", says: "ServiceIpv4Cidr: 10.3.0.0/16 -> 10.9.0.0/16 (forces replacement)"},
	{name: "EKS: creator's access", from: []string{onEKS, `eks: {admins: ["arn:aws:iam::111122223333:role/platform"]}`}, edit: "eks: {creatorIsAdmin: false}",
		verdict: Destructive, codes: "*", rolls: "*", says: hazard.EKSClusterLost.Message},
}

func TestEdits(t *testing.T) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			report := mustCompare(t, compile(t, e.from...), compile(t, append(slices.Clip(e.from), e.edit)...))
			var codes, rolls []string
			for _, f := range report.clusters[0].Findings {
				if !f.Widens {
					codes = append(codes, f.Code)
				}
			}
			for _, r := range report.clusters[0].Rolls {
				rolls = append(rolls, r.Role)
			}
			expect := func(what string, got []string, want string) {
				if sorted := strings.Join(slices.Sorted(slices.Values(got)), " "); want != "*" && sorted != want {
					t.Errorf("%s: %q, want %q", what, sorted, want)
				}
			}
			expect("verdict", []string{string(report.Verdict)}, string(e.verdict))
			expect("findings", codes, e.codes)
			expect("rolls", rolls, e.rolls)
			if text := report.Text(false); !strings.Contains(text, e.says) {
				t.Errorf("the report does not say %q:\n%s", e.says, text)
			}
		})
	}
}
