package resolve

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// role states what a role inherits.
func (r *resolver) role(each *role.Role) {
	at, machine := each.Path(), each.Machine
	r.follows(at, each.Places[1:]...)
	if at[0] == "staticWorkers" {
		machine.SSH = spec.SSH{} // They take the keys of `machines`, and have no field for them.
	}
	if each.Name == plan.KarpenterNodes {
		machine = spec.Machine{OS: machine.OS, IAM: machine.IAM} // They have no field for the rest.
		if k := r.plan.Karpenter; k != nil {
			r.state(at.Field("subnets"), k.Subnets)
		}
	}
	if machine.InstanceTypes != nil {
		machine.InstanceType = ""
	}
	r.state(at, machine)
	r.replace(at.Field("iam", "managedPolicyARNs"), withoutRepeats(machine.IAM.ManagedPolicyARNs)) // Plugins add to the role's own.
	r.roleDefaults(at.Field("iam"), r.state)
	r.state(at.Field("accelerator"), each.Accelerator)
	for name := range machine.Volumes {
		r.state(at.Field("volumes", name, "type"), "gp3")
	}
	for name, unit := range machine.Units {
		if unit.Contents != "" {
			r.derive(at.Field("units", name, "enabled"), strings.Contains(unit.Contents, "[Install]") && !strings.Contains(name, "@."))
		}
	}
}

// roleDefaults gives the IAM role that is described at a field what it takes from the cluster's `iam`.
func (r *resolver) roleDefaults(at diag.Path, give func(diag.Path, any)) {
	r.roleDefault(at, "path", r.cluster.IAM.Path, give)
	r.roleDefault(at, "permissionsBoundaryARN", r.cluster.IAM.PermissionsBoundaryARN, give)
}

func (r *resolver) roleDefault(at diag.Path, field, value string, give func(diag.Path, any)) {
	if at = at.Field(field); value != "" && spec.ValueAt(r.stated, at) == nil && spec.ValueAt(r.unstated, at) == nil {
		give(at, value)
		r.follows(at, diag.At("iam", field))
	}
}

func withoutRepeats(list []string) []string {
	kept := list[:0:0]
	for _, element := range list {
		if !slices.Contains(kept, element) {
			kept = append(kept, element)
		}
	}
	return kept
}

// instanceTypes lets a constraint on either of the two fields hold for the one that is in use.
func (r *resolver) instanceTypes(at diag.Path, types []string) {
	one, many := at.Field("instanceType"), at.Field("instanceTypes")
	if spec.ValueAt(r.stated, many) == nil || len(types) == 0 {
		r.derive(many, types)
		r.follows(many, one)
		return
	}
	r.derive(one, types[0])
	r.follows(one, many)
	for i, name := range types[1:] {
		r.result.Alternates = append(r.result.Alternates, spec.Alternate{At: one, From: many.Index(i + 1), Value: name})
	}
}

// group adds what is computed for every group of machines.
func (r *resolver) group(g *plan.Group) {
	r.instanceTypes(g.At, g.InstanceTypes)
	for key, value := range r.cluster.Tags {
		if tag := g.At.Field("tags", key); spec.ValueAt(r.stated, tag) == nil {
			r.derive(tag, value)
			r.follows(tag, diag.At("tags", key))
		}
	}
	if g.At[0] != "etcd" {
		r.state(g.At.Field("subnets"), g.Subnets)
		r.state(g.At.Field("rollingUpdate", "minInService"), &g.MinInService)
		if r.cluster.EKS == nil {
			r.state(g.At.Field("pullFromECR"), false)
		}
	}
}

func (r *resolver) pools() {
	for _, pool := range r.plan.Pools {
		at, s := pool.At, r.cluster.NodePools[pool.Name]
		r.group(&pool.Group)
		if s.Min == nil && s.Max == nil {
			r.state(at.Field("count"), &pool.Min)
			for _, bound := range []string{"min", "max"} {
				r.derive(at.Field(bound), &pool.Min)
				r.follows(at.Field(bound), at.Field("count"))
			}
		} else if pool.Min == pool.Max {
			r.derive(at.Field("count"), &pool.Min)
		}
		if pool.Placement != nil {
			r.state(at.Field("placement", "partitions"), pool.Placement.Partitions)
		}
		r.state(at.Field("spot"), pool.Spot != nil)
		if pool.Spot != nil {
			r.state(at.Field("onDemandBase"), &pool.Spot.OnDemandBase)
		}
		r.state(at.Field("kubernetesVersion"), pool.Version)
		r.follows(at.Field("kubernetesVersion"), diag.At("kubernetes", "version"))
		if pool.EKS != nil {
			r.state(at.Field("managed"), pool.EKS.Managed)
		}
	}
}
