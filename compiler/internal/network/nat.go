package network

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// PlanNAT gives a way out to the subnets whose route tables kac makes.
func PlanNAT(report *check.Report, cluster *spec.Cluster, n *plan.Network, etcd []plan.EtcdMember) {
	s := cluster.Network
	v := &vpc{report: report, spec: s, plan: n, subnets: SubnetsOf(report, n)}
	if len(n.Subnets) == 0 {
		return
	}
	routed := slices.DeleteFunc(v.subnets.all(), func(s *plan.Subnet) bool { return !s.Create || s.RouteTable != nil })
	private := slices.DeleteFunc(slices.Clone(routed), func(s *plan.Subnet) bool { return s.Kind == spec.PublicSubnet })
	n.S3Endpoint = s.S3Endpoint && len(routed) > 0
	if s.S3Endpoint && len(routed) == 0 {
		report.Refuse(Field(), "kac makes no route table here that the endpoint could be in", "s3Endpoint")
	}
	if len(private) == len(routed) {
		report.Refuse(Field(), "kac makes no route table for a public subnet here", "internetGatewayID")
	}

	switch {
	case s.NAT == spec.NATNone:
		// Package egress says what is then out of reach.
	case len(private) == 0:
		report.Refuse(Field(), "kac makes no route table for a private subnet here, so it makes no NAT gateway", "nat")
	default:
		v.routeThroughNAT(private, etcd)
	}
	v.planEgressOnlyGateway()
}

func (v *vpc) routeThroughNAT(private []*plan.Subnet, etcd []plan.EtcdMember) {
	n := v.plan
	public := v.subnets.OfKind(spec.PublicSubnet)
	for _, subnet := range private {
		home := FirstInZone(public, subnet.Zone)
		if v.spec.NAT == spec.NATSingle && len(public) > 0 {
			home = public[0]
		}
		if home == nil {
			v.report.Errorf(Field("subnets", subnet.Name), "%s has no public subnet for this subnet's NAT gateway", subnet.Zone).
				WithHint(`add one, give this subnet a routeTableID, or set network.nat to "single" or "none"`)
			continue
		}
		subnet.NAT = home.Zone
		if !slices.ContainsFunc(n.NATGateways, func(g plan.NATGateway) bool { return g.Zone == home.Zone }) {
			n.NATGateways = append(n.NATGateways, natGateway(home, etcd))
		}
	}
	slices.SortFunc(n.NATGateways, func(a, b plan.NATGateway) int { return strings.Compare(a.Zone, b.Zone) })
}

// natGateway keeps clear of etcd: gateways are the one thing that is made before the members' interfaces.
func natGateway(home *plan.Subnet, members []plan.EtcdMember) plan.NATGateway {
	gateway := plan.NATGateway{Zone: home.Zone, Subnet: home.Name}
	if home.Create && slices.ContainsFunc(members, func(m plan.EtcdMember) bool { return m.Subnet == home.Name }) {
		gateway.IP = LastUsable(home.CIDR)
		for slices.ContainsFunc(members, func(m plan.EtcdMember) bool { return m.IP == gateway.IP }) {
			gateway.IP = gateway.IP.Prev()
		}
	}
	return gateway
}
