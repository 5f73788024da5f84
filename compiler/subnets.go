package compiler

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// The default layout is frozen: a changed answer would replace running clusters' subnets.
const (
	smallestCarvedPrefix = 22
	zoneSlots            = "abcdef"
	publicEighth         = 6
	etcdEighth           = 7
	etcdSubnetPrefix     = 28
)

func (c *compilation) planSubnets() {
	s, n := c.spec.Network, &c.plan.Network
	if c.needsNoVPC() {
		c.refuse(networkField(), "every machine exists already, so kac makes no network",
			"takenCIDRs", "internetGatewayID", "nat", "s3Endpoint")
		return
	}
	c.planVPC()
	switch {
	case len(s.Subnets) > 0:
		c.refuse(networkField(), "give `zones` or `subnets`, not both: each subnet names its zone", "zones")
		c.declareSubnets()
	case s.VPCID != "":
		c.report.Errorf(networkField("vpcID"), "an existing VPC needs network.subnets: kac cannot know which of its ranges are free").
			WithHint(`add subnets: "private-a": {id: "subnet-...", zone: "%sa", cidr: "..."}`, c.spec.Region)
	case len(s.Zones) > 0:
		c.carveSubnets()
	default:
		c.report.Errorf(networkField("zones"), "either network.zones or network.subnets is required").
			WithHint(`add network: zones: ["%s"]`, strings.Join(aws.DefaultZones(c.spec.Region), `", "`))
	}
	slices.SortFunc(n.Subnets, func(a, b plan.Subnet) int { return strings.Compare(a.Name, b.Name) })
}

// needsNoVPC reports whether the cluster has nothing to put in a VPC, and describes none.
func (c *compilation) needsNoVPC() bool {
	n := c.spec.Network
	return c.selfManaged() && c.onHosts() && len(c.spec.NodePools) == 0 &&
		n.VPCID == "" && len(n.Zones) == 0 && len(n.Subnets) == 0
}

func (c *compilation) planVPC() {
	s, n := c.spec.Network, &c.plan.Network
	if s.VPCID == "" {
		n.VPC, n.CreateVPC = plan.Ref(plan.KindVPC, ""), true
		c.refuse(networkField(), "this describes an existing VPC, and network.vpcID is not set", "secondaryCIDRs", "takenCIDRs", "internetGatewayID")
		return
	}
	n.VPC, n.InternetGateway = plan.Existing(s.VPCID), plan.Existing(s.InternetGatewayID)
	if !c.given(networkField("cidr")) {
		c.report.Errorf(networkField("vpcID"), "an existing VPC needs network.cidr: kac cannot look its range up")
	}
}

// carveSubnets cuts the VPC into eighths. A zone's place in them follows its letter.
func (c *compilation) carveSubnets() {
	vpc := c.plan.Network.CIDRs[0]
	if vpc.Bits() > smallestCarvedPrefix {
		c.report.Errorf(networkField("cidr"), "%s is too small to cut into subnets", vpc).
			WithHint("use a /%d or larger, or list network.subnets", smallestCarvedPrefix)
		return
	}
	eighth := func(n int) netip.Prefix { return part(vpc, vpc.Bits()+3, n) }
	for i, zone := range c.spec.Network.Zones {
		at := networkField("zones").Index(i)
		if !c.checkZone(at, zone) || repeats(c, networkField("zones"), c.spec.Network.Zones, i) {
			continue
		}
		letter := strings.TrimPrefix(zone, c.spec.Region)
		slot := strings.Index(zoneSlots, letter)
		if len(letter) != 1 || slot < 0 {
			c.report.Errorf(at, "the default layout has room for zones a to f, not %s", zone).WithHint("list network.subnets instead")
			continue
		}
		add := func(kind spec.SubnetKind, cidr netip.Prefix) {
			c.addSubnet(string(kind)+"-"+letter, spec.Subnet{Zone: zone, CIDR: cidr, Kind: kind})
		}
		add(spec.PrivateSubnet, eighth(slot))
		add(spec.PublicSubnet, part(eighth(publicEighth), vpc.Bits()+6, slot))
		if c.selfManaged() {
			add(spec.EtcdSubnet, part(eighth(etcdEighth), etcdSubnetPrefix, slot))
		}
	}
}

func (c *compilation) declareSubnets() {
	s := c.spec.Network
	taken := c.networks(networkField("takenCIDRs"), s.TakenCIDRs)
	for i, cidr := range taken {
		if !within(cidr, c.plan.Network.CIDRs...) {
			c.report.Errorf(networkField("takenCIDRs").Index(i), "%s is not inside the VPC, %s", cidr, c.plan.Network.CIDRs[0])
		}
	}
	for _, name := range sorted.Keys(s.Subnets) {
		subnet, at := s.Subnets[name], networkField("subnets", name)
		subnet.CIDR = c.vpcRange(at.Field("cidr"), subnet.CIDR)
		c.checkZone(at.Field("zone"), subnet.Zone)
		c.checkSubnetRange(at.Field("cidr"), subnet, taken)
		switch {
		case s.VPCID == "":
			c.refuse(at, "this needs network.vpcID: a new VPC holds nothing yet", "id", "routeTableID")
		case subnet.ID != "":
			c.refuse(at, "kac does not change the routes of an existing subnet", "routeTableID")
		case subnet.Kind == spec.PublicSubnet && subnet.RouteTableID == "" && s.InternetGatewayID == "":
			c.report.Errorf(at, "a new public subnet in an existing VPC needs a way to the internet").
				WithHint("set its routeTableID, or network.internetGatewayID")
		}
		for _, other := range c.plan.Network.Subnets {
			if subnet.ID != "" && subnet.ID == s.Subnets[other.Name].ID {
				c.report.Errorf(at.Field("id"), "%s is listed twice", subnet.ID).WithNote(networkField("subnets", other.Name, "id"), "it is listed here too")
			}
		}
		c.addSubnet(name, subnet)
	}
}

func (c *compilation) checkSubnetRange(at diag.Path, subnet spec.Subnet, taken []netip.Prefix) {
	n := c.plan.Network
	if !within(subnet.CIDR, n.CIDRs...) {
		c.report.Errorf(at, "%s is not inside the VPC, %s", subnet.CIDR, n.CIDRs[0]).WithNote(networkField("cidr"), "network.cidr sets the VPC's range")
	}
	for _, other := range n.Subnets {
		if subnet.CIDR.Overlaps(other.CIDR) {
			c.report.Errorf(at, "%s overlaps the subnet %s, %s", subnet.CIDR, other.Name, other.CIDR).
				WithNote(networkField("subnets", other.Name, "cidr"), "that range is set here")
		}
	}
	for i, cidr := range taken {
		// An existing subnet may be among the VPC's taken ranges.
		if subnet.CIDR.Overlaps(cidr) && (subnet.ID == "" || !within(subnet.CIDR, cidr)) {
			c.report.Errorf(at, "%s overlaps %s, which another subnet of the VPC holds", subnet.CIDR, cidr).
				WithNote(networkField("takenCIDRs").Index(i), "that range is listed here")
		}
	}
}

func (c *compilation) addSubnet(name string, s spec.Subnet) {
	subnet := plan.Subnet{Name: name, Zone: s.Zone, CIDR: s.CIDR, Kind: s.Kind, ID: plan.Existing(s.ID)}
	if s.ID == "" {
		subnet.ID, subnet.Create, subnet.RouteTable = plan.Ref(plan.KindSubnet, name), true, plan.Existing(s.RouteTableID)
		subnet.Tags = map[string]string{"Name": c.spec.Name + "-" + name}
		// By these tags the cloud controller finds subnets for Services' load balancers.
		switch s.Kind {
		case spec.PublicSubnet:
			subnet.Tags["kubernetes.io/role/elb"], subnet.Tags[c.clusterTag()] = "1", "owned"
		case spec.PrivateSubnet:
			subnet.Tags["kubernetes.io/role/internal-elb"], subnet.Tags[c.clusterTag()] = "1", "owned"
		}
	}
	c.plan.Network.Subnets = append(c.plan.Network.Subnets, subnet)
}
