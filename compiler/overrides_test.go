package compiler_test

import (
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

// patched is a rule for a cluster with the pool a. Its faults' paths start below the resource.
func patched(stack, id, patch string, faults ...string) rule {
	r := rule{`nodePools: a: {}, machines: os: "ubuntu", overrides: "` + stack + `": ` + id + `: {` + patch + `}`}
	for _, fault := range faults {
		r = append(r, "overrides."+stack+"."+id+fault)
	}
	return r
}

func patchedOnEKS(r rule) rule {
	return withPool(strings.TrimPrefix(r[0], `nodePools: a: {}, machines: os: "ubuntu", `), r[1:]...)
}

func TestOverridesAreChecked(t *testing.T) {
	checkRules(t,
		patched("pool-a", "Group", `Properties: MaxInstanceLifetime: 2592000`),
		patched("pool-a", "Group", `Properties: MaxInstanceLifetim: 1`, ".Properties.MaxInstanceLifetim: "),
		patched("pool-a", "Group", `Properties: MaxInstanceLifetime: "long"`, ".Properties.MaxInstanceLifetime: must be"),
		patched("pool-a", "Group", `Properties: ServiceLinkedRoleARN: Ref: "Nobody"`, `.Properties.ServiceLinkedRoleARN: the stack demo-pool-a has no resource or parameter "Nobody"`),
		patched("pool-a", "Group", `Properties: TerminationPolicies: [null]`, ".Properties.TerminationPolicies[0]: CloudFormation does not take null"),
		patched("pool-a", "Group", `Properties: null`, ".Properties: null, as a YAML section with nothing under it is, would remove every property"),
		patched("pool-a", "Group", `Properties: Cooldown: null`, ".Properties.Cooldown: null removes a property"),
		patched("pool-a", "Group", `MaxInstanceLifetime: 1`, ".MaxInstanceLifetime: an override has no field"),
		patched("pool-a", "Group", `Type: "AWS::SQS::Queue"`, ".Type: a resource's type cannot be overridden"),
		patched("pool-a", "Group", `Properties: 1, DependsOn: [1], DeletionPolicy: ""`, ".Properties: must be", ".DependsOn: must be", ".DeletionPolicy: must be"),
		patched("pool-a", "Group", `Properties: Ref: "Role"`, ".Properties: must be a struct of its fields"),
		patched("pool-a", "Group", `DeletionPolicy: "Keep"`, `.DeletionPolicy: "Keep" is not one of`),
		patched("pool-a", "Role", `DependsOn: ["Nobody"]`, ".DependsOn: the stack demo-pool-a has no resource"),
		patched("pool-a", "Role", `DependsOn: ["Group"]`, ": waits for itself"),
		patched("network", "SecurityGroupEtcd", `Properties: GroupDescription: null`, ".Properties"),
		patched("network", "VPC", `Metadata: a: "Fn::ImportValue": "demo-control-plane:NodesDNSName"`, ": this imports from the stack demo-control-plane, which is deployed after"),
		patched("pool-a", "Group", `Metadata: a: "Fn::ImportValue": "demo-network:Nothing"`, ".Metadata.a: the stack demo-network has no export"),
		patched("pool-a", "Group", `UpdatePolicy: AutoScalingScheduledAction: IgnoreUnmodifiedGroupSizeProperties: true`),
		patched("pool-a", "Group", `UpdatePolicy: AutoScalingScheduledActon: {}`, ".UpdatePolicy.AutoScalingScheduledActon: unknown"),
		patched("pool-a", "Group", `UpdatePolicy: AutoScalingRollingUpdate: MinActiveInstancesPercent: "most"`, ".UpdatePolicy.AutoScalingRollingUpdate.MinActiveInstancesPercent: must be"),
		patched("pool-a", "Role", `UpdatePolicy: a: 1, CreationPolicy: a: 1`, ".UpdatePolicy: the type AWS::IAM::Role takes none", ".CreationPolicy: the type"),
		rule{`nodePools: a: {}, overrides: "pool-a": Role: null`, "warning: overrides.pool-a.Role: this patch changes nothing"},
		patched("control-plane", "AddonSet", `Properties: Tier: "Advanced"`),
		patchedOnEKS(patched("pool-a", "Nodegroup", `Properties: ForceUpdateEnabled: true`)),
		patchedOnEKS(patched("pool-a", "Nodegroup", `Properties: UpdateConfig: UpdateStrategy: "FAST"`, ".Properties.UpdateConfig.UpdateStrategy: ")),

		// A plugin's own fault stays at its line.
		rule{`plugins: a: stacks: own: resources: Q: {Type: "AWS::SQS::Queue", Properties: DelaySeconds: "long"}
			overrides: "plugin-a": Q: Properties: VisibilityTimeout: "long"`,
			"plugins.a.stacks.own.resources.Q.Properties.DelaySeconds: ", "overrides.plugin-a.Q.Properties.VisibilityTimeout: "},
		withPool(`iam: path: "/a/", eks: fargateProfiles: a: selectors: [{namespace: "a"}], overrides: "control-plane": FargateRole: Properties: Path: null`),
	)
}

func TestWhatKacReliesOnCannotBeOverridden(t *testing.T) {
	const fixed, kept = ": kac decides this and relies on it", ": kac relies on what it writes here"
	const endpoint = "overrides.network.PrivateLinkEc2.Properties."
	const crossZone = `{Key: "load_balancing.cross_zone.enabled", Value: true}`
	checkRules(t,
		patched("etcd", "Etcd0Interface", `Properties: PrivateIpAddress: "10.0.224.9"`, ".Properties.PrivateIpAddress"+fixed),
		patched("etcd", "Etcd0Interface", `Properties: PrivateIpAddress: null`, ".Properties.PrivateIpAddress"+fixed),
		patched("etcd", "Etcd0Interface", `Properties: PrivateIpAddress: Ref: "AWS::NoValue"`, ".Properties.PrivateIpAddress"+fixed),
		patched("etcd", "Etcd0Interface", `Properties: PrivateIpAddress: "10.0.224.4"`),
		patched("etcd", "Etcd0Group", `Properties: MaxInstanceLifetime: 2592000`, ".Properties.MaxInstanceLifetime"+fixed),
		rule{`network: ipFamily: "dual", overrides: network: VPCIPv6Range: Properties: Ipv6NetmaskLength: 56`, "overrides.network.VPCIPv6Range.Properties.Ipv6NetmaskLength" + fixed},
		patched("etcd", "Etcd1Group", `DependsOn: null`, ".DependsOn"+kept),
		patched("etcd", "Etcd1Group", `DependsOn: ["Etcd0Group", "Etcd0Volume"]`),
		patched("pool-a", "LaunchTemplate", `Properties: LaunchTemplateData: UserData: "AAAA"`, ".Properties.LaunchTemplateData.UserData"+fixed),
		patched("pool-a", "LaunchTemplate", `Properties: LaunchTemplateData: MetadataOptions: null`,
			".Properties.LaunchTemplateData.MetadataOptions.HttpEndpoint"+fixed, ".Properties.LaunchTemplateData.MetadataOptions.InstanceMetadataTags"+fixed),
		patched("pool-a", "Group", `UpdatePolicy: AutoScalingRollingUpdate: WaitOnResourceSignals: false`, ".UpdatePolicy.AutoScalingRollingUpdate"+kept),
		patched("pool-a", "Group", `UpdatePolicy: AutoScalingInstanceRefresh: Strategy: "Rolling"`, ".UpdatePolicy.AutoScalingInstanceRefresh"+fixed),
		rule{`network: privateLink: {}, overrides: network: PrivateLinkEc2: Properties: {PrivateDnsEnabled: false, SubnetIds: null, SecurityGroupIds: null}`,
			endpoint + "PrivateDnsEnabled" + fixed, endpoint + "SubnetIds" + fixed, endpoint + "SecurityGroupIds" + kept},
		patched("pool-a", "Role", `Properties: Policies: []`, ".Properties.Policies"+kept),
		patched("network", "SubnetPrivateA", `Properties: Tags: [{Key: "a", Value: "b"}]`, ".Properties.Tags"+kept),
		patched("network", "SecurityGroupEtcd", `Properties: Tags: [{Key: "Name", Value: "b"}]`),
		patched("control-plane", "LoadBalancerNodes", `Properties: LoadBalancerAttributes: [{Key: "deletion_protection.enabled", Value: "true"}]`, ".Properties.LoadBalancerAttributes"+kept),
		patched("control-plane", "LoadBalancerNodes", `Properties: LoadBalancerAttributes: [{Key: "deletion_protection.enabled", Value: "true"}, `+crossZone+`]`),
		rule{`kubernetes: nodeJoin: "iam", nodePools: a: {}, overrides: "pool-a": Group: Metadata: null`, "overrides.pool-a.Group.Metadata.Roster" + fixed},
		patchedOnEKS(patched("control-plane", "Cluster", `Properties: Version: "1.35"`, ".Properties.Version"+fixed)),
		patchedOnEKS(patched("pool-a", "LaunchTemplate", `Properties: LaunchTemplateData: UserData: null`, ".Properties.LaunchTemplateData.UserData"+fixed)),
	)
}

func TestOverridesOfNothingOfferTheNearest(t *testing.T) {
	t.Parallel()
	const cluster = smallest + `network: zones: ["us-west-2a"], machines: os: "ubuntu", nodePools: general: {}` + "\noverrides: "
	for override, hint := range map[string]string{
		`"pool-genral": Group: {}`:       `did you mean "pool-general"?`,
		`"demo-pool-general": Group: {}`: `did you mean "pool-general"?`,
		`general: Group: {}`:             `did you mean "pool-general"?`,
		`controlPlane: AddonSet: {}`:     `did you mean "control-plane"?`,
		`addons: Group: {}`:              `it has assets, network, etcd, control-plane, pool-general`,
		`"pool-general": Grop: {}`:       `did you mean "Group"?`,
		`"pool-general": Something: {}`:  `cloudformation/pool-general.json in the bundle has its resources`,
	} {
		_, faults := clustertest.Compile(t, cluster+override)
		if !faults.HasErrors() || len(faults) != 1 || faults[0].Hint != hint || faults[0].Position.Line != strings.Count(cluster, "\n")+1 {
			t.Errorf("%s gives\n%s\nwant one error at its line, with the hint %q", override, faults, hint)
		}
	}
}
