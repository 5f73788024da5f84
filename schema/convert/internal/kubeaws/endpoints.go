package kubeaws

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const (
	// adminEndpoint is the one that kac's kubeconfig uses.
	adminEndpoint = "default"
	defaultTTL    = 300
)

func (c *converter) endpoints() {
	name, listed := c.top.Get("externalDNSName"), c.top.Get("apiEndpoints").Items()
	admin := c.cluster.At("apiEndpoints", adminEndpoint).Keep(name)
	switch {
	case len(listed) > 0 && name.Given():
		name.Errorf("externalDNSName must be left out when `apiEndpoints` is set")
	case len(listed) > 0:
		c.listedEndpoints(listed)
	case name.Given():
		dnsName(admin, name)
		c.flatRecord(admin)
		c.loadBalancerSubnets(admin, c.top.Get("controller", "loadBalancer"), !c.publicIPs)
	default:
		name.Errorf("externalDNSName, or `apiEndpoints`, must be set")
	}
	for _, key := range []string{"additionalDnsSans", "additionalIPAddressSans"} {
		for _, item := range c.top.Get("customApiServerSettings", key).Items() {
			extraName(admin, item)
		}
	}
}

func host(n *source.Node) string { return strings.ToLower(strings.TrimSuffix(n.Text(), ".")) }

func extraName(endpoint *draft.Value, n *source.Node) {
	draft.Set(endpoint.At("extraNames").Append(), host(n), n).Optional()
}

func dnsName(endpoint *draft.Value, n *source.Node) {
	if _, err := netip.ParseAddr(n.Text()); err == nil {
		extraName(endpoint, n)
		n.Warnf("this is an address, so it goes into the certificate only; clients use the load balancer's name")
	} else if n.Given() {
		draft.Set(endpoint.At("dnsName"), host(n), n).Like("api.example.com")
	}
}

func (c *converter) flatRecord(endpoint *draft.Value) {
	create, zone, id, ttl := c.top.Get("createRecordSet"), c.top.Get("hostedZone"), c.top.Get("hostedZoneId"), c.top.Get("recordSetTTL")
	// Later versions dropped createRecordSet, and made the record whenever there was a zone.
	wanted := create.Bool(id.Given() && c.nested())
	switch {
	case !wanted && ttl.Int(defaultTTL) != defaultTTL:
		ttl.Errorf("recordSetTTL must not be changed unless createRecordSet is true")
	case !wanted:
		if unused := id.Or(zone); unused.Given() {
			unused.Warnf("without `createRecordSet: true` kube-aws made no record, so kac makes none")
		}
	case zone.Given() && id.Given():
		zone.Errorf("hostedZone and hostedZoneId cannot both be set")
	case zone.Given():
		recordTTL(ttl)
		zone.Drop("kac cannot look a zone up by its name, so it makes no record; set apiEndpoints.default.hostedZoneID to get one")
	case id.Given():
		recordTTL(ttl)
		hostedZone(endpoint, id)
	default:
		create.Errorf("hostedZone or hostedZoneId must be set when createRecordSet is true")
	}
}

// nested reports whether the file has keys that the 2016 form lacks.
func (c *converter) nested() bool {
	return c.top.Get("apiEndpoints").Or(c.top.Get("s3URI"), c.top.Get("worker", "nodePools"), c.top.Get("etcd")).Given()
}

func hostedZone(endpoint *draft.Value, id *source.Node) {
	if id.Given() {
		draft.Set(endpoint.At("hostedZoneID"), strings.TrimPrefix(id.Text(), "/hostedzone/"), id).Optional()
	}
}

func recordTTL(n *source.Node) {
	if ttl := n.Int(defaultTTL); ttl < 1 {
		n.Errorf("a TTL must be at least 1 second")
	} else if ttl != defaultTTL {
		n.Drop("the record is an alias of the load balancer, and has no TTL of its own")
	}
}

func (c *converter) listedEndpoints(listed []*source.Node) {
	// An endpoint without a load balancer is just a name in the certificate.
	balanced := func(n *source.Node) bool {
		lb := n.Get("loadBalancer")
		lb.Know("type private subnets hostedZone recordSetTTL recordSetManaged createRecordSet securityGroupIds apiAccessAllowedSourceCIDRs")
		return lb.Get("managed").Bool(lb.Given()) || referenceAt(lb).given()
	}
	chosen := c.top.Get("adminAPIEndpointName")
	admin := slices.IndexFunc(listed, func(n *source.Node) bool { return n.Get("name").Text() == chosen.Text() })
	if admin < 0 && chosen.Given() {
		chosen.Errorf("there is no such endpoint under `apiEndpoints`")
	}
	if admin < 0 {
		admin = max(0, slices.IndexFunc(listed, balanced))
	}
	names := carry.Names{adminEndpoint: 1}
	for i, n := range listed {
		name, endpoint, own := n.Get("name"), c.cluster.At("apiEndpoints", adminEndpoint), balanced(n)
		switch {
		case i == admin && name.Text() != adminEndpoint:
			name.Warnf("this endpoint becomes %q, the one that kac's kubeconfig uses", adminEndpoint)
		case i == admin:
		case own:
			endpoint = c.cluster.At("apiEndpoints", names.Carry(name, "api"))
		default:
			name.Warnf("this endpoint has no load balancer, so its dnsName goes to apiEndpoints.%s.extraNames", adminEndpoint)
			extraName(endpoint, n.Get("dnsName"))
			continue
		}
		if !own {
			n.Get("loadBalancer").Warnf("kube-aws made no load balancer for this endpoint, and kac makes one").
				WithHint("to use your own, set apiEndpoints.%s.existing", adminEndpoint)
		}
		dnsName(endpoint.Keep(n), n.Get("dnsName"))
		c.loadBalancer(endpoint, n.Get("loadBalancer"))
	}
}

func (c *converter) loadBalancer(endpoint *draft.Value, lb *source.Node) {
	referenceAt(lb).node().Drop("kac cannot register controllers with a classic load balancer, so it makes a network load balancer; see the endpoint's `existing` to use your own")
	if kind := lb.Get("type"); source.Choice(kind, false, map[string]bool{"classic": true, "network": false}) {
		kind.Warnf("the classic load balancer becomes a network load balancer")
	}
	if lb.Get("recordSetManaged").Bool(true) && lb.Get("createRecordSet").Bool(true) {
		hostedZone(endpoint, lb.Get("hostedZone", "id").Or(c.top.Get("hostedZoneId")))
		lb.Get("hostedZone", "idFromStackOutput").Drop("kac takes a hosted zone by its ID only, so it makes no record; set the endpoint's hostedZoneID")
		recordTTL(lb.Get("recordSetTTL"))
	}
	lb.Get("securityGroupIds").Drop("the load balancer has its own security group; list the clients' ranges in allowedCIDRs")
	allowed := lb.Get("apiAccessAllowedSourceCIDRs")
	if ranges := carry.Ranges(endpoint.At("allowedCIDRs"), allowed); allowed.Present() && len(ranges) == 0 {
		draft.SetAll(endpoint.At("allowedCIDRs"), []string{c.vpc.String()}, allowed)
		allowed.Warnf("an empty list would admit nobody, so the endpoint admits the VPC, %s", c.vpc)
	}
	c.loadBalancerSubnets(endpoint, lb, false)
}

func (c *converter) loadBalancerSubnets(endpoint *draft.Value, lb *source.Node, usuallyPrivate bool) {
	subnets, private := c.namedSubnets(lb.Get("subnets")), lb.Get("private")
	if private.Bool(usuallyPrivate || len(subnets.OfKind(false)) > 0) {
		draft.Set(endpoint.At("public"), false, private)
	}
	draft.SetAll(endpoint.At("subnets"), subnets.Names(), lb.Get("subnets")).Optional()
}
