package cloudformation

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
)

// karpenterNodes adds the identity and the firewall of Karpenter's machines. With an instance profile of kac's, the
// controller needs no right to change IAM, and no route to it.
func (s *stack) karpenterNodes() {
	k := s.plan.Karpenter
	if k == nil {
		return
	}
	s.ownFirewall(k.OwnFirewall)
	s.instanceProfile(plan.KarpenterPrefix, &k.Group)
	var profile any = cfn.Ref(plan.KarpenterPrefix + "InstanceProfile")
	if k.IAM.ExistingProfile != nil {
		profile = s.roleName(k.IAM.ExistingProfile)
	}
	s.output(plan.KarpenterProfileOutput, "The name of the instance profile of Karpenter's machines", profile)
	if !k.IAM.Existing() {
		s.accessEntry(plan.KarpenterPrefix+"AccessEntry", cfn.GetAtt(plan.KarpenterRole, "Arn"), plan.AccessEntry{At: k.At, Node: true})
	}
}
