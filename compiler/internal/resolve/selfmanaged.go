package resolve

import (
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

func (r *resolver) etcd() {
	at, all := diag.At("etcd"), r.plan.Etcd.Members
	if len(all) == 0 {
		return
	}
	r.replace(at.Field("count"), len(all))
	if all[0].Group == nil {
		r.derive(at.Field("count"), len(all))
		r.follows(at.Field("count"), diag.At("controllers", "hosts"))
		return
	}
	r.follows(at.Field("count"), at.Field("members"))
	var members []spec.EtcdMember
	var subnets []string
	for _, member := range all {
		members, subnets = append(members, spec.EtcdMember{Subnet: member.Subnet, IP: member.IP}), append(subnets, member.Subnet)
	}
	r.state(at.Field("subnets"), withoutRepeats(subnets))
	r.derive(at, spec.Document{"subnets": withoutRepeats(subnets), "members": members})

	// A member takes the first of the instance types that it inherits.
	g := all[0].Group
	if spec.ValueAt(r.stated, at.Field("instanceTypes")) != nil {
		r.state(at.Field("instanceType"), g.InstanceTypes[0])
	}
	r.group(g)
}

func (r *resolver) controllers() {
	at := diag.At("controllers")
	if g := r.plan.Controllers; g != nil {
		r.group(g)
		return
	}
	r.derive(at.Field("count"), len(r.cluster.Controllers.Hosts))
	r.follows(at.Field("count"), at.Field("hosts"))
}

func (r *resolver) endpoints() {
	for _, endpoint := range r.plan.Endpoints {
		s, declared := r.cluster.APIEndpoints[endpoint.Name]
		if !declared {
			continue // With no endpoint for people, the plan lists that of the nodes.
		}
		at := diag.At("apiEndpoints", endpoint.Name)
		if spec.ValueAt(r.input, at) == nil {
			r.result.Implied = append(r.result.Implied, at)
		}
		allowed := r.plan.Network.CIDRs
		if endpoint.Public {
			allowed = r.plan.Network.Everyone()
		}
		r.state(at.Field("allowedCIDRs"), allowed)
		if i := slices.IndexFunc(r.plan.LoadBalancers, func(lb plan.LoadBalancer) bool { return lb.Name == endpoint.LoadBalancer }); s.Existing == nil && i >= 0 {
			r.state(at, spec.APIEndpoint{Public: &endpoint.Public, Subnets: r.plan.LoadBalancers[i].Subnets})
		}
	}
}

func (r *resolver) hosts() {
	for _, host := range r.plan.Hosts {
		at, written := diag.At("controllers", "hosts"), r.cluster.Controllers.Hosts
		if !host.ControlPlane {
			at, written = diag.At("staticWorkers", host.Group, "hosts"), r.cluster.StaticWorkers[host.Group].Hosts
		}
		i := slices.IndexFunc(written, func(h spec.ExistingHost) bool { return h.PrivateAddress == host.PrivateAddress })
		if entry, ok := spec.ValueAt(r.stated, at.Index(i)).(spec.Document); ok {
			entry["hostname"] = host.Hostname
		}
	}
}
