package diff

import (
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
)

// compareOwners reports whether an EKS cluster passes between kac and another tool.
func (c *comparison) compareOwners(before, after planfile.Plan) bool {
	switch {
	case before.ExistingCluster == after.ExistingCluster:
		return false
	case after.ExistingCluster:
		c.find(hazard.ModeChanged, "eks.existing is added: the stack would delete the cluster that it made, which deploy.sh refuses even if it is acknowledged")
	default:
		c.find(hazard.ModeChanged, "eks.existing is removed: the stack would make a second cluster of this name, which EKS refuses while the owner's is there")
	}
	return true
}

// restatedFacts names the parameters for which both inputs state a fact of an existing cluster, and not the same one.
// One that is only read is taken to stay.
func restatedFacts(before, after *cluster) map[string]bool {
	restated := map[string]bool{}
	parameters, _ := after.stack(plan.ControlPlaneStack).template["Parameters"].(object)
	for name, parameter := range parameters {
		was, is := textAt(before.stack(plan.ControlPlaneStack).template, "Parameters", name, "Default"), textAt(parameter, "Default")
		restated[name] = was != "" && is != "" && was != is
	}
	return restated
}
