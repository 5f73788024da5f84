package acceptance

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/pipeline"
)

const (
	boundaries = "arn:aws:iam::111122223333:policy/"
	// everyPart has what both modes can have of roles and of things that take tags.
	everyPart = `
name: "demo", region: "us-west-2", network: zones: ["us-west-2a", "us-west-2b"]
addons: {clusterAutoscaler: {}, efsCSI: {}, loadBalancerController: {}}
serviceAccounts: {plain: namespace: "apps", own: {namespace: "apps", via: "irsa"}}
nodePools: {plain: {}, own: {min: 1, max: 2, spot: true, ssh: allowedCIDRs: ["192.0.2.0/24"]}}
_trust: AssumeRolePolicyDocument: Statement: [{Effect: "Allow", Principal: Service: "ec2.amazonaws.com", Action: "sts:AssumeRole"}]
plugins: job: {
	serviceAccounts: job: namespace: "jobs"
	stacks: pools: resources: OfPool: {Type: "AWS::IAM::Role", Properties: _trust}
	stacks: own: resources: {
		Plain: {Type: "AWS::IAM::Role", Properties: _trust}
		Own: {Type: "AWS::IAM::Role", Properties: {_trust, ...}}
		Profile: {Type: "AWS::IAM::InstanceProfile", Properties: Roles: [{Ref: "Plain"}]}
	}
}
`
	everyPartSelfManaged = everyPart + `
kubernetes: {version: "1.36.8", nodeJoin: "iam"}, machines: os: "ubuntu", addons: ebsCSI: {}
`
	everyPartOnEKS = everyPart + `
kubernetes: {version: "1.36", oidc: {issuerURL: "https://id.example.com", clientID: "kac"}}
nodePools: own: managed: false
eks: {
	logs: ["api"], logRetentionDays: 7, admins: ["arn:aws:iam::111122223333:role/a"], autoMode: {}
	addons: {"aws-ebs-csi-driver": {}, "vpc-cni": iam: {}}
	fargateProfiles: batch: selectors: [{namespace: "batch"}]
}
`
)

// mustResolve is MustCompile for an input whose resolved JSON must give the same bundle.
func mustResolve(t *testing.T, input string) pipeline.Cluster {
	t.Helper()
	made, faults := clustertest.Run(pipeline.Rendered, clustertest.Save(t, "cluster.cue", []byte(input)))
	if made.Bundle == nil {
		t.Fatal(faults)
	}
	checkResolves(t, inputFolder(t.TempDir()), made)
	return made
}

func TestEveryRoleHasThePathAndTheBoundary(t *testing.T) {
	const settings = `
		iam: {path: "/all/", permissionsBoundaryARN: "` + boundaries + `all"}
		_own: {path: "/own/", permissionsBoundaryARN: "` + boundaries + `own"}
		nodePools: own: iam: _own, serviceAccounts: own: _own
		plugins: job: stacks: own: resources: Own: Properties: {Path: _own.path, PermissionsBoundary: _own.permissionsBoundaryARN}
	`
	own := map[string]string{
		"pool-own/Role": "own", "pool-own/InstanceProfile": "own", "control-plane/ServiceAccountRoleOwn": "own", "plugin-job/Own": "own",
		"control-plane/RoleOfAddonVpcCni": "own",
	}
	for mode, test := range map[string]struct {
		input string
		some  []string
	}{
		selfManaged: {everyPartSelfManaged, []string{"etcd/Etcd2Role", "control-plane/ControllerRole", "control-plane/ServiceAccountRoleJob", "pool-plain/OfPool"}},
		onEKS: {everyPartOnEKS + `eks: addons: "vpc-cni": iam: _own`, []string{
			"control-plane/ClusterRole", "control-plane/FargateRole", "control-plane/AutoModeNodeRole", "addons/RoleOfAddonAwsEbsCsiDriver", "pool-plain/Role",
		}},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			made := mustResolve(t, test.input+settings)
			roles := resourcesOf(t, made.Bundle, "IAM::Role")
			for id, role := range roles {
				wantAt(t, id, role.Properties, "Path", "/"+cmp.Or(own[id], "all")+"/")
				wantAt(t, id, role.Properties, "PermissionsBoundary", boundaries+cmp.Or(own[id], "all"))
			}
			for id, profile := range resourcesOf(t, made.Bundle, "IAM::InstanceProfile") {
				wantAt(t, id, profile.Properties, "Path", "/"+cmp.Or(own[id], "all")+"/")
			}
			for _, id := range test.some {
				if roles[id].Type == "" {
					t.Errorf("there is no role %s", id)
				}
			}
			resolved := made.Plan.Resolved().Data
			wantAt(t, "the resolved cluster", resolved, "nodePools.plain.iam.path", "/all/")
			wantAt(t, "the resolved cluster", resolved, "serviceAccounts.plain.permissionsBoundaryARN", boundaries+"all")
			checkWholeARNs(t, made.Bundle)
		})
	}
}

// checkWholeARNs wants each use of a role's ARN to come from IAM, which puts the path in it.
func checkWholeARNs(t *testing.T, b *bundle.Bundle) {
	for _, stack := range b.Manifest.Stacks {
		for id, r := range templateOf(t, b, stack.Template).Resources {
			for _, property := range []string{
				"RoleArn", "NodeRole", "PodExecutionRoleArn", "PrincipalArn", "ComputeConfig.NodeRoleArn", "PodIdentityAssociations.RoleArn", "LaunchTemplateData.IamInstanceProfile.Arn",
			} {
				for _, arn := range dig(r.Properties, property) {
					if parts := dig(arn, "Fn::GetAtt"); arn != "arn:aws:iam::111122223333:role/a" && dig(arn, "Fn::ImportValue") == nil && (len(parts) != 2 || parts[1] != "Arn") {
						t.Errorf("%s %s has the %s %s", stack.Name, id, property, asJSON(arn))
					}
				}
			}
		}
	}
}

func TestTheBoundaryOfEKSWinsOverTheClusters(t *testing.T) {
	t.Parallel()
	roles := resourcesOf(t, mustResolve(t, everyPartOnEKS+`
		iam: permissionsBoundaryARN: "`+boundaries+`all", eks: permissionsBoundaryARN: "`+boundaries+`eks"`).Bundle, "IAM::Role")
	for id, want := range map[string]string{"control-plane/ClusterRole": "eks", "addons/RoleOfAddonAwsEbsCsiDriver": "eks", "pool-plain/Role": "all"} {
		wantAt(t, id, roles[id].Properties, "PermissionsBoundary", boundaries+want)
		wantAt(t, id, roles[id].Properties, "Path")
	}
}

func TestAnExportedRoleLosesTheClustersPathInItsProfile(t *testing.T) {
	t.Parallel()
	b := mustResolve(t, completed(`iam: path: "/a/b/", machines: os: "ubuntu", nodePools: x: iam: roleARN: "export:nodes"`+"\n")).Bundle
	profile := resourcesOf(t, b, "IAM::InstanceProfile")["pool-x/InstanceProfile"].Properties
	wantAt(t, "the profile", profile, "Path", "/a/b/")
	wantAt(t, "the profile", profile, "Roles", parseObject(
		`{"Fn::Select": [1, {"Fn::Split": ["/", {"Fn::Join": [":role/", {"Fn::Split": [":role/a/b/", {"Fn::ImportValue": nodes}]}]}]}]}`))
}

func TestTagsReachAllThatALaunchMakes(t *testing.T) {
	const settings = `tags: team: "a", machines: tagAtLaunch: true, nodePools: own: tags: team: "b"`
	for mode, input := range map[string]string{selfManaged: everyPartSelfManaged, onEKS: everyPartOnEKS} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			for id, template := range resourcesOf(t, mustResolve(t, input+settings).Bundle, "EC2::LaunchTemplate") {
				want, team := []any{"instance", "volume", "network-interface"}, "a"
				switch {
				case strings.HasPrefix(id, "etcd/"): // Its interface is a resource of the stack.
					want = want[:2]
				case strings.HasPrefix(id, "pool-own/"):
					team = "b"
				}
				wantAt(t, id, template.Properties, "LaunchTemplateData.TagSpecifications.ResourceType", want...)
				wantAt(t, id, template.Properties, "TagSpecifications.ResourceType", "launch-template")
				for _, tagged := range append(dig(template.Properties, "TagSpecifications"), dig(template.Properties, "LaunchTemplateData.TagSpecifications")...) {
					if tags := asJSON(tagged); !strings.Contains(tags, `{"Key":"team","Value":"`+team+`"}`) {
						t.Errorf("%s has %s", id, tags)
					}
				}
			}
		})
	}
}

func TestOverridesMergeAndChangeNothingElse(t *testing.T) {
	t.Parallel()
	plain := mustResolve(t, everyPartSelfManaged).Bundle
	b := mustResolve(t, everyPartSelfManaged+`
		overrides: "pool-own": {
			Group: {
				Properties: MixedInstancesPolicy: InstancesDistribution: {SpotAllocationStrategy: "lowest-price", OnDemandBaseCapacity: null}
				DeletionPolicy: "Retain"
			}
			Role: Properties: {RoleName: "own", Description: "Fn::ImportValue": "demo-network:VPC"}
		}
		overrides: network: DefaultRoutePrivateA: Properties: NatGatewayId: "Fn::ImportValue": "nat"`).Bundle

	group := resourcesOf(t, b, "AutoScaling::AutoScalingGroup")["pool-own/Group"]
	wantAt(t, "the group", group.Properties, "MixedInstancesPolicy.InstancesDistribution", parseObject(`{SpotAllocationStrategy: lowest-price, OnDemandPercentageAboveBaseCapacity: 0}`))
	wantAt(t, "the group", group.Properties, "MaxSize", "2")
	if group.DeletionPolicy != "Retain" || group.UpdatePolicy == nil || group.CreationPolicy == nil {
		t.Errorf("the group is %+v", group)
	}
	// A function takes the place of kac's, where a plain merge would leave both.
	wantAt(t, "the route", resourcesOf(t, b, "EC2::Route")["network/DefaultRoutePrivateA"].Properties, "NatGatewayId", object{"Fn::ImportValue": "nat"})
	for _, stack := range b.Manifest.Stacks {
		if named := slices.Contains(stack.Capabilities, "CAPABILITY_NAMED_IAM"); named != (stack.Name == "demo-pool-own") {
			t.Errorf("%s needs %v", stack.Name, stack.Capabilities)
		}
	}
	if changed := changedFiles(plain, b); !slices.Equal(changed, []string{"cloudformation/network.json", "cloudformation/pool-own.json"}) {
		t.Errorf("%v change", changed)
	}
}
