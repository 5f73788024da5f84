package ekstest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/artifacts"
	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
)

const withKarpenter = "nodePools: system: count: 2\naddons: karpenter: {}\n"

// demanding is a cluster with most of what a node class has to follow.
const demanding = withKarpenter + `
iam: {path: "/team/", permissionsBoundaryARN: "arn:aws:iam::111122223333:policy/bound"}
tags: team:   "a"
kmsKeyARN:    "arn:aws:kms:us-west-2:111122223333:key/k"
proxy: https: "http://proxy.example.com:3128"
network: privateLink: {}
machines: {
	instanceType: "m6id.large"
	tenancy:      "dedicated"
	instanceStorage: mountPath: "/mnt/scratch"
	tags: cost:   "b"
	labels: tier: "web"
	taints: [{key: "soft", effect: "PreferNoSchedule"}]
	rootVolume: {sizeGiB: 80, iops: 4000, throughputMiBps: 250}
	kubelet: config: {maxPods: 50, imageGCHighThresholdPercent: 90, podPidsLimit: 4096}
	securityGroupIDs: ["sg-0a1b2c3d"]
	ingress: web: {port: 80, cidrs: ["10.0.0.0/8"]}
}
addons: karpenter: {
	nodeClasses: pinned: {amiSelectorTerms: [{id: "ami-0a1b2c3d"}], tags: own: "c"}
	nodePools: a: {disruption: {consolidateAfter: "1m", budgets: [{nodes: "1"}]}, weight: 5}
	nodePools: b: template: spec: {
		nodeClassRef: name: "pinned"
		taints: []
		requirements: [{key: "karpenter.k8s.aws/instance-local-nvme", operator: "Gt", values: ["100"]}]
	}
}
`

// filled returns the bundle with "<stack>:<output>" in its add-ons in place of each stack value's name.
func filled(b *bundle.Bundle) *bundle.Bundle {
	for name, contents := range b.Files {
		b.Files[name] = regexp.MustCompile(`KAC_VALUE_[0-9A-F]+`).ReplaceAllFunc(contents, func(name []byte) []byte {
			value := b.Manifest.AddonSet.Values[string(name)]
			return []byte(strings.TrimPrefix(value.Stack, b.Manifest.Cluster+"-") + ":" + value.Output)
		})
	}
	return b
}

func TestNodeClassFitsTheCluster(t *testing.T) {
	b := filled(mustCompile(t, base+demanding))
	objects := addon(t, b, "karpenter-nodes")
	class, pinned, first, second := objects[0].at("spec"), objects[1].at("spec"), objects[2].at("spec", "template"), objects[3].at("spec", "template", "spec")

	class.at("instanceProfile").is(`"control-plane:KarpenterInstanceProfile"`)
	class.at("subnetSelectorTerms").is(`[{"id": "network:SubnetPrivateA"}, {"id": "network:SubnetPrivateB"}]`)
	class.at("securityGroupSelectorTerms", "0").is(`{"id": "control-plane:SecurityGroup"}`)
	class.at("securityGroupSelectorTerms", "2").is(`{"id": "sg-0a1b2c3d"}`)
	own := strings.TrimPrefix(class.at("securityGroupSelectorTerms", "1", "id").value.(string), "control-plane:")
	template(t, b, "control-plane").at("Outputs", own, "Value").is(`{"Ref": "ExtraSecurityGroup"}`)
	class.at("tags").is(`{"cost": "b", "team": "a"}`)
	class.at("kubelet").is(`{"maxPods": 50, "imageGCHighThresholdPercent": 90}`)
	class.at("blockDeviceMappings").is(`[{"deviceName": "/dev/xvda", "rootVolume": true, "ebs": {"deleteOnTermination": true, "encrypted": true,
		"iops": 4000, "throughput": 250, "kmsKeyID": "arn:aws:kms:us-west-2:111122223333:key/k", "volumeSize": "80Gi", "volumeType": "gp3"}}]`)
	node := string(mimeParts(t, class.at("userData").value.(string))[nodeConfigType])
	if !strings.Contains(node, "proxy.example.com") || !strings.Contains(node, "podPidsLimit") || strings.Contains(node, "apiServerEndpoint") {
		t.Errorf("the NodeConfig lacks the proxy or the kubelet's settings, or has what Karpenter adds:\n%s", node)
	}
	pinned.at("tags").is(`{"cost": "b", "own": "c", "team": "a"}`)
	pinned.at("amiSelectorTerms").is(`[{"id": "ami-0a1b2c3d"}]`)
	pinned.at("userData").is(class.at("userData").String())

	first.is(`{"metadata": {"labels": {"tier": "web"}}, "spec": {
		"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
		"taints": [{"key": "soft", "effect": "PreferNoSchedule"}],
		"requirements": [{"key": "karpenter.k8s.aws/instance-tenancy", "operator": "In", "values": ["dedicated"]},
			{"key": "karpenter.k8s.aws/instance-local-nvme", "operator": "Gt", "values": ["0"]}]}}`)
	second.at("nodeClassRef", "name").is(`"pinned"`)
	second.at("taints").is(`[]`)
	second.at("requirements").holds(`"values":["0"]`, false)

	stack := template(t, b, "control-plane")
	for _, id := range []string{"KarpenterRole", "ServiceAccountRoleKarpenter"} {
		stack.properties(id).at("PermissionsBoundary").is(`"arn:aws:iam::111122223333:policy/bound"`)
		stack.properties(id).at("Path").is(`"/team/"`)
	}
	stack.properties("KarpenterInstanceProfile").is(`{"Path": "/team/", "Roles": [{"Ref": "KarpenterRole"}]}`)
	stack.properties("KarpenterAccessEntry").at("Type").is(`"EC2_LINUX"`)
	template(t, b, "network").properties("SubnetPrivateA").at("Tags").holds(`{"Key":"karpenter.sh/discovery","Value":"demo"}`, true)
	template(t, b, "network").properties("SubnetPublicA").at("Tags").holds("discovery", false)

	// The queue's host must not be in what the pools' nodes are told, or turning Karpenter on would replace them.
	addon(t, b, "karpenter")[0].at("controller", "env").holds("sqs.us-west-2.amazonaws.com", true)
	launchData(t, b, "system").holds("sqs.", false)
}

func TestKarpenterOnBottlerocket(t *testing.T) {
	objects := addon(t, mustCompile(t, base+demanding+`addons: karpenter: nodes: os: "bottlerocket"`), "karpenter-nodes")
	class := objects[0].at("spec")
	class.at("amiSelectorTerms").is(`[{"alias": "bottlerocket@latest"}]`)
	class.at("blockDeviceMappings", "0", "rootVolume").is(`null`)
	class.at("blockDeviceMappings", "1", "rootVolume").is(`true`)
	data := doc{t: t}
	if err := toml.Unmarshal([]byte(class.at("userData").value.(string)), &data.value); err != nil {
		t.Fatal(err)
	}
	data.at("settings", "network", "https-proxy").is(`"http://proxy.example.com:3128"`)
	data.at("settings", "kubernetes").is(`{"max-pods": 50, "pod-pids-limit": 4096}`)
}

func TestKarpentersPolicyIsNarrow(t *testing.T) {
	stack := template(t, mustCompile(t, base+withKarpenter), "control-plane")
	for _, value := range stack.properties("ServiceAccountRoleKarpenter").at("Policies", "0", "PolicyDocument", "Statement").value.([]any) {
		statement := doc{t, value}
		actions := statement.at("Action").String()
		switch {
		case strings.Contains(actions, "iam:PassRole"):
			statement.at("Resource").is(`[{"Fn::GetAtt": ["KarpenterRole", "Arn"]}]`)
		case strings.Contains(actions, "sqs:"):
			statement.at("Resource").is(`[{"Fn::GetAtt": ["KarpenterQueue", "Arn"]}]`)
		case regexp.MustCompile(`ec2:(Terminate|Delete|CreateTags|CreateLaunch)`).MatchString(actions), strings.Contains(statement.at("Resource").String(), ":instance/"):
			statement.at("Condition", "StringEquals").holds(`Tag/kubernetes.io/cluster/demo":["owned"]`, true)
			statement.at("Condition", "StringLike").holds("Tag/karpenter.sh/nodepool", true)
		case regexp.MustCompile(`\*|iam:(Add|Tag|Delete|CreateInstance)`).MatchString(actions):
			t.Errorf("the controller may %s", actions)
		}
	}
	stack.properties("KarpenterQueuePolicy").at("PolicyDocument", "Statement", "0", "Condition", "ArnEquals", "aws:SourceArn").
		is(`[{"Fn::GetAtt": ["KarpenterHealthRule", "Arn"]}, {"Fn::GetAtt": ["KarpenterInstanceRule", "Arn"]}]`)
}

func TestKarpenterInAClosedNetwork(t *testing.T) {
	const closed = base + withKarpenter + `
		network: {nat: "none", privateLink: {}}
		logins: ["mirror.example.com"]
		machines: registryMirrors: "_default": ["https://mirror.example.com"]
		nodePools: system: os: "bottlerocket"
		addons: karpenter: nodePools: a: template: spec: requirements: [{key: "kubernetes.io/arch", operator: "In", values: ["arm64"]}]`
	b := filled(clustertest.MustCompile(t, closed))
	addon(t, b, "karpenter")[0].at("settings", "isolatedVPC").is(`true`)
	for _, service := range []string{"ec2", "eks", "eks-auth", "sqs", "ssm"} {
		template(t, b, "network").holds(`"com.amazonaws.us-west-2.`+service+`"`, true)
	}
	addon(t, b, "karpenter-nodes")[0].at("spec", "userData").holds("logins.sh, us-west-2, assets:Bucket, demo/credentials/workers", true)
	template(t, b, "control-plane").properties("KarpenterRole").holds("/demo/credentials/workers/*", true)
	if len(b.Manifest.Credentials) != 1 {
		t.Errorf("only Karpenter's machines read the login, and the uploads are %v", b.Manifest.Credentials)
	}
	list := artifacts.Of(clustertest.MustPlan(t, clustertest.Save(t, "cluster.cue", []byte(closed))))
	if len(list.Charts) != 1 || list.Charts[0].Chart != "oci://public.ecr.aws/karpenter/karpenter" || !slices.Equal(list.Architectures, []string{"amd64", "arm64"}) {
		t.Errorf("the artifacts are %+v", list)
	}
}

func TestKarpenterOnFargateWithAnExistingRole(t *testing.T) {
	b := mustCompile(t, base+`
		eks: fargateProfiles: system: selectors: [{namespace: "karpenter"}, {namespace: "kube-system"}]
		machines: labels: a: "b"
		addons: nodeDrainer: {}
		addons: karpenter: {namespace: "karpenter", nodes: iam: {
			roleARN: "arn:aws:iam::111122223333:role/nodes", instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/team/theirs"}}`)
	stack := template(t, b, "control-plane")
	stack.at("Resources", "KarpenterRole").is(`null`)
	stack.at("Outputs", "KarpenterInstanceProfile", "Value").is(`"theirs"`)
	stack.ofType("AWS::EKS::AccessEntry")[0].at("Properties", "PrincipalArn").is(`"arn:aws:iam::111122223333:role/nodes"`)
	stack.properties("ServiceAccountRoleKarpenter").holds("system:serviceaccount:karpenter:karpenter", true)
	stack.properties("ServiceAccountRoleKarpenter").holds(`"Resource":["arn:aws:iam::111122223333:role/nodes"]`, true)
	addon(t, b, "aws-node-termination-handler")[0].holds(`{"key":"karpenter.sh/nodepool","operator":"DoesNotExist"}`, true)
}

const karpenterOnFargate = `eks: fargateProfiles: a: selectors: [{namespace: "karpenter"}], addons: karpenter: {namespace: "karpenter", nodePools: a: {}}` + "\n"

func TestKarpenterWithoutPoolsStartsBeforeCoreDNS(t *testing.T) {
	b, faults := clustertest.Compile(t, base+karpenterOnFargate)
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	addon(t, b, "karpenter")[0].at("dnsPolicy").is(`"Default"`)
	addon(t, mustCompile(t, base+withKarpenter), "karpenter")[0].at("dnsPolicy").is(`null`)
	const homeless = "warning: eks.fargateProfiles: CoreDNS has no node"
	wantFault(t, karpenterOnFargate, map[string]string{
		`machines: taints: [{key: "a", effect: "NoSchedule"}]`:                                        homeless,
		`addons: karpenter: nodePools: a: template: spec: taints: [{key: "a", effect: "NoSchedule"}]`: homeless,
	})
}

func TestKarpenterAsksFargateForRoom(t *testing.T) {
	const usual = `{"limits": {"cpu": "1", "memory": "1Gi"}, "requests": {"cpu": "1", "memory": "1Gi"}}`
	for input, want := range map[string]string{
		karpenterOnFargate:                 usual,
		karpenterOnFargate + withKarpenter: usual,
		withKarpenter:                      `null`,
		karpenterOnFargate + `addons: karpenter: values: controller: resources: requests: cpu: "2"`: `{"requests": {"cpu": "2"}}`,
	} {
		addon(t, mustCompile(t, base+input), "karpenter")[0].at("controller", "resources").is(want)
	}
}

func TestKarpenterGetsWhatItsObjectsNeed(t *testing.T) {
	b := mustCompile(t, base+withKarpenter+`addons: karpenter: {
		nodePools: a: replicas: 3
		nodeClasses: default: amiSelectorTerms: [for name in ["/corp/image:3", "/corp/image:4", "plain", "/aws/service/a", "arn:aws:ssm:us-west-2:444455556666:parameter/shared"] {ssmParameter: name}]
	}`)
	addon(t, b, "karpenter")[0].at("settings", "featureGates").is(`{"staticCapacity": true}`)
	template(t, b, "control-plane").properties("ServiceAccountRoleKarpenter").
		holds(`"Resource":["arn:aws:ssm:us-west-2:*:parameter/corp/image","arn:aws:ssm:us-west-2:*:parameter/plain","arn:aws:ssm:us-west-2:444455556666:parameter/shared"]`, true)
	addon(t, mustCompile(t, base+demanding), "karpenter")[0].at("settings", "featureGates").is(`null`)
}

func TestKarpenterWithIPv6StartsOnlyNitro(t *testing.T) {
	const ipv6 = withKarpenter + `network: ipFamily: "ipv6", addons: karpenter: {nodePools: a: {}, nodeClasses: default: kubelet: maxPods: 110}` + "\n"
	addon(t, mustCompile(t, base+ipv6), "karpenter-nodes")[1].at("spec", "template", "spec", "requirements").
		is(`[{"key": "karpenter.k8s.aws/instance-hypervisor", "operator": "NotIn", "values": ["xen"]}]`)
	wantFault(t, ipv6, map[string]string{
		`addons: karpenter: nodePools: a: template: spec: requirements: [{key: "node.kubernetes.io/instance-type", operator: "In", values: ["m5.metal", "m4.large"]}]`: "error: addons.karpenter.nodePools.a.template.spec.requirements[0].values[1]: with IPv6",
	})
}

// EKS would keep its own entry after the role is gone, and that locks the next role of the name out.
func TestANamedRoleTakesItsAccessEntryAlong(t *testing.T) {
	b := mustCompile(t, base+`nodePools: {named: iam: roleName: "nodes", other: {}}`)
	named := template(t, b, "pool-named")
	named.properties("AccessEntry").at("PrincipalArn").is(`{"Fn::GetAtt": ["Role", "Arn"]}`)
	named.properties("AccessEntry").at("Type").is(`"EC2_LINUX"`)
	named.at("Resources", "Nodegroup", "DependsOn").is(`["AccessEntry"]`)
	template(t, b, "pool-other").at("Resources", "AccessEntry").is(`null`)
}

func TestKarpenterFaults(t *testing.T) {
	const (
		pool, class     = "addons: karpenter: nodePools: a: ", "addons: karpenter: nodeClasses: a: "
		inPool, inClass = "error: addons.karpenter.nodePools.a.", "error: addons.karpenter.nodeClasses.a."
		inRequirement   = inPool + "template.spec.requirements[0]"
	)
	requires := func(fields string) string { return pool + "template: spec: requirements: [{" + fields + "}]" }
	wantFault(t, withKarpenter, map[string]string{
		`eks: autoMode: {}`:                           "error: addons.karpenter: Auto Mode is a Karpenter",
		`addons: karpenter: version: "1.12.2"`:        "error: addons.karpenter.version: Kubernetes 1.36 needs Karpenter 1.13",
		`addons: karpenter: version: "v0.20.0"`:       "error: addons.karpenter.version: Kubernetes 1.36 needs",
		`tags: "karpenter.sh/nodepool": "a"`:          `warning: tags."karpenter.sh/nodepool": this tag will not be`,
		`machines: ssh: keyName: "a"`:                 "warning: machines.ssh.keyName: Karpenter gives",
		`addons: karpenter: nodes: subnets: ["none"]`: "error: addons.karpenter.nodes.subnets[0]: there is no subnet",
		`addons: karpenter: nodes: iam: instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/a"`: "error: addons.karpenter.nodes.iam.instanceProfileARN: EKS admits nodes by their role",
		`addons: karpenter: nodes: iam: {instanceProfileARN: "export:a", roleARN: "export:b"}`:              "error: addons.karpenter.nodes.iam.instanceProfileARN: Karpenter takes a profile by its name",
		`machines: iam: roleARN: "export:a"`: "error: machines.iam.roleARN: EKS keeps one access entry",
		`addons: karpenter: nodes: os: "bottlerocket", machines: kubelet: config: imageMinimumGCAge: "1m"`:                           "warning: machines.kubelet.config.imageMinimumGCAge: Karpenter does not pass",
		`plugins: a: manifests: a: objects: [{apiVersion: "karpenter.k8s.aws/v1", kind: "EC2NodeClass", metadata: name: "default"}]`: "error: plugins.a.manifests.a: addons.karpenter defines",

		pool + `{}, machines: labels: "karpenter.sh/controller": "true"`: `error: machines.labels."karpenter.sh/controller": Karpenter has no label`,

		pool + `{replicas: 1, weight: 1}`:                                       inPool + "weight: a NodePool with replicas",
		pool + `{replicas: 1, limits: {cpu: 1, nodes: 2}}`:                      inPool + "limits.cpu: a NodePool with replicas",
		pool + `limit: cpu: 1`:                                                  inPool + `limit: Karpenter has no field "limit"`,
		pool + `limit: cpu: 1, addons: karpenter: version: "1.15.0"`:            "warning: addons.karpenter.nodePools.a.limit:",
		pool + `template: 1`:                                                    inPool + "template: Karpenter wants a struct",
		pool + `disruption: consolidationPolicy: "WhenEmpty"`:                   inPool + "disruption: Karpenter wants consolidateAfter",
		pool + `template: spec: nodeClassRef: name: "defualt"`:                  "warning: addons.karpenter.nodePools.a.template.spec.nodeClassRef.name:",
		pool + `template: spec: requirements: key: "a"`:                         inPool + "template.spec.requirements: Karpenter wants a list",
		requires(`key: "karpenter.k8s.aws/instance-famly", operator: "Exists"`): inRequirement + ".key: Karpenter has no label",
		requires(`key: "kubernetes.io/hostname", operator: "Exists"`):           inRequirement + ".key: Karpenter keeps the label",
		requires(`key: "a", operator: "in", values: ["a"]`):                     inRequirement + ".operator: the operator is",
		requires(`key: "a", operator: "In", values: ["a"], minValues: 2`):       inRequirement + ": this requirement needs at least 2 values",
		requires(`key: "a", operator: "Gt", values: [4]`):                       inRequirement + ".values: a requirement's values are text",
		requires(`key: "a", operator: "Gt", values: ["1", "2"]`):                inRequirement + ": Gt takes one whole number",

		class + `amiSelectorTerms: [{ssmParameter: "Fn::Sub": "/${AWS::Region}/a"}]`: "warning: addons.karpenter.nodeClasses.a.amiSelectorTerms[0].ssmParameter: kac lets",
		class + `role: "a"`:                                           inClass + "role: Karpenter may hand out only",
		class + `tags: "eks:eks-cluster-name": "a"`:                   inClass + "tags.eks:eks-cluster-name: Karpenter keeps",
		class + `amiSelectorTerms: [{alias: "bottlerocket@v1"}]`:      inClass + "amiSelectorTerms[0]: this is an image of bottlerocket",
		class + `amiSelectorTerms: [{alias: "al2023"}]`:               inClass + "amiSelectorTerms[0]: an alias is the only term",
		class + `amiFamily: "Custom"`:                                 inClass + "amiFamily: kac writes the class's user data",
		class + `userData: "a", proxy: https: "http://a.example.com"`: "warning: addons.karpenter.nodeClasses.a.userData: this takes the place",
	})
}

func TestKarpenterIsToldOfPrefixes(t *testing.T) {
	for more, want := range map[string]bool{
		``:                          false,
		`network: ipFamily: "ipv6"`: true,
		`eks: addons: "vpc-cni": configuration: env: ENABLE_PREFIX_DELEGATION: "true"`:              true,
		`network: ipFamily: "ipv6", addons: karpenter: nodeClasses: default: kubelet: maxPods: 110`: false,
	} {
		_, faults := clustertest.Compile(t, base+withKarpenter+"\n"+more)
		if warned := slices.ContainsFunc(faults, func(f *diag.Diagnostic) bool { return strings.Contains(f.Message, "whole prefixes") }); warned != want {
			t.Errorf("with %q: %s", more, faults)
		}
	}
}
