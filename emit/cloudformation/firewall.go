package cloudformation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

func securityGroupID(name string) string {
	if strings.HasPrefix(name, "own-") {
		return "ExtraSecurityGroup" // a stack has one role, and so one of these
	}
	return "SecurityGroup" + cfn.ID(name)
}

// securityGroupHome keeps a load balancer's group beside it, so that an endpoint comes and goes in one deployment.
func (s *stack) securityGroupHome(name string) string {
	switch {
	case slices.ContainsFunc(s.plan.LoadBalancers, func(lb plan.LoadBalancer) bool { return lb.SecurityGroup == name }):
		return plan.ControlPlaneStack
	case slices.ContainsFunc(s.plan.SecurityGroups, func(g plan.SecurityGroup) bool { return g.Name == name }):
		return plan.NetworkStack
	}
	return s.Base
}

// sharedFirewall adds the groups and rules that belong in this stack, and returns the rules' IDs.
// A rule belongs with the later of the two groups that it joins.
func (s *stack) sharedFirewall() (rules []string) {
	for _, group := range s.plan.SecurityGroups {
		home := s.securityGroupHome(group.Name)
		if home == s.Base {
			s.securityGroup(group, nil)
			s.export(securityGroupID(group.Name), "The security group "+group.Name, cfn.Ref(securityGroupID(group.Name)))
		}
		for _, rule := range group.Rules {
			source, ruleHome := rule.CIDR.String(), home
			if rule.Group != nil {
				source = rule.Group[0].Name
				if s.securityGroupHome(source) == plan.ControlPlaneStack {
					ruleHome = plan.ControlPlaneStack
				}
			}
			if ruleHome != s.Base {
				continue
			}
			id := "Ingress" + cfn.ID(fmt.Sprintf("%s-%s-from-%s", group.Name, portsName(rule), source))
			properties := s.rule(rule, fromGroup)
			properties["GroupId"] = s.value(plan.Ref(plan.KindSecurityGroup, group.Name))
			s.add(id, "AWS::EC2::SecurityGroupIngress", properties)
			rules = append(rules, id)
		}
	}
	return rules
}

func portsName(rule plan.Rule) string {
	switch {
	case !hasPorts(rule):
		return "protocol" + rule.Protocol
	case rule.FromPort == rule.ToPort:
		return fmt.Sprintf("%s%d", rule.Protocol, rule.FromPort)
	}
	return fmt.Sprintf("%s%dto%d", rule.Protocol, rule.FromPort, rule.ToPort)
}

func hasPorts(rule plan.Rule) bool { return rule.Protocol == "tcp" || rule.Protocol == "udp" }

// ownFirewall adds a group that no other stack uses, with its rules in it.
func (s *stack) ownFirewall(group *plan.SecurityGroup) {
	if group == nil || s.Template.Resources[securityGroupID(group.Name)] != nil {
		return
	}
	var rules cfn.List
	for _, rule := range group.Rules {
		rules = append(rules, s.rule(rule, fromGroup))
	}
	s.securityGroup(*group, rules)
}

func (s *stack) securityGroup(group plan.SecurityGroup, rules cfn.List) {
	properties := cfn.Object{
		"GroupDescription": group.Description,
		"VpcId":            s.value(s.plan.Network.VPC),
		"Tags":             tagList(spec.MapOver(group.Tags, map[string]string{"Name": s.plan.Name + "-" + group.Name})),
	}
	setList(properties, "SecurityGroupIngress", rules)
	// EC2 lets IPv6 out of a new group only if its VPC has a range by then.
	s.afterIPv6Range(s.add(securityGroupID(group.Name), "AWS::EC2::SecurityGroup", properties))
}

// The properties that name the other group of a rule, inwards and outwards.
const (
	fromGroup = "SourceSecurityGroupId"
	toGroup   = "DestinationSecurityGroupId"
)

func (s *stack) rule(rule plan.Rule, peer string) cfn.Object {
	properties := cfn.Object{"IpProtocol": rule.Protocol, "Description": rule.Reason}
	switch {
	case hasPorts(rule):
		properties["FromPort"], properties["ToPort"] = rule.FromPort, rule.ToPort
	case rule.Protocol == "icmp" || rule.Protocol == "icmpv6":
		properties["FromPort"], properties["ToPort"] = -1, -1
	case rule.Protocol == "all":
		properties["IpProtocol"] = "-1"
	}
	switch {
	case rule.Group != nil:
		properties[peer] = s.value(rule.Group)
	case rule.CIDR.Addr().Is6():
		properties["CidrIpv6"] = rule.CIDR.String()
	default:
		properties["CidrIp"] = rule.CIDR.String()
	}
	return properties
}
