package guard

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
)

// Replacing returns the paths in a template at which a change replaces the resource. The first is that of its type.
func Replacing(id, resourceType string) []string {
	paths := []string{"Resources." + id + ".Type"}
	for _, property := range replacingPaths(resourceType) {
		paths = append(paths, "Resources."+id+"."+property)
	}
	return paths
}

// nodeEntries keeps a role from passing between a managed node group and other nodes. EKS keeps the access entry of the
// one and a stack that of the others, and a role has only one.
func (b builder) nodeEntries() {
	p := b.plan
	for _, pool := range p.Pools {
		switch {
		case pool.HoldsAccessEntry() && pool.IAM.RoleName.Text != "": // The stack has the entry for either kind.
		case !pool.IAM.Existing():
			ofOtherKind := "Nodegroup"
			if pool.EKS.Managed {
				ofOtherKind = plan.AccessEntryID
			}
			flip := check(p, pool.Role, manifest.Kept, "", "Resources."+ofOtherKind+".Type")
			flip.While = Replacing(plan.RoleID, "AWS::IAM::Role")
			b.add(hazard.AccessEntryClash, flip)
		case pool.EKS.Managed:
			arn := existingRole(pool.IAM.ExistingRole)
			b.add(hazard.AccessEntryClash, check(p, plan.ControlPlaneStack, manifest.Kept, "", "Resources."+cfn.AccessEntryID(arn)+".Type"))
		}
	}
}
