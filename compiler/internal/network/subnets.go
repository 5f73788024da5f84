package network

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/tags"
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

func (v *vpc) planSubnets() {
	s, n := v.spec, v.plan
	v.checkPodSubnets()
	if v.layout.NoVPC {
		v.report.Refuse(Field(), "every machine exists already, so kac makes no network",
			"takenCIDRs", "internetGatewayID", "egressOnlyGatewayID", "nat", "s3Endpoint", "privateLink")
		return
	}
	v.planVPC()
	switch {
	case len(s.Subnets) > 0:
		v.report.Refuse(Field(), "give `zones` or `subnets`, not both: each subnet names its zone", "zones")
		v.declareSubnets()
	case s.VPCID != "":
		v.report.Errorf(Field("vpcID"), "an existing VPC needs network.subnets: kac cannot know which of its ranges are free").
			WithHint(`add subnets: "private-a": {id: "subnet-...", zone: "%sa", cidr: "..."}`, v.report.Region)
	case len(s.Zones) > 0:
		v.carveSubnets()
	default:
		v.report.Errorf(Field("zones"), "either network.zones or network.subnets is required").
			WithHint(`add network: zones: ["%s"]`, strings.Join(aws.DefaultZones(v.report.Region), `", "`))
	}
	slices.SortFunc(n.Subnets, func(a, b plan.Subnet) int { return strings.Compare(a.Name, b.Name) })
}

func (v *vpc) planVPC() {
	s, n := v.spec, v.plan
	if s.VPCID == "" {
		n.VPC, n.CreateVPC = plan.Ref(plan.KindVPC, ""), true
		v.report.Refuse(Field(), "this describes an existing VPC, and network.vpcID is not set", "takenCIDRs", "internetGatewayID")
		return
	}
	n.VPC, n.InternetGateway = plan.Existing(s.VPCID), plan.Existing(s.InternetGatewayID)
	if !v.report.Given(Field("cidr")) {
		v.report.Errorf(Field("vpcID"), "an existing VPC needs network.cidr: kac cannot look its range up")
	}
}

// carveSubnets cuts the VPC into eighths. A zone's place in them follows its letter.
func (v *vpc) carveSubnets() {
	vpc := v.plan.CIDRs[0]
	if vpc.Bits() > smallestCarvedPrefix {
		v.report.Errorf(Field("cidr"), "%s is too small to cut into subnets", vpc).
			WithHint("use a /%d or larger, or list network.subnets", smallestCarvedPrefix)
		return
	}
	eighth := func(n int) netip.Prefix { return part(vpc, vpc.Bits()+3, n) }
	for i, zone := range v.spec.Zones {
		at := Field("zones").Index(i)
		if !v.report.CheckZone(at, zone) || check.Repeats(v.report, Field("zones"), v.spec.Zones, i) {
			continue
		}
		letter := strings.TrimPrefix(zone, v.report.Region)
		slot := strings.Index(zoneSlots, letter)
		if len(letter) != 1 || slot < 0 {
			v.report.Errorf(at, "the default layout has room for zones a to f, not %s", zone).WithHint("list network.subnets instead")
			continue
		}
		add := func(kind spec.SubnetKind, cidr netip.Prefix) {
			v.addSubnet(string(kind)+"-"+letter, spec.Subnet{Zone: zone, CIDR: cidr, Kind: kind})
		}
		add(spec.PrivateSubnet, eighth(slot))
		add(spec.PublicSubnet, part(eighth(publicEighth), vpc.Bits()+6, slot))
		if v.layout.EtcdSubnets {
			add(spec.EtcdSubnet, part(eighth(etcdEighth), etcdSubnetPrefix, slot))
		}
		if pods := v.spec.PodSubnetsCIDR.Masked(); v.carvesPodSubnets() && pods.Bits() <= smallestPodSubnetsPrefix {
			add(spec.PodSubnet, part(pods, pods.Bits()+3, slot))
		}
	}
}

func (v *vpc) declareSubnets() {
	s := v.spec
	taken := v.report.CheckRanges(Field("takenCIDRs"), s.TakenCIDRs)
	for i, cidr := range taken {
		if !Within(cidr, v.plan.CIDRs...) {
			v.report.Errorf(Field("takenCIDRs").Index(i), "%s is not inside the VPC, %s", cidr, v.plan.CIDRs[0])
		}
	}
	for _, name := range sorted.Keys(s.Subnets) {
		subnet, at := s.Subnets[name], Field("subnets", name)
		subnet.CIDR = v.vpcRange(at.Field("cidr"), subnet.CIDR)
		v.report.CheckZone(at.Field("zone"), subnet.Zone)
		v.checkSubnetRange(at.Field("cidr"), subnet, taken)
		switch {
		case s.VPCID == "":
			v.report.Refuse(at, "this needs network.vpcID: a new VPC holds nothing yet", "id", "routeTableID")
		case subnet.ID != "":
			v.report.Refuse(at, "kac does not change the routes of an existing subnet", "routeTableID")
		case subnet.Kind == spec.PublicSubnet && subnet.RouteTableID == "" && s.InternetGatewayID == "":
			v.report.Errorf(at, "a new public subnet in an existing VPC needs a way to the internet").
				WithHint("set its routeTableID, or network.internetGatewayID")
		}
		for _, other := range v.plan.Subnets {
			if subnet.ID != "" && subnet.ID == s.Subnets[other.Name].ID {
				v.report.Errorf(at.Field("id"), "%s is listed twice", subnet.ID).WithNote(Field("subnets", other.Name, "id"), "it is listed here too")
			}
		}
		v.addSubnet(name, subnet)
	}
}

func (v *vpc) checkSubnetRange(at diag.Path, subnet spec.Subnet, taken []netip.Prefix) {
	n := v.plan
	if !Within(subnet.CIDR, n.CIDRs...) {
		v.report.Errorf(at, "%s is not inside the VPC, %s", subnet.CIDR, n.CIDRs[0]).WithNote(Field("cidr"), "network.cidr sets the VPC's range")
	}
	for _, other := range n.Subnets {
		if subnet.CIDR.Overlaps(other.CIDR) {
			v.report.Errorf(at, "%s overlaps the subnet %s, %s", subnet.CIDR, other.Name, other.CIDR).
				WithNote(Field("subnets", other.Name, "cidr"), "that range is set here")
		}
	}
	for i, cidr := range taken {
		// An existing subnet may be among the VPC's taken ranges.
		if subnet.CIDR.Overlaps(cidr) && (subnet.ID == "" || !Within(subnet.CIDR, cidr)) {
			v.report.Errorf(at, "%s overlaps %s, which another subnet of the VPC holds", subnet.CIDR, cidr).
				WithNote(Field("takenCIDRs").Index(i), "that range is listed here")
		}
	}
}

func (v *vpc) addSubnet(name string, s spec.Subnet) {
	subnet := plan.Subnet{Name: name, Zone: s.Zone, CIDR: s.CIDR, Kind: s.Kind, ID: plan.Existing(s.ID)}
	if s.ID == "" {
		subnet.ID, subnet.Create, subnet.RouteTable = plan.Ref(plan.KindSubnet, name), true, plan.Existing(s.RouteTableID)
		subnet.Tags = map[string]string{"Name": v.report.Cluster + "-" + name}
		// By these tags the cloud controller finds subnets for Services' load balancers.
		switch s.Kind {
		case spec.PublicSubnet:
			subnet.Tags["kubernetes.io/role/elb"], subnet.Tags[tags.OfCluster(v.report.Cluster)] = "1", "owned"
		case spec.PrivateSubnet:
			subnet.Tags["kubernetes.io/role/internal-elb"], subnet.Tags[tags.OfCluster(v.report.Cluster)] = "1", "owned"
		}
	}
	v.plan.Subnets = append(v.plan.Subnets, subnet)
}
