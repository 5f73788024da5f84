// Package firewall makes security groups' rules, and holds them to EC2's limits.
package firewall

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	// MostGroups is the number of security groups that a network interface can be in.
	MostGroups        = 5
	mostRules         = 60 // of a security group
	longestReason     = 255
	reasonPunctuation = ". _-:/()#,@[]+=&;{}!$*"
)

// NodeRule opens a port from one kind of machine to another.
type NodeRule struct {
	From, To         role.Kind
	Protocol         string
	FromPort, ToPort int
	Reason           string
}

func FromGroup(name string, port int, reason string) plan.Rule {
	return plan.Rule{Protocol: "tcp", FromPort: port, ToPort: port, Group: plan.Ref(plan.KindSecurityGroup, name), Reason: reason}
}

func FromRanges(cidrs []netip.Prefix, port int, reason string) []plan.Rule {
	var rules []plan.Rule
	for _, cidr := range cidrs {
		rules = append(rules, plan.Rule{Protocol: "tcp", FromPort: port, ToPort: port, CIDR: cidr, Reason: reason})
	}
	return rules
}

// InFamilies returns a rule for each family of its source. Only ICMP needs that: IPv6 has one of its own.
func InFamilies(family spec.IPFamily, rule plan.Rule) []plan.Rule {
	if rule.Protocol != "icmp" || !family.HasIPv6() || rule.CIDR.Addr().Is4() {
		return []plan.Rule{rule}
	}
	overIPv6 := rule
	overIPv6.Protocol = "icmpv6"
	if rule.Group != nil {
		return []plan.Rule{rule, overIPv6}
	}
	return []plan.Rule{overIPv6}
}

// Add drops a rule that the group has under another reason, since EC2 refuses duplicates.
func Add(group *plan.SecurityGroup, rules ...plan.Rule) {
	for _, rule := range rules {
		if !slices.ContainsFunc(group.Rules, rule.AdmitsSame) {
			group.Rules = append(group.Rules, rule)
		}
	}
}

// CheckRuleCount counts IPv4 and IPv6 apart, as EC2 does. A rule that names a group counts for both.
func CheckRuleCount(report *check.Report, at diag.Path, group *plan.SecurityGroup) {
	for _, ofOtherFamily := range []func(netip.Addr) bool{netip.Addr.Is6, netip.Addr.Is4} {
		rules := slices.DeleteFunc(slices.Clone(group.Rules), func(rule plan.Rule) bool { return ofOtherFamily(rule.CIDR.Addr()) })
		if len(rules) <= mostRules {
			continue
		}
		var shares []diag.Share
		for _, rule := range rules {
			shares = append(shares, diag.Share{Name: strconv.Quote(rule.Reason), Size: 1})
		}
		report.Errorf(at, "a security group takes %d rules, and that of %s would have %d", mostRules, group.Name, len(rules)).WithMost(shares)
		return
	}
}

// CheckReason refuses text that EC2 does not take as a rule's description.
func CheckReason(report *check.Report, at diag.Path, reason string) {
	plain := !strings.ContainsFunc(reason, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(reasonPunctuation, r)
	})
	switch {
	case !plain || len(reason) > longestReason:
		report.Errorf(at, "this becomes the rule's description, which has at most %d ASCII letters, digits and %s", longestReason, reasonPunctuation)
	case strings.Contains(reason, aws.DynamicReference):
		report.RefuseDynamicReference(at)
	}
}

// Ports checks the port and toPort fields of the rule at `at`.
func Ports(report *check.Report, at diag.Path, protocol string, port, toPort int) (from, to int) {
	switch {
	case protocol != "tcp" && protocol != "udp":
		for _, field := range []string{"port", "toPort"} {
			if report.Given(at.Field(field)) {
				report.Errorf(at.Field(field), "only tcp and udp have ports").WithNote(at.Field("protocol"), "the protocol is set here")
			}
		}
		return 0, 0
	case port == 0:
		report.Errorf(at, "a %s rule needs a port", protocol)
	case toPort != 0 && toPort < port:
		report.Errorf(at.Field("toPort"), "the range ends at %d, before it starts at %d", toPort, port)
	}
	return port, max(port, toPort)
}
