// Package egress decides how the cluster reaches what is outside its VPC: it makes the interface endpoints, and finds what has no way out.
package egress

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

type planner struct {
	report  *check.Report
	cluster *spec.Cluster
	plan    *plan.Plan
}

// Plan follows the mode, which has listed its machines among the plan's clients, and the add-ons.
func Plan(report *check.Report, cluster *spec.Cluster, p *plan.Plan) {
	if len(p.Network.Subnets) == 0 {
		return // there is no VPC, or its fault has been reported
	}
	e := &planner{report, cluster, p}
	e.addPods()
	if cluster.Network.PrivateLink != nil {
		e.planPrivateLink()
	}
	e.checkWayOut()
}

// Machines describes a group that has its subnets and its IAM role, and whose software calls the services.
func Machines(g *plan.Group, r *role.Role, services ...aws.Service) plan.Client {
	client := plan.Client{Name: g.Role, Services: slices.Clone(services), Subnets: append([]string{}, g.Subnets...), Node: r.Kind != role.Etcd}
	if r.SessionManager != nil && *r.SessionManager {
		// From 3.3.40 the agent needs no ec2messages, which regions from 2024 on lack.
		client.Services = append(client.Services, aws.SSM, aws.SessionMessages)
	}
	for _, registry := range sorted.Keys(r.RegistryMirrors) {
		if len(r.RegistryMirrors[registry]) > 0 {
			client.Mirrored = append(client.Mirrored, registry)
		}
	}
	return client
}

// ServicesOf returns those that a machine calls to do what its scripts are allowed.
func ServicesOf(needs []plan.Statement) (services []aws.Service) {
	for _, need := range needs {
		for _, action := range need.Actions {
			switch prefix, _, _ := strings.Cut(action, ":"); prefix {
			case "kms": // S3 and EC2 call it, in the machine's name
			case "ecr":
				services = append(services, aws.ImagePull()...)
			default:
				services = append(services, aws.Service(prefix))
			}
		}
	}
	return services
}

// Login returns the service from which a service account's pods get their keys.
func Login(account plan.ServiceAccountRole) aws.Service {
	if account.PodIdentity {
		return aws.EKSAuth
	}
	return aws.STS
}

// addonServices holds what the built-in add-ons call. The load balancer controller calls ACM and Cognito only for an Ingress that asks.
var addonServices = map[string][]aws.Service{
	"cloudController":        {aws.EC2, aws.LoadBalancing},
	"clusterAutoscaler":      {aws.AutoScaling, aws.EC2},
	"ebsCSI":                 {aws.EC2},
	"efsCSI":                 {aws.EC2, aws.EFS},
	"karpenter":              {aws.EC2, aws.EKS, aws.SQS, aws.SSM},
	"loadBalancerController": {aws.EC2, aws.LoadBalancing},
}

// addPods lists the pods that call AWS. What a role of the user's or of a plugin's allows is no call that kac knows of.
func (e *planner) addPods() {
	p := e.plan
	for _, addon := range p.Addons {
		if isBuiltIn(addon) && addonServices[addon.At[1]] != nil {
			p.Clients = append(p.Clients, plan.Client{Name: addon.At[:2].String(), Services: addonServices[addon.At[1]]})
		}
	}
	for _, account := range p.ServiceAccountRoles {
		p.Clients = append(p.Clients, plan.Client{Name: account.At[:2].String(), Services: []aws.Service{Login(account)}})
	}
}

func isBuiltIn(addon plan.Addon) bool { return len(addon.At) > 0 && addon.At[0] == "addons" }

// pluginResources returns the properties of those of a type, in any stack.
func (e *planner) pluginResources(resourceType string) (found []spec.Document) {
	for _, stack := range sorted.Keys(e.plan.Extensions) {
		for _, resource := range e.plan.Extensions[stack].Resources {
			if resource.Value.Type == resourceType {
				found = append(found, resource.Value.Properties)
			}
		}
	}
	return found
}

// hasOwnEndpoint reports whether the user or a plugin has seen to the service.
func (e *planner) hasOwnEndpoint(service aws.Service) bool {
	if s := e.cluster.Network.PrivateLink; s != nil && slices.Contains(s.Existing, string(service)) {
		return true
	}
	return slices.ContainsFunc(e.pluginResources(endpointType), func(endpoint spec.Document) bool {
		of, serves := e.serviceOfEndpoint(endpoint)
		return serves && of == service
	})
}

const endpointType = "AWS::EC2::VPCEndpoint"

// serviceOfEndpoint returns the service whose clients go to a plugin's endpoint.
func (e *planner) serviceOfEndpoint(endpoint spec.Document) (aws.Service, bool) {
	name, _ := endpoint["ServiceName"].(string)
	if pattern, isSub := spec.ValueAt(endpoint, []string{"ServiceName", "Fn::Sub"}).(string); isSub {
		name = strings.ReplaceAll(pattern, "${AWS::Region}", e.plan.Region)
	}
	// Without private DNS, clients still go to the public address.
	service, known := aws.ServiceOfEndpoint(name, e.plan.Region)
	return service, known && (service == aws.S3 || endpoint["PrivateDnsEnabled"] == true || endpoint["PrivateDnsEnabled"] == "true")
}
