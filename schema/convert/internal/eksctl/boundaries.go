package eksctl

import (
	"slices"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// boundaries needs no other step to have run, and those that make roles need it.
func (c *converter) boundaries() {
	iam, auto := c.top.Get("iam"), c.top.Get("autoModeConfig")
	iam.Know("serviceRolePermissionsBoundary fargatePodExecutionRolePermissionsBoundary")
	service, fargate := iam.Get("serviceRolePermissionsBoundary"), iam.Get("fargatePodExecutionRolePermissionsBoundary")
	// Those of the roles that kac makes beside the control plane's, by logical ID.
	others := map[string]*source.Node{}
	if c.top.Get("fargateProfiles").Given() && !iam.Get("fargatePodExecutionRoleARN").Given() {
		others["FargateRole"] = fargate
	} else if fargate.Verbatim() != service.Verbatim() {
		fargate.Drop("the cluster makes no role for Fargate")
	}
	if auto.Get("enabled").Bool(false) && !auto.Get("nodeRoleARN").Given() {
		others["AutoModeNodeRole"] = auto.Get("permissionsBoundaryARN")
	}

	all := c.ownBoundaries()
	for _, n := range others {
		all = append(all, n)
	}
	if service.Given() && !slices.ContainsFunc(all, func(n *source.Node) bool { return n.Text() != service.Text() }) {
		c.boundary = service.Text()
		c.Reference(c.cluster.At("iam", "permissionsBoundaryARN"), service, "policy")
		service.Warnf("every role in the file has this boundary, so it becomes iam.permissionsBoundaryARN, which bounds the roles that kac adds too")
		return
	}
	if c.Reference(c.eks.At("permissionsBoundaryARN"), service, "policy"); service.Given() {
		service.Warnf("this becomes eks.permissionsBoundaryARN, which also bounds the roles of add-ons, Fargate and Auto Mode that have no boundary of their own")
	}
	for _, id := range []string{"AutoModeNodeRole", "FargateRole"} {
		if n := others[id]; n != nil && n.Text() != service.Text() {
			c.patch(plan.ControlPlaneStack, id, n).At("PermissionsBoundary").Text(n)
		}
	}
}

// ownBoundaries returns the key, written or not, of each role that the file describes for nodes and pods.
func (c *converter) ownBoundaries() (all []*source.Node) {
	add := func(boundary, existing *source.Node) {
		if !existing.Given() {
			all = append(all, boundary)
		}
	}
	for _, group := range c.allGroups() {
		iam := group.Get("iam")
		add(iam.Get("instanceRolePermissionsBoundary"), iam.Get("instanceRoleARN").Or(iam.Get("instanceProfileARN")))
	}
	for _, n := range c.top.Get("iam", "serviceAccounts").Items() {
		add(n.Get("permissionsBoundary"), n.Get("attachRoleARN"))
	}
	for _, n := range c.top.Get("iam", "podIdentityAssociations").Items() {
		add(n.Get("permissionsBoundaryARN"), n.Get("roleARN"))
	}
	return all
}

// bound gives a role its boundary, unless that is the whole cluster's.
func (c *converter) bound(role *draft.Value, n *source.Node) {
	if n.Text() != c.boundary {
		c.Reference(role.At("permissionsBoundaryARN"), n, "policy")
	}
}
