package graph

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/text"
)

var kindOrder = []spec.SubnetKind{spec.PublicSubnet, spec.PrivateSubnet, spec.PodSubnet, spec.EtcdSubnet}

// network draws a column for each zone, and returns the VPC's frame.
func (d drawing) network() string {
	n := d.plan.Network
	zones := map[string][]plan.Subnet{}
	for _, subnet := range n.Subnets {
		zones[subnet.Zone] = append(zones[subnet.Zone], subnet)
	}
	title := "VPC " + n.CIDRs[0].String()
	if n.VPC == nil && len(n.Subnets) == 0 {
		title = "existing network"
	} else if !n.CreateVPC {
		title = "existing " + title
	}
	return d.frame(frame, title, "LR", func() {
		var columns []string
		for _, name := range sorted.Keys(zones) {
			columns = append(columns, d.zone(name, zones[name]))
		}
		d.inOrder(columns)
	})
}

func (d drawing) zone(name string, subnets []plan.Subnet) string {
	if len(subnets) == 1 {
		return d.subnet(name+" · ", subnets[0]) // Mermaid 11 loses the direction of a frame that is alone in another
	}
	slices.SortStableFunc(subnets, func(a, b plan.Subnet) int {
		return cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind))
	})
	return d.frame(zone, name, "TB", func() {
		var rows []string
		for _, subnet := range subnets {
			rows = append(rows, d.subnet("", subnet))
		}
		d.inOrder(rows)
	})
}

func (d drawing) subnet(prefix string, subnet plan.Subnet) string {
	look, title := private, prefix+subnet.Name+" · "+subnet.CIDR.String()
	if subnet.Kind == spec.PublicSubnet {
		look = public
	}
	occupants := d.occupants(subnet)
	if len(occupants) == 0 {
		return d.box(look, title)
	}
	return d.frame(look, title, "LR", func() {
		for row := range slices.Chunk(occupants, 2) {
			var boxes []string
			for _, o := range row {
				boxes = append(boxes, d.box(o.class, o.name))
			}
			d.inOrder(boxes)
		}
	})
}

type occupant struct {
	class class
	name  string
}

func (d drawing) occupants(subnet plan.Subnet) (found []occupant) {
	p := d.plan
	add := func(class class, name string, subnets ...string) {
		if slices.Contains(subnets, subnet.Name) {
			found = append(found, occupant{class, name})
		}
	}
	for _, lb := range p.LoadBalancers {
		add(endpoint, d.loadBalancerName(lb), lb.Subnets...)
	}
	if p.Controllers != nil {
		add(controllers, "controllers", p.Controllers.Subnets...)
	}
	if p.EKS != nil {
		add(controllers, "EKS interfaces", p.EKS.Subnets...)
		for _, profile := range p.EKS.FargateProfiles {
			add(pool, "Fargate "+profile.Name, profile.Subnets...)
		}
	}
	for _, member := range p.Etcd.Members {
		add(etcd, member.Name+" · "+member.IP.String(), member.Subnet)
	}
	own, rest := splitPools(slices.DeleteFunc(slices.Clone(p.Pools), func(p *plan.Pool) bool { return !slices.Contains(p.Subnets, subnet.Name) }))
	for _, p := range own {
		found = append(found, occupant{pool, "pool " + p.Name})
	}
	if len(rest) > 0 {
		found = append(found, occupant{pool, text.Count(len(rest), "more pool")})
	}
	found = append(found, d.hostsIn(subnet.CIDR)...)
	if slices.ContainsFunc(p.Network.NATGateways, func(g plan.NATGateway) bool { return g.Subnet == subnet.Name }) {
		found = append(found, occupant{gateway, "NAT gateway"})
	}
	return found
}

func (d drawing) loadBalancerName(lb plan.LoadBalancer) string {
	for _, e := range d.plan.Endpoints {
		if e.LoadBalancer == lb.Name && lb.Name != plan.NodesLoadBalancer {
			return "endpoint " + e.Name
		}
	}
	return "endpoint for nodes"
}

// hostsIn places existing machines by their addresses.
func (d drawing) hostsIn(cidr netip.Prefix) (found []occupant) {
	for _, host := range d.plan.Hosts {
		if !cidr.Contains(host.PrivateAddress) {
			continue
		}
		o := occupant{pool, "workers " + host.Group}
		if host.ControlPlane {
			o = occupant{controllers, "controller · " + host.PrivateAddress.String()}
		}
		if !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	return found
}
