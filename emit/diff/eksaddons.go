package diff

import (
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
)

// judgeAddonRemoval reads the old properties, since CloudFormation deletes a resource as it was last deployed.
func (c *comparison) judgeAddonRemoval(e edit) {
	addon := c.before.resource(e.old, e.ID)
	switch name, preserved := textAt(addon, "AddonName"), addon["PreserveOnDelete"] == true; {
	case !preserved && plan.IsEssentialAddon(name):
		c.find(hazard.EssentialAddonDeleted, name)
	case !preserved:
		c.find(hazard.AddonDeleted, name)
	case e.old.resources["RoleOf"+e.ID] != nil:
		c.find(hazard.AddonLosesRole, name)
	}
}

// checkAddonHandovers finds software that passes between one of EKS's add-ons and its Helm chart, which have one name.
// Helm takes over no objects of EKS's, and on the way back it would delete those that EKS has just taken over.
func (c *comparison) checkAddonHandovers() {
	for _, way := range [][2]*resolver{{c.before, c.after}, {c.after, c.before}} {
		for _, addon := range way[0].cluster.manifest.Addons {
			if r := addon.Release; r != nil && way[1].has("AWS::EKS::Addon", "AddonName", r.Name) {
				c.find(hazard.StillTaken.Advising("Remove the one and deploy with --prune, then add the other."), r.Name+" passes between EKS's add-on and the chart")
			}
		}
	}
}
