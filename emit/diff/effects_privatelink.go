package diff

import (
	"fmt"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
)

// judgePrivateLink looks at an interface endpoint that answers to its service's own name. A VPC takes one such for each service.
func (c *comparison) judgePrivateLink(e edit, before, after object) {
	endpoint := either(after, before)
	if !isTrue(endpoint["PrivateDnsEnabled"]) {
		return
	}
	service := c.new.serviceOf(endpoint)
	ownVPC := c.new.stack(plan.NetworkStack).resources["VPC"] != nil
	holder, held := c.before.privateLinkLike(endpoint)
	switch {
	case after == nil:
		// A successor in a later stack leaves a gap.
		if next, succeeded := c.after.privateLinkLike(before); !succeeded || c.isGoneBefore(address{e.old.base, e.ID}, c.new.stack(next.stack)) {
			c.find(hazard.PrivateLinkRemoved, service)
		}
	case before != nil:
		if e.Action == updated && len(missing(listAt(before, "SubnetIds"), listAt(after, "SubnetIds"))) > 0 {
			c.find(hazard.RouteChanged, e.summary())
		}
	case held && (c.fate(holder.stack, holder.id).Action != removed || !c.isGoneBefore(holder, e.new)):
		c.find(hazard.StillTaken, fmt.Sprintf("%s: another endpoint has the DNS name of %s", e.name, service))
	case !ownVPC:
		c.find(hazard.PrivateLinkShared, service)
	}
}

// serviceOf spells the region out, which a plugin may leave to CloudFormation.
func (c *cluster) serviceOf(endpoint object) string {
	return strings.ReplaceAll(show(endpoint["ServiceName"]), "<AWS::Region>", c.plan.Region)
}

// privateLinkLike returns the endpoint that holds the same DNS name in the same VPC.
func (r *resolver) privateLinkLike(like object) (address, bool) {
	for _, s := range r.cluster.stacks {
		for id, resource := range s.resources {
			if textAt(resource, "Type") != "AWS::EC2::VPCEndpoint" {
				continue
			}
			if other := r.resource(s, id); isTrue(other["PrivateDnsEnabled"]) && r.cluster.serviceOf(other) == r.cluster.serviceOf(like) && same(other["VpcId"], like["VpcId"]) {
				return address{s.base, id}, true
			}
		}
	}
	return address{}, false
}
