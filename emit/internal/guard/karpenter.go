package guard

import (
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
)

func (b builder) karpenter() {
	if b.plan.Karpenter == nil {
		b.add(hazard.KarpenterRemoved, check(b.plan, plan.ControlPlaneStack, manifest.Kept, "", "Resources."+plan.KarpenterQueue+".Type"))
	}
}
