package cloudformation

import (
	"slices"
	"strconv"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

func loadBalancerID(name string) string { return "LoadBalancer" + cfn.ID(name) }

// targetGroupID changes with an endpoint's scheme. A new scheme replaces the load balancer, and a
// target group cannot serve the new one while the old one still has it.
func (s *stack) targetGroupID(name string) string {
	if slices.ContainsFunc(s.plan.LoadBalancers, func(lb plan.LoadBalancer) bool { return lb.Name == name && !lb.Public }) && name != plan.NodesLoadBalancer {
		return "InternalTargetGroup" + cfn.ID(name)
	}
	return "TargetGroup" + cfn.ID(name)
}

func (b *builder) controlPlane() {
	s := b.newStack(plan.ControlPlaneStack, "The control plane", diag.At("controllers"))
	s.after(plan.NetworkStack)
	s.after(plan.EtcdStack)
	// Controllers use the load balancer as they start, so it must work first.
	reachable := s.sharedFirewall()
	for _, lb := range b.plan.LoadBalancers {
		reachable = append(reachable, s.loadBalancer(lb))
	}
	s.serviceAccountRoles()
	if group := b.plan.Controllers; group != nil {
		s.machines(cfn.GroupPrefix(group.Role), group, s.stub(group)).DependsOn = reachable
	}
	for _, host := range b.plan.Hosts {
		for _, setting := range host.Boot.Settings {
			if _, known := setting.Value.Literal(); !known {
				s.output(cfn.SettingOutput(setting.Name), "The setting "+setting.Name+" of existing hosts", s.value(setting.Value))
			}
		}
	}
}

// loadBalancer returns the ID of the listener, the last of its parts to be made.
func (s *stack) loadBalancer(lb plan.LoadBalancer) string {
	id, scheme := loadBalancerID(lb.Name), "internal"
	if lb.Public {
		scheme = "internet-facing"
	}
	balancer := s.add(id, "AWS::ElasticLoadBalancingV2::LoadBalancer", cfn.Object{
		"Type":           "network",
		"Scheme":         scheme,
		"Subnets":        s.subnetIDs(lb.Subnets),
		"SecurityGroups": cfn.List{s.value(plan.Ref(plan.KindSecurityGroup, lb.SecurityGroup))},
		// There can be more zones than controllers.
		"LoadBalancerAttributes": tagList(map[string]string{"load_balancing.cross_zone.enabled": "true"}),
	})
	if lb.DualStack {
		balancer.Properties["IpAddressType"] = "dualstack"
	}
	targets := s.add(s.targetGroupID(lb.Name), "AWS::ElasticLoadBalancingV2::TargetGroup", cfn.Object{
		"VpcId":                      s.value(s.plan.Network.VPC),
		"Protocol":                   "TCP",
		"Port":                       plan.APIServerPort,
		"TargetType":                 "instance",
		"HealthCheckProtocol":        lb.HealthCheck.Protocol,
		"HealthCheckIntervalSeconds": lb.HealthCheck.IntervalSeconds,
		"HealthyThresholdCount":      lb.HealthCheck.HealthyAfter,
		"UnhealthyThresholdCount":    lb.HealthCheck.UnhealthyAfter,
		"TargetGroupAttributes": tagList(map[string]string{
			// With the client's address kept, a controller could not reach itself through the load balancer.
			"preserve_client_ip.enabled":                          "false",
			"deregistration_delay.timeout_seconds":                strconv.Itoa(lb.DrainSeconds),
			"deregistration_delay.connection_termination.enabled": "true",
		}),
	})
	setIf(targets.Properties, "HealthCheckPath", lb.HealthCheck.Path)
	listener := "Listener" + cfn.ID(lb.Name)
	s.add(listener, "AWS::ElasticLoadBalancingV2::Listener", cfn.Object{
		"LoadBalancerArn": cfn.Ref(id),
		"Protocol":        "TCP",
		"Port":            lb.Port,
		"DefaultActions":  cfn.List{cfn.Object{"Type": "forward", "TargetGroupArn": cfn.Ref(s.targetGroupID(lb.Name))}},
	})
	if lb.HostedZoneID != "" {
		s.alias("Record", "A", lb)
		if lb.DualStack {
			s.alias("IPv6Record", "AAAA", lb)
		}
	}
	s.export(cfn.LoadBalancerOutput(lb.Name), "The DNS name of the load balancer "+lb.Name, cfn.GetAtt(id, "DNSName"))
	return listener
}

func (s *stack) alias(prefix, recordType string, lb plan.LoadBalancer) {
	id := loadBalancerID(lb.Name)
	s.add(prefix+cfn.ID(lb.Name), "AWS::Route53::RecordSet", cfn.Object{
		"HostedZoneId": lb.HostedZoneID,
		"Name":         lb.DNSName + ".",
		"Type":         recordType,
		"AliasTarget":  cfn.Object{"DNSName": cfn.GetAtt(id, "DNSName"), "HostedZoneId": cfn.GetAtt(id, "CanonicalHostedZoneID")},
	})
}

func (s *stack) serviceAccountRoles() {
	if len(s.plan.ServiceAccountRoles) == 0 {
		return
	}
	issuer := s.plan.Issuer.Host
	s.add("OIDCProvider", "AWS::IAM::OIDCProvider", cfn.Object{
		"Url":          s.value(plan.Join(plan.Text("https://"), issuer)),
		"ClientIdList": cfn.List{"sts.amazonaws.com"},
	})
	for _, account := range s.plan.ServiceAccountRoles {
		s.serviceAccountRole(account, webIdentityTrust(cfn.Ref("OIDCProvider"), s.value(issuer), account))
	}
}

func (s *stack) serviceAccountRole(account plan.ServiceAccountRole, trust any) {
	id := cfn.ServiceAccountRoleOutput(account.Name)
	var arn any = cfn.GetAtt(id, "Arn")
	if account.Existing != nil {
		arn = s.value(account.Existing)
	} else {
		s.role(id, trust, account.Policy).At = account.At
	}
	s.export(id, "The role of the service account "+account.Namespace+"/"+account.ServiceAccount, arn)
	output := s.Template.Outputs[id]
	output.At = account.At
	s.Template.Outputs[id] = output
}
