package selfmanaged

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/firewall"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

const kubeletPort = 10250

// planFirewall makes the groups that roles share. They do not depend on the pools, so a pool edit leaves them alone.
func (c *cluster) planFirewall(fromPlugins []firewall.NodeRule) {
	const etcd, controllers, workers = plan.EtcdGroup, plan.ControllersGroup, plan.WorkersGroup
	if c.needsNoVPC() {
		return
	}
	// The cloud controller needs exactly one group with this tag on each node.
	nodeTags := map[string]string{tags.OfCluster(c.report.Cluster): "owned"}
	c.addSecurityGroup(workers, "Kubernetes workers", nodeTags)
	if !c.onHosts() {
		c.addSecurityGroup(controllers, "Kubernetes controllers", nodeTags)
		c.addSecurityGroup(etcd, "etcd members", nil)
	}
	for _, lb := range c.plan.LoadBalancers {
		c.addSecurityGroup(lb.SecurityGroup, "Load balancer of the Kubernetes API", nil)
	}

	rules := []firewall.NodeRule{
		tcpRule(role.Controller, role.Etcd, plan.EtcdClientPort, "API servers keep their state in etcd"),
		tcpRule(role.Etcd, role.Etcd, plan.EtcdPeerPort, "etcd members replicate to each other"),
		tcpRule(role.Etcd, role.Etcd, plan.EtcdClientPort, "A new member asks the others to admit it"),
		tcpRule(role.Worker, role.Controller, plan.APIServerPort, "Pods on workers reach the kubernetes Service"),
		tcpRule(role.Controller, role.Controller, plan.APIServerPort, "Pods on controllers reach the kubernetes Service"),
		tcpRule(role.Controller, role.Controller, kubeletPort, "API servers call kubelets for logs and exec"),
		tcpRule(role.Controller, role.Worker, kubeletPort, "API servers call kubelets for logs and exec"),
	}
	rules = append(rules, fromPlugins...)
	for _, r := range rules {
		if c.securityGroup(string(r.From)) != nil {
			rule := plan.Rule{Protocol: r.Protocol, FromPort: r.FromPort, ToPort: r.ToPort, Group: plan.Ref(plan.KindSecurityGroup, string(r.From)), Reason: r.Reason}
			c.admit(string(r.To), firewall.InFamilies(c.report.IPFamily, rule)...)
		}
	}
	c.admitAPIClients()
	c.admitHosts(rules)

	for i := range c.plan.SecurityGroups {
		group := &c.plan.SecurityGroups[i]
		at := diag.At("network")
		if name, ok := strings.CutPrefix(group.Name, "lb-api-"); ok {
			at = endpointField(name, "allowedCIDRs")
		}
		firewall.CheckRuleCount(c.report, at, group)
	}
}

func tcpRule(from, to role.Kind, port int, reason string) firewall.NodeRule {
	return firewall.NodeRule{From: from, To: to, Protocol: "tcp", FromPort: port, ToPort: port, Reason: reason}
}

// admitAPIClients filters clients at the load balancers: controllers see only the load balancers' addresses.
func (c *cluster) admitAPIClients() {
	for _, lb := range c.plan.LoadBalancers {
		c.admit(plan.ControllersGroup, firewall.FromGroup(lb.SecurityGroup, plan.APIServerPort, "The load balancer forwards to API servers and checks them"))
		if lb.Name == plan.NodesLoadBalancer {
			c.admit(lb.SecurityGroup,
				firewall.FromGroup(plan.ControllersGroup, lb.Port, "Controllers reach the API"),
				firewall.FromGroup(plan.WorkersGroup, lb.Port, "Workers reach the API"))
		}
	}
	for _, endpoint := range c.plan.Endpoints {
		s, declared := c.spec.APIEndpoints[endpoint.Name]
		allowed := c.report.CheckRanges(endpointField(endpoint.Name, "allowedCIDRs"), s.AllowedCIDRs)
		switch {
		case s.AllowedCIDRs != nil:
		case endpoint.Public:
			allowed = c.plan.Network.Everyone()
		default:
			allowed = c.plan.Network.CIDRs
		}
		switch {
		case declared && s.Existing == nil:
			c.admit("lb-"+endpoint.LoadBalancer, firewall.FromRanges(allowed, endpoint.Port, "People reach the API")...)
			// An address that admits no one would only keep clients waiting before they try the other.
			i := slices.IndexFunc(c.plan.LoadBalancers, func(lb plan.LoadBalancer) bool { return lb.Name == endpoint.LoadBalancer })
			c.plan.LoadBalancers[i].DualStack = slices.ContainsFunc(allowed, func(cidr netip.Prefix) bool { return cidr.Addr().Is6() })
		case declared && s.Existing.TargetGroupARN != "":
			c.admit(plan.ControllersGroup, firewall.FromRanges(allowed, plan.APIServerPort, "An existing load balancer forwards to API servers")...)
		}
	}
}

// admitHosts lets existing machines, which are in none of kac's security groups, in by their addresses.
func (c *cluster) admitHosts(rules []firewall.NodeRule) {
	for _, host := range c.plan.Hosts {
		from, kind := netip.PrefixFrom(host.PrivateAddress, host.PrivateAddress.BitLen()), role.Worker
		if host.ControlPlane {
			kind = role.Controller
		}
		for _, r := range rules {
			if r.From == kind {
				c.admit(string(r.To), plan.Rule{Protocol: r.Protocol, FromPort: r.FromPort, ToPort: r.ToPort, CIDR: from, Reason: r.Reason})
			}
		}
		c.admit("lb-"+plan.NodesLoadBalancer, firewall.FromRanges([]netip.Prefix{from}, plan.APIServerPort, "An existing host reaches the API")...)
	}
}

func (c *cluster) addSecurityGroup(name, description string, tags map[string]string) {
	c.plan.SecurityGroups = append(c.plan.SecurityGroups, plan.SecurityGroup{Name: name, Description: description, Tags: tags})
}

func (c *cluster) securityGroup(name string) *plan.SecurityGroup {
	if i := slices.IndexFunc(c.plan.SecurityGroups, func(g plan.SecurityGroup) bool { return g.Name == name }); i >= 0 {
		return &c.plan.SecurityGroups[i]
	}
	return nil
}

// admit adds rules to a shared group, if the cluster has that group.
func (c *cluster) admit(name string, rules ...plan.Rule) {
	if group := c.securityGroup(name); group != nil {
		firewall.Add(group, rules...)
	}
}
