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

// pluginHooks is what all plugins and add-ons ask for, merged.
type pluginHooks struct {
	Roles           map[role.Kind]spec.Machine
	Components      spec.Components // with the user's own
	Firewall        []nodeRule
	ServiceAccounts map[string]serviceAccount

	all              []spec.Plugin
	rolePlaces       map[role.Kind][]diag.Path // the plugins' fields that each kind of role inherits from
	kubernetesPlaces []diag.Path               // the plugins' `kubernetes` fields
}

// nodeRule opens a port from one kind of machine to another.
type nodeRule struct {
	From, To         role.Kind
	Protocol         string
	FromPort, ToPort int
	Reason           string
}

// evaluatePlugins merges all hooks but the pools'. Whatever two sources both set must be equal, so their order cannot matter.
func (c *compilation) evaluatePlugins() {
	c.plugins.Components = c.spec.Kubernetes.Components
	if slices.ContainsFunc(c.report, spoilsComputed) {
		return // plugins would read values that are missing or wrong, and fail for that
	}
	plugins, faults := c.spec.Input.Plugins(c.computed())
	c.report = append(c.report, faults...)
	for _, p := range plugins {
		for _, name := range sorted.Keys(p.Errors) {
			c.report.Errorf(p.At, "%s", cmp.Or(p.Errors[name], "the plugin cannot serve this cluster: "+name))
		}
		if len(p.Errors) == 0 && c.hooksApply(p) {
			c.plugins.all = append(c.plugins.all, p)
		}
	}

	c.mergeRoles()
	c.mergeComponents()
	c.mergeFirewall()
	c.mergeServiceAccounts()
	c.extendStacks()
	c.planAddons()
}

func spoilsComputed(d *diag.Diagnostic) bool {
	return d.Severity == diag.Error && (len(d.Path) == 0 || slices.Contains([]string{"region", "network", "etcd", "controllers"}, d.Path[0]))
}

func (c *compilation) computed() spec.Computed {
	n := &c.plan.Network
	computed := spec.Computed{
		Name:             c.plan.Name,
		Region:           c.plan.Region,
		Partition:        c.plan.Partition.Name,
		DNSSuffix:        c.plan.Partition.DNSSuffix,
		Version:          c.plan.Version,
		Minor:            c.plan.Version.Minor(),
		EKS:              !c.selfManaged(),
		ExistingHosts:    c.onHosts(),
		ExistingVPC:      !n.CreateVPC,
		KMSKeyARN:        c.plan.KMSKeyARN,
		ProxyEnv:         c.proxyEnv(),
		Bucket:           c.plan.Bucket.Placeholder(),
		VPCCIDR:          c.spec.Network.CIDR,
		PodCIDR:          n.PodCIDR,
		NodePrefixLength: n.NodePrefixLength,
		ServiceCIDR:      n.ServiceCIDR,
		DNSServiceIP:     n.DNSServiceIP,
		Subnets:          map[string]spec.ComputedSubnet{},
		SecurityGroupIDs: map[string]spec.Expression{},
		EtcdEndpoints:    append([]string{}, c.plan.Etcd.Endpoints...),
	}
	if n.VPC != nil {
		computed.VPCID = n.VPC.Placeholder()
	}
	for _, subnet := range n.Subnets {
		computed.Subnets[subnet.Name] = spec.ComputedSubnet{ID: subnet.ID.Placeholder(), Zone: subnet.Zone, CIDR: subnet.CIDR, Kind: subnet.Kind}
	}
	for _, group := range []string{plan.EtcdGroup, plan.ControllersGroup, plan.WorkersGroup} {
		if c.selfManaged() && !c.needsNoVPC() && (group == plan.WorkersGroup || !c.onHosts()) {
			computed.SecurityGroupIDs[group] = plan.Ref(plan.KindSecurityGroup, group).Placeholder()
		}
	}
	return computed
}

// podIdentityAgent is where pods on EKS fetch their credentials.
const podIdentityAgent = "169.254.170.23"

func (c *compilation) proxyEnv() map[string]string {
	proxy := node.Proxy(c.spec, c.plan)
	if proxy == nil {
		return map[string]string{}
	}
	if !c.selfManaged() {
		proxy.Direct = append(proxy.Direct, podIdentityAgent)
	}
	return proxy.Variables()
}

// hooksApply refuses the hooks that have nothing to act on in this kind of cluster.
func (c *compilation) hooksApply(p spec.Plugin) bool {
	applies := true
	refuse := func(why, condition string, fields ...string) {
		if c.given(p.At.Field(fields...)) {
			applies = false
			c.report.Errorf(p.At.Field(fields...), "%s", why).WithHint("a plugin for both kinds of cluster puts this under `if !computed.%s`", condition)
		}
	}
	switch {
	case !c.selfManaged():
		refuse("EKS runs etcd, so the cluster has no etcd machines", "eks", "roles", "etcd")
		refuse("EKS runs etcd, so the cluster has no etcd stack", "eks", "stacks", "etcd")
		refuse("EKS runs the control plane, so the cluster has no controllers", "eks", "roles", "controllers")
		refuse("EKS runs the Kubernetes components, and takes no settings for them", "eks", "kubernetes")
		refuse("on EKS the cluster's security group lets nodes and the control plane reach each other on all ports", "eks", "firewall")
	case c.onHosts():
		refuse("existing hosts run etcd, so the cluster has no etcd stack", "existingHosts", "stacks", "etcd")
		refuse("etcd runs on the existing hosts, which take roles.controllers", "existingHosts", "roles", "etcd")
		refuse("kac makes no IAM role for existing hosts", "existingHosts", "roles", "controllers", "iam")
		if c.needsNoVPC() {
			refuse("every machine exists already, so the cluster has no network stack", "existingHosts", "stacks", "network")
		}
	}
	return applies
}

func (c *compilation) mergeFirewall() {
	var rules []nodeRule
	for _, p := range c.plugins.all {
		for _, reason := range sorted.Keys(p.Firewall) {
			s, at := p.Firewall[reason], p.At.Field("firewall", reason)
			c.checkReason(at, reason)
			if len(s.From) == 0 || len(s.To) == 0 {
				c.report.Errorf(at, "the rule opens nothing: from and to each need a kind of machine")
			}
			fromPort, toPort := c.ports(at, s.Protocol, s.Port, s.ToPort)
			for _, from := range s.From {
				for _, to := range s.To {
					rules = append(rules, nodeRule{From: role.Kind(from), To: role.Kind(to), Protocol: s.Protocol, FromPort: fromPort, ToPort: toPort, Reason: reason})
				}
			}
		}
	}
	// Of two rules that differ only in their reasons the first is kept, whatever the plugins are called.
	slices.SortStableFunc(rules, func(a, b nodeRule) int { return cmp.Compare(a.Reason, b.Reason) })
	c.plugins.Firewall = rules
}

func (c *compilation) mergeServiceAccounts() {
	c.plugins.ServiceAccounts = map[string]serviceAccount{}
	for _, account := range mergeAdded(c, "serviceAccounts", func(p spec.Plugin) map[string]spec.ServiceAccount { return p.ServiceAccounts }) {
		c.plugins.ServiceAccounts[account.Name] = serviceAccount{account.Value, account.At}
	}
}
