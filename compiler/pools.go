package compiler

import (
	"strconv"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const lowestSpotPrice = 0.001 // US dollars an hour

func (c *compilation) planPools() {
	for _, name := range sorted.Keys(c.spec.NodePools) {
		c.plan.Pools = append(c.plan.Pools, c.planPool(name, c.spec.NodePools[name]))
	}
}

func (c *compilation) planPool(name string, s spec.NodePool) *plan.Pool {
	at := diag.At("nodePools", name)
	r := c.newRole(role.Worker, "pool-"+name, at, s.Machine)
	r.Version = c.poolVersion(at.Field("kubernetesVersion"), s.KubernetesVersion)
	sharedGroup := ""
	if c.selfManaged() {
		sharedGroup = plan.WorkersGroup
	}
	pool := &plan.Pool{Group: c.newGroup(r, sharedGroup), Name: name, Version: r.Version, Labels: r.Labels, Taints: r.Taints}
	pool.Min, pool.Max = c.poolSize(at, s)
	pool.Spot = c.poolSpot(r, s, pool.Max)
	c.planRollingUpdate(&pool.Group, s.RollingUpdate)
	c.place(&pool.Group, c.machineSubnets(at.Field("subnets"), s.Subnets))
	for i, arn := range s.TargetGroupARNs {
		c.checkARN(at.Field("targetGroupARNs").Index(i), string(arn))
		repeats(c, at.Field("targetGroupARNs"), s.TargetGroupARNs, i)
		pool.TargetGroups = append(pool.TargetGroups, plan.Existing(arn))
	}

	if c.selfManaged() {
		c.extendPool(r, pool)
		c.boot(&pool.Group, r, c.nodes.Pool(r, pool.Disks))
	} else {
		c.planEKSPool(r, pool)
		c.extendPool(r, pool)
		c.checkTagCount(r, &pool.Group)
	}
	return pool
}

func (c *compilation) poolSize(at diag.Path, s spec.NodePool) (least, most int) {
	switch {
	case s.Count != nil:
		c.refuse(at, "give a fixed count, or min and max, not both", "min", "max")
		return *s.Count, *s.Count
	case s.Min == nil && s.Max == nil:
		return 1, 1
	case s.Max == nil:
		c.report.Errorf(at.Field("min"), "min needs max").WithHint("add max, or use count for a fixed size")
		return *s.Min, *s.Min + 1
	case s.Min == nil:
		c.report.Errorf(at.Field("max"), "max needs min").WithHint("add min, which may be 0")
		return 0, *s.Max
	case *s.Min > *s.Max:
		c.report.Errorf(at.Field("min"), "min is %d, above max, %d", *s.Min, *s.Max).WithNote(at.Field("max"), "max is set here")
	}
	return *s.Min, *s.Max
}

func (c *compilation) poolSpot(r *role.Role, s spec.NodePool, most int) *plan.Spot {
	if !s.Spot {
		c.refuse(r.Path(), "this is for a pool with spot: true", "spotMaxPrice", "onDemandBase")
		return nil
	}
	if r.Tenancy != "default" {
		c.report.Errorf(r.Path().Field("spot"), "spot instances cannot have %s tenancy", r.Tenancy).WithNote(r.At("tenancy"), "the tenancy is set here")
	}
	if price, err := strconv.ParseFloat(s.SpotMaxPrice, 64); err == nil && price <= lowestSpotPrice {
		c.report.Errorf(r.Path().Field("spotMaxPrice"), "EC2 takes only a price above %v", lowestSpotPrice).WithHint("leave it out to pay up to the on-demand price")
	}
	if s.OnDemandBase > most {
		c.report.Errorf(r.Path().Field("onDemandBase"), "%d is more than the pool's %d machines", s.OnDemandBase, most)
	}
	return &plan.Spot{MaxPrice: s.SpotMaxPrice, OnDemandBase: s.OnDemandBase}
}
