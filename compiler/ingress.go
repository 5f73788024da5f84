package compiler

import (
	"fmt"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// joinSecurityGroups puts a group's machines in the shared security group, their own, and the user's.
func (c *compilation) joinSecurityGroups(group *plan.Group, r *role.Role, shared string) {
	if shared != "" {
		group.SecurityGroups = append(group.SecurityGroups, plan.Ref(plan.KindSecurityGroup, shared))
	}
	if own := c.ownFirewall(r); len(own.Rules) > 0 {
		group.OwnFirewall = own
		group.SecurityGroups = append(group.SecurityGroups, plan.Ref(plan.KindSecurityGroup, own.Name))
	}
	// Under EKS the cluster's group takes the shared one's place.
	if room := mostSecurityGroups - 1 - min(1, len(r.Ingress)+len(r.SSH.AllowedCIDRs)); len(r.SecurityGroupIDs) > room {
		c.report.Errorf(r.At("securityGroupIDs"), "a machine can be in %d security groups, which leaves room for %d of yours, not %d",
			mostSecurityGroups, room, len(r.SecurityGroupIDs))
	}
	for i, id := range r.SecurityGroupIDs {
		repeats(c, r.At("securityGroupIDs"), r.SecurityGroupIDs, i)
		group.SecurityGroups = append(group.SecurityGroups, plan.Existing(id))
	}
}

func (c *compilation) checkKeyName(r *role.Role) {
	const longest = 255
	name := r.SSH.KeyName
	if len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		c.report.Errorf(r.At("ssh", "keyName"), "a key pair's name has at most %d ASCII characters, on one line", longest)
	}
	c.checkText(r.At("ssh", "keyName"), name)
}

func (c *compilation) ownFirewall(r *role.Role) *plan.SecurityGroup {
	own := &plan.SecurityGroup{Name: "own-" + r.Name, Description: fmt.Sprintf("Extra rules of %s", r.Name)}
	if len(r.SSH.AllowedCIDRs) > 0 {
		addRules(own, fromRanges(c.networks(r.At("ssh", "allowedCIDRs"), r.SSH.AllowedCIDRs), sshPort, "SSH")...)
	}
	for _, name := range sorted.Keys(r.Ingress) {
		s, at := r.Ingress[name], r.At("ingress", name)
		c.checkReason(at, name)
		rule := plan.Rule{Protocol: s.Protocol, Reason: name}
		rule.FromPort, rule.ToPort = c.ports(at, s.Protocol, s.Port, s.ToPort)
		if len(s.CIDRs)+len(s.SecurityGroupIDs) == 0 {
			c.report.Errorf(at, "the rule admits no one: set cidrs or securityGroupIDs")
		}
		for _, cidr := range c.networks(at.Field("cidrs"), s.CIDRs) {
			fromRange := rule
			fromRange.CIDR = cidr
			addRules(own, fromRange)
		}
		for _, id := range s.SecurityGroupIDs {
			rule.Group = plan.Existing(id)
			addRules(own, rule)
		}
	}
	if len(own.Rules) > 0 {
		c.checkRuleCount(r.At("ingress"), own)
	}
	return own
}

// ports checks the port and toPort fields of the rule at `at`.
func (c *compilation) ports(at diag.Path, protocol string, port, toPort int) (from, to int) {
	switch {
	case protocol != "tcp" && protocol != "udp":
		for _, field := range []string{"port", "toPort"} {
			if c.given(at.Field(field)) {
				c.report.Errorf(at.Field(field), "only tcp and udp have ports").WithNote(at.Field("protocol"), "the protocol is set here")
			}
		}
		return 0, 0
	case port == 0:
		c.report.Errorf(at, "a %s rule needs a port", protocol)
	case toPort != 0 && toPort < port:
		c.report.Errorf(at.Field("toPort"), "the range ends at %d, before it starts at %d", toPort, port)
	}
	return port, max(port, toPort)
}
