package egress

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// gap is one kind of thing that is out of reach, and the subnets that need it.
type gap struct{ things, subnets []string }

func (g *gap) add(subnets []string, thing string) {
	if len(subnets) > 0 {
		g.things, g.subnets = append(g.things, thing), append(g.subnets, subnets...)
	}
}

// tell reports a gap. One that is fatal keeps a machine from booting. Without privateLink even that is
// only a warning, since such a cluster has always compiled, and may have been given a way out by hand.
func (e *planner) tell(g gap, at diag.Path, fatal bool, need, hint string) {
	if g.things == nil {
		return
	}
	say := e.report.Warnf
	if fatal && e.cluster.Network.PrivateLink != nil {
		say = e.report.Errorf
	}
	d := say(at, "machines in %s have no route out, and %s %s", strings.Join(sorted.Set(g.subnets), ", "), need, strings.Join(sorted.Set(g.things), ", "))
	if d.WithHint("%s", hint); !slices.Equal(at, nat) {
		d.WithNote(nat, "NAT is turned off here")
	}
}

var nat = network.Field("nat")

// checkWayOut looks only at the subnets whose routes kac makes: it cannot see where those of others lead.
func (e *planner) checkWayOut() {
	routed := slices.ContainsFunc(e.pluginResources("AWS::EC2::Route"), func(route spec.Document) bool { return route["DestinationCidrBlock"] == "0.0.0.0/0" })
	if e.cluster.Network.NAT != spec.NATNone || routed {
		return
	}
	e.checkCalls()
	e.checkLateEndpoints()
	e.checkDownloads()
	e.checkImages()
	e.checkCharts()
}

// closed returns those of a client's subnets in which it has neither a route out nor a proxy.
func (e *planner) closed(client plan.Client) (subnets []string) {
	if client.Subnets == nil {
		for _, node := range e.nodes() {
			subnets = append(subnets, e.closed(node)...)
		}
		return subnets
	}
	if proxy := e.cluster.Proxy; proxy != nil && proxy.HTTPS != "" && !client.RunByAWS {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(client.Subnets), func(name string) bool {
		s := e.plan.Network.Subnet(name)
		return s == nil || !s.Create || s.RouteTable != nil || s.Kind == spec.PublicSubnet
	})
}

func (e *planner) nodes() []plan.Client {
	return slices.DeleteFunc(slices.Clone(e.plan.Clients), func(c plan.Client) bool { return !c.Node })
}

func (e *planner) checkCalls() {
	var s3, others, api gap
	link := e.plan.Network.PrivateLink
	for _, client := range e.plan.Clients {
		subnets := e.closed(client)
		for _, service := range client.Services {
			switch {
			case e.hasOwnEndpoint(service), service == aws.S3 && e.plan.Network.S3Endpoint:
			case link != nil && slices.ContainsFunc(link.Endpoints, func(made plan.InterfaceEndpoint) bool { return made.Service == service }):
			case service == aws.S3:
				s3.add(subnets, "S3")
			default:
				others.add(subnets, string(service))
			}
		}
		if client.Node && e.plan.EKS != nil && !e.plan.EKS.PrivateAccess {
			api.add(subnets, "the API server")
		}
	}
	hint := "add network: privateLink: {}, or set proxy.https"
	if e.cluster.Network.PrivateLink != nil {
		hint = "AWS has none in " + e.plan.Region + "; set proxy.https"
	}
	e.tell(others, nat, false, "no endpoint for", hint)
	e.tell(s3, network.Field("s3Endpoint"), true, "no endpoint for", `leave s3Endpoint on, or list "s3" in network.privateLink.existing`)
	e.tell(api, diag.At("eks", "privateAccess"), true, "no private endpoint of", "leave privateAccess on")
}

// checkLateEndpoints finds a plugin's endpoint in a stack that is not done before the machines which call it start.
func (e *planner) checkLateEndpoints() {
	for _, stack := range sorted.Keys(e.plan.Extensions) {
		if _, own := plan.PluginOf(stack); own || stack == plan.NetworkStack || stack == plan.ControlPlaneStack && e.plan.EKS != nil {
			continue
		}
		for _, resource := range e.plan.Extensions[stack].Resources {
			service, serves := e.serviceOfEndpoint(resource.Value.Properties)
			var late gap
			for _, client := range e.plan.Clients {
				if resource.Value.Type == endpointType && serves && client.Subnets != nil && slices.Contains(client.Services, service) {
					late.add(e.closed(client), string(service))
				}
			}
			e.tell(late, resource.At, false, "may start before this endpoint for", "put it in stacks.network")
		}
	}
}

func (e *planner) checkDownloads() {
	var downloads, packages gap
	for _, g := range e.plan.Groups() {
		subnets := e.closed(e.clientOf(g))
		for _, d := range g.Boot.Downloads {
			if d.URL == d.Source {
				downloads.add(subnets, hostOf(d.URL))
			}
		}
		if g.Image.Lookup != (plan.ImageLookup{}) { // the OS's public image
			for _, name := range g.Boot.Packages {
				packages.add(subnets, name)
			}
		}
	}
	e.tell(downloads, nat, true, "download from", "set downloads.mirror or proxy.https; kac artifacts lists what a mirror must hold")
	e.tell(packages, nat, false, "need apt if their image lacks", "set imageID to an image that has all that kac artifacts lists under packages")
}

func (e *planner) clientOf(g *plan.Group) plan.Client {
	if i := slices.IndexFunc(e.plan.Clients, func(c plan.Client) bool { return c.Name == g.Role }); i >= 0 {
		return e.plan.Clients[i]
	}
	return plan.Client{Subnets: []string{}}
}

// checkCharts is for controllers. Under EKS the pipeline fetches the charts.
func (e *planner) checkCharts() {
	if e.plan.Controllers == nil {
		return
	}
	for _, addon := range e.plan.Addons {
		if r := addon.Release; r != nil {
			repository := r.Repository
			if repository == "" {
				repository = strings.TrimSuffix(r.Chart, "/"+path.Base(r.Chart))
			}
			if e.isPublic(hostOf(repository)) {
				var chart gap
				chart.add(e.closed(e.clientOf(e.plan.Controllers)), repository)
				e.tell(chart, fieldOf(addon), addon.Needed, "fetch the chart "+path.Base(r.Chart)+" from", "copy it, and set "+repositoryField(addon).String())
			}
		}
	}
}

// fieldOf returns the line that brings an add-on in. Those that a node needs are on without being named.
func fieldOf(addon plan.Addon) diag.Path {
	switch {
	case addon.Needed || addon.At == nil:
		return nat
	case isBuiltIn(addon):
		return addon.At[:2]
	}
	return addon.At
}

func repositoryField(addon plan.Addon) diag.Path {
	if isBuiltIn(addon) {
		return addon.At[:2].Field("repository")
	}
	return addon.At.Field("repository")
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Hostname()
	}
	return ""
}

var publicDomains = []string{"k8s.io", "docker.io", "ghcr.io", "quay.io", "gcr.io", "pkg.dev", "nvcr.io", "mcr.microsoft.com", "public.ecr.aws", "github.io", "cilium.io", "tigera.io"}

// isPublic knows the common hosts of the internet. Any other is taken to be the user's own, and in reach.
func (e *planner) isPublic(host string) bool {
	if strings.Contains(host, ".dkr.ecr.") {
		return !strings.Contains(host, ".dkr.ecr."+e.plan.Region+".") && !strings.Contains(host, "KAC_VALUE_")
	}
	return slices.ContainsFunc(publicDomains, func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) })
}
