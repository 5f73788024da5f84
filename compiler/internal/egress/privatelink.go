package egress

import (
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/firewall"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const httpsPort = 443

func field(fields ...string) diag.Path { return network.Field("privateLink").Field(fields...) }

func (e *planner) planPrivateLink() {
	s, n := e.cluster.Network.PrivateLink, &e.plan.Network
	e.checkExisting(s.Existing)
	names, clients := e.namedEndpoints(s.Services), map[aws.Service][]string{}
	for _, client := range e.plan.Clients {
		for _, service := range client.Services {
			clients[service] = append(clients[service], client.Name)
		}
	}
	for service := range clients {
		if service != aws.S3 && names[service] == "" && service.HasEndpoint(e.plan.Region) && !e.hasOwnEndpoint(service) {
			names[service], _ = service.EndpointName(e.plan.Region)
		}
	}
	if len(names) == 0 {
		e.report.Refuse(field(), "kac makes no endpoint here", "subnets")
		if len(clients) == 0 && !e.report.HasErrors() {
			e.report.Errorf(field(), "the cluster has no machines in the VPC that call AWS").WithHint("name what needs an endpoint in services")
		}
		return
	}

	link := &plan.PrivateLink{Firewall: plan.SecurityGroup{Name: "private-link", Description: "Interface endpoints of AWS services"}}
	for _, service := range slices.Sorted(maps.Keys(names)) {
		link.Endpoints = append(link.Endpoints, plan.InterfaceEndpoint{Service: service, Name: names[service], Clients: sorted.Set(clients[service])})
	}
	// The whole VPC resolves a service's name to its endpoint, so admitting only the cluster would cut the rest off.
	firewall.Add(&link.Firewall, firewall.FromRanges(n.CIDRs, httpsPort, "The VPC calls AWS")...)
	link.Subnets = e.endpointSubnets(s.Subnets, len(link.Endpoints))
	n.PrivateLink = link
}

func (e *planner) checkExisting(existing []string) {
	var known []string
	for _, service := range aws.Services() {
		known = append(known, string(service))
	}
	for i, name := range existing {
		if !check.Repeats(e.report, field("existing"), existing, i) && !slices.Contains(known, name) {
			d := e.report.Errorf(field("existing").Index(i), "kac makes no endpoint for %s unasked, so there is none to leave out", name)
			if !d.Suggest(name, known) {
				d.WithHint("it knows %s", strings.Join(known, ", "))
			}
		}
	}
}

// namedEndpoints returns the names of the endpoints that the user asks for. Both spellings of one are the same
// service: CloudFormation could not make a second endpoint for it while the first exists.
func (e *planner) namedEndpoints(written []string) map[aws.Service]string {
	region, names, first := e.plan.Region, map[aws.Service]string{}, map[aws.Service]diag.Path{}
	for i, name := range written {
		at, labels := field("services").Index(i), strings.Split(name, ".")
		service, whole := aws.ServiceOfEndpoint(name, region)
		known := true
		if !whole {
			if service = aws.Service(name); labels[0] != "aws" && !slices.Contains(labels, "amazonaws") && !slices.Contains(labels, region) {
				name, known = service.EndpointName(region)
			}
		}
		foreign := slices.IndexFunc(labels, func(label string) bool { return label != region && aws.Zones(label) != nil })
		switch {
		case foreign >= 0:
			e.report.Errorf(at, "this service is in %s, and the cluster in %s", labels[foreign], region).WithNote(diag.At("region"), "the region is set here")
		case service == aws.S3:
			e.report.Errorf(at, "S3 is reached through a gateway endpoint in the subnets' route tables").WithHint("network.s3Endpoint adds one to those that kac makes")
		case service == "dynamodb" || slices.Contains(labels, "vpce"):
			e.report.Errorf(at, "kac's endpoints answer to their service's private DNS name, and this service may have none").WithHint("add an AWS::EC2::VPCEndpoint from a plugin")
		case !known:
			e.report.Errorf(at, "endpoints' names in %s start in two ways, and kac does not know which %s takes", region, service).
				WithHint("write the whole name, as aws ec2 describe-vpc-endpoint-services prints it")
		case first[service] != nil:
			e.report.Errorf(at, "%s is listed twice", service).WithNote(first[service], "it is first listed here")
		case e.hasOwnEndpoint(service):
			e.report.Errorf(at, "%s has an endpoint already, by `existing` or from a plugin, and a VPC takes only one with its DNS name", service)
		default:
			names[service], first[service] = name, at
		}
	}
	return names
}

func (e *planner) endpointSubnets(named []string, endpoints int) []string {
	at := field("subnets")
	chosen := network.SubnetsOf(e.report, &e.plan.Network).Choose(at, named, spec.PrivateSubnet, spec.PublicSubnet)
	if named == nil {
		at = field()
		// Few Local Zones take endpoints, and their machines reach those of the region.
		regional := slices.DeleteFunc(slices.Clone(chosen), func(s *plan.Subnet) bool { return aws.IsEdgeZone(s.Zone) })
		if len(regional) > 0 {
			chosen = regional
		}
		chosen = network.OnePerZone(chosen)
	}
	for _, subnet := range chosen {
		holdsEtcd := slices.ContainsFunc(e.plan.Etcd.Members, func(m plan.EtcdMember) bool { return m.Subnet == subnet.Name })
		switch first, room := network.FirstInZone(chosen, subnet.Zone), network.UsableAddresses(subnet.CIDR); {
		case first != subnet:
			e.report.Errorf(at, "an endpoint takes one subnet in each zone, and %s and %s are both in %s", first.Name, subnet.Name, subnet.Zone)
		case int64(endpoints) > room:
			e.report.Errorf(at, "%s has %d addresses, too few for %d endpoints", subnet.Name, room, endpoints)
		case holdsEtcd:
			e.report.Warnf(at, "the endpoints are made before etcd, and one could take the address of a new member in %s", subnet.Name).
				WithHint("name other subnets in network.privateLink.subnets")
		}
	}
	return sorted.Copy(network.Names(chosen))
}
