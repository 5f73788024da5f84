package firewall

import (
	"fmt"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

const sshPort = 22

// Join puts a group's machines in the shared security group, their own, and the user's.
func Join(report *check.Report, group *plan.Group, r *role.Role, shared plan.Value) {
	group.SecurityGroups = []plan.Value{shared}
	if own := ownGroup(report, r); len(own.Rules) > 0 {
		group.OwnFirewall = own
		group.SecurityGroups = append(group.SecurityGroups, plan.Ref(plan.KindSecurityGroup, own.Name))
	}
	if room := MostGroups - 1 - min(1, len(r.Ingress)+len(r.SSH.AllowedCIDRs)); len(r.SecurityGroupIDs) > room {
		report.Errorf(r.At("securityGroupIDs"), "a machine can be in %d security groups, which leaves room for %d of yours, not %d",
			MostGroups, room, len(r.SecurityGroupIDs))
	}
	for i, id := range r.SecurityGroupIDs {
		check.Repeats(report, r.At("securityGroupIDs"), r.SecurityGroupIDs, i)
		group.SecurityGroups = append(group.SecurityGroups, plan.Existing(id))
	}
}

func ownGroup(report *check.Report, r *role.Role) *plan.SecurityGroup {
	own := &plan.SecurityGroup{Name: "own-" + r.Name, Description: fmt.Sprintf("Extra rules of %s", r.Name)}
	if len(r.SSH.AllowedCIDRs) > 0 {
		Add(own, FromRanges(report.CheckRanges(r.At("ssh", "allowedCIDRs"), r.SSH.AllowedCIDRs), sshPort, "SSH")...)
	}
	for _, name := range sorted.Keys(r.Ingress) {
		s, at := r.Ingress[name], r.At("ingress", name)
		CheckReason(report, at, name)
		rule := plan.Rule{Protocol: s.Protocol, Reason: name}
		rule.FromPort, rule.ToPort = Ports(report, at, s.Protocol, s.Port, s.ToPort)
		if len(s.CIDRs)+len(s.SecurityGroupIDs) == 0 {
			report.Errorf(at, "the rule admits no one: set cidrs or securityGroupIDs")
		}
		for _, cidr := range report.CheckRanges(at.Field("cidrs"), s.CIDRs) {
			fromRange := rule
			fromRange.CIDR = cidr
			Add(own, InFamilies(report.IPFamily, fromRange)...)
		}
		for _, id := range s.SecurityGroupIDs {
			rule.Group = plan.Existing(id)
			Add(own, InFamilies(report.IPFamily, rule)...)
		}
	}
	if len(own.Rules) > 0 {
		CheckRuleCount(report, r.At("ingress"), own)
	}
	return own
}
