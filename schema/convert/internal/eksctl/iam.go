package eksctl

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

func (c *converter) policies(role *draft.Value, arns *source.Node) {
	c.References(role.At("managedPolicyARNs").From(arns), arns, "policy")
}

func (c *converter) permissions(role *draft.Value, name, policies, document, boundary *source.Node) {
	if !c.isNewCluster {
		name.Drop("eksctl's role has this name, so CloudFormation names the new one")
	} else if !role.At("roleName").Text(name).Optional().Empty() {
		role.At("roleName").Remark("an account has one role of a name, so the stack fails while the old cluster's role exists; for both at once, change it")
	}
	c.policies(role, policies)
	c.bound(role, boundary)
	statements(role.At("statements"), document)
}

// oneOrMany reads IAM's habit of writing a list of one without its brackets.
func oneOrMany(n *source.Node) []*source.Node {
	if n.IsList() || !n.Written() {
		return n.Items()
	}
	return []*source.Node{n}
}

func statements(field *draft.Value, document *source.Node) {
	document.Get("Version").MarkHandled() // of the policy language
	document.Get("Id").Drop("kac names the policy itself")
	names := carry.Names{}
	for _, n := range oneOrMany(document.Get("Statement")) {
		effect := n.Get("Effect")
		deny := source.Choice(effect, false, map[string]bool{"Allow": false, "Deny": true})
		if !effect.Given() {
			effect.Errorf("a statement needs its Effect, Allow or Deny")
		}
		if part, why := untranslatable(n); part != nil {
			if deny {
				part.Errorf("no equivalent: %s, and without the statement the role could do more", why)
			} else {
				part.Warnf("no equivalent: %s, so the whole statement is left out", why)
			}
			n.MarkHandled()
			continue
		}
		statement := field.At(names.Take(cmp.Or(n.Get("Sid").Text(), "imported"))).Keep(n)
		if deny {
			statement.At("effect").Text(effect)
		}
		for _, action := range oneOrMany(n.Get("Action")) {
			statement.At("actions").Append().Text(action)
		}
		expressions(statement.At("resources"), n.Get("Resource"))
		for _, operator := range n.Get("Condition").Entries() {
			for _, key := range operator.Entries() {
				expressions(statement.At("conditions", operator.Key(), key.KeyText()), key)
			}
		}
	}
}

// untranslatable returns the part of a statement without which it would mean something else, or nil.
func untranslatable(n *source.Node) (part *source.Node, why string) {
	for _, key := range []string{"NotAction", "NotResource", "Principal", "NotPrincipal"} {
		if n.Get(key).Written() {
			return n.Get(key), "kac's statements have no " + key + "; a managed policy can hold it"
		}
	}
	for _, operator := range n.Get("Condition").Entries() {
		if len(operator.Entries()) == 0 {
			return operator, "this condition tests nothing"
		}
		for _, key := range operator.Entries() {
			if len(oneOrMany(key)) == 0 {
				return key, "the condition on " + key.Key() + " lists no value"
			}
		}
	}
	return nil, ""
}

func expressions(list *draft.Value, n *source.Node) {
	for _, item := range oneOrMany(n) {
		if item.IsMapping() {
			list.Append().Data(item)
		} else {
			draft.Set(list.Append(), item.Text(), item)
		}
	}
}

// wellKnownPolicies converts the switches that stand for an add-on's permissions, by statement.go in eksctl's package builder.
// ownAutoscaler says that the role is for an autoscaler which kac's add-on cannot stand in for.
func (c *converter) wellKnownPolicies(role *draft.Value, n *source.Node, ownAutoscaler bool) {
	c.managedPolicies(role, n, [][2]string{
		{"imageBuilder", "AmazonEC2ContainerRegistryPowerUser"},
		{"ebsCSIController", "service-role/AmazonEBSCSIDriverPolicy"},
		{"efsCSIController", "service-role/AmazonEFSCSIDriverPolicy"},
	})
	if toggle := n.Get("efsCSIController"); toggle.Bool(false) {
		toggle.Warnf("this becomes AWS's policy AmazonEFSCSIDriverPolicy, in place of eksctl's own statements")
	}
	route53 := "arn:" + c.partition().Name + ":route53:::"
	if toggle := n.Get("externalDNS"); toggle.Bool(false) {
		allow(role, "change-dns-records", toggle, route53+"hostedzone/*", "route53:ChangeResourceRecordSets")
		allow(role, "read-dns-zones", toggle, "*", "route53:ListHostedZones", "route53:ListResourceRecordSets", "route53:ListTagsForResource")
	}
	if toggle := n.Get("certManager"); toggle.Bool(false) {
		allow(role, "answer-dns-challenges", toggle, route53+"hostedzone/*", "route53:ChangeResourceRecordSets")
		allow(role, "follow-dns-changes", toggle, route53+"change/*", "route53:GetChange")
		allow(role, "find-dns-zones", toggle, "*", "route53:ListHostedZonesByName", "route53:ListResourceRecordSets")
	}
	builtIn := [][2]string{{"awsLoadBalancerController", "loadBalancerController"}, {"albIngress", "loadBalancerController"}}
	if toggle := n.Get("autoScaler"); !ownAutoscaler {
		builtIn = append(builtIn, [2]string{"autoScaler", "clusterAutoscaler"})
	} else if toggle.Bool(false) {
		allow(role, "scale-groups", toggle, "*",
			"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeLaunchConfigurations",
			"autoscaling:DescribeScalingActivities", "autoscaling:DescribeTags", "autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup",
			"ec2:DescribeImages", "ec2:DescribeInstanceTypes", "ec2:DescribeLaunchTemplateVersions", "ec2:GetInstanceTypesFromInstanceRequirements", "eks:DescribeNodegroup")
	}
	for _, addon := range builtIn {
		if toggle := n.Get(addon[0]); toggle.Bool(false) {
			c.cluster.At("addons", addon[1]).Keep(toggle).Optional()
			toggle.Warnf("this becomes addons.%s, which kac installs with a role of its own; do not install it a second time", addon[1])
		}
	}
}

// managedPolicies attaches, for each switch that is on, one of AWS's own policies.
func (c *converter) managedPolicies(role *draft.Value, n *source.Node, switches [][2]string) {
	for _, policy := range switches {
		if toggle := n.Get(policy[0]); toggle.Bool(false) && !role.At("managedPolicyARNs").Holds(c.partition().ManagedPolicy(policy[1])) {
			draft.Set(role.At("managedPolicyARNs").Append(), c.partition().ManagedPolicy(policy[1]), toggle)
		}
	}
}

func allow(role *draft.Value, name string, from *source.Node, resource string, actions ...string) {
	for role.At("statements").Has(name) { // The user's own Sid may be the same.
		name += "-too"
	}
	draft.SetAll(role.At("statements", name, "actions"), actions, from)
	draft.SetAll(role.At("statements", name, "resources"), []string{resource}, from)
}

func (c *converter) nodeRole(g group) {
	iam, n := g.pool.At("iam"), g.Get("iam")
	c.Reference(iam.At("instanceProfileARN"), n.Get("instanceProfileARN"), "instance-profile")
	c.Reference(iam.At("roleARN"), n.Get("instanceRoleARN"), "role")
	if iam.Has("instanceProfileARN") && !iam.Has("roleARN") {
		iam.At("roleARN").Missing(n.Get("instanceProfileARN"), "the ARN of the role in this instance profile", c.Example("role"))
	}
	if !iam.Empty() {
		n.DropKeys("instanceRoleName attachPolicyARNs attachPolicy instanceRolePermissionsBoundary withAddonPolicies", existingRole)
		return
	}
	switches := n.Get("withAddonPolicies")
	c.permissions(iam, n.Get("instanceRoleName"), n.Get("attachPolicyARNs"), n.Get("attachPolicy"), n.Get("instanceRolePermissionsBoundary"))
	c.wellKnownPolicies(iam, switches, false)
	c.managedPolicies(iam, switches, [][2]string{{"cloudWatch", "CloudWatchAgentServerPolicy"}, {"xRay", "AWSXRayDaemonWriteAccess"}})
	for _, driver := range [][2]string{{"ebs", ebsDriver}, {"efs", efsDriver}} {
		if toggle := switches.Get(driver[0]); toggle.Bool(false) {
			c.eks.At("addons", driver[1]).Keep(toggle).Optional()
			toggle.Warnf("this becomes the EKS add-on %s, which gets a role of its own", driver[1])
		}
	}
	if toggle := switches.Get("fsx"); toggle.Bool(false) {
		allow(iam, "use-fsx", toggle, "*", "fsx:*")
		allow(iam, "make-service-linked-roles", toggle, "arn:"+c.partition().Name+":iam::*:role/aws-service-role/*",
			"iam:AttachRolePolicy", "iam:CreateServiceLinkedRole", "iam:PutRolePolicy")
	}
	switches.DropKeys("appMesh appMeshPreview", "give the controller's service account a role in serviceAccounts")
	if list := n.Get("attachPolicyARNs"); list.Given() {
		c.onlyListedPolicies(g, list)
	}
}

// onlyListedPolicies follows makeManagedPolicies in eksctl, where a list takes the place of the usual policies.
func (c *converter) onlyListedPolicies(g group, list *source.Node) {
	lists := func(names ...string) bool {
		return slices.ContainsFunc(list.Texts(), func(arn string) bool { return slices.Contains(names, path.Base(arn)) })
	}
	draft.Set(g.pool.At("sessionManager"), lists("AmazonSSMManagedInstanceCore"), list).Optional()
	var added []string
	if !lists("AmazonEKSWorkerNodePolicy") {
		added = append(added, "AmazonEKSWorkerNodePolicy")
	}
	if g.managed && !lists("AmazonEC2ContainerRegistryPullOnly", "AmazonEC2ContainerRegistryReadOnly", "AmazonEC2ContainerRegistryPowerUser") {
		added = append(added, "AmazonEC2ContainerRegistryPullOnly")
	}
	if c.cniUsesNodesRole() && !lists("AmazonEKS_CNI_Policy") {
		added = append(added, "the VPC CNI's policy")
	}
	if added != nil {
		list.Warnf("eksctl gave the role only these; kac adds %s, which a node needs", strings.Join(added, ", ")).WithHint("for a role that kac does not change, set iam.roleARN")
	}
}

func (c *converter) cniUsesNodesRole() bool {
	if !c.isNewCluster {
		return !c.eks.At("existing").Has("cniHasOwnRole")
	}
	cni := c.eks.At("addons", vpcCNI)
	return !cni.Empty() && !cni.Has("iam") && !c.describesAccount(addonAccounts[vpcCNI])
}
