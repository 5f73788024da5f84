package eksctl

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const (
	existingRole = "kac does not change an existing role"
	newIssuer    = "the role is carried over, and must come to trust the new cluster's token issuer"
)

// account is a service account as the file names it.
type account struct{ namespace, name *source.Node }

func irsaAccount(n *source.Node) account {
	return account{n.Get("metadata", "namespace"), n.Get("metadata", "name")}
}

func associatedAccount(n *source.Node) account {
	return account{n.Get("namespace"), n.Get("serviceAccountName")}
}

func (a account) home() string { return cmp.Or(a.namespace.Text(), "default") }

func (a account) String() string { return a.home() + "/" + a.name.Text() }

// ownAutoscaler reports whether the account is another than that of kac's add-on.
func (a account) ownAutoscaler() bool { return a.String() != "kube-system/cluster-autoscaler" }

// describesAccount reports whether the file gives a role to the service account "namespace/name".
func (c *converter) describesAccount(wanted string) bool {
	return slices.ContainsFunc(c.top.Get("iam", "serviceAccounts").Items(), func(n *source.Node) bool { return irsaAccount(n).String() == wanted }) ||
		slices.ContainsFunc(c.top.Get("iam", "podIdentityAssociations").Items(), func(n *source.Node) bool { return associatedAccount(n).String() == wanted })
}

func (c *converter) serviceAccounts() {
	for _, n := range c.top.Get("iam", "serviceAccounts").Items() {
		a := irsaAccount(n)
		c.serviceAccount(n, a, "irsa", func(role *draft.Value) {
			if existing := n.Get("attachRoleARN"); existing.Given() {
				role.At("roleARN").Text(existing).Remark(newIssuer)
				n.DropKeys("roleName attachPolicyARNs attachPolicy permissionsBoundary wellKnownPolicies", existingRole)
				return
			}
			c.accountPermissions(role, a, n, n.Get("attachPolicyARNs"), n.Get("attachPolicy"), n.Get("permissionsBoundary"))
		})
		n.DropKeys("metadata.labels metadata.annotations", "kac gives the service account only its role's annotation; the rest is yours to shape")
		n.DropKeys("roleOnly", "kac applies the service account with its role's annotation, so a chart of yours must not create it")
		n.DropKeys("subjectPattern status", noField)
	}
	for _, n := range c.top.Get("iam", "podIdentityAssociations").Items() {
		a := associatedAccount(n)
		key := c.serviceAccount(n, a, "podIdentity", func(role *draft.Value) {
			c.Reference(role.At("roleARN"), n.Get("roleARN"), "role")
			c.associationPermissions(role, a, n)
			c.Reference(role.At("targetRoleARN"), n.Get("targetRoleARN"), "role")
			if disable := n.Get("disableSessionTags"); disable.Bool(false) {
				draft.Set(role.At("sessionTags"), false, disable)
			}
		})
		n.Get("policy").Refuse("kac has no session policies, and without this one the role could do more")
		if create := n.Get("createServiceAccount"); create.Bool(false) {
			c.createAccount(key, a.home(), a.name.Text(), create)
		}
	}
}

// serviceAccount writes a role if grant gives it any permission: a built-in add-on may have taken them all. It returns the entry's key.
func (c *converter) serviceAccount(n *source.Node, a account, via string, grant func(role *draft.Value)) string {
	if !a.name.Given() {
		a.name.Errorf("a service account needs its name")
	}
	key := c.accounts.Take(a.name.Text())
	role := c.cluster.At("serviceAccounts", key).From(n).Optional()
	carry.Outline(role, "namespace name via")
	grant(role)
	if !slices.ContainsFunc([]string{"roleARN", "targetRoleARN", "managedPolicyARNs", "statements"}, role.Has) {
		role.Clear()
		n.Warnf("the service account %s has no permissions besides those that go to an add-on's role, so it gets none of its own", a)
		n.Know("tags")
		return key
	}
	draft.Set(role.At("namespace"), a.home(), a.namespace)
	if key != a.name.Text() {
		role.At("name").Text(a.name)
	}
	draft.Set(role.At("via"), via, n)
	if role.Has("roleARN") {
		n.DropKeys("tags", existingRole)
	} else {
		c.tagResource("ServiceAccountRole"+aws.LogicalID(key), n.Get("tags"))
	}
	return key
}

func (c *converter) associationPermissions(role *draft.Value, a account, n *source.Node) {
	if n.Get("roleARN").Given() {
		n.DropKeys("roleName permissionPolicyARNs permissionPolicy permissionPolicyName permissionsBoundaryARN wellKnownPolicies", existingRole)
		return
	}
	c.accountPermissions(role, a, n, n.Get("permissionPolicyARNs"), n.Get("permissionPolicy"), n.Get("permissionsBoundaryARN"))
	n.DropKeys("permissionPolicyName", "kac names the policy itself")
}

// accountPermissions gives them to a built-in add-on's role, if the account is that add-on's: it can have only one.
func (c *converter) accountPermissions(role *draft.Value, a account, n, policies, document, boundary *source.Node) {
	switches := n.Get("wellKnownPolicies")
	if id := a.addonRole(switches); id == "" {
		c.permissions(role, n.Get("roleName"), policies, document, boundary)
	} else {
		n.Get("roleName").Drop("CloudFormation names the add-on's role")
		properties := c.patch(plan.ControlPlaneStack, id, n)
		properties.At("ManagedPolicyArns").Texts(policies)
		if boundary.Text() != c.boundary {
			properties.At("PermissionsBoundary").Text(boundary)
		}
		if document.Given() {
			policy := c.resource(id+"Policy", "AWS::IAM::RolePolicy", document).At("Properties")
			draft.Set(policy.At("RoleName", "Ref"), id, document)
			draft.Set(policy.At("PolicyName"), "imported", document)
			policy.At("PolicyDocument").Data(document)
		}
	}
	c.wellKnownPolicies(role, switches, a.ownAutoscaler())
}

// addonRole returns the logical ID of the role of the built-in add-on that takes the account over, or "".
func (a account) addonRole(switches *source.Node) string {
	switch {
	case !a.ownAutoscaler() && switches.Get("autoScaler").Bool(false):
		return "ServiceAccountRoleClusterAutoscaler"
	case a.String() == "kube-system/aws-load-balancer-controller" && switches.Get("awsLoadBalancerController").Bool(false):
		return "ServiceAccountRoleLoadBalancerController"
	}
	return ""
}
