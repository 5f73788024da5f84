package cloud

import (
	"fmt"
	"slices"
	"strings"
)

type ingress struct {
	GroupID, SourceSecurityGroupID, CidrIP, CidrIPv6, IPProtocol string
	FromPort, ToPort                                             int
}

func (c *Cloud) ingressRules() []ingress {
	rules := slices.Clone(c.granted)
	for _, r := range c.ofType(ingressType) {
		rules = append(rules, read[ingress](r))
	}
	for _, group := range c.ofType(securityGroupType) {
		for _, rule := range read[struct{ SecurityGroupIngress []ingress }](group).SecurityGroupIngress {
			rule.GroupID = group.id
			rules = append(rules, rule)
		}
	}
	return rules
}

// filter turns the security groups into nftables rules. Like them it keeps state, and drops without a word.
func (c *Cloud) filter() error {
	// Load balancers have their addresses in the sandbox itself, and only IPv4 ones.
	lines := append([]string{"flush ruleset"}, c.table("ip", "forward", "input", "output")...)
	if len(c.ipv6) > 0 {
		lines = append(lines, c.table("ip6", "forward")...)
	}
	return c.host.Filter(strings.Join(lines, "\n") + "\n")
}

// table holds the rules of one family, by nftables' name for it. A rule that names a group is in both.
func (c *Cloud) table(family string, hooks ...string) []string {
	members := map[string][]string{}
	var guarded []string
	for ip, groups := range c.interfaces {
		if family == "ip6" {
			if ip = c.ipv6[ip]; !ip.IsValid() {
				continue
			}
		}
		guarded = append(guarded, ip.String())
		for _, group := range groups {
			members[group] = append(members[group], ip.String())
		}
	}

	lines := []string{"table " + family + " groups {", "chain ingress {", "ct state established,related accept"}
	for _, rule := range c.ingressRules() {
		to, from := members[rule.GroupID], members[rule.SourceSecurityGroupID]
		if cidr := map[string]string{"ip": rule.CidrIP, "ip6": rule.CidrIPv6}[family]; cidr != "" {
			from = []string{cidr}
		}
		if len(to) > 0 && len(from) > 0 {
			lines = append(lines, fmt.Sprintf("%[1]s daddr %[2]s %[1]s saddr %[3]s %[4]s accept", family, set(to), set(from), rule.match()))
		}
	}
	if len(guarded) > 0 {
		lines = append(lines, family+" daddr "+set(guarded)+" drop")
	}
	lines = append(lines, "}")
	for _, hook := range hooks {
		lines = append(lines, fmt.Sprintf("chain %s { type filter hook %[1]s priority 0; jump ingress; }", hook))
	}
	return append(lines, "}")
}

func set(addresses []string) string {
	return "{ " + strings.Join(slices.Sorted(slices.Values(addresses)), ", ") + " }"
}

func (rule ingress) match() string {
	switch rule.IPProtocol {
	case "-1":
		return ""
	case "tcp", "udp":
		return fmt.Sprintf("%s dport %d-%d", rule.IPProtocol, rule.FromPort, rule.ToPort)
	case "icmp":
		return "meta l4proto 1"
	case "icmpv6":
		return "meta l4proto 58"
	}
	return "meta l4proto " + rule.IPProtocol
}
