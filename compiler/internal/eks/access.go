package eks

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/karpenter"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	clusterAdminPolicy = "AmazonEKSClusterAdminPolicy"
	mostAccessPolicies = 20
)

// principalUse is what a role or user is to the cluster. EKS keeps one access entry for each.
type principalUse struct {
	at   diag.Path
	kind string
}

func (c *cluster) planAccessEntries() {
	s, e := c.spec.EKS, c.plan.EKS
	uses := map[spec.ID]principalUse{}
	const person, selfManaged = "a person or a pipeline", "self-managed nodes"
	// use notes what the principal is for, and reports whether the principal is new. Pools of one kind may share theirs.
	use := func(at diag.Path, principal spec.ID, kind string) bool {
		other, taken := uses[principal]
		if !taken {
			uses[principal] = principalUse{at, kind}
		} else if kind == person || kind != other.kind {
			c.report.Errorf(at, "EKS keeps one access entry for each principal, and %s has one for %s", principal, other.kind).WithNote(other.at, "it is used here too")
		}
		return !taken
	}
	admit := func(at diag.Path, entry plan.AccessEntry) {
		c.report.CheckARN(at, string(entry.Principal))
		if strings.Contains(string(entry.Principal), ":role/aws-service-role/") {
			c.report.Errorf(at, "a service-linked role cannot have an access entry")
		}
		if use(at, entry.Principal, person) {
			e.AccessEntries = append(e.AccessEntries, entry)
		}
	}

	for i, arn := range s.Admins {
		at := field("admins").Index(i)
		admit(at, plan.AccessEntry{At: at, Principal: spec.ID(arn), Policies: []plan.AccessPolicy{{ARN: c.accessPolicyARN(clusterAdminPolicy)}}})
	}
	for _, name := range sorted.Keys(s.AccessEntries) {
		at := field("accessEntries", name)
		admit(at.Field("principalARN"), c.accessEntry(at, s.AccessEntries[name]))
	}
	if e.Existing == nil && !s.CreatorIsAdmin && len(e.AccessEntries) == 0 {
		c.report.Warnf(field("creatorIsAdmin"), "no one will have access to the cluster").WithHint("list your pipeline's role in eks.admins")
	}

	if s.AutoMode != nil && s.AutoMode.NodeRoleARN != "" {
		use(field("autoMode", "nodeRoleARN"), s.AutoMode.NodeRoleARN, "Auto Mode's nodes")
	}
	for _, name := range sorted.Keys(s.FargateProfiles) {
		if arn := s.FargateProfiles[name].RoleARN; arn != "" {
			use(field("fargateProfiles", name, "roleARN"), arn, "Fargate")
		}
	}
	// An existing role may serve many pools, so its entry stands beside the cluster.
	for _, name := range sorted.Keys(c.spec.NodePools) {
		pool := c.spec.NodePools[name]
		at, arn := c.existingNodeRole(diag.At("nodePools", name), pool.IAM)
		switch {
		case arn == "":
		case isManaged(pool):
			use(at, arn, "managed node groups")
		case use(at, arn, selfManaged):
			e.AccessEntries = append(e.AccessEntries, plan.AccessEntry{At: at, Principal: arn, Node: true})
		}
	}
	if k := c.spec.Addons.Karpenter; k.On() {
		if at, arn := c.existingNodeRole(karpenter.Field("nodes"), k.Nodes.IAM); arn != "" && use(at, arn, selfManaged) {
			e.AccessEntries = append(e.AccessEntries, plan.AccessEntry{At: at, Principal: arn, Node: true})
		}
	}
}

// existingNodeRole returns the role that the machines at `at` name or inherit, and where it is set. It is empty if kac makes one.
func (c *cluster) existingNodeRole(at diag.Path, iam spec.MachineIAM) (diag.Path, spec.ID) {
	if iam.RoleARN == "" && iam.InstanceProfileARN == "" {
		at, iam = diag.At("machines"), c.spec.Machines.IAM
	}
	return at.Field("iam", "roleARN"), iam.RoleARN
}

func (c *cluster) accessPolicyARN(name string) string {
	return "arn:" + c.plan.Partition.Name + ":eks::aws:cluster-access-policy/" + name
}

func (c *cluster) accessEntry(at diag.Path, s spec.AccessEntry) plan.AccessEntry {
	entry := plan.AccessEntry{At: at, Principal: spec.ID(s.PrincipalARN), Username: s.Username, Groups: s.Groups}
	c.checkKubernetesIdentity(at.Field("username"), s.Username, "system:", "eks:", "aws:", "amazon:", "iam:")
	// From "Create access entries" in EKS's user guide.
	if before, _, found := strings.Cut(s.Username, "{{SessionName"); found && !strings.Contains(before, ":") {
		c.report.Errorf(at.Field("username"), "EKS wants a colon somewhere before {{SessionName}}").WithHint(`write one such as "people:{{SessionName}}"`)
	}
	check.Distinct(c.report, at.Field("groups"), s.Groups)
	for i, group := range s.Groups {
		c.checkKubernetesIdentity(at.Field("groups").Index(i), group, "system:")
	}
	if len(s.Policies) > mostAccessPolicies {
		c.report.Errorf(at.Field("policies"), "an access entry takes %d policies, not %d", mostAccessPolicies, len(s.Policies))
	}
	usual := []string{clusterAdminPolicy, "AmazonEKSAdminPolicy", "AmazonEKSAdminViewPolicy", "AmazonEKSEditPolicy", "AmazonEKSViewPolicy"}
	for _, name := range sorted.Keys(s.Policies) {
		namespaces, policyAt := s.Policies[name].Namespaces, at.Field("policies", name)
		// AWS adds policies often, so only a shortened or miscased name is refused.
		if !slices.Contains(usual, name) && slices.ContainsFunc(usual, func(known string) bool { return strings.EqualFold(name, known) || strings.Contains(known, name) }) {
			c.report.Errorf(policyAt, "EKS has no access policy of this name").WithHint("the usual ones are %s", strings.Join(usual, ", "))
		}
		if namespaces != nil && len(namespaces) == 0 {
			c.report.Errorf(policyAt.Field("namespaces"), "the list is empty").WithHint("name a namespace, or leave the field out for the whole cluster")
		}
		check.Distinct(c.report, policyAt.Field("namespaces"), namespaces)
		entry.Policies = append(entry.Policies, plan.AccessPolicy{ARN: c.accessPolicyARN(name), Namespaces: namespaces})
	}
	return entry
}

func (c *cluster) checkKubernetesIdentity(at diag.Path, name string, reserved ...string) {
	c.report.CheckText(at, name)
	for _, prefix := range reserved {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		d := c.report.Errorf(at, "EKS reserves names that start with %q", prefix)
		if name == "system:masters" {
			d.WithHint("list the principal in eks.admins")
		}
	}
}

// checkLogin checks kubernetes.oidc, which becomes the cluster's identity provider.
func (c *cluster) checkLogin() {
	s, at := c.spec.Kubernetes.OIDC, diag.At("kubernetes", "oidc")
	if s == nil {
		return
	}
	if !strings.HasPrefix(s.IssuerURL, "https://") {
		c.report.Errorf(at.Field("issuerURL"), "EKS takes only an https issuer")
	} else if strings.Contains(s.IssuerURL, "?") {
		// From OidcIdentityProviderConfigRequest in EKS's API reference.
		c.report.Errorf(at.Field("issuerURL"), "EKS takes no query in an issuer's URL")
	}
	c.report.CheckText(at.Field("issuerURL"), s.IssuerURL)
	c.report.CheckText(at.Field("clientID"), s.ClientID)
	c.report.CheckText(at.Field("usernameClaim"), s.UsernameClaim)
	c.report.CheckText(at.Field("groupsClaim"), s.GroupsClaim)
	c.checkKubernetesIdentity(at.Field("usernamePrefix"), s.UsernamePrefix, "system:")
	c.checkKubernetesIdentity(at.Field("groupsPrefix"), s.GroupsPrefix, "system:")
}
