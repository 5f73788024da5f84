package guard

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// losses guards the resources that may be neither removed nor replaced.
func (b builder) losses(stacks []*cfn.Stack) {
	present := map[string]bool{}
	for _, s := range stacks {
		for _, resource := range s.Template.Resources {
			present[resource.Type] = true
		}
	}
	types := map[hazard.Hazard][]string{}
	for _, resourceType := range sorted.Keys(hazard.Losses) {
		loss := hazard.Losses[resourceType]
		if !loss.Destructive {
			continue
		}
		types[loss] = append(types[loss], resourceType)
		if !present[resourceType] {
			continue
		}
		if paths := replacingPaths(resourceType); paths != nil {
			b.add(loss, manifest.Check{Types: []string{resourceType}, Rule: manifest.Same, Paths: paths, UnlessRetained: loss == hazard.DataLost})
		}
	}
	// A subnet can be removed only once it is empty.
	delete(types, hazard.SubnetReplaced)
	for loss, types := range types {
		removal := manifest.Check{Types: types, Rule: manifest.Kept, Paths: []string{"Type"}, UnlessRetained: loss == hazard.DataLost}
		if loss == hazard.DataLost && b.plan.EKS != nil {
			removal.Except = []string{plan.KarpenterQueue} // Its messages are worth nothing without their reader.
		}
		if loss == hazard.VolumeLost {
			// The members that stay have the data of these.
			for i := len(b.plan.Etcd.Members); i < b.mostMembers(); i++ {
				removal.Except = append(removal.Except, memberID(i, "Volume"))
			}
		}
		b.add(loss, removal)
	}
}

// replacingPaths leaves out properties inside lists, which a path cannot name.
func replacingPaths(resourceType string) (paths []string) {
	for _, property := range sorted.Set(cfnschema.Replacing(resourceType)) {
		if !strings.Contains(property, "*") {
			paths = append(paths, "Properties."+property)
		}
	}
	return paths
}

func holdsData(resourceType string) bool {
	return slices.Contains([]hazard.Hazard{hazard.DataLost, hazard.EKSClusterLost, hazard.VolumeLost}, hazard.Losses[resourceType])
}

// DataTypes lists the types of resource that hold data.
func DataTypes() []string {
	return slices.DeleteFunc(sorted.Keys(hazard.Losses), func(resourceType string) bool { return !holdsData(resourceType) })
}

// HoldsData reports whether a stack is to have termination protection.
func HoldsData(s *cfn.Stack) bool {
	for id, resource := range s.Template.Resources {
		if holdsData(resource.Type) && id != plan.KarpenterQueue {
			return true
		}
	}
	return false
}
