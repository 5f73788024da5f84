package guard

import (
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
)

const karpenterRoleFact = "karpenterRole"

func (b builder) karpenter() {
	p := b.plan
	if p.Karpenter == nil {
		b.add(hazard.KarpenterRemoved, check(p, plan.ControlPlaneStack, manifest.Kept, "", "Resources."+plan.KarpenterQueue+".Type"))
		return
	}
	profile := Replacing(plan.KarpenterPrefix+"InstanceProfile", "AWS::IAM::InstanceProfile")
	b.add(hazard.KarpenterRoleLost, check(p, plan.ControlPlaneStack, manifest.Kept, "", facts+karpenterRoleFact, profile[0]))
	for _, paths := range [][]string{Replacing(plan.KarpenterRole, "AWS::IAM::Role"), profile} {
		replaced := check(p, plan.ControlPlaneStack, manifest.Same, "", paths[1:]...)
		replaced.While = paths[:1]
		b.add(hazard.KarpenterRoleLost, replaced)
	}
}
