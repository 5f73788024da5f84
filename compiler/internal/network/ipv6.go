package network

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	// kubeadm's bounds on a service range are the same numbers of addresses in both families.
	largestIPv6ServicePrefix  = LargestServicePrefix + 128 - 32
	smallestIPv6ServicePrefix = SmallestServicePrefix + 128 - 32

	onlyIPv4 = "the cluster has only IPv4: see network.ipFamily"
)

// planFamily goes on with the mode's own way to IPv6 after a wrong one, so that one error says it all.
func (v *vpc) planFamily() {
	v.plan.IPFamily = spec.IPv4
	if !v.spec.IPFamily.HasIPv6() {
		return
	}
	v.plan.IPFamily = v.layout.IPv6
	if v.spec.IPFamily != v.layout.IPv6 {
		v.report.Errorf(Field("ipFamily"), `pods have IPv6 alone on EKS, and IPv6 beside IPv4 in a self-managed cluster`).WithHint("write %q", v.layout.IPv6)
	}
}

func (v *vpc) planIPv6Ranges() {
	s, n := v.spec, v.plan
	if n.IPFamily != spec.DualStack {
		v.report.Refuse(Field(), `this is for a self-managed cluster with network.ipFamily "dual"`, "podIPv6CIDR", "serviceIPv6CIDR")
		return
	}
	pods, services := Field("podIPv6CIDR"), Field("serviceIPv6CIDR")
	n.PodIPv6CIDR = v.ipv6Range(pods, s.PodIPv6CIDR, plan.IPv6ShareBits-mostNodeBits, plan.IPv6ShareBits)
	n.ServiceIPv6CIDR = v.ipv6Range(services, s.ServiceIPv6CIDR, largestIPv6ServicePrefix, smallestIPv6ServicePrefix)
	if !n.PodIPv6CIDR.Overlaps(n.ServiceIPv6CIDR) {
		return
	}
	if v.report.Given(services) {
		v.report.Errorf(services, "%s overlaps the pod range, %s", n.ServiceIPv6CIDR, n.PodIPv6CIDR)
	} else {
		v.report.Errorf(pods, "%s overlaps the service range, %s (the default of %s)", n.PodIPv6CIDR, n.ServiceIPv6CIDR, services)
	}
}

func (v *vpc) ipv6Range(at diag.Path, cidr netip.Prefix, largest, smallest int) netip.Prefix {
	switch bits := cidr.Bits(); {
	case !cidr.Addr().IsPrivate() && !Within(cidr, netip.MustParsePrefix("2000::/3")) || cidr.Addr().Is4In6():
		v.report.Errorf(at, "%s is neither a unique local range, in fc00::/7, nor a global one, in 2000::/3", cidr)
	case largest == smallest && bits != largest:
		v.report.Errorf(at, "this must be a /%d, not a /%d", largest, bits)
	case bits < largest || bits > smallest:
		v.report.Errorf(at, "this must be from /%d to /%d, not a /%d", largest, smallest, bits)
	}
	return v.report.CheckRange(at, cidr)
}

// planIPv6Subnets leaves etcd's subnets as they are: its members and their clients speak IPv4.
func (v *vpc) planIPv6Subnets() {
	n := v.plan
	for i := range n.Subnets {
		subnet := &n.Subnets[i]
		at := Field("subnets", subnet.Name)
		refuse := func(why string) { v.report.Refuse(at, why, "ipv6Index", "ipv6CIDR") }
		switch {
		case !n.IPFamily.HasIPv6():
			refuse(onlyIPv4)
		case subnet.Kind == spec.EtcdSubnet:
			refuse("etcd's subnets have only IPv4")
		case !subnet.Create:
			refuse("kac does not change an existing subnet, which must have an IPv6 range already")
		case n.CreateVPC && aws.IsEdgeZone(subnet.Zone): // A range belongs to one network border group.
			v.report.Errorf(at.Field("zone"), "the IPv6 range of a new VPC is its region's, and a subnet in a Local or Wavelength Zone can have no part of it").
				WithHint("use an existing VPC that has a range for this zone")
		case n.CreateVPC:
			v.report.Refuse(at, "Amazon chooses the IPv6 range of a new VPC; ipv6Index picks a part of it", "ipv6CIDR")
			v.numberSubnet(at, subnet)
		default:
			v.report.Refuse(at, "kac cannot look up the IPv6 range of an existing VPC; set ipv6CIDR", "ipv6Index")
			v.giveIPv6Range(at, subnet)
		}
	}
}

// numberSubnet is frozen, like the IPv4 layout. The number follows from the subnet's own range, so no other subnet can move it.
func (v *vpc) numberSubnet(at diag.Path, subnet *plan.Subnet) {
	holder := slices.IndexFunc(v.plan.CIDRs, func(cidr netip.Prefix) bool { return Within(subnet.CIDR, cidr) })
	if holder < 0 {
		return // already reported
	}
	vpc := v.plan.CIDRs[holder]
	number := func(p netip.Prefix) int64 { return int64(binary.BigEndian.Uint32(p.Addr().AsSlice())) }
	index := int((number(subnet.CIDR) - number(vpc)) / max(1, Size(vpc)/plan.IPv6Subnets))
	if given := v.spec.Subnets[subnet.Name].IPv6Index; given != nil {
		index, at = *given, at.Field("ipv6Index")
	}
	for _, other := range v.plan.Subnets {
		if other.IPv6 != nil && other.IPv6.Index == index && !other.CIDR.Overlaps(subnet.CIDR) {
			v.report.Errorf(at, "%s and %s would both get /64 number %d of the VPC's IPv6 range", other.Name, subnet.Name, index).
				WithHint("give the newer one another ipv6Index")
		}
	}
	subnet.IPv6 = &plan.SubnetIPv6{Index: index}
}

func (v *vpc) giveIPv6Range(at diag.Path, subnet *plan.Subnet) {
	n, cidr := v.plan, v.spec.Subnets[subnet.Name].IPv6CIDR
	if !cidr.IsValid() {
		v.report.Errorf(at, "a new subnet in an existing VPC needs ipv6CIDR: kac cannot know which of its IPv6 ranges are free")
		return
	}
	at = at.Field("ipv6CIDR")
	cidr = v.ipv6Range(at, cidr, plan.IPv6ShareBits, plan.IPv6ShareBits)
	for _, other := range n.Subnets {
		if other.IPv6 != nil && other.IPv6.CIDR.Overlaps(cidr) {
			v.report.Errorf(at, "%s overlaps the subnet %s", cidr, other.Name).WithNote(Field("subnets", other.Name, "ipv6CIDR"), "that range is set here")
		}
	}
	if cidr.Overlaps(n.PodIPv6CIDR) || cidr.Overlaps(n.ServiceIPv6CIDR) {
		v.report.Errorf(at, "%s overlaps the range of pods, %s, or of services, %s", cidr, n.PodIPv6CIDR, n.ServiceIPv6CIDR)
	}
	subnet.IPv6 = &plan.SubnetIPv6{CIDR: cidr}
}

// planEgressOnlyGateway lets IPv6 out of just the private subnets that NAT lets IPv4 out of, so a closed one stays closed.
func (v *vpc) planEgressOnlyGateway() {
	n := v.plan
	i := slices.IndexFunc(n.Subnets, func(s plan.Subnet) bool { return s.Kind == spec.PrivateSubnet && s.NAT != "" })
	refuse := func(why string) { v.report.Refuse(Field(), why, "egressOnlyGatewayID") }
	switch {
	case !n.IPFamily.HasIPv6():
		refuse(onlyIPv4)
	case n.CreateVPC:
		refuse("this describes an existing VPC, and network.vpcID is not set")
	case i < 0:
		refuse("kac routes no private subnet to the internet here")
	case v.spec.EgressOnlyGatewayID == "":
		v.report.Errorf(Field("subnets", n.Subnets[i].Name), "a new private subnet in an existing VPC needs a way out for IPv6").
			WithHint("set network.egressOnlyGatewayID, or its routeTableID")
	default:
		n.EgressOnlyGateway = plan.Existing(v.spec.EgressOnlyGatewayID)
	}
}
