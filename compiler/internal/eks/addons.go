package eks

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/schedule"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	vpcCNIAddon      = "vpc-cni"
	kubeProxyAddon   = "kube-proxy"
	coreDNSAddon     = "coredns"
	podIdentityAddon = "eks-pod-identity-agent"
	ebsAddon         = "aws-ebs-csi-driver"
	efsAddon         = "aws-efs-csi-driver"

	kubeSystem   = "kube-system"
	vpcCNIPolicy = "AmazonEKS_CNI_Policy"
)

// knownAddon is what kac knows of one of AWS's add-ons. Any other is taken to need nodes.
type knownAddon struct {
	daemon                    bool // it has only DaemonSets, which are healthy on no nodes
	namespace, serviceAccount string
	policy                    string
	needsRole                 bool // it gets a role unasked; the VPC CNI can use the nodes' own
}

func knownAddonOf(name string) knownAddon {
	switch name {
	case vpcCNIAddon:
		return knownAddon{daemon: true, serviceAccount: "aws-node", policy: vpcCNIPolicy}
	case kubeProxyAddon, podIdentityAddon, "eks-node-monitoring-agent":
		return knownAddon{daemon: true}
	case ebsAddon:
		return knownAddon{serviceAccount: "ebs-csi-controller-sa", policy: "service-role/AmazonEBSCSIDriverPolicy", needsRole: true}
	case efsAddon:
		return knownAddon{serviceAccount: "efs-csi-controller-sa", policy: "service-role/AmazonEFSCSIDriverPolicy", needsRole: true}
	case "amazon-cloudwatch-observability":
		return knownAddon{namespace: "amazon-cloudwatch", serviceAccount: "cloudwatch-agent", policy: "CloudWatchAgentServerPolicy", needsRole: true}
	}
	return knownAddon{}
}

// planAddons plans the user's add-ons, those that the rest of the file implies, and who gets a role by which way.
func (c *cluster) planAddons() {
	e := c.plan.EKS
	for i := range c.plan.ServiceAccountRoles {
		account := &c.plan.ServiceAccountRoles[i]
		c.avoidPodIdentityOnFargate(account, account.At.Field("via"))
	}
	wanted := c.wantedAddons()
	for _, name := range sorted.Keys(wanted) {
		e.Addons = append(e.Addons, c.planAddon(name, wanted[name]))
	}

	identities := slices.Clone(c.plan.ServiceAccountRoles)
	for _, addon := range e.Addons {
		if addon.Identity != nil {
			identities = append(identities, *addon.Identity)
		}
	}
	needsAgent, needsProvider := false, false
	for _, identity := range identities {
		needsAgent = needsAgent || identity.PodIdentity
		needsProvider = needsProvider || !identity.PodIdentity
	}
	for _, account := range c.plan.ServiceAccountRoles {
		c.associate(account)
	}
	if existing := e.Existing; existing != nil {
		// A cluster has one of each, so kac adds them only when asked to.
		existing.NeedsPodIdentityAgent = needsAgent && c.addonNamed(podIdentityAddon) == nil
		existing.NeedsOIDCProvider = needsProvider && !e.OIDCProvider
		needsAgent, needsProvider = needsAgent && !existing.NeedsPodIdentityAgent, false
	}
	e.OIDCProvider = e.OIDCProvider || needsProvider
	// Auto Mode's own nodes have the agent built in.
	if needsAgent && (e.AutoMode == nil || len(c.spec.NodePools) > 0) {
		c.addPodIdentityAgent()
	}
	c.checkAddonsCanRun()
	c.planProxy()
}

// associate gives a service account a Pod Identity association, unless it uses IRSA or its add-on makes one.
func (c *cluster) associate(account plan.ServiceAccountRole) {
	e := c.plan.EKS
	ofAddon := slices.ContainsFunc(e.Addons, func(a plan.EKSAddon) bool { return a.Identity != nil && sameAccount(*a.Identity, account) })
	// With IRSA alone EKS is never passed the role, which may then be in any account.
	if arn, _ := account.Existing.Literal(); account.PodIdentity || ofAddon {
		c.report.CheckOwnAccount(account.At.Field("roleARN"), arn)
	}
	switch {
	case !account.PodIdentity:
		iam.RefuseAssociation(c.report, account.At, "this is for Pod Identity, and the service account uses IRSA")
	case ofAddon:
		iam.RefuseAssociation(c.report, account.At, "an EKS add-on makes this service account's association, and takes only a role for it")
	default:
		e.PodIdentities = append(e.PodIdentities, account)
	}
}

func sameAccount(a, b plan.ServiceAccountRole) bool {
	return a.Namespace == b.Namespace && a.ServiceAccount == b.ServiceAccount
}

func (c *cluster) wantedAddons() map[string]spec.EKSAddon {
	e, wanted := c.plan.EKS, map[string]spec.EKSAddon{}
	if e.AutoMode != nil && !e.PreinstalledAddons && len(c.spec.NodePools) > 0 {
		// What is built into Auto Mode's nodes, others still need as pods.
		wanted = map[string]spec.EKSAddon{vpcCNIAddon: {}, kubeProxyAddon: {}, coreDNSAddon: {}}
	}
	maps.Copy(wanted, c.spec.EKS.Addons)
	dns, listed := wanted[coreDNSAddon]
	if (listed || e.PreinstalledAddons) && len(c.spec.NodePools) == 0 && c.fargateProfileOf(kubeSystem, schedule.CoreDNS(nil, nil).Labels) != nil {
		// Fargate takes only pods that are made after its profile, and the preinstalled ones are older.
		dns.Configuration = spec.DocumentOver(dns.Configuration, spec.Document{"computeType": "Fargate"})
		wanted[coreDNSAddon] = dns
	}
	c.planPodSubnets(wanted)
	return wanted
}

func (c *cluster) planAddon(name string, s spec.EKSAddon) plan.EKSAddon {
	at, known := field("addons", name), knownAddonOf(name)
	addon := plan.EKSAddon{
		Name:             name,
		At:               at,
		Version:          s.Version,
		Configuration:    c.addonConfiguration(name, s.Configuration),
		ResolveConflicts: cmp.Or(s.ResolveConflicts, "overwrite"),
		PreserveOnDelete: *cmp.Or(s.PreserveOnDelete, new(plan.IsEssentialAddon(name))),
		NeedsNodes:       !known.daemon,
	}
	for _, chart := range c.plan.Addons {
		if chart.Release != nil && chart.Release.Name == name {
			c.report.Errorf(at, "%s is installed from its Helm chart too, by addons or plugins, and the two would fight over its objects", name).WithHint("keep one of them")
		}
	}
	if c.plan.HasExistingEKS() {
		c.spareOwnersSoftware(&addon)
	}
	c.checkAddonVersion(addon)
	c.planAddonIdentity(&addon, s.IAM, known)
	return addon
}

func (c *cluster) planAddonIdentity(addon *plan.EKSAddon, s spec.EKSAddonIAM, known knownAddon) {
	at := addon.At.Field("iam")
	identity := plan.ServiceAccountRole{
		At:             addon.At,
		Namespace:      cmp.Or(s.Namespace, known.namespace, kubeSystem),
		ServiceAccount: cmp.Or(s.ServiceAccount, known.serviceAccount),
		PodIdentity:    s.Via != "irsa",
	}
	asked := c.report.Given(at)
	if i := slices.IndexFunc(c.plan.ServiceAccountRoles, func(other plan.ServiceAccountRole) bool { return sameAccount(other, identity) }); i >= 0 {
		other := c.plan.ServiceAccountRoles[i]
		if asked {
			c.report.Errorf(at, "the service account %s/%s has a role already", other.Namespace, other.ServiceAccount).WithNote(other.At, "that role is here")
		}
		addon.Identity, addon.IdentityRole = &other, plan.Ref(plan.KindServiceAccountRole, other.Name)
		return
	}
	if !asked && !known.needsRole {
		return
	}
	if identity.ServiceAccount == "" {
		c.report.Errorf(at, "kac does not know this add-on's service account: set serviceAccount").
			WithHint("aws eks describe-addon-configuration names it")
	}
	if !known.daemon { // a DaemonSet never runs on Fargate
		c.avoidPodIdentityOnFargate(&identity, at.Field("via"))
	}
	addon.Identity = &identity
	if s.RoleARN != "" {
		c.report.CheckOwnARN(at.Field("roleARN"), string(s.RoleARN))
		iam.RefusePermissions(c.report, at)
		addon.IdentityRole = plan.Existing(s.RoleARN)
		return
	}
	identity.Policy = iam.Policy(c.report, role.Origins{Input: c.spec.Input, Places: []diag.Path{at}}, s.Permissions)
	identity.PermissionsBoundary = cmp.Or(s.PermissionsBoundaryARN, c.spec.EKS.PermissionsBoundaryARN)
	switch {
	case s.ManagedPolicyARNs == nil && addon.Name == vpcCNIAddon && c.isIPv6():
		identity.Statements = append(identity.Statements, c.ipv6CNIStatements()...)
	case s.ManagedPolicyARNs == nil && known.policy != "":
		identity.ManagedPolicyARNs = []string{c.plan.Partition.ManagedPolicy(known.policy)}
	case len(s.ManagedPolicyARNs)+len(s.Statements) == 0:
		c.report.Errorf(at, "the role would allow nothing: set managedPolicyARNs or statements")
	}
	if addon.Name == "aws-ebs-csi-driver" {
		identity.Statements = append(identity.Statements, iam.VolumeKey(c.plan)...)
	}
}

func (c *cluster) addonNamed(name string) *plan.EKSAddon {
	addons := c.plan.EKS.Addons
	if i := slices.IndexFunc(addons, func(a plan.EKSAddon) bool { return a.Name == name }); i >= 0 {
		return &addons[i]
	}
	return nil
}

func (c *cluster) addPodIdentityAgent() {
	e := c.plan.EKS
	if c.addonNamed(podIdentityAddon) == nil {
		e.Addons = append(e.Addons, c.planAddon(podIdentityAddon, spec.EKSAddon{}))
	}
	for i := range e.Addons {
		if addon := &e.Addons[i]; !addon.NeedsNodes && addon.Name != podIdentityAddon && addon.Identity != nil && addon.Identity.PodIdentity {
			addon.After = podIdentityAddon
		}
	}
}

// checkAddonsCanRun finds what would keep CloudFormation waiting until it gives up.
func (c *cluster) checkAddonsCanRun() {
	e := c.plan.EKS
	if !e.PreinstalledAddons && c.startsManagedNodes() {
		for _, name := range []string{vpcCNIAddon, kubeProxyAddon} {
			if c.addonNamed(name) == nil {
				c.report.Errorf(field("preinstalledAddons"), "EKS waits for a managed node group's nodes to be Ready, and without %s they never are", name).
					WithHint("add it to eks.addons; for a pod network of your own, use pools with managed: false")
			}
		}
	}
}

// nodesRunVPCCNI reports whether the VPC CNI works with the nodes' role, for want of its own.
func (c *cluster) nodesRunVPCCNI() bool {
	if addon := c.addonNamed(vpcCNIAddon); addon != nil {
		return addon.Identity == nil
	} else if existing := c.spec.EKS.Existing; existing != nil {
		return !existing.CNIHasOwnRole
	}
	return c.plan.EKS.PreinstalledAddons
}
