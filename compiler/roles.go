package compiler

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// inherit lays plugins' settings over `machines`, once for all roles of a kind.
func (c *compilation) inherit() {
	machines := c.spec.Machines
	c.checkOneInstanceTypeField(diag.At("machines"))
	if !c.selfManaged() && !c.given(diag.At("machines", "os")) {
		machines.OS = spec.AL2023
	}
	c.inherited = map[role.Kind]spec.Machine{}
	for _, kind := range []role.Kind{role.Etcd, role.Controller, role.Worker} {
		added := c.plugins.Roles[kind]
		// A plugin adds to the user's policies; only a role's own list replaces them.
		added.IAM.ManagedPolicyARNs = slices.Concat(machines.IAM.ManagedPolicyARNs, added.IAM.ManagedPolicyARNs)
		c.inherited[kind] = added.Over(machines)
	}
	c.spec.Kubernetes.Components = c.plugins.Components
}

// origins lists where a role's settings come from: its own field, if it has one, then plugins, then `machines`.
func (c *compilation) origins(kind role.Kind, own ...diag.Path) role.Origins {
	return role.Origins{Input: c.spec.Input, Places: slices.Concat(own, c.plugins.rolePlaces[kind], []diag.Path{diag.At("machines")})}
}

// newRole resolves what a role inherits. If own names no architecture, newGroup finds it from the instance types.
func (c *compilation) newRole(kind role.Kind, name string, at diag.Path, own spec.Machine) *role.Role {
	if own.IAM.ManagedPolicyARNs != nil {
		own.IAM.ManagedPolicyARNs = slices.Concat(own.IAM.ManagedPolicyARNs, c.plugins.Roles[kind].IAM.ManagedPolicyARNs)
	}
	return &role.Role{
		Machine: own.Over(c.inherited[kind]),
		Origins: c.origins(kind, at),
		Kind:    kind,
		Name:    name,
		Version: c.spec.Kubernetes.Version,
	}
}

// newGroup decides what all kinds of group have in common. sharedGroup is empty under EKS.
func (c *compilation) newGroup(r *role.Role, sharedGroup string) plan.Group {
	group := plan.Group{
		Role:                 r.Name,
		At:                   r.Path(),
		SignalTimeoutMinutes: r.SignalTimeoutMinutes,
		InstanceTypes:        c.chooseInstanceTypes(r),
		Tenancy:              r.Tenancy,
		KeyName:              r.SSH.KeyName,
		MetadataHopLimit:     r.MetadataHopLimit,
		Disks:                c.disks(r),
		InstanceTags:         c.instanceTags(r, r.Name),
		IAM:                  c.machineRole(r),
	}
	group.Image = plan.Image{OS: r.OS, Architecture: r.Architecture, ID: r.ImageID}
	c.checkPinnedImage(r)
	if c.selfManaged() {
		group.Image.Lookup = c.imageLookup(r)
	}
	c.checkMachineTags(r)
	c.checkKeyName(r)
	c.joinSecurityGroups(&group, r, sharedGroup)
	return group
}

// boot gives a group its configuration, and its role what that needs.
func (c *compilation) boot(group *plan.Group, r *role.Role, boot plan.Boot) {
	group.Boot = boot
	group.IAM.Statements = slices.Concat(boot.Needs, group.IAM.Statements)
	c.checkTagCount(r, group)
}

func (c *compilation) planControlPlane() {
	kubernetes := role.Origins{Input: c.spec.Input, Places: slices.Concat([]diag.Path{diag.At("kubernetes")}, c.plugins.kubernetesPlaces)}
	workers := role.Shared{MachineSoftware: c.inherited[role.Worker].MachineSoftware, Origins: c.origins(role.Worker)}
	c.nodes = node.New(c.spec, c.plan, kubernetes, workers, &c.report)
	if !c.onHosts() {
		c.planEtcdGroups()
		c.planControllers()
	}
}

func (c *compilation) planControllers() {
	s, at := c.spec.Controllers, diag.At("controllers")
	r := c.newRole(role.Controller, "controllers", at, s.Machine)
	group := c.newGroup(r, plan.ControllersGroup)
	group.Min, group.Max = s.Count, s.Count
	c.planRollingUpdate(&group, s.RollingUpdate)
	c.place(&group, c.machineSubnets(at.Field("subnets"), s.Subnets))
	c.checkControllerSize(r, group.InstanceTypes)
	if r.MetadataHopLimit > 1 {
		c.report.Warnf(r.At("metadataHopLimit"), "any pod on a controller can then use its role, which reads the cluster's CA keys").
			WithHint("set controllers.metadataHopLimit to 1")
	}
	for _, lb := range c.plan.LoadBalancers {
		group.TargetGroups = append(group.TargetGroups, plan.Ref(plan.KindTargetGroup, lb.Name))
	}
	for _, name := range sorted.Keys(c.spec.APIEndpoints) {
		if existing := c.spec.APIEndpoints[name].Existing; existing != nil && existing.TargetGroupARN != "" {
			// Two names of one load balancer share its target group.
			if target := plan.Existing(existing.TargetGroupARN); !slices.ContainsFunc(group.TargetGroups, func(v plan.Value) bool { return slices.Equal(v, target) }) {
				group.TargetGroups = append(group.TargetGroups, target)
			}
		}
	}
	c.boot(&group, r, c.nodes.Controllers(r, group.Disks))
	c.plan.Controllers = &group
}

func (c *compilation) planRollingUpdate(group *plan.Group, s spec.RollingUpdate) {
	group.MaxBatchSize = cmp.Or(s.MaxBatchSize, 1)
	group.MinInService = max(0, min(group.Min, group.Max-1))
	if s.MinInService == nil {
		return
	}
	group.MinInService = *s.MinInService
	if group.MinInService > 0 && group.MinInService >= group.Max {
		c.report.Errorf(group.At.Field("rollingUpdate", "minInService"),
			"%d in service leaves no room to replace a machine in a group of at most %d, so the first update would fail", group.MinInService, group.Max).
			WithHint("lower it to %d, or let the group grow to %d", max(0, group.Max-1), group.MinInService+1)
	}
}
