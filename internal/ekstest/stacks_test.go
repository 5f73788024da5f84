package ekstest

import (
	"fmt"
	"slices"
	"testing"
)

func TestControlPlane(t *testing.T) {
	s := template(t, mustCompile(t, example(t, "eks")), "control-plane")
	cluster := s.properties("Cluster")
	cluster.at("Name").is(`"managed"`)
	cluster.at("AccessConfig", "AuthenticationMode").is(`"API"`)
	cluster.at("KubernetesNetworkConfig").is(`{"ServiceIpv4Cidr": "172.20.0.0/16"}`)
	cluster.at("ResourcesVpcConfig", "PublicAccessCidrs").is(`["203.0.113.0/24"]`)
	cluster.at("ResourcesVpcConfig", "SubnetIds").is(`[{"Fn::ImportValue": "managed-network:SubnetPrivateA"}, {"Fn::ImportValue": "managed-network:SubnetPrivateB"}]`)
	cluster.at("Logging").is(`{"ClusterLogging": {"EnabledTypes": [{"Type": "api"}, {"Type": "audit"}]}}`)
	s.at("Resources", "Cluster", "DependsOn").is(`["LogGroup"]`)
	for _, output := range []string{"Endpoint", "CertificateAuthorityData", "ARN", "ClusterStackName", "VPC", "SecurityGroup", "SubnetsPrivate", "SubnetsPublic"} {
		s.at("Outputs").holds(`"`+output+`":`, true)
	}
	if entries := s.ofType("AWS::EKS::AccessEntry"); len(entries) != 2 {
		t.Errorf("the access entries are %v", entries)
	}
}

// CloudFormation refuses to export a value of more than 1,024 characters.
func TestCertificateTravelsByParameterStore(t *testing.T) {
	b := mustCompile(t, example(t, "eks"))
	controlPlane := template(t, b, "control-plane")
	controlPlane.at("Outputs", "CertificateAuthorityData", "Export").is(`null`)
	pool := template(t, b, "pool-custom")
	pool.at("Parameters", "CertificateAuthorityData", "Default").is(controlPlane.properties("CertificateParameter").at("Name").String())
	pool.at("Parameters").holds("AWS::EC2::Image::Id", true)
	template(t, b, "pool-system").at("Parameters", "CertificateAuthorityData").is(`null`)
}

func TestAddonsThatNeedNodesFollowEveryPool(t *testing.T) {
	b := mustCompile(t, example(t, "eks"))
	names := func(stack string) (names []string) {
		for _, addon := range template(t, b, stack).ofType("AWS::EKS::Addon") {
			names = append(names, addon.at("Properties", "AddonName").value.(string))
		}
		return slices.Sorted(slices.Values(names))
	}
	doc{t, names("control-plane")}.is(`["eks-pod-identity-agent", "vpc-cni"]`)
	doc{t, names("addons")}.is(`["aws-ebs-csi-driver", "coredns"]`)
	template(t, b, "control-plane").at("Resources", "AddonVpcCni", "DependsOn").is(`["AddonEksPodIdentityAgent"]`)
	last := b.Manifest.Stacks[len(b.Manifest.Stacks)-1]
	doc{t, last.DependsOn}.is(`["managed-control-plane", "managed-pool-custom", "managed-pool-edge", "managed-pool-gpu", "managed-pool-system"]`)
}

func TestWhoHoldsTheVPCCNIsPolicy(t *testing.T) {
	for addons, nodesDo := range map[string]bool{``: true, `"vpc-cni": {}`: true, `"vpc-cni": iam: {}`: false} {
		b := mustCompile(t, base+`nodePools: p: {}, eks: addons: {`+addons+`}`)
		template(t, b, "pool-p").holds("AmazonEKS_CNI_Policy", nodesDo)
		template(t, b, "control-plane").holds("AmazonEKS_CNI_Policy", !nodesDo)
	}
}

func TestServiceAccounts(t *testing.T) {
	const account = base + `nodePools: p: {}, serviceAccounts: app: {namespace: "web", managedPolicyARNs: ["arn:aws:iam::aws:policy/X"]}` + "\n"
	s := template(t, mustCompile(t, account), "control-plane")
	s.properties("ServiceAccountRoleApp").at("AssumeRolePolicyDocument", "Statement").
		is(`[{"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"}, "Action": ["sts:AssumeRole", "sts:TagSession"]}]`)
	s.ofType("AWS::EKS::PodIdentityAssociation")[0].at("Properties").
		is(`{"ClusterName": {"Ref": "Cluster"}, "Namespace": "web", "ServiceAccount": "app", "RoleArn": {"Fn::GetAtt": ["ServiceAccountRoleApp", "Arn"]}}`)
	s.holds("eks-pod-identity-agent", true)
	s.holds("AWS::IAM::OIDCProvider", false)

	s = template(t, mustCompile(t, account+`serviceAccounts: app: via: "irsa"`), "control-plane")
	s.properties("ServiceAccountRoleApp").holds("system:serviceaccount:web:app", true)
	s.holds("AWS::IAM::OIDCProvider", true)
	s.holds("PodIdentity", false)
	s.holds("eks-pod-identity-agent", false)
}

// EKS refuses a second association for one service account.
func TestAddonTakesTheUsersRole(t *testing.T) {
	b := mustCompile(t, base+`nodePools: p: {}, eks: addons: "aws-ebs-csi-driver": {}
		serviceAccounts: ebs: {namespace: "kube-system", name: "ebs-csi-controller-sa", managedPolicyARNs: ["arn:aws:iam::aws:policy/X"]}`)
	template(t, b, "control-plane").holds("AWS::EKS::PodIdentityAssociation", false)
	addons := template(t, b, "addons")
	addons.holds("AWS::IAM::Role", false)
	addons.properties("AddonAwsEbsCsiDriver").at("PodIdentityAssociations", "0", "RoleArn").is(`{"Fn::ImportValue": "demo-control-plane:ServiceAccountRoleEbs"}`)
}

func TestAccessEntryKeepsItsIDWhenItMoves(t *testing.T) {
	const arn, id = `"arn:aws:iam::111122223333:role/ops"`, "AccessEntryOpsXf7c92e9b"
	for _, entry := range []string{`admins: [` + arn + `]`, `accessEntries: other: principalARN: ` + arn} {
		template(t, mustCompile(t, base+"nodePools: p: {}, eks: "+entry), "control-plane").properties(id).at("PrincipalArn").is(arn)
	}
}

func TestSelfManagedNodesAreAdmittedFirst(t *testing.T) {
	b := mustCompile(t, base+`nodePools: [_]: managed: false
		nodePools: {own: {}, a: iam: roleARN: "arn:aws:iam::111122223333:role/nodes", b: a}`)
	own := template(t, b, "pool-own")
	own.properties("AccessEntry").at("Type").is(`"EC2_LINUX"`)
	own.at("Resources", "Group", "DependsOn").is(`["AccessEntry"]`)
	own.properties("LaunchTemplate").holds("demo-control-plane:SecurityGroup", true)
	own.properties("Role").holds("cloudformation:SignalResource", true)
	template(t, b, "pool-a").holds("AccessEntry", false)
	if shared := template(t, b, "control-plane").ofType("AWS::EKS::AccessEntry"); len(shared) != 1 {
		t.Errorf("the shared role has the entries %v", shared)
	}
}

func TestImages(t *testing.T) {
	for _, c := range []struct{ os, instanceType, amiType, parameter string }{
		{"al2023", "m5.large", "AL2023_x86_64_STANDARD", "eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended"},
		{"al2023", "m6g.large", "AL2023_ARM_64_STANDARD", "eks/optimized-ami/1.36/amazon-linux-2023/arm64/standard/recommended"},
		{"al2023", "g5.xlarge", "AL2023_x86_64_NVIDIA", "eks/optimized-ami/1.36/amazon-linux-2023/x86_64/nvidia/recommended"},
		{"al2023", "g5g.xlarge", "AL2023_ARM_64_NVIDIA", "eks/optimized-ami/1.36/amazon-linux-2023/arm64/nvidia/recommended"},
		{"al2023", "inf2.xlarge", "AL2023_x86_64_NEURON", "eks/optimized-ami/1.36/amazon-linux-2023/x86_64/neuron/recommended"},
		{"al2023", "g4ad.xlarge", "AL2023_x86_64_STANDARD", "eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended"},
		{"bottlerocket", "m6g.large", "BOTTLEROCKET_ARM_64", "bottlerocket/aws-k8s-1.36/arm64/latest"},
		{"bottlerocket", "g5.xlarge", "BOTTLEROCKET_x86_64_NVIDIA", "bottlerocket/aws-k8s-1.36-nvidia/x86_64/latest"},
		{"bottlerocket", "trn1.2xlarge", "BOTTLEROCKET_x86_64", "bottlerocket/aws-k8s-1.36/x86_64/latest"},
	} {
		b := mustCompile(t, base+fmt.Sprintf(`machines: {os: %q, instanceType: %q}, nodePools: {a: {}, b: managed: false}`, c.os, c.instanceType))
		template(t, b, "pool-a").properties("Nodegroup").at("AmiType").is(`"` + c.amiType + `"`)
		doc{t, b.Manifest.Stacks[len(b.Manifest.Stacks)-1].Parameters}.holds(`"/aws/service/`+c.parameter+`/image_id"`, true)
	}
}

func TestManagedNodeGroup(t *testing.T) {
	s := template(t, mustCompile(t, example(t, "eks")), "pool-gpu")
	group := s.properties("Nodegroup")
	group.at("ScalingConfig").is(`{"MinSize": 0, "MaxSize": 2, "DesiredSize": {"Ref": "DesiredSizeFrom0To2"}}`)
	s.at("Parameters", "DesiredSizeFrom0To2", "Default").is(`"0"`)
	group.at("CapacityType").is(`"SPOT"`)
	group.at("Taints").is(`[{"Key": "nvidia.com/gpu", "Effect": "NO_SCHEDULE"}]`)
	data := s.properties("LaunchTemplate").at("LaunchTemplateData")
	for _, refusedByEKS := range []string{"IamInstanceProfile", "InstanceType", "ImageId"} {
		data.at(refusedByEKS).is(`null`)
	}
	data.at("SecurityGroupIds").is(`[{"Fn::ImportValue": "managed-control-plane:SecurityGroup"}]`)
	data.at("BlockDeviceMappings", "1", "DeviceName").is(`"/dev/xvdb"`)
	data.at("BlockDeviceMappings", "1", "Ebs", "VolumeSize").is(`50`)
	data.at("TagSpecifications", "0").holds(`{"Key":"team","Value":"platform"}`, true)
}

func TestAutoModeAndFargate(t *testing.T) {
	b := mustCompile(t, example(t, "eks-existing-vpc"))
	s := template(t, b, "control-plane")
	cluster := s.properties("Cluster")
	cluster.at("BootstrapSelfManagedAddons").is(`false`)
	for _, enabled := range []doc{cluster.at("ComputeConfig"), cluster.at("StorageConfig", "BlockStorage"), cluster.at("KubernetesNetworkConfig", "ElasticLoadBalancing")} {
		enabled.at("Enabled").is(`true`)
	}
	s.holds(`"AddonVpcCni"`, true) // for the pools beside Auto Mode
	template(t, b, "addons").holds(`"AddonCoredns"`, true)
	s.at("Resources", "FargateProfileJobs", "DependsOn").is(`["FargateProfileBatch"]`)

	template(t, mustCompile(t, base+`eks: autoMode: {}`), "control-plane").holds("AWS::EKS::Addon", false)
	b = mustCompile(t, base+`eks: fargateProfiles: all: selectors: [{namespace: "*"}]`)
	template(t, b, "addons").properties("AddonCoredns").at("ConfigurationValues").is(`"{\"computeType\":\"Fargate\"}"`)
}

func TestRolesOnFargateUseIRSA(t *testing.T) {
	b := mustCompile(t, base+`nodePools: p: {}, addons: loadBalancerController: {}, eks: addons: "aws-efs-csi-driver": {}
		eks: fargateProfiles: system: selectors: [{namespace: "kube-system"}]`)
	for _, stack := range []string{"control-plane", "addons"} {
		template(t, b, stack).holds("sts:AssumeRoleWithWebIdentity", true)
		template(t, b, stack).holds("PodIdentity", false)
	}
}

func TestPoolEditsAreLocal(t *testing.T) {
	before := mustCompile(t, example(t, "eks"))
	after := mustCompile(t, example(t, "eks")+`nodePools: custom: labels: more: "yes"`)
	for name, contents := range before.Files {
		if changed := string(contents) != string(after.Files[name]); changed != (name == "cloudformation/pool-custom.json") {
			t.Errorf("%s changed: %v", name, changed)
		}
	}
}
