// Package quota counts what clusters take of the quotas that an AWS account has in a region.
package quota

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
)

// Quota is one of AWS's limits, as a new account has it.
type Quota struct {
	Name    string // of what it counts, in the plural
	Default int
}

// The sources are the quota pages of the user guides of VPC, PrivateLink, Network Load Balancers, EKS and Auto Scaling.
// A VPC's internet gateway has a quota too, which follows that of VPCs.
var (
	vpcs             = Quota{"VPCs", 5}
	elasticIPs       = Quota{"Elastic IPs", 5}
	gatewayEndpoints = Quota{"gateway endpoints", 20}
	loadBalancers    = Quota{"network load balancers", 50}
	eksClusters      = Quota{"EKS clusters", 100}
	groups           = Quota{"Auto Scaling groups", 500}
)

func natGateways(zone string) Quota { return Quota{"NAT gateways in " + zone, 5} }

// byType holds the quotas that a plugin's resource counts towards, whatever its properties.
var byType = map[string]Quota{
	"AWS::EC2::VPC": vpcs, "AWS::EC2::EIP": elasticIPs, "AWS::EKS::Cluster": eksClusters, "AWS::AutoScaling::AutoScalingGroup": groups,
}

// Place is where quotas apply. The account is empty for clusters that name none, which are taken to share one.
type Place struct{ Account, Region string }

// Span is what a cluster needs with its groups at their least and at their greatest size.
type Span struct{ Least, Most int }

// Usage is what some clusters take in one place.
type Usage struct {
	Place
	Counts map[Quota]int
	// VCPUs is by the name of EC2's quota. These have no one default: AWS raises them as an account is used.
	VCPUs map[string]Span
}

func newUsage(at Place) Usage { return Usage{at, map[Quota]int{}, map[string]Span{}} }

// Of counts what the stacks of a cluster make. What Kubernetes makes later, such as a Service's load balancer, is not known.
func Of(p *plan.Plan) Usage {
	u := newUsage(Place{p.Account, p.Region})
	for quota, taken := range map[Quota]bool{vpcs: p.Network.CreateVPC, gatewayEndpoints: p.Network.S3Endpoint, eksClusters: p.EKS != nil && !p.HasExistingEKS()} {
		if taken {
			u.Counts[quota]++
		}
	}
	for _, gateway := range p.Network.NATGateways {
		u.Counts[elasticIPs]++
		u.Counts[natGateways(gateway.Zone)]++
	}
	u.Counts[loadBalancers] = len(p.LoadBalancers)
	for _, group := range p.Groups() {
		if group.Role != plan.KarpenterNodes { // Those are in no group, and their number is their pods' doing.
			u.Counts[groups]++
			u.addMachines(group)
		}
	}
	for _, extension := range p.Extensions {
		for _, resource := range extension.Resources {
			if quota, counted := byType[resource.Value.Type]; counted {
				u.Counts[quota]++
			}
		}
	}
	return u
}

// addMachines goes by a group's preferred instance type. One that kac does not know adds nothing.
func (u Usage) addMachines(group *plan.Group) {
	name := group.InstanceTypes[0]
	hardware, _ := aws.InstanceTypeOf(name)
	onDemand := Span{group.Min, group.Max}
	if group.Spot != nil {
		onDemand = Span{min(group.Min, group.Spot.OnDemandBase), min(group.Max, group.Spot.OnDemandBase)}
	}
	for market, machines := range map[string]Span{"on-demand": onDemand, "spot": {group.Min - onDemand.Least, group.Max - onDemand.Most}} {
		u.addVCPUs(class(name)+" "+market, Span{machines.Least * hardware.VCPUs, machines.Most * hardware.VCPUs})
	}
}

func (u Usage) addVCPUs(quota string, more Span) {
	if more.Most > 0 {
		u.VCPUs[quota] = Span{u.VCPUs[quota].Least + more.Least, u.VCPUs[quota].Most + more.Most}
	}
}

// class names the families that share a quota, as "On-Demand Instance quotas" in EC2's user guide does.
func class(instanceType string) string {
	for prefix, name := range map[string]string{
		"dl": "DL", "f": "F", "g": "G and VT", "vt": "G and VT", "u": "High Memory", "hpc": "HPC", "inf": "Inf", "p": "P", "trn": "Trn", "x": "X",
	} {
		if strings.HasPrefix(instanceType, prefix) {
			return name
		}
	}
	return "Standard"
}

// Sum adds clusters up by place. The places that exceed a default come first.
func Sum(clusters []Usage) []Usage {
	var sums []Usage
	index := map[Place]int{}
	for _, cluster := range clusters {
		if _, seen := index[cluster.Place]; !seen {
			index[cluster.Place], sums = len(sums), append(sums, newUsage(cluster.Place))
		}
		sum := sums[index[cluster.Place]]
		for quota, count := range cluster.Counts {
			sum.Counts[quota] += count
		}
		for quota, span := range cluster.VCPUs {
			sum.addVCPUs(quota, span)
		}
	}
	slices.SortFunc(sums, func(a, b Usage) int {
		return cmp.Or(len(b.Exceeded())-len(a.Exceeded()), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	})
	return sums
}

// Notable returns the quotas that are worth a word: the two that accounts run out of first, and any that is half used.
func (u Usage) Notable() []Quota {
	return u.quotas(func(q Quota, count int) bool {
		return count > 0 && (q == vpcs || q == elasticIPs) || 2*count >= q.Default
	})
}

// Exceeded returns the quotas whose defaults do not suffice, even in an empty account.
func (u Usage) Exceeded() []Quota {
	return u.quotas(func(q Quota, count int) bool { return count > q.Default })
}

func (u Usage) quotas(wanted func(Quota, int) bool) (quotas []Quota) {
	for quota, count := range u.Counts {
		if wanted(quota, count) {
			quotas = append(quotas, quota)
		}
	}
	slices.SortFunc(quotas, func(a, b Quota) int { return cmp.Or(a.Default-b.Default, cmp.Compare(a.Name, b.Name)) })
	return quotas
}
