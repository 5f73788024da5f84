package cloudformation

import (
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const everywhere = "0.0.0.0/0"

func (s *stack) zoneID(zone string) string { return cfn.ID(strings.TrimPrefix(zone, s.plan.Region)) }

func (b *builder) network() {
	n := &b.plan.Network
	if n.VPC == nil {
		return // every machine exists already
	}
	s := b.newStack(plan.NetworkStack, "The network", diag.At("network"))
	if n.CreateVPC {
		s.add("VPC", "AWS::EC2::VPC", cfn.Object{
			"CidrBlock":          n.CIDRs[0].String(),
			"EnableDnsHostnames": true,
			"EnableDnsSupport":   true,
			"Tags":               tagList(map[string]string{"Name": b.plan.Name}),
		})
		s.addIPv6Range()
	}
	s.secondaryRanges()
	s.export("VPC", "The VPC", s.value(n.VPC))

	var routeTables cfn.List
	for i := range n.Subnets {
		subnet := &n.Subnets[i]
		if subnet.Create {
			s.subnet(subnet)
			s.awaitRange(subnet)
			if subnet.RouteTable == nil {
				routeTables = append(routeTables, s.routeTable(subnet))
			}
		}
		s.export(cfn.SubnetOutput(subnet.Name), "The subnet "+subnet.Name, s.value(subnet.ID))
	}
	for _, gateway := range n.NATGateways {
		s.natGateway(gateway)
	}
	if n.S3Endpoint {
		s.add("S3Endpoint", "AWS::EC2::VPCEndpoint", cfn.Object{
			"VpcId":           s.value(n.VPC),
			"VpcEndpointType": "Gateway",
			"ServiceName":     "com.amazonaws." + b.plan.Region + ".s3",
			"RouteTableIds":   routeTables,
		})
	}
	s.privateLink(n.PrivateLink)
	s.sharedFirewall()
}

func (s *stack) subnet(subnet *plan.Subnet) {
	resource := inFixedZone(s.add(cfn.SubnetOutput(subnet.Name), "AWS::EC2::Subnet", cfn.Object{
		"VpcId":               s.value(s.plan.Network.VPC),
		"AvailabilityZone":    subnet.Zone,
		"CidrBlock":           subnet.CIDR.String(),
		"MapPublicIpOnLaunch": subnet.Kind == spec.PublicSubnet,
		"Tags":                tagList(subnet.Tags),
	}))
	s.subnetIPv6(resource, subnet.IPv6)
	var table any = cfn.Ref("RouteTable" + cfn.ID(subnet.Name))
	if subnet.RouteTable != nil {
		if id, _ := subnet.RouteTable.Literal(); id == string(spec.MainRouteTable) {
			return // EC2 gives the main table to a subnet that has no association
		}
		table = s.value(subnet.RouteTable)
	}
	s.add("Association"+cfn.ID(subnet.Name), "AWS::EC2::SubnetRouteTableAssociation", cfn.Object{
		"SubnetId":     s.value(subnet.ID),
		"RouteTableId": table,
	})
}

// routeTable is the subnet's own, so that a change of NAT mode changes a route and replaces nothing.
func (s *stack) routeTable(subnet *plan.Subnet) cfn.Object {
	id := cfn.ID(subnet.Name)
	s.add("RouteTable"+id, "AWS::EC2::RouteTable", cfn.Object{"VpcId": s.value(s.plan.Network.VPC), "Tags": s.nameTag(subnet.Name)})
	table := cfn.Ref("RouteTable" + id)
	route := cfn.Object{"RouteTableId": table, "DestinationCidrBlock": everywhere}
	switch {
	case subnet.Kind == spec.PublicSubnet:
		gateway, attachment := s.internetGateway()
		route["GatewayId"] = gateway
		s.add("DefaultRoute"+id, "AWS::EC2::Route", route).DependsOn = attachment
	case subnet.NAT != "":
		route["NatGatewayId"] = cfn.Ref("NATGateway" + s.zoneID(subnet.NAT))
		s.add("DefaultRoute"+id, "AWS::EC2::Route", route)
	}
	s.ipv6Route(subnet, table)
	return table
}

// internetGateway returns the gateway, and what must exist before anything uses it.
func (s *stack) internetGateway() (gateway any, dependsOn []string) {
	if !s.plan.Network.CreateVPC {
		return s.value(s.plan.Network.InternetGateway), nil
	}
	if s.Template.Resources["InternetGateway"] == nil {
		s.add("InternetGateway", "AWS::EC2::InternetGateway", cfn.Object{"Tags": tagList(map[string]string{"Name": s.plan.Name})})
		s.add("GatewayAttachment", "AWS::EC2::VPCGatewayAttachment", cfn.Object{"VpcId": cfn.Ref("VPC"), "InternetGatewayId": cfn.Ref("InternetGateway")})
	}
	return cfn.Ref("InternetGateway"), []string{"GatewayAttachment"}
}

func (s *stack) natGateway(gateway plan.NATGateway) {
	id, name := s.zoneID(gateway.Zone), "nat-"+gateway.Zone
	address := s.add("NATAddress"+id, "AWS::EC2::EIP", cfn.Object{"Domain": "vpc", "Tags": s.nameTag(name)})
	if s.plan.Network.CreateVPC {
		_, address.DependsOn = s.internetGateway()
	}
	properties := cfn.Object{
		"AllocationId": cfn.GetAtt("NATAddress"+id, "AllocationId"),
		"SubnetId":     s.value(s.plan.Network.Subnet(gateway.Subnet).ID),
		"Tags":         s.nameTag(name),
	}
	if gateway.IP.IsValid() {
		properties["PrivateIpAddress"] = gateway.IP.String()
	}
	s.add("NATGateway"+id, "AWS::EC2::NatGateway", properties)
	s.output("NATAddress"+id, "The address that traffic from "+gateway.Zone+" leaves by", cfn.Ref("NATAddress"+id))
}
