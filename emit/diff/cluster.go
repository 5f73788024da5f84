package diff

import (
	"fmt"
	"slices"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// comparePlans finds what templates do not show: to CloudFormation, a new service range is only new user data.
func (c *comparison) comparePlans() {
	c.Plan = append(c.Plan, compare(c.old.planDocument, c.new.planDocument)...)
	before, after := c.old.plan, c.new.plan
	if before.Mode != after.Mode {
		c.find(hazard.ModeChanged, fmt.Sprintf("%s -> %s", before.Mode, after.Mode))
		return
	}
	if c.compareOwners(before, after) {
		return
	}
	for _, change := range c.Plan {
		switch {
		case before.IPFamily == spec.IPv6 && change.Old == nil && touchesAny("serviceCIDR", "dnsServiceIP")(change):
			// EKS chose the old ones, so no guard can compare them. The cluster's replacement is the finding.
		case touchesAny("podCIDR", "serviceCIDR", "dnsServiceIP", "podIPv6CIDR", "serviceIPv6CIDR")(change):
			c.find(hazard.RangeChanged, change.String())
		case change.touches("cni") && change.Old != nil:
			c.find(hazard.CNIChanged, change.String())
		case change.touches("nodePrefixLength"):
			c.find(hazard.NodeRangeSize, change.String())
		case change.touches("existingRoles") && change.New != nil:
			c.find(hazard.OwnRoleChanged, change.String())
		}
	}
	for _, name := range sorted.Keys(before.APIEndpoints) {
		switch is, stays := after.APIEndpoints[name]; {
		case !stays:
			c.find(hazard.EndpointMoved, name+" is removed")
		case is.Host != before.APIEndpoints[name].Host || is.Port != before.APIEndpoints[name].Port:
			c.find(hazard.EndpointMoved, fmt.Sprintf("%s: %s -> %s", name, endpointAddress(before.APIEndpoints[name]), endpointAddress(is)))
		}
	}
	c.compareVersions(before, after)
	c.compareJoining(before, after)
	c.compareMembers(before.Etcd.Members, after.Etcd.Members)
}

func endpointAddress(e planfile.Endpoint) string {
	if e.Host == "" {
		e.Host = "<generated name>"
	}
	return fmt.Sprintf("%s:%d", e.Host, e.Port)
}

func (c *comparison) compareVersions(before, after planfile.Plan) {
	was, is := before.KubernetesVersion, after.KubernetesVersion
	step := fmt.Sprintf("%s -> %s", was, is)
	switch {
	case after.ExistingCluster: // The input only follows what the owner has done.
	case is.Minor() > was.Minor()+1:
		c.find(hazard.MinorSkipped, step)
	case is.Minor() < was.Minor():
		c.find(hazard.Downgraded, step)
	case older(is, was):
		c.find(hazard.OlderVersion, "control plane: "+step)
	}

	for _, name := range sorted.Keys(before.NodePools) {
		running, next := before.NodePools[name].KubernetesVersion, after.NodePools[name].KubernetesVersion
		if is.Minor()-running.Minor() > spec.KubeletSkew {
			c.find(hazard.KubeletsBehind, fmt.Sprintf("pool-%s runs %s", name, running))
		}
		if followsServer := running == was && next == is; next != "" && older(next, running) && !followsServer {
			c.find(hazard.OlderVersion, fmt.Sprintf("pool-%s: %s -> %s", name, running, next))
		}
	}
}

func older(a, b spec.Version) bool {
	patchA, _ := a.Patch()
	patchB, _ := b.Patch()
	return slices.Compare([]int{a.Minor(), patchA}, []int{b.Minor(), patchB}) < 0
}
