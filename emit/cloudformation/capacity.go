package cloudformation

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// capacity adds a group's placement and reservation to its launch template's data.
func (s *stack) capacity(group *plan.Group, data cfn.Object) {
	if p := group.Placement; p != nil {
		var name any = p.Existing
		if p.Existing == "" {
			properties := cfn.Object{"Strategy": p.Strategy}
			setIf(properties, "PartitionCount", p.Partitions)
			s.add("PlacementGroup", "AWS::EC2::PlacementGroup", properties).At = group.At.Field("placement")
			name = cfn.Ref("PlacementGroup")
		}
		tenancy, _ := data["Placement"].(cfn.Object)
		data["Placement"] = spec.MapOver(cfn.Object{"GroupName": name}, tenancy)
	}
	r := group.Reservation
	if r == nil {
		return
	}
	wish := cfn.Object{"CapacityReservationPreference": r.Preference}
	if r.ID != nil {
		wish = cfn.Object{"CapacityReservationTarget": cfn.Object{"CapacityReservationId": s.value(r.ID)}}
	} else if r.ResourceGroup != nil {
		wish = cfn.Object{"CapacityReservationTarget": cfn.Object{"CapacityReservationResourceGroupArn": s.value(r.ResourceGroup)}}
	}
	data["CapacityReservationSpecification"] = wish
	if r.Block {
		data["InstanceMarketOptions"] = cfn.Object{"MarketType": "capacity-block"}
	}
}

// efaInterfaces returns the primary interface with a group's adapters. Those on further cards carry no IP traffic, so
// they take no addresses and need no routes.
func (s *stack) efaInterfaces(group *plan.Group, primary cfn.Object) cfn.List {
	if group.EFA == nil {
		return cfn.List{primary}
	}
	s.efaFirewall(group)
	primary["NetworkCardIndex"] = 0
	interfaces := cfn.List{primary}
	for _, card := range group.EFA.Cards {
		if card == 0 {
			primary["InterfaceType"] = "efa"
			continue
		}
		delete(primary, "AssociatePublicIpAddress") // EC2 takes it only with a single interface.
		interfaces = append(interfaces, cfn.Object{
			"NetworkCardIndex": card, "DeviceIndex": 0, "InterfaceType": "efa-only", "Groups": s.values(group.SecurityGroups), "DeleteOnTermination": true,
		})
	}
	return interfaces
}

// efaFirewall keeps the rules out of the group, which cannot name itself.
func (s *stack) efaFirewall(group *plan.Group) {
	firewall := group.EFA.Firewall
	s.securityGroup(firewall, nil)
	for direction, peer := range map[string]string{"Ingress": fromGroup, "Egress": toGroup} {
		properties := s.rule(firewall.Rules[0], peer)
		properties["GroupId"] = cfn.Ref(securityGroupID(firewall.Name))
		s.add("Efa"+direction, "AWS::EC2::SecurityGroup"+direction, properties).At = group.At.Field("efa")
	}
}
