package compiler

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// planNAT gives a way out to the subnets whose route tables kac makes.
func (c *compilation) planNAT() {
	s, n := c.spec.Network, &c.plan.Network
	if len(n.Subnets) == 0 {
		return
	}
	routed := slices.DeleteFunc(c.allSubnets(), func(s *plan.Subnet) bool { return !s.Create || s.RouteTable != nil })
	private := slices.DeleteFunc(slices.Clone(routed), func(s *plan.Subnet) bool { return s.Kind == spec.PublicSubnet })
	n.S3Endpoint = s.S3Endpoint && len(routed) > 0
	if s.S3Endpoint && len(routed) == 0 {
		c.refuse(networkField(), "kac makes no route table here that the endpoint could be in", "s3Endpoint")
	}
	if len(private) == len(routed) {
		c.refuse(networkField(), "kac makes no route table for a public subnet here", "internetGatewayID")
	}

	switch {
	case s.NAT == spec.NATNone:
		c.warnOfIsolation(private)
	case len(private) == 0:
		c.refuse(networkField(), "kac makes no route table for a private subnet here, so it makes no NAT gateway", "nat")
	default:
		c.routeThroughNAT(private)
	}
}

func (c *compilation) routeThroughNAT(private []*plan.Subnet) {
	n := &c.plan.Network
	public := c.subnetsOfKind(spec.PublicSubnet)
	for _, subnet := range private {
		home := firstInZone(public, subnet.Zone)
		if c.spec.Network.NAT == spec.NATSingle && len(public) > 0 {
			home = public[0]
		}
		if home == nil {
			c.report.Errorf(networkField("subnets", subnet.Name), "%s has no public subnet for this subnet's NAT gateway", subnet.Zone).
				WithHint(`add one, give this subnet a routeTableID, or set network.nat to "single" or "none"`)
			continue
		}
		subnet.NAT = home.Zone
		if !slices.ContainsFunc(n.NATGateways, func(g plan.NATGateway) bool { return g.Zone == home.Zone }) {
			n.NATGateways = append(n.NATGateways, c.natGateway(home))
		}
	}
	slices.SortFunc(n.NATGateways, func(a, b plan.NATGateway) int { return strings.Compare(a.Zone, b.Zone) })
}

// natGateway keeps clear of etcd: gateways are the one thing that is made before the members' interfaces.
func (c *compilation) natGateway(home *plan.Subnet) plan.NATGateway {
	gateway := plan.NATGateway{Zone: home.Zone, Subnet: home.Name}
	members := c.plan.Etcd.Members
	if home.Create && slices.ContainsFunc(members, func(m plan.EtcdMember) bool { return m.Subnet == home.Name }) {
		gateway.IP = lastUsable(home.CIDR)
		for slices.ContainsFunc(members, func(m plan.EtcdMember) bool { return m.IP == gateway.IP }) {
			gateway.IP = gateway.IP.Prev()
		}
	}
	return gateway
}

func (c *compilation) warnOfIsolation(private []*plan.Subnet) {
	if len(private) > 0 && c.spec.Proxy == nil {
		c.report.Warnf(networkField("nat"), "machines in %s have no route to AWS's APIs or to their downloads", strings.Join(subnetNames(private), ", ")).
			WithHint("put machines in public subnets, set `proxy`, or add VPC endpoints and a mirror")
	}
}
