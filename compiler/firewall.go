package compiler

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

const (
	kubeletPort = 10250
	sshPort     = 22

	mostRules          = 60 // of a security group
	mostSecurityGroups = 5  // of a network interface
	longestReason      = 255
	reasonPunctuation  = ". _-:/()#,@[]+=&;{}!$*"
)

func fromGroup(name string, port int, reason string) plan.Rule {
	return plan.Rule{Protocol: "tcp", FromPort: port, ToPort: port, Group: plan.Ref(plan.KindSecurityGroup, name), Reason: reason}
}

func fromRanges(cidrs []netip.Prefix, port int, reason string) []plan.Rule {
	var rules []plan.Rule
	for _, cidr := range cidrs {
		rules = append(rules, plan.Rule{Protocol: "tcp", FromPort: port, ToPort: port, CIDR: cidr, Reason: reason})
	}
	return rules
}

// planFirewall makes the groups that roles share. They do not depend on the pools, so a pool edit leaves them alone.
func (c *compilation) planFirewall() {
	const etcd, controllers, workers = plan.EtcdGroup, plan.ControllersGroup, plan.WorkersGroup
	if c.needsNoVPC() {
		return
	}
	// The cloud controller needs exactly one group with this tag on each node.
	nodeTags := map[string]string{c.clusterTag(): "owned"}
	c.addSecurityGroup(workers, "Kubernetes workers", nodeTags)
	if !c.onHosts() {
		c.addSecurityGroup(controllers, "Kubernetes controllers", nodeTags)
		c.addSecurityGroup(etcd, "etcd members", nil)
	}
	for _, lb := range c.plan.LoadBalancers {
		c.addSecurityGroup(lb.SecurityGroup, "Load balancer of the Kubernetes API", nil)
	}

	rules := []nodeRule{
		tcpRule(role.Controller, role.Etcd, plan.EtcdClientPort, "API servers keep their state in etcd"),
		tcpRule(role.Etcd, role.Etcd, plan.EtcdPeerPort, "etcd members replicate to each other"),
		tcpRule(role.Etcd, role.Etcd, plan.EtcdClientPort, "A new member asks the others to admit it"),
		tcpRule(role.Worker, role.Controller, plan.APIServerPort, "Pods on workers reach the kubernetes Service"),
		tcpRule(role.Controller, role.Controller, plan.APIServerPort, "Pods on controllers reach the kubernetes Service"),
		tcpRule(role.Controller, role.Controller, kubeletPort, "API servers call kubelets for logs and exec"),
		tcpRule(role.Controller, role.Worker, kubeletPort, "API servers call kubelets for logs and exec"),
	}
	rules = append(rules, c.plugins.Firewall...)
	for _, r := range rules {
		if c.securityGroup(string(r.From)) != nil {
			c.admit(string(r.To), plan.Rule{Protocol: r.Protocol, FromPort: r.FromPort, ToPort: r.ToPort, Group: plan.Ref(plan.KindSecurityGroup, string(r.From)), Reason: r.Reason})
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
		c.checkRuleCount(at, group)
	}
}

func tcpRule(from, to role.Kind, port int, reason string) nodeRule {
	return nodeRule{From: from, To: to, Protocol: "tcp", FromPort: port, ToPort: port, Reason: reason}
}

// admitAPIClients filters clients at the load balancers: controllers see only the load balancers' addresses.
func (c *compilation) admitAPIClients() {
	for _, lb := range c.plan.LoadBalancers {
		c.admit(plan.ControllersGroup, fromGroup(lb.SecurityGroup, plan.APIServerPort, "The load balancer forwards to API servers and checks them"))
		if lb.Name == plan.NodesLoadBalancer {
			c.admit(lb.SecurityGroup,
				fromGroup(plan.ControllersGroup, lb.Port, "Controllers reach the API"),
				fromGroup(plan.WorkersGroup, lb.Port, "Workers reach the API"))
		}
	}
	for _, endpoint := range c.plan.Endpoints {
		s, declared := c.spec.APIEndpoints[endpoint.Name]
		allowed := c.networks(endpointField(endpoint.Name, "allowedCIDRs"), s.AllowedCIDRs)
		switch {
		case s.AllowedCIDRs != nil:
		case endpoint.Public:
			allowed = []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)}
		default:
			allowed = c.plan.Network.CIDRs
		}
		switch {
		case declared && s.Existing == nil:
			c.admit("lb-"+endpoint.LoadBalancer, fromRanges(allowed, endpoint.Port, "People reach the API")...)
		case declared && s.Existing.TargetGroupARN != "":
			c.admit(plan.ControllersGroup, fromRanges(allowed, plan.APIServerPort, "An existing load balancer forwards to API servers")...)
		}
	}
}

func (c *compilation) addSecurityGroup(name, description string, tags map[string]string) {
	c.plan.SecurityGroups = append(c.plan.SecurityGroups, plan.SecurityGroup{Name: name, Description: description, Tags: tags})
}

func (c *compilation) securityGroup(name string) *plan.SecurityGroup {
	if i := slices.IndexFunc(c.plan.SecurityGroups, func(g plan.SecurityGroup) bool { return g.Name == name }); i >= 0 {
		return &c.plan.SecurityGroups[i]
	}
	return nil
}

// admit adds rules to a shared group, if the cluster has that group.
func (c *compilation) admit(name string, rules ...plan.Rule) {
	if group := c.securityGroup(name); group != nil {
		addRules(group, rules...)
	}
}

// addRules drops a rule that the group has under another reason, since EC2 refuses duplicates.
func addRules(group *plan.SecurityGroup, rules ...plan.Rule) {
	for _, rule := range rules {
		if !slices.ContainsFunc(group.Rules, rule.AdmitsSame) {
			group.Rules = append(group.Rules, rule)
		}
	}
}

func (c *compilation) checkRuleCount(at diag.Path, group *plan.SecurityGroup) {
	if len(group.Rules) > mostRules {
		c.report.Errorf(at, "a security group takes %d rules, and that of %s would have %d", mostRules, group.Name, len(group.Rules))
	}
}

// checkReason refuses text that EC2 does not take as a rule's description.
func (c *compilation) checkReason(at diag.Path, reason string) {
	plain := !strings.ContainsFunc(reason, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(reasonPunctuation, r)
	})
	switch {
	case !plain || len(reason) > longestReason:
		c.report.Errorf(at, "this becomes the rule's description, which has at most %d ASCII letters, digits and %s", longestReason, reasonPunctuation)
	case strings.Contains(reason, aws.DynamicReference):
		c.refuseDynamicReference(at)
	}
}
