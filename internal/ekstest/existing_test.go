package ekstest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/scripts"
)

// everyGuestPart adds to the example all that a bundle can bring to an existing cluster.
const everyGuestPart = `
proxy: https: "http://proxy.example.com:3128"
tags: team: "shop"
eks: {
	admins: ["arn:aws:iam::111122223333:role/platform"]
	addons: {"aws-ebs-csi-driver": {}, "aws-efs-csi-driver": iam: via: "irsa", "metrics-server": resolveConflicts: "preserve"}
}
addons: {loadBalancerController: {}, nodeDrainer: {}}
nodePools: own: {managed: false, ssh: allowedCIDRs: ["192.0.2.0/24"], ingress: web: {port: 80, cidrs: ["192.0.2.0/24"]}}
serviceAccounts: legacy: {namespace: "finance", via: "irsa"}
`

func TestAGuestMakesOnlyThingsOfItsOwn(t *testing.T) {
	b := mustCompile(t, example(t, "eks-existing")+everyGuestPart)
	// Each of these is a new thing, which changes nothing that was there and takes nothing with it. A rule, a route or a policy would not be.
	own := strings.Fields(`AutoScaling::AutoScalingGroup AutoScaling::LifecycleHook CloudFormation::WaitConditionHandle EC2::LaunchTemplate EC2::SecurityGroup
		EKS::AccessEntry EKS::Addon EKS::Nodegroup EKS::PodIdentityAssociation IAM::InstanceProfile IAM::Role S3::Bucket S3::BucketPolicy SSM::Parameter`)
	var addons []string
	for _, stack := range b.Manifest.Stacks {
		s := template(t, b, strings.TrimPrefix(stack.Name, "shop-"))
		for id := range s.at("Resources").value.(map[string]any) {
			properties := s.properties(id)
			switch kind := strings.TrimPrefix(s.at("Resources", id, "Type").value.(string), "AWS::"); {
			case !slices.Contains(own, kind):
				t.Errorf("%s has %s, an %s", stack.Name, id, kind)
			case kind == "EKS::Addon":
				addons = append(addons, properties.at("AddonName").value.(string)+" "+properties.at("ResolveConflicts").value.(string))
				properties.at("PreserveOnDelete").is("true")
			case kind == "S3::BucketPolicy":
				properties.at("Bucket").is(`{"Ref": "Bucket"}`)
			case kind == "IAM::Role":
				for _, verb := range []string{"*", "Associate", "Create", "Delete", "Update"} {
					properties.holds(`"eks:`+verb, false)
				}
			}
		}
	}
	doc{t, slices.Sorted(slices.Values(addons))}.is(`["aws-ebs-csi-driver NONE", "aws-efs-csi-driver NONE", "metrics-server PRESERVE"]`)
	doc{t, b.Manifest.EKS.Proxy.Workloads}.is(`[{"object": "deployment/efs-csi-controller", "stack": "shop-addons"}]`)
	if applier := string(b.Files["addons/apply.sh"]); applier != scripts.GuestApplier() || strings.Count(applier, "\nmain\n") != 1 || !strings.HasSuffix(applier, "\nmain\n") {
		t.Errorf("the applier does not spare the owner's objects before it starts:\n%s", applier)
	}
}

func TestAGuestIsToldTheClustersFacts(t *testing.T) {
	ca := base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\nY2E=\n-----END CERTIFICATE-----\n"))
	input := example(t, "eks-existing") + everyGuestPart
	read := mustCompile(t, input)
	written := mustCompile(t, input+`eks: existing: {endpoint: "`+endpoint+`", certificateAuthority: "`+ca+`", securityGroupID: "sg-0a1b2c3d", oidcIssuer: "https://a.example.com/id/A"}`)
	want := map[string]string{"Endpoint": endpoint, "CertificateAuthorityData": ca, "SecurityGroup": "sg-0a1b2c3d", "OIDCIssuer": "https://a.example.com/id/A"}
	listed := map[string]string{}
	for _, fact := range written.Manifest.EKS.Existing.Facts {
		if fact.Parameter != "" {
			listed[fact.Parameter] = fact.Value
		}
	}
	if !maps.Equal(listed, want) {
		t.Errorf("the manifest lists %v", listed)
	}
	for name, value := range want {
		template(t, read, "control-plane").at("Parameters", name, "Default").is("null")
		s := template(t, written, "control-plane")
		s.at("Parameters", name, "Default").is(`"` + value + `"`)
		s.at("Outputs", name, "Value").is(`{"Ref": "` + name + `"}`)
	}

	template(t, read, "pool-extra").properties("Nodegroup").at("ClusterName").is(`{"Fn::ImportValue": "shop-control-plane:ClusterName"}`)
	template(t, read, "pool-extra").properties("Role").holds("AmazonEKS_CNI_Policy", true)
	template(t, read, "pool-own").properties("AccessEntry").at("Type").is(`"EC2_LINUX"`)
	nodeConfig, _ := amazonLinux(t, read, "own")
	nodeConfig.at("cluster").is(`{"name": "shop", "apiServerEndpoint": "` + endpoint + `", "certificateAuthority": "` + certificate + `", "cidr": "10.100.0.0/16"}`)
}

func TestAGuestAddsTheAgentAndTheProviderOnlyIfAsked(t *testing.T) {
	for more, asked := range map[string]bool{"": false, `eks: {oidcProvider: true, addons: "eks-pod-identity-agent": {}}`: true} {
		b := mustCompile(t, example(t, "eks-existing")+everyGuestPart+more)
		s := template(t, b, "control-plane")
		s.holds("AWS::IAM::OIDCProvider", asked)
		s.holds("eks-pod-identity-agent", asked)
		s.properties("ServiceAccountRoleLegacy").holds(":oidc-provider/", !asked)
		if e := b.Manifest.EKS.Existing; e.NeedsOIDCProvider == asked || e.NeedsPodIdentityAgent == asked {
			t.Errorf("with %q the owner must supply %+v", more, *e)
		}
	}
}

func TestWhatAGuestMayNotSet(t *testing.T) {
	const role, plugin = `"arn:aws:iam::111122223333:role/x"`, `plugins: p: stacks: controlPlane: resources: R: `
	guest := example(t, "eks-existing")
	line := strings.Count(guest, "\n") + 1
	for input, want := range map[string]string{
		`eks: logs: ["api"]`: "error: eks.logs: with eks.existing",
		`network: subnets: p: {id: "subnet-0a1b2c3d4e5f60719", zone: "us-east-2a", cidr: "192.168.0.0/19", kind: "pod"}`: "error: network.subnets.p.kind: with eks.existing",
		`eks: publicAccess: true`:                                "error: eks.publicAccess: with eks.existing",
		`eks: creatorIsAdmin: false`:                             "error: eks.creatorIsAdmin: with eks.existing",
		`eks: autoMode: {}`:                                      "error: eks.autoMode: with eks.existing",
		`eks: roleARN: ` + role:                                  "error: eks.roleARN: with eks.existing",
		`purgeAddons: ["a"]`:                                     "error: purgeAddons: with eks.existing",
		`eks: addons: "vpc-cni": {}`:                             "error: eks.addons.vpc-cni: with eks.existing",
		`eks: fargateProfiles: a: selectors: [{namespace: "a"}]`: "error: eks.fargateProfiles: with eks.existing",
		`kubernetes: oidc: {issuerURL: "https://a.example.com", clientID: "a"}`: "error: kubernetes.oidc: with eks.existing",
		`eks: addons: adot: resolveConflicts: "overwrite"`:                      "error: eks.addons.adot.resolveConflicts: with eks.existing",
		`eks: addons: adot: preserveOnDelete: false`:                            "error: eks.addons.adot.preserveOnDelete: with eks.existing",
		`eks: permissionsBoundaryARN: "arn:aws:iam::111122223333:policy/x"`:     "error: eks.permissionsBoundaryARN: kac makes no role",
		`eks: existing: certificateAuthority: "Y2E="`:                           "error: eks.existing.certificateAuthority: this is not a certificate",
		`nodePools: extra: iam: roleARN: ` + role:                               "warning: nodePools.extra.iam.roleARN: when this pool goes",

		`eks: addons: adot: {}, overrides: addons: AddonAdot: Properties: PreserveOnDelete: null`:                                                                                 "error: overrides.addons.AddonAdot: with eks.existing",
		`eks: addons: adot: {}, overrides: addons: AddonAdot: Properties: ResolveConflicts: "OVERWRITE"`:                                                                          "error: overrides.addons.AddonAdot: with eks.existing",
		plugin + `{Type: "AWS::EKS::Addon", Properties: {ClusterName: "shop", AddonName: "coredns", PreserveOnDelete: true}}`:                                                     "error: plugins.p.stacks.controlPlane.resources.R: with eks.existing",
		plugin + `{Type: "AWS::EKS::IdentityProviderConfig", Properties: {ClusterName: "shop", Type: "oidc"}}`:                                                                    "error: plugins.p.stacks.controlPlane.resources.R: with eks.existing",
		plugin + `{Type: "AWS::EC2::SecurityGroupIngress", Properties: {IpProtocol: "-1", CidrIp: "10.0.0.0/8", GroupId: "Fn::ImportValue": "shop-control-plane:SecurityGroup"}}`: "error: plugins.p.stacks.controlPlane.resources.R: with eks.existing",

		`eks: existing: securityGroupID: "sg-0c0c0c0c", ` + plugin + `{Type: "AWS::EC2::SecurityGroupEgress", Properties: {IpProtocol: "-1", CidrIp: "10.0.0.0/8", GroupId: "sg-0c0c0c0c"}}`: "error: plugins.p.stacks.controlPlane.resources.R: with eks.existing",
		`addons: karpenter: nodes: iam: {roleARN: ` + role + `, instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/x"}`:                                                         "error: addons.karpenter.nodes.iam.instanceProfileARN: with eks.existing",
	} {
		_, faults := clustertest.Compile(t, guest+input)
		if len(faults) != 1 || !strings.HasPrefix(string(faults[0].Severity)+": "+faults[0].Summary(), want) || faults[0].Position.Line != line {
			t.Errorf("%s\nwant just %s, at its line; got\n%s", input, want, faults)
		}
	}

	_, faults := clustertest.Compile(t, base+"eks: existing: {}")
	if said := faults.String(); len(faults) != 2 || !strings.Contains(said, "set network.vpcID") || !strings.Contains(said, "set network.serviceCIDR") {
		t.Errorf("a guest without its network gives\n%s", said)
	}
}

func TestAnExistingClusterWithIPv6IsRefused(t *testing.T) {
	_, faults := clustertest.Compile(t, example(t, "eks-existing")+`network: ipFamily: "ipv6"`)
	if !strings.Contains(fmt.Sprint(faults), "with eks.existing kac serves only IPv4") {
		t.Errorf("got %s", faults)
	}
}
