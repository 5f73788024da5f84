package compiler

import (
	"slices"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

func (c *compilation) mergeRoles() {
	c.plugins.Roles, c.plugins.rolePlaces = map[role.Kind]spec.Machine{}, map[role.Kind][]diag.Path{}
	held := map[role.Kind]*claim{role.Etcd: {}, role.Controller: {}, role.Worker: {}}
	for _, p := range c.plugins.all {
		for _, name := range sorted.Keys(p.Roles) {
			kind, added, at := role.Kind(name), p.Roles[name], p.At.Field("roles", name)
			c.plugins.rolePlaces[kind] = append(c.plugins.rolePlaces[kind], at)
			c.stake(held[kind], at, roleClaims(added.NodeContent, added.IAM))
			merged := c.plugins.Roles[kind]
			merged.NodeContent = added.Over(merged.NodeContent)
			merged.IAM.Statements = spec.MapOver(added.IAM.Statements, merged.IAM.Statements)
			merged.IAM.ManagedPolicyARNs = slices.Concat(merged.IAM.ManagedPolicyARNs, added.IAM.ManagedPolicyARNs)
			c.plugins.Roles[kind] = merged
		}
	}

	s := c.spec
	machines := roleClaims(s.Machines.NodeContent, s.Machines.IAM.Permissions)
	for _, kind := range []role.Kind{role.Etcd, role.Controller, role.Worker} {
		c.respect(held[kind], diag.At("machines"), machines)
	}
	c.respect(held[role.Etcd], diag.At("etcd"), roleClaims(s.Etcd.NodeContent, s.Etcd.IAM.Permissions))
	c.respect(held[role.Controller], diag.At("controllers"), roleClaims(s.Controllers.NodeContent, s.Controllers.IAM.Permissions))
	for _, name := range sorted.Keys(s.NodePools) {
		c.respect(held[role.Worker], diag.At("nodePools", name), roleClaims(s.NodePools[name].NodeContent, s.NodePools[name].IAM.Permissions))
	}
	for _, name := range sorted.Keys(s.StaticWorkers) {
		c.respect(held[role.Worker], diag.At("staticWorkers", name), roleClaims(s.StaticWorkers[name].NodeContent, spec.Permissions{}))
	}
}

// roleClaims splits a role's settings into the parts that different sources may each supply.
func roleClaims(content spec.NodeContent, iam spec.Permissions) spec.Document {
	units := spec.Document{}
	for name, unit := range content.Units {
		parts := spec.Document{"dropins": spec.DocumentOf(unit.Dropins)}
		if unit.Contents != "" {
			parts["contents"] = unit.Contents
		}
		if unit.Enabled != nil {
			parts["enabled"] = *unit.Enabled
		}
		units[name] = parts
	}
	return spec.Document{
		"files":  spec.DocumentOf(content.Files),
		"units":  units,
		"labels": spec.DocumentOf(content.Labels),
		"kubelet": spec.Document{
			"flags":        spec.DocumentOf(content.Kubelet.Flags),
			"config":       content.Kubelet.Config,
			"featureGates": spec.DocumentOf(content.Kubelet.FeatureGates),
		},
		"iam": spec.Document{"statements": spec.DocumentOf(iam.Statements)},
	}
}

func (c *compilation) mergeComponents() {
	var held claim
	merged := &c.plugins.Components
	for _, p := range c.plugins.all {
		added, at := p.Kubernetes, p.At.Field("kubernetes")
		if !c.given(at) {
			continue
		}
		c.plugins.kubernetesPlaces = append(c.plugins.kubernetesPlaces, at)
		c.stake(&held, at, componentClaims(added))
		merged.FeatureGates = spec.MapOver(added.FeatureGates, merged.FeatureGates)
		merged.APIServer = componentOver(added.APIServer, merged.APIServer)
		merged.ControllerManager = componentOver(added.ControllerManager, merged.ControllerManager)
		merged.Scheduler = componentOver(added.Scheduler, merged.Scheduler)
		merged.KubeProxy.Config = spec.DocumentOver(added.KubeProxy.Config, merged.KubeProxy.Config)
	}
	c.respect(&held, diag.At("kubernetes"), componentClaims(c.spec.Kubernetes.Components))
}

func componentOver(own, base spec.Component) spec.Component {
	return spec.Component{Flags: spec.MapOver(own.Flags, base.Flags), Volumes: spec.MapOver(own.Volumes, base.Volumes)}
}

func componentClaims(s spec.Components) spec.Document {
	component := func(s spec.Component) spec.Document {
		return spec.Document{"flags": spec.DocumentOf(s.Flags), "volumes": spec.DocumentOf(s.Volumes)}
	}
	return spec.Document{
		"featureGates":      spec.DocumentOf(s.FeatureGates),
		"apiServer":         component(s.APIServer),
		"controllerManager": component(s.ControllerManager),
		"scheduler":         component(s.Scheduler),
		"kubeProxy":         spec.Document{"config": s.KubeProxy.Config},
	}
}
