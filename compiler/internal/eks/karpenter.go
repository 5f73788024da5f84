package eks

import (
	"slices"

	"github.com/kac-project/kac/compiler/internal/eksnode"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/karpenter"
	"github.com/kac-project/kac/compiler/internal/plugins"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// karpenterAddon names the add-on, its release and its controller's role in schema/addons/karpenter.cue.
const karpenterAddon = "karpenter"

// karpenterRole returns what Karpenter's machines inherit, as a pool's do.
func karpenterRole(roles *role.Inheritance, s *spec.Karpenter) *role.Role {
	return roles.Role(role.Worker, plan.KarpenterNodes, karpenter.Field("nodes"), spec.Machine{OS: s.Nodes.OS, IAM: s.Nodes.IAM})
}

// karpenterIsAlone reports whether the cluster has no other machines than Karpenter's.
func (c *cluster) karpenterIsAlone() bool {
	return c.spec.Addons.Karpenter.On() && len(c.spec.NodePools) == 0 && c.spec.EKS.Existing == nil
}

// briefKarpenter says where the controller runs and how it reaches AWS. IAM and the price list have no interface endpoints.
func (c *cluster) briefKarpenter() spec.Briefing {
	linked, proxied := c.spec.Network.PrivateLink != nil, c.spec.Proxy != nil && c.spec.Proxy.HTTPS != ""
	facts := spec.Document{"isolated": linked && !proxied && len(c.plan.Network.NATGateways) == 0, "direct": ""}
	if linked {
		facts["direct"] = "," + aws.SQS.Host(c.spec.Region)
	}
	facts["podSubnets"], facts["alone"] = c.usesPodSubnets(), c.karpenterIsAlone()
	if k := c.spec.Addons.Karpenter; k.On() {
		facts["static"] = karpenter.HasStaticPool(k)
		for _, profile := range c.spec.EKS.FargateProfiles {
			if plan.TakesNamespace(wholeNamespaces(profile.Selectors), k.Namespace) {
				facts["onFargate"] = true
			}
		}
	}
	return spec.Briefing{Facts: facts}
}

// planKarpenter completes the add-on with its machines. It follows the pools and the service accounts' roles.
func (c *cluster) planKarpenter(roles *role.Inheritance, hooks *plugins.Hooks) {
	s := c.spec.Addons.Karpenter
	controller := slices.IndexFunc(c.plan.ServiceAccountRoles, func(r plan.ServiceAccountRole) bool { return r.Name == karpenterAddon })
	if !s.On() || controller < 0 { // Without its role, the add-on's fault has been reported.
		return
	}
	if c.plan.EKS.AutoMode != nil {
		c.report.Errorf(karpenter.Field(), "Auto Mode is a Karpenter that EKS runs, and the two would share their NodePools and CRDs").
			WithNote(field("autoMode"), "Auto Mode is turned on here")
	}
	r := karpenterRole(roles, s)
	if !c.runsOnEKS(r) {
		return
	}
	c.planKarpenterMachines(r, s)
	c.allowLaunches(&c.plan.ServiceAccountRoles[controller])
	for _, name := range c.plan.Karpenter.Subnets {
		if subnet := c.plan.Network.Subnet(name); subnet.Create {
			subnet.Tags[karpenter.DiscoveryTag] = c.spec.Name
		}
	}
	hooks.AddManifest(plan.KarpenterNodes, karpenter.Field(), karpenterAddon, karpenter.Objects(c.report, s, r, c.plan))
	c.plan.Addons = hooks.Addons
}

// planKarpenterMachines treats them as a managed pool: something else starts them, waits for them, and tells them their cluster.
func (c *cluster) planKarpenterMachines(r *role.Role, s *spec.Karpenter) {
	pool := &plan.Pool{Group: group.Untyped(c.report, r, plan.EKSOutput(plan.EKSSecurityGroupOutput)), EKS: &plan.EKSPool{Managed: true}}
	c.subnets.Place(&pool.Group, c.subnets.ForMachines(r.Path().Field("subnets"), s.Nodes.Subnets))
	software.NewChecker(&c.report.List).Check(r)
	n := c.node(r, pool)
	n.EKSAddsCluster = true
	c.checkPodsHaveSubnets(r, pool)
	c.giveLogins(pool, &n)
	c.planNodeRole(r, pool)
	c.addPoolClient(r, pool)
	c.planDisks(r, pool)
	node := eksnode.Plan(n, &c.report.List)
	pool.Boot.Images = eksnode.Images(r, node)
	c.plan.Karpenter = &plan.Karpenter{Group: pool.Group, Node: node, Architectures: karpenter.Architectures(s)}

	if profile := r.IAM.InstanceProfileARN; profile != "" {
		at := r.At("iam", "instanceProfileARN")
		if c.plan.HasExistingEKS() {
			c.report.Errorf(at, "with eks.existing the profile may be that of the owner's node classes, which kac would delete with its own").WithHint("give only roleARN")
		} else if _, exported := profile.Export(); exported {
			c.report.Errorf(at, "Karpenter takes a profile by its name, which kac cannot read from an export").WithHint("write the ARN")
		} else if r.IAM.RoleARN == "" && c.givenOnManagedPool(r, pool) {
			c.refuseProfileWithoutRole(r)
		}
	}
	if c.delegatesPrefixes() && r.Kubelet.Config["maxPods"] == nil && spec.ValueAt(s.NodeClasses["default"], diag.At("kubelet", "maxPods")) == nil {
		c.report.Warnf(karpenter.Field(), "the VPC CNI gives nodes whole prefixes, but Karpenter limits their pods as if it gave single addresses").
			WithHint("set nodeClasses.default.kubelet.maxPods, such as to %d", mostPodsOfSmall)
	}
	if r.SSH.KeyName != "" {
		c.report.Warnf(r.At("ssh", "keyName"), "Karpenter gives its machines no key pair").WithHint("use ssh.authorizedKeys")
	}
	if kubernetes, isBottlerocket := node.Settings["kubernetes"].(spec.Document); isBottlerocket {
		c.fitBottlerocketToKarpenter(r, kubernetes)
	}
}

// fitBottlerocketToKarpenter is needed since Karpenter reads the TOML into a type of its own: BottlerocketKubernetes, in
// pkg/providers/amifamily/bootstrap. That lacks some settings, and would fail on the forms of three that the node class gives it.
func (c *cluster) fitBottlerocketToKarpenter(r *role.Role, kubernetes spec.Document) {
	for _, name := range []string{"cluster-dns-ip", "image-gc-high-threshold-percent", "image-gc-low-threshold-percent"} {
		delete(kubernetes, name)
	}
	for _, name := range []string{"imageMaximumGCAge", "imageMinimumGCAge", "maxParallelImagePulls", "reservedSystemCPUs"} {
		if r.Kubelet.Config[name] != nil {
			c.report.Warnf(r.At("kubelet", "config", name), "Karpenter does not pass this setting on to Bottlerocket")
		}
	}
}

// allowLaunches adds to the controller's role what depends on its machines: their role, their volumes' key, and their images' parameters.
func (c *cluster) allowLaunches(controller *plan.ServiceAccountRole) {
	nodeRole := c.plan.Karpenter.IAM.ExistingRole
	if nodeRole == nil {
		nodeRole = plan.Expression(spec.Document{"Fn::GetAtt": []any{plan.KarpenterRole, "Arn"}})
	}
	controller.Statements = slices.Concat(controller.Statements, iam.VolumeKey(c.plan), []plan.Statement{{
		Reason: "Give machines their role", Actions: []string{"iam:PassRole"}, Resources: []plan.Value{nodeRole},
		Conditions: []plan.Condition{{Operator: "StringEquals", Key: "iam:PassedToService", Values: []plan.Value{plan.Text("ec2.amazonaws.com"), plan.Text("ec2.amazonaws.com.cn")}}},
	}})
	if parameters := karpenter.ImageParameters(c.spec.Addons.Karpenter, c.plan); parameters != nil {
		controller.Statements = append(controller.Statements, plan.Statement{Reason: "Find the node classes' images", Actions: []string{"ssm:GetParameter"}, Resources: parameters})
	}
}

// refuseWhatKarpenterChooses is for a cluster in which `machines` describes only Karpenter's.
func (c *cluster) refuseWhatKarpenterChooses() {
	machines := diag.At("machines")
	c.report.Refuse(machines, "Karpenter chooses by the requirements of its NodePools, and there are no other pools", "instanceType", "instanceTypes", "architecture")
	c.report.Refuse(machines, "Karpenter always tags at launch, and there are no other pools", "tagAtLaunch")
	c.report.Refuse(machines.Field("ssh"), "Karpenter gives its machines no key pair, and there are no other pools", "keyName")
}
