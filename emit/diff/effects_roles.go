package diff

import (
	"fmt"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// checkNamedRoles finds a role that passes between a stack and the user, as when `roleName` gives way to `roleARN`.
func (c *comparison) checkNamedRoles() {
	named := func(r *resolver, s *stack, id string) string {
		if textAt(s.resources[id], "Type") != "AWS::IAM::Role" {
			return ""
		}
		return strings.ToLower(textAt(r.resource(s, id), "RoleName"))
	}
	c.eachReplacedOr(c.old, removed, func(s *stack, id string) {
		if name := named(c.before, s, id); name == "" || !c.after.usesRole(name) {
			return
		}
		// A node role's entry has the role's prefix.
		switch entry := strings.TrimSuffix(id, plan.RoleID) + plan.AccessEntryID; {
		case s.resources[entry] != nil && !c.fate(s.base, entry).Retained:
			c.find(hazard.UsedRoleDeleted.Advising("The nodes lose their access entry, even if the role is retained. Give them another role."), s.name+" "+id)
		case !c.fate(s.base, id).Retained:
			c.find(hazard.UsedRoleDeleted, s.name+" "+id)
		}
	})
	c.eachReplacedOr(c.new, added, func(s *stack, id string) {
		if name := named(c.after, s, id); name != "" && c.before.usesRole(name) {
			c.find(hazard.StillTaken.Advising("CloudFormation does not adopt the role. Keep roleARN, or choose another name."), fmt.Sprintf("%s %s: the role %s exists", s.name, id, name))
		}
	})
}

// usesRole reports whether machines or pods are given an existing role of that name, in lower case. A policy that only mentions it does not count.
func (r *resolver) usesRole(name string) (found bool) {
	note := func(value any) {
		for _, arn := range texts(value) {
			found = found || strings.ToLower(lastPart(arn)) == name && !strings.HasPrefix(arn, "<")
		}
	}
	for _, s := range r.cluster.stacks {
		for id := range s.resources {
			walk(r.resource(s, id), func(field string, value any) {
				if field == "Roles" || field == "NodeRole" || strings.HasSuffix(field, "RoleArn") && field != "TargetRoleArn" {
					note(value)
				}
			})
		}
	}
	for _, arn := range r.existingAccountRoles() {
		note(arn)
	}
	return found
}

// existingAccountRoles returns, by their outputs, the ARNs of the service accounts' roles that the bundle does not make.
func (r *resolver) existingAccountRoles() map[string]string {
	s, roles := r.cluster.stack(plan.ControlPlaneStack), map[string]string{}
	for name, output := range s.outputs {
		if strings.HasPrefix(name, "ServiceAccountRole") && s.resources[name] == nil {
			roles[name] = show(r.value(s, output["Value"]))
		}
	}
	return roles
}

// checkAnnotatedRoles is for existing roles that pods get by IRSA, which no resource names.
func (c *comparison) checkAnnotatedRoles() {
	const association = "AWS::EKS::PodIdentityAssociation"
	was, is := c.before.existingAccountRoles(), c.after.existingAccountRoles()
	for _, output := range sorted.Keys(was) {
		if arn := was[output]; arn != is[output] && !c.before.has(association, "RoleArn", arn) {
			c.find(hazard.PodRoleChanged, "pods no longer get "+arn)
		}
	}
	for _, output := range sorted.Keys(is) {
		if arn := is[output]; arn != was[output] && !c.after.has(association, "RoleArn", arn) {
			c.find(hazard.IAMWidened, fmt.Sprintf("%s: uses the role %s, whose policies kac cannot see", output, arn))
		}
	}
}
