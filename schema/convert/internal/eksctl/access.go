package eksctl

import (
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// access converts access entries, and the aws-auth mappings that came before them.
func (c *converter) access() {
	config, names := c.top.Get("accessConfig"), carry.Names{}
	c.eks.At("creatorIsAdmin").Bool(config.Get("bootstrapClusterCreatorAdminPermissions"))
	if mode := config.Get("authenticationMode"); mode.Given() && mode.Text() != "API" {
		mode.Warnf("this becomes API: kac's clusters use access entries, and not the aws-auth ConfigMap")
	}
	// A principal has one entry, however often it is named.
	keys := map[string]string{}
	entryOf := func(principal, username *source.Node) *draft.Value {
		if keys[principal.Text()] == "" {
			keys[principal.Text()] = names.Take(path.Base(principal.Text()))
		}
		entry := c.eks.At("accessEntries", keys[principal.Text()]).Keep(principal).Optional()
		c.Reference(entry.At("principalARN"), principal, "role")
		if name := username.Verbatim(); strings.HasPrefix(name, "{{SessionName") { // EKS fills this in
			draft.Set(entry.At("username"), name, username).Optional()
		} else {
			entry.At("username").Text(username).Optional()
		}
		return entry
	}
	const nodes = "kac makes the access entries of its own pools' nodes"
	for _, n := range config.Get("accessEntries").Items() {
		if kind, principal := n.Get("type").Text(), n.Get("principalARN").Text(); kind != "" && kind != "STANDARD" {
			if c.isRoleOfNodes(principal) {
				n.Drop(nodes)
			} else {
				c.nodeEntry(names.Take(path.Base(principal)), n)
			}
			continue
		}
		entry := entryOf(n.Get("principalARN"), n.Get("kubernetesUsername"))
		entry.At("groups").Texts(n.Get("kubernetesGroups")).Optional()
		for _, from := range n.Get("accessPolicies").Items() {
			arn, scope := from.Get("policyARN"), from.Get("accessScope")
			policy := entry.At("policies", path.Base(arn.Text())).Keep(arn).Optional()
			scope.Know("namespaces")
			namespaced := source.Choice(scope.Get("type"), true, map[string]bool{"cluster": false, "namespace": true})
			if namespaced && policy.At("namespaces").Texts(scope.Get("namespaces")).Empty() {
				scope.Errorf("an access policy needs type: cluster, or type: namespace with its namespaces")
			}
		}
	}
	mappings, counting := c.top.Get("iamIdentityMappings").Items(), map[string]*source.Node{}
	for _, n := range mappings {
		// EKS looks at access entries first, and in aws-auth the last line of a principal shadows the others.
		if arn := n.Get("arn").Text(); keys[arn] == "" && (!n.Get("noDuplicateARNs").Bool(false) || counting[arn] == nil) {
			counting[arn] = n
		}
	}
	for _, n := range mappings {
		arn, groups := n.Get("arn"), n.Get("groups")
		switch named := groups.Texts(); {
		case !arn.Given():
			n.Drop("an access entry names one role or user, not an account or a service")
		case slices.Contains(named, "system:nodes"):
			n.Drop(nodes)
		case counting[arn.Text()] != n:
			n.Omit("the principal has an access entry or another mapping, which counts in its place")
		default:
			entry := entryOf(arn, n.Get("username"))
			for _, group := range groups.Items() {
				if strings.EqualFold(group.Text(), "system:masters") {
					entry.At("policies", "AmazonEKSClusterAdminPolicy").Keep(group)
					group.Warnf("this becomes the access policy AmazonEKSClusterAdminPolicy")
				} else if !entry.At("groups").Holds(group.Text()) {
					entry.At("groups").Append().Text(group).Optional()
				}
			}
			n.Warnf("the mapping becomes an access entry").WithHint("if the role has a path, put it back in the ARN: aws-auth took none, and an entry needs it")
		}
	}
}

// isRoleOfNodes reports whether a group, Fargate or Auto Mode runs with the existing role.
func (c *converter) isRoleOfNodes(arn string) bool {
	roles := []*source.Node{c.top.Get("iam", "fargatePodExecutionRoleARN"), c.top.Get("autoModeConfig", "nodeRoleARN")}
	for _, group := range c.allGroups() {
		roles = append(roles, group.Get("iam", "instanceRoleARN"))
	}
	for _, profile := range c.top.Get("fargateProfiles").Items() {
		roles = append(roles, profile.Get("podExecutionRoleARN"))
	}
	return slices.ContainsFunc(roles, func(n *source.Node) bool { return n.Text() == arn })
}
