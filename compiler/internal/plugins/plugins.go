// Package plugins merges what plugins and the built-in add-ons ask for, and reports where they disagree.
package plugins

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/firewall"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/schedule"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// Hooks is what all plugins and add-ons ask for, merged.
type Hooks struct {
	Roles             map[role.Kind]role.Additions
	Components        spec.Components // with the user's own
	ComponentsOrigins role.Origins
	Firewall          []firewall.NodeRule
	ServiceAccounts   []plan.Added[spec.ServiceAccount]
	Addons            []plan.Addon
	Pods              []schedule.Pods // of the add-ons, as far as kac can tell
	Extensions        plan.Extensions // ExtendPool adds the pools'

	report  *check.Report
	cluster *spec.Cluster
	plugins []spec.Plugin
}

// Unavailable is a hook that has nothing to act on in some kind of cluster.
type Unavailable struct {
	Hook      diag.Path // below the plugin
	Why       string
	Condition string // the field of `computed` by which a plugin can tell
}

// Evaluate runs the plugins, and merges all hooks but the pools'.
// Whatever two sources both set must be equal, so their order cannot matter.
func Evaluate(report *check.Report, cluster *spec.Cluster, computed spec.Computed, unavailable []Unavailable) *Hooks {
	h := &Hooks{
		Components:        cluster.Kubernetes.Components,
		ComponentsOrigins: role.Origins{Input: cluster.Input, Places: []diag.Path{diag.At("kubernetes")}},
		report:            report,
		cluster:           cluster,
	}
	if slices.ContainsFunc(report.List, spoilsComputed) {
		return h // plugins would read values that are missing or wrong, and fail for that
	}
	computed.HasPools = len(cluster.NodePools) > 0
	all, faults := cluster.Input.Plugins(computed)
	report.List = append(report.List, faults...)
	for _, p := range all {
		for _, name := range sorted.Keys(p.Errors) {
			report.Errorf(p.At, "%s", cmp.Or(p.Errors[name], "the plugin cannot serve this cluster: "+name))
		}
		if len(p.Errors) == 0 && h.applies(p, unavailable) {
			h.plugins = append(h.plugins, p)
		}
	}

	h.mergeRoles()
	h.mergeComponents()
	h.mergeFirewall()
	h.ServiceAccounts = mergeAdded(h, "serviceAccounts", func(p spec.Plugin) map[string]spec.ServiceAccount { return p.ServiceAccounts })
	h.extendStacks()
	h.readCharts()
	h.planAddons()
	return h
}

func spoilsComputed(d *diag.Diagnostic) bool {
	return d.Severity == diag.Error && (len(d.Path) == 0 || slices.Contains([]string{"region", "network", "etcd", "controllers"}, d.Path[0]))
}

// Computed returns what plugins can read of the plan so far. The mode adds what is particular to it.
func Computed(p *plan.Plan, proxy *plan.Proxy) spec.Computed {
	n := &p.Network
	computed := spec.Computed{
		Name:             p.Name,
		Region:           p.Region,
		Partition:        p.Partition.Name,
		DNSSuffix:        p.Partition.DNSSuffix,
		Version:          p.Version,
		Minor:            p.Version.Minor(),
		ExistingVPC:      !n.CreateVPC,
		KMSKeyARN:        p.KMSKeyARN,
		ProxyEnv:         map[string]string{},
		Tags:             spec.MapOver(p.Tags, map[string]string{}),
		Bucket:           p.Bucket.Placeholder(),
		VPCCIDR:          n.CIDRs[0],
		IPFamily:         n.IPFamily,
		PodIPv6CIDR:      n.PodIPv6CIDR,
		ServiceIPv6CIDR:  n.ServiceIPv6CIDR,
		PodCIDR:          n.PodCIDR,
		NodePrefixLength: n.NodePrefixLength,
		ServiceCIDR:      n.ServiceCIDR,
		DNSServiceIP:     n.DNSServiceIP,
		Subnets:          map[string]spec.ComputedSubnet{},
		SecurityGroupIDs: map[string]spec.Expression{},
		EtcdEndpoints:    append([]string{}, p.Etcd.Endpoints...),
	}
	if proxy != nil {
		computed.ProxyEnv = proxy.Variables()
	}
	if n.VPC != nil {
		computed.VPCID = n.VPC.Placeholder()
	}
	for _, subnet := range n.Subnets {
		computed.Subnets[subnet.Name] = spec.ComputedSubnet{ID: subnet.ID.Placeholder(), Zone: subnet.Zone, CIDR: subnet.CIDR, Kind: subnet.Kind}
	}
	return computed
}

// applies reports whether the cluster has all that the plugin's hooks act on.
func (h *Hooks) applies(p spec.Plugin, unavailable []Unavailable) bool {
	applies := true
	for _, u := range unavailable {
		if at := p.At.Field(u.Hook...); h.report.Given(at) {
			applies = false
			h.report.Errorf(at, "%s", u.Why).WithHint("a plugin for both kinds of cluster puts this under `if !computed.%s`", u.Condition)
		}
	}
	return applies
}

func (h *Hooks) mergeFirewall() {
	var rules []firewall.NodeRule
	for _, p := range h.plugins {
		for _, reason := range sorted.Keys(p.Firewall) {
			s, at := p.Firewall[reason], p.At.Field("firewall", reason)
			firewall.CheckReason(h.report, at, reason)
			if len(s.From) == 0 || len(s.To) == 0 {
				h.report.Errorf(at, "the rule opens nothing: from and to each need a kind of machine")
			}
			fromPort, toPort := firewall.Ports(h.report, at, s.Protocol, s.Port, s.ToPort)
			for _, from := range s.From {
				for _, to := range s.To {
					rules = append(rules, firewall.NodeRule{From: role.Kind(from), To: role.Kind(to), Protocol: s.Protocol, FromPort: fromPort, ToPort: toPort, Reason: reason})
				}
			}
		}
	}
	// Of two rules that differ only in their reasons the first is kept, whatever the plugins are called.
	slices.SortStableFunc(rules, func(a, b firewall.NodeRule) int { return cmp.Compare(a.Reason, b.Reason) })
	h.Firewall = rules
}
