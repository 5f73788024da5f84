package cloudformation

import (
	"net/netip"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
)

// rangeID comes from the range itself, so that reordering a VPC's ranges replaces none.
func rangeID(cidr netip.Prefix) string {
	return "Range" + strings.NewReplacer(".", "x", "/", "x").Replace(cidr.String())
}

// addedRanges are those that kac associates with the VPC.
func (s *stack) addedRanges() []netip.Prefix {
	if n := &s.plan.Network; n.CreateVPC {
		return n.CIDRs[1:]
	}
	return nil
}

func (s *stack) secondaryRanges() {
	for _, cidr := range s.addedRanges() {
		s.add(rangeID(cidr), "AWS::EC2::VPCCidrBlock", cfn.Object{"VpcId": cfn.Ref("VPC"), "CidrBlock": cidr.String()})
	}
}

// awaitRange orders a subnet behind the range that it lies in, which no property of it refers to.
func (s *stack) awaitRange(subnet *plan.Subnet) {
	for _, cidr := range s.addedRanges() {
		if resource := s.Template.Resources[cfn.SubnetOutput(subnet.Name)]; cidr.Overlaps(subnet.CIDR) {
			resource.DependsOn = append(resource.DependsOn, rangeID(cidr))
		}
	}
}
