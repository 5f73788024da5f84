package diff

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// judgeTraffic finds the changes that cut connections: out of subnets, to the API server and to a pool's load balancers.
func (c *comparison) judgeTraffic(e edit, before, after object) {
	switch e.Type {
	case "AWS::EC2::Route":
		if table := textAt(e.old.resources[e.ID], "Properties", "RouteTableId", "Ref"); e.Action != added && c.stays(e.old, table) {
			c.find(hazard.RouteChanged, e.summary())
		}
	case "AWS::EC2::SubnetRouteTableAssociation":
		declared := either(e.old.resources[e.ID], e.new.resources[e.ID])
		if c.stays(e.old, textAt(declared, "Properties", "SubnetId", "Ref")) {
			c.find(hazard.RouteChanged, e.summary())
		}
	case "AWS::EC2::VPCEndpoint":
		// "Gateway endpoints for Amazon S3" in PrivateLink's guide: the switch of routes closes open connections.
		if (before == nil || after == nil) && e.old.exists() && either(before, after)["VpcEndpointType"] == "Gateway" {
			c.find(hazard.RouteChanged, e.summary())
		}
		c.judgePrivateLink(e, before, after)
	case subnetType:
		c.judgeAdoptedRange(e, after)
		c.judgeIPv6Range(e)
	case "AWS::Route53::RecordSet":
		c.judgeRecord(e, before, after)
	case groupType:
		for _, arn := range missing(listAt(before, "TargetGroupARNs"), listAt(after, "TargetGroupARNs")) {
			// Those of the bundle's own load balancers go with them, which has its own finding.
			if after != nil && !strings.HasPrefix(show(arn), "<"+plan.ControlPlaneStack+"/") {
				c.find(hazard.TargetsRemoved, roleOf(e)+": "+show(arn))
			}
		}
	case eksClusterType:
		for _, endpoint := range []string{"Private", "Public"} {
			if field := "Endpoint" + endpoint + "Access"; at(before, "ResourcesVpcConfig", field) == true && at(after, "ResourcesVpcConfig", field) == false {
				c.find(hazard.EndpointMoved, "the "+strings.ToLower(endpoint)+" endpoint is turned off")
			}
		}
	}
}

// judgeAdoptedRange finds a new subnet in the range of one that the old bundle used and did not make, as when its `id` is taken out.
func (c *comparison) judgeAdoptedRange(e edit, after object) {
	cidr, _ := netip.ParsePrefix(textAt(after, "CidrBlock")) // An invalid one overlaps nothing.
	for _, name := range sorted.Keys(c.old.plan.Subnets) {
		if old := c.old.plan.Subnets[name]; old.Existing && old.CIDR.Overlaps(cidr) && same(c.before.export(e.old.name+":VPC"), after["VpcId"]) {
			c.find(hazard.StillTaken, fmt.Sprintf("%s: %s overlaps the existing subnet %s", e.name, cidr, name))
		}
	}
}

// judgeIPv6Range finds a subnet whose machines would lose their IPv6 addresses, or lack them.
func (c *comparison) judgeIPv6Range(e edit) {
	was, is := at(e.old.resources[e.ID], "Properties", "Ipv6CidrBlock"), at(e.new.resources[e.ID], "Properties", "Ipv6CidrBlock")
	if c.new.plan.IPFamily.HasIPv6() && e.Action != added && e.Action != removed && !same(was, is) {
		c.find(hazard.RangeChanged, e.name+": its IPv6 range changes")
	}
}

// judgeRecord looks at a record that comes or goes while its endpoint keeps the name.
func (c *comparison) judgeRecord(e edit, before, after object) {
	host := strings.TrimSuffix(textAt(either(after, before), "Name"), ".")
	switch {
	case !c.old.serves(host) || !c.new.serves(host):
	case after == nil && !c.after.has(e.Type, "Name", before["Name"]):
		c.find(hazard.EndpointMoved, "the DNS record of "+host+" is deleted")
	case after != nil && before == nil && !c.before.has(e.Type, "Name", after["Name"]), after != nil && before != nil && touched(e.Changes, "HostedZoneId"):
		c.findOnce(hazard.RecordMayExist, fmt.Sprintf("%s in %s", host, show(after["HostedZoneId"])))
	}
}

// serves reports whether an API endpoint has that name.
func (c *cluster) serves(host string) bool {
	for _, endpoint := range c.plan.APIEndpoints {
		if endpoint.Host == host {
			return true
		}
	}
	return false
}

// stays reports whether a stack's resource exists now, and is still the same one afterwards.
func (c *comparison) stays(s *stack, id string) bool {
	return s.resources[id] != nil && (c.fate(s.base, id).Action == kept || c.fate(s.base, id).Action == updated)
}

func either(a, b object) object {
	if a != nil {
		return a
	}
	return b
}

// summary names the resource, and says what changes in it or else what becomes of it.
func (e edit) summary() string {
	if changes := describe(e.Changes, func(change) bool { return true }); changes != nil {
		return e.name + ": " + strings.Join(changes, "; ")
	}
	return e.name + " is " + string(e.Action)
}
