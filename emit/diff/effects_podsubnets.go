package diff

import (
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
)

// judgePodSubnets looks at the VPC CNI's add-on. A node keeps the interfaces that it has, wherever they are.
func (c *comparison) judgePodSubnets(e edit, before, after object) {
	if e.Type != eksAddonType || either(before, after)["AddonName"] != "vpc-cni" || !e.old.exists() {
		return
	}
	was, is := podSubnetsOf(before), podSubnetsOf(after)
	if was != nil && after == nil {
		c.find(hazard.PodSubnetsChanged.Advising("The VPC CNI keeps its last settings when its add-on leaves the bundle. Deploy eks.podSubnets: [] first."), e.summary())
		return
	}
	var zones []string
	for _, zone := range keysOf(was, is) {
		// A zone that had no pod subnet beside others that did had no nodes either.
		if !same(was[zone], is[zone]) && (was == nil || was[zone] != nil) {
			zones = append(zones, zone)
		}
	}
	if zones != nil {
		c.find(hazard.PodSubnetsChanged, "in "+strings.Join(zones, ", "))
	}
}

// podSubnetsOf returns the subnets by zone, or nil if pods are in their nodes'.
func podSubnetsOf(addon object) object {
	var configuration object
	if decode([]byte(textAt(addon, "ConfigurationValues")), &configuration) != nil || !isTrue(at(configuration, "env", plan.PodSubnetsVariable)) {
		return nil
	}
	subnets, _ := at(configuration, "eniConfig", "subnets").(object)
	return subnets
}
