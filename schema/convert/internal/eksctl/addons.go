package eksctl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const (
	vpcCNI          = "vpc-cni"
	coreDNS         = "coredns"
	metricsServer   = "metrics-server"
	ebsDriver       = "aws-ebs-csi-driver"
	efsDriver       = "aws-efs-csi-driver"
	cloudWatchAgent = "amazon-cloudwatch-observability"
)

// addonAccounts holds the service accounts of the add-ons whose policy kac knows.
var addonAccounts = map[string]string{
	vpcCNI: "kube-system/aws-node", ebsDriver: "kube-system/ebs-csi-controller-sa", efsDriver: "kube-system/efs-csi-controller-sa",
	cloudWatchAgent: "amazon-cloudwatch/cloudwatch-agent",
}

func (c *converter) addons() {
	c.top.Get("addonsConfig", "autoApplyPodIdentityAssociations").Bool(false) // usualRole acts on it
	for _, n := range c.top.Get("addons").Items() {
		c.addon(n)
	}
	if disable := c.top.Get("addonsConfig", "disableDefaultAddons"); disable.Bool(false) {
		draft.Set(c.eks.At("preinstalledAddons"), false, disable).Optional()
	} else {
		c.defaultAddons()
	}
}

func (c *converter) addon(n *source.Node) {
	name := strings.ToLower(n.Get("name").Text())
	if name == "" || c.eks.At("addons").Has(name) {
		n.Get("name").Errorf("each add-on must have a name of its own")
	}
	addon := c.eks.At("addons", name).Keep(n.Get("name")).Optional()
	switch version := n.Get("version"); {
	case version.Literal() == "latest":
		version.Warnf("kac looks nothing up, so EKS installs its default version for the cluster")
	case version.Given() && c.upgraded:
		version.Drop("this release is for the old Kubernetes version; EKS installs its default one")
	case version.Given():
		draft.Set(addon.At("version"), version.Literal(), version).Optional()
	}
	addon.At("configuration").Data(n.Get("configurationValues").Embedded())
	if conflicts := n.Get("resolveConflicts"); conflicts.Given() {
		draft.Set(addon.At("resolveConflicts"), strings.ToLower(conflicts.Text()), conflicts)
	}
	iam, usual := addon.At("iam").From(n).Optional(), n.Get("useDefaultPodIdentityAssociations").Bool(false)
	if c.addonRole(iam, n); iam.Empty() {
		c.usualRole(iam, name, usual, n)
	}
	n.DropKeys("tags", ownTags)
	n.DropKeys("publishers types owners", "kac looks nothing up, and finds an add-on by its name")
	n.DropKeys("namespaceConfig force", noField)
}

// defaultAddons follows CreateAddonTasks and KnownAddons in eksctl.
func (c *converter) defaultAddons() {
	var names []string
	if !c.eks.Has("autoMode") {
		names = slices.Clone(plan.EssentialAddons)
	}
	if c.partition().Name == "aws" {
		names = append(names, metricsServer)
	}
	var homeless []string
	for _, name := range names {
		switch {
		case c.eks.At("addons").Has(name):
		case (name == coreDNS || name == metricsServer) && !c.runsPods():
			homeless = append(homeless, name)
		default:
			addon := c.eks.At("addons", name).Keep(c.top).Optional()
			c.usualRole(addon.At("iam").From(c.top).Optional(), name, false, c.top)
		}
	}
	if homeless != nil {
		c.top.Get("addons").Warnf("eksctl adds %s, but the cluster starts without nodes, and CloudFormation would wait for their pods", strings.Join(homeless, " and ")).
			WithHint("name them in eks.addons once there is a node")
	}
}

// runsPods reports whether a pod in kube-system has somewhere to run from the start.
func (c *converter) runsPods() bool {
	for _, profile := range c.top.Get("fargateProfiles").Items() {
		if slices.ContainsFunc(profile.Get("selectors").Items(), func(n *source.Node) bool { return n.Get("namespace").Text() == "kube-system" }) {
			return true
		}
	}
	return c.eks.Has("autoMode") || slices.ContainsFunc(c.allGroups(), func(group *source.Node) bool {
		return whyLeftOut(group) == "" && max(leastSize(group), group.Get("desiredCapacity").Int(0)) > 0
	})
}

func (c *converter) withOIDC() bool { return c.top.Get("iam", "withOIDC").Bool(false) }

// addonRole takes the first of the ways to a role that eksctl would, in Create and createRoleResourceSet of its package addon.
func (c *converter) addonRole(iam *draft.Value, n *source.Node) {
	n.Know("serviceAccountRoleARN attachPolicyARNs wellKnownPolicies attachPolicy permissionsBoundary")
	associations := n.Get("podIdentityAssociations").Items()
	switch existing := n.Get("serviceAccountRoleARN"); {
	case len(associations) > 0:
		c.addonAssociation(iam, associations[0])
		for _, other := range associations[1:] {
			other.Drop("an add-on has one role; add the others to serviceAccounts")
		}
	case existing.Given():
		c.Reference(iam.At("roleARN"), existing, "role")
		existing.Warnf(newIssuer)
	default:
		if c.policies(iam, n.Get("attachPolicyARNs")); iam.Empty() {
			c.wellKnownPolicies(iam, n.Get("wellKnownPolicies"), true)
		}
		if iam.Empty() {
			statements(iam.At("statements"), n.Get("attachPolicy"))
		}
		c.bound(iam, n.Get("permissionsBoundary"))
	}
	if len(associations) == 0 && !iam.Empty() {
		draft.Set(iam.At("via"), "irsa", n)
		if !c.withOIDC() {
			n.Warnf("without iam.withOIDC eksctl gave this add-on no role; kac gives it the one that is described here")
		}
	}
	// Without a list, kac would attach AWS's policy for the add-on beside the user's own.
	if !iam.Has("roleARN") && !iam.Has("managedPolicyARNs") && (iam.Has("statements") || n.Get("attachPolicy").Given()) {
		iam.At("managedPolicyARNs").KeepList(n)
	}
}

func (c *converter) addonAssociation(iam *draft.Value, n *source.Node) {
	iam.At("serviceAccount").Text(n.Get("serviceAccountName"))
	iam.At("namespace").Text(n.Get("namespace"))
	c.Reference(iam.At("roleARN"), n.Get("roleARN"), "role")
	c.associationPermissions(iam, associatedAccount(n), n)
	n.DropKeys("tags", ownTags)
	n.DropKeys("targetRoleARN disableSessionTags policy createServiceAccount", "eksctl too ignores this in an add-on's association")
}

// usualRole is for an add-on whose entry describes no role.
func (c *converter) usualRole(iam *draft.Value, name string, byPodIdentity bool, from *source.Node) {
	account, known := addonAccounts[name]
	byPodIdentity = byPodIdentity || c.top.Get("addonsConfig", "autoApplyPodIdentityAssociations").Bool(false)
	switch {
	case known && c.describesAccount(account), name == coreDNS, name == metricsServer, name == "kube-proxy", name == "eks-pod-identity-agent":
	case byPodIdentity && known:
		iam.Keep(from)
	case byPodIdentity:
		from.Warnf("kac does not know which policies %s needs, so it gets no role", cmp.Or(name, "the add-on")).WithHint("set its `iam`")
	case c.withOIDC() && known && name != cloudWatchAgent:
		draft.Set(iam.At("via"), "irsa", from)
	case known && name != vpcCNI:
		from.Warnf("under eksctl %s had no role of its own; kac gives it one with AWS's policy for it", name)
	}
}

func (c *converter) karpenter() {
	n := c.top.Get("karpenter")
	if !n.Given() {
		return
	}
	addon := c.cluster.At("addons", "karpenter").Keep(n)
	draft.Set(addon.At("namespace"), "karpenter", n) // eksctl's, which a Fargate profile may select
	if version := strings.TrimPrefix(n.Get("version").Literal(), "v"); c.upgraded || strings.HasPrefix(version, "0.") {
		n.Get("version").Drop("this release is for an older Kubernetes or an older API; kac installs its own")
	} else if version != "" {
		draft.Set(addon.At("version"), version, n.Get("version")).Optional()
	}
	n.Warnf("this becomes addons.karpenter, with an interruption queue and a node class of kac's. As under eksctl, it has no NodePool yet").
		WithHint("write yours in addons.karpenter.nodePools")
	n.Get("createServiceAccount").Bool(false) // either way there is one
	n.Get("withSpotInterruptionQueue").Bool(false)
	n.DropKeys("defaultInstanceProfile", "kac makes the nodes' profile; for an existing one set addons.karpenter.nodes.iam")
}
