// Package network plans the address ranges, the VPC, its subnets and their way out, and places things in subnets.
package network

import (
	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Layout is what the cluster's mode asks of its network.
type Layout struct {
	PodRange    bool          // pods have a range of their own, outside the VPC
	EtcdSubnets bool          // the default subnets include small ones for etcd
	NoVPC       bool          // every machine exists already, so there are only ranges
	IPv6        spec.IPFamily // the family by which this mode has IPv6
}

// vpc is a network that is being planned.
type vpc struct {
	report  *check.Report
	spec    spec.Network
	layout  Layout
	plan    *plan.Network
	subnets Subnets
}

// Plan settles the ranges, the VPC and its subnets. PlanNAT follows, once etcd's members have their addresses.
func Plan(report *check.Report, s spec.Network, layout Layout) plan.Network {
	v := &vpc{report: report, spec: s, layout: layout, plan: &plan.Network{}}
	v.planFamily()
	v.planRanges()
	v.planIPv6Ranges()
	v.planSubnets()
	v.planIPv6Subnets()
	return *v.plan
}

// Field returns the path of a field below `network`.
func Field(fields ...string) diag.Path { return diag.At("network").Field(fields...) }
