package emit

import (
	"net/netip"
	"strings"

	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/spec"
)

// describe picks from the plan what a reviewer or another tool wants to know.
func describe(p *plan.Plan) planfile.Plan {
	n := p.Network
	file := planfile.Plan{
		APIEndpoints:        map[string]planfile.Endpoint{},
		Cluster:             p.Name,
		CNI:                 n.CNI,
		DNSServiceIP:        n.DNSServiceIP,
		Etcd:                planfile.Etcd{Endpoints: append([]string{}, p.Etcd.Endpoints...), InitialCluster: p.Etcd.InitialCluster, Members: []planfile.EtcdMember{}},
		ExistingRoles:       map[string]planfile.Permissions{},
		KubernetesServiceIP: n.KubernetesServiceIP,
		KubernetesVersion:   p.Version,
		Mode:                planfile.SelfManaged,
		NodePools:           map[string]planfile.Group{},
		Partition:           p.Partition.Name,
		PodCIDR:             n.PodCIDR,
		PodIPv6CIDR:         n.PodIPv6CIDR,
		NodePrefixLength:    n.NodePrefixLength,
		Region:              p.Region,
		ServiceCIDR:         n.ServiceCIDR,
		ServiceIPv6CIDR:     n.ServiceIPv6CIDR,
		Subnets:             map[string]planfile.Subnet{},
		VPCCIDRs:            append([]netip.Prefix{}, n.CIDRs...),
	}
	if p.EKS != nil {
		file.Mode, file.ExistingCluster = planfile.EKS, p.HasExistingEKS()
	}
	if n.IPFamily.HasIPv6() {
		file.IPFamily = n.IPFamily
	}
	if p.Joining.Admits(spec.JoinByIAM) {
		file.NodeJoin, file.NodeJoinFrom = p.Joining.NodeJoin, p.Joining.NodeJoinFrom
	}
	for _, subnet := range n.Subnets {
		file.Subnets[subnet.Name] = planfile.Subnet{CIDR: subnet.CIDR, Existing: !subnet.Create, Kind: subnet.Kind, Zone: subnet.Zone}
	}
	for _, ca := range p.TrustedCAs {
		file.TrustedCAs = spec.MapOver(file.TrustedCAs, map[string]string{ca.SHA256: ca.Subject})
	}
	if n.PrivateLink != nil {
		file.PrivateLink = map[string]planfile.PrivateLink{}
		for _, endpoint := range n.PrivateLink.Endpoints {
			file.PrivateLink[string(endpoint.Service)] = planfile.PrivateLink{CalledBy: append([]string{}, endpoint.Clients...), ServiceName: endpoint.Name}
		}
	}
	for _, m := range p.Etcd.Members {
		file.Etcd.Members = append(file.Etcd.Members, planfile.EtcdMember{Hostname: m.Hostname, IP: m.IP, Name: m.Name, Subnet: m.Subnet, Zone: m.Zone})
	}
	for _, endpoint := range p.Endpoints {
		host, _ := endpoint.Host.Literal()
		file.APIEndpoints[endpoint.Name] = planfile.Endpoint{Host: host, Port: endpoint.Port, Public: endpoint.Public}
	}
	if p.Controllers != nil {
		file.Controllers = new(describeGroup(p.Controllers))
	}
	for _, pool := range p.Pools {
		group := describeGroup(&pool.Group)
		group.KubernetesVersion = pool.Version
		file.NodePools[pool.Name] = group
	}
	for _, group := range p.Groups() {
		if group.IAM.Existing() {
			file.ExistingRoles[group.Role] = describePolicy(group.IAM.Policy)
		}
	}
	return file
}

func describeGroup(g *plan.Group) planfile.Group {
	return planfile.Group{Architecture: g.Image.Architecture, InstanceTypes: g.InstanceTypes, Max: g.Max, Min: g.Min, OS: g.Image.OS, Subnets: g.Subnets}
}

func describePolicy(policy plan.Policy) planfile.Permissions {
	permissions := planfile.Permissions{ManagedPolicyARNs: policy.ManagedPolicyARNs}
	for _, s := range policy.Statements {
		statement := planfile.Statement{Actions: s.Actions, Deny: s.Deny, Reason: s.Reason, Resources: describeValues(s.Resources)}
		for _, c := range s.Conditions {
			statement.Conditions = append(statement.Conditions, planfile.Condition{Key: c.Key, Operator: c.Operator, Values: describeValues(c.Values)})
		}
		permissions.Statements = append(permissions.Statements, statement)
	}
	return permissions
}

// describeValues names in angle brackets what only a deployment knows.
func describeValues(values []plan.Value) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		for _, part := range value {
			switch part.Kind {
			case plan.KindText:
				texts[i] += part.Name
			case plan.KindExpression:
				function, _ := plainjson.Compact(part.Expression) // it was decoded from JSON
				texts[i] += "<" + function + ">"
			default:
				texts[i] += "<" + strings.TrimSpace(part.Kind.String()+" "+part.Name) + ">"
			}
		}
	}
	return texts
}
