package cloudformation

import (
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	ipv6RangeID         = "VPCIPv6Range"
	egressOnlyGatewayID = "EgressOnlyGateway"
)

func vpcIPv6Range() cfn.Object {
	return cfn.Object{"Fn::Select": cfn.List{0, cfn.GetAtt("VPC", "Ipv6CidrBlocks")}}
}

// addIPv6Range asks Amazon for the range of a VPC that kac makes.
func (s *stack) addIPv6Range() {
	if s.plan.Network.IPFamily.HasIPv6() {
		s.add(ipv6RangeID, "AWS::EC2::VPCCidrBlock", cfn.Object{"VpcId": cfn.Ref("VPC"), "AmazonProvidedIpv6CidrBlock": true})
		s.output(ipv6RangeID, "The VPC's IPv6 range", vpcIPv6Range())
	}
}

// afterIPv6Range makes a resource wait for the VPC's range, if this stack asks for one. No reference says that it needs it.
func (s *stack) afterIPv6Range(resource *cfn.Resource) {
	if s.Template.Resources[ipv6RangeID] != nil {
		resource.DependsOn = append(resource.DependsOn, ipv6RangeID)
	}
}

func (s *stack) subnetIPv6(subnet *cfn.Resource, ipv6 *plan.SubnetIPv6) {
	if ipv6 == nil {
		return
	}
	var cidr any = ipv6.CIDR.String()
	if !ipv6.CIDR.IsValid() {
		cidr = cfn.Object{"Fn::Select": cfn.List{ipv6.Index, cfn.Object{"Fn::Cidr": cfn.List{vpcIPv6Range(), plan.IPv6Subnets, 128 - plan.IPv6ShareBits}}}}
	}
	subnet.Properties["Ipv6CidrBlock"], subnet.Properties["AssignIpv6AddressOnCreation"] = cidr, true
	s.afterIPv6Range(subnet)
}

// ipv6Route leads out wherever the IPv4 route does. Only a public subnet's lets anything in.
func (s *stack) ipv6Route(subnet *plan.Subnet, table cfn.Object) {
	if subnet.IPv6 == nil || !subnet.HasWayOut() {
		return
	}
	route := s.add("DefaultIPv6Route"+cfn.ID(subnet.Name), "AWS::EC2::Route", cfn.Object{"RouteTableId": table, "DestinationIpv6CidrBlock": "::/0"})
	if subnet.Kind == spec.PublicSubnet {
		route.Properties["GatewayId"], route.DependsOn = s.internetGateway()
	} else {
		route.Properties["EgressOnlyInternetGatewayId"] = s.egressOnlyGateway()
	}
	s.afterIPv6Range(route)
}

func (s *stack) egressOnlyGateway() any {
	if !s.plan.Network.CreateVPC {
		return s.value(s.plan.Network.EgressOnlyGateway)
	}
	if s.Template.Resources[egressOnlyGatewayID] == nil {
		s.add(egressOnlyGatewayID, "AWS::EC2::EgressOnlyInternetGateway", cfn.Object{"VpcId": cfn.Ref("VPC")})
	}
	return cfn.Ref(egressOnlyGatewayID)
}

// eksAddresses returns an EKS cluster's KubernetesNetworkConfig. For IPv6 it exports what EKS chooses, which nodes must be told.
func (s *stack) eksAddresses() cfn.Object {
	if s.plan.Network.IPFamily != spec.IPv6 {
		return cfn.Object{"ServiceIpv4Cidr": s.plan.Network.ServiceCIDR.String()}
	}
	services := cfn.GetAtt(eksClusterID, "KubernetesNetworkConfig.ServiceIpv6Cidr")
	s.export(plan.EKSServiceRangeOutput, "The range of service addresses", services)
	// The range's first address ends in "::", and DNS has number 10. nodeadm works it out in the same way.
	first := cfn.Object{"Fn::Select": cfn.List{0, cfn.Object{"Fn::Split": cfn.List{"/", services}}}}
	s.export(plan.EKSDNSOutput, "The cluster DNS address", join(first, "a"))
	return cfn.Object{"IpFamily": "ipv6"}
}
