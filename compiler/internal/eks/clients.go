package eks

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/egress"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// What calls which service is from "Deploy private clusters with limited internet access" in EKS's user guide.

// nodeServices has EC2 because a node asks it for its own name, and the VPC CNI for addresses.
func nodeServices() []aws.Service { return append(aws.ImagePull(), aws.EC2) }

// addonServices returns what one of EKS's add-ons calls, if kac knows.
func addonServices(name string) []aws.Service {
	return map[string][]aws.Service{
		ebsAddon:                          {aws.EC2},
		efsAddon:                          {aws.EC2, aws.EFS},
		"amazon-cloudwatch-observability": {aws.CloudWatch, aws.CloudWatchLogs, aws.EC2},
	}[name]
}

func (c *cluster) addPoolClient(r *role.Role, pool *plan.Pool) {
	services := nodeServices()
	if !pool.EKS.Managed {
		services = append(services, aws.CloudFormation)
	}
	c.plan.Clients = append(c.plan.Clients, egress.Machines(&pool.Group, r, services...))
}

// addClients lists all that is not a pool.
func (c *cluster) addClients() {
	p, e := c.plan, c.plan.EKS
	addNodes := func(name string, subnets, namespaces []string, services []aws.Service) {
		p.Clients = append(p.Clients, plan.Client{Name: name, Services: services, Subnets: append([]string{}, subnets...), Node: true, Namespaces: namespaces, RunByAWS: true})
	}
	for _, profile := range e.FargateProfiles {
		addNodes(profile.At.String(), profile.Subnets, wholeNamespaces(profile.Selectors), append(aws.ImagePull(), aws.STS))
	}
	if e.AutoMode != nil {
		addNodes(field("autoMode").String(), e.Subnets, nil, nodeServices())
	}
	for _, addon := range e.Addons {
		services := addonServices(addon.Name)
		if addon.Identity != nil {
			services = append(services, egress.Login(*addon.Identity))
		}
		p.Clients = append(p.Clients, plan.Client{Name: addon.At.String(), Services: services})
	}
	// The autoscaler asks EKS for the labels and taints of a managed pool.
	const autoscaler = "addons.clusterAutoscaler"
	managed := slices.ContainsFunc(p.Pools, func(pool *plan.Pool) bool { return pool.EKS != nil && pool.EKS.Managed })
	for _, addon := range p.Addons {
		if managed && strings.HasPrefix(addon.At.String(), autoscaler+".") {
			p.Clients = append(p.Clients, plan.Client{Name: autoscaler, Services: []aws.Service{aws.EKS}})
		}
	}
}

// wholeNamespaces returns the patterns of those from which a Fargate profile takes pods whatever their labels.
func wholeNamespaces(selectors []spec.FargateSelector) []string {
	patterns := []string{}
	for _, selector := range selectors {
		if len(selector.Labels) == 0 {
			patterns = append(patterns, selector.Namespace)
		}
	}
	return patterns
}
