// Package pools plans the groups of workers: what is the same whether or not EKS runs the control plane.
package pools

import (
	"strconv"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/plugins"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// From Auto Scaling's API reference and its page of quotas.
const (
	lowestSpotPrice  = 0.001 // US dollars an hour
	mostTargetGroups = 50
)

// Planner makes the pools of one cluster.
type Planner struct {
	Roles   *role.Inheritance
	Groups  *group.Planner
	Subnets network.Subnets
	Plugins *plugins.Hooks

	// The rest is the mode's part.
	SecurityGroup plan.Value                    // the one that all workers are in
	CheckVersion  func(diag.Path, spec.Version) // for a pool that names its own
	Complete      func(*role.Role, *plan.Pool)  // adds the image and how the machines join
}

// Plan returns the pools in name order.
func (p Planner) Plan(report *check.Report, all map[string]spec.NodePool) []*plan.Pool {
	var pools []*plan.Pool
	for _, name := range sorted.Keys(all) {
		pools = append(pools, p.pool(report, name, all[name]))
	}
	return pools
}

func (p Planner) pool(report *check.Report, name string, s spec.NodePool) *plan.Pool {
	at := diag.At("nodePools", name)
	r := p.Roles.Role(role.Worker, "pool-"+name, at, s.Machine)
	if s.KubernetesVersion != "" {
		p.checkSkew(report, at.Field("kubernetesVersion"), s.KubernetesVersion, r.Version)
		r.Version = s.KubernetesVersion
	}
	pool := &plan.Pool{Group: p.Groups.Group(r, p.SecurityGroup), Name: name, Version: r.Version, Labels: r.Labels, Taints: r.Taints}
	pool.Min, pool.Max = size(report, at, s)
	pool.Spot = spot(report, r, s, pool.Max)
	for i, name := range pool.InstanceTypes {
		if hardware, known := aws.InstanceTypeOf(name); s.Spot && known && !hardware.Spot {
			report.Warnf(group.InstanceTypeField(r, i), "EC2 sold no spot instances of %s when kac's table was made", name).WithNote(at.Field("spot"), "spot is set here")
		}
	}
	group.PlanRollingUpdate(report, &pool.Group, s.RollingUpdate)
	subnets := p.Subnets.ForMachines(at.Field("subnets"), s.Subnets)
	p.Subnets.Place(&pool.Group, subnets)
	planCapacity(report, r, pool, s.PoolCapacity, subnets)
	check.Distinct(report, at.Field("targetGroupARNs"), s.TargetGroupARNs)
	if len(s.TargetGroupARNs) > mostTargetGroups {
		report.Errorf(at.Field("targetGroupARNs"), "a group takes %d target groups, not %d", mostTargetGroups, len(s.TargetGroupARNs))
	}
	for i, arn := range s.TargetGroupARNs {
		report.CheckOwnARN(at.Field("targetGroupARNs").Index(i), string(arn))
		pool.TargetGroups = append(pool.TargetGroups, plan.Existing(arn))
	}
	p.Complete(r, pool)
	p.Plugins.ExtendPool(r, pool)
	tags.CheckCount(report, r, &pool.Group)
	return pool
}

func (p Planner) checkSkew(report *check.Report, at diag.Path, own, server spec.Version) {
	const note = "the control plane's version is set here"
	switch behind := server.Minor() - own.Minor(); {
	case behind < 0:
		report.Errorf(at, "a kubelet may not be newer than the API server, and %s is newer than %s", own, server).
			WithNote(diag.At("kubernetes", "version"), note)
	case behind > spec.KubeletSkew:
		report.Errorf(at, "a kubelet may be at most %d minors behind the API server, and %s is %d behind %s", spec.KubeletSkew, own, behind, server).
			WithNote(diag.At("kubernetes", "version"), note)
	default:
		p.CheckVersion(at, own)
	}
}

func size(report *check.Report, at diag.Path, s spec.NodePool) (least, most int) {
	switch {
	case s.Count != nil:
		report.Refuse(at, "give a fixed count, or min and max, not both", "min", "max")
		return *s.Count, *s.Count
	case s.Min == nil && s.Max == nil:
		return 1, 1
	case s.Max == nil:
		report.Errorf(at.Field("min"), "min needs max").WithHint("add max, or use count for a fixed size")
		return *s.Min, *s.Min + 1
	case s.Min == nil:
		report.Errorf(at.Field("max"), "max needs min").WithHint("add min, which may be 0")
		return 0, *s.Max
	case *s.Min > *s.Max:
		report.Errorf(at.Field("min"), "min is %d, above max, %d", *s.Min, *s.Max).WithNote(at.Field("max"), "max is set here")
	}
	return *s.Min, *s.Max
}

func spot(report *check.Report, r *role.Role, s spec.NodePool, most int) *plan.Spot {
	if !s.Spot {
		report.Refuse(r.Path(), "this is for a pool with spot: true", "spotMaxPrice", "onDemandBase")
		return nil
	}
	if r.Tenancy != "default" {
		report.Errorf(r.Path().Field("spot"), "spot instances cannot have %s tenancy", r.Tenancy).WithNote(r.At("tenancy"), "the tenancy is set here")
	}
	if price, err := strconv.ParseFloat(s.SpotMaxPrice, 64); err == nil && price <= lowestSpotPrice {
		report.Errorf(r.Path().Field("spotMaxPrice"), "EC2 takes only a price above %v", lowestSpotPrice).WithHint("leave it out to pay up to the on-demand price")
	}
	if s.OnDemandBase > most {
		report.Errorf(r.Path().Field("onDemandBase"), "%d is more than the pool's %d machines", s.OnDemandBase, most)
	}
	return &plan.Spot{MaxPrice: s.SpotMaxPrice, OnDemandBase: s.OnDemandBase}
}
