package selfmanaged

import (
	"slices"

	"github.com/kac-project/kac/compiler/internal/egress"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/text"
)

// completeGroup gives a group its image and its boot, and its role what the boot needs.
func (c *cluster) completeGroup(g *plan.Group, r *role.Role, boot plan.Boot) {
	g.Image.Lookup, g.Boot = c.imageLookup(r), boot
	if r.Kind != role.Etcd {
		g.DrainMinutes = r.DrainMinutes()
	}
	g.IAM.Statements = slices.Concat(boot.Needs, g.IAM.Statements)
	c.checkExistingRole(r)
	// In a rotation each machine asks STS who it is, which takes no permission.
	c.plan.Clients = append(c.plan.Clients, egress.Machines(g, r, append(egress.ServicesOf(boot.Needs), aws.STS)...))
}

// imageLookup says where the role's OS publishes its current image, unless the image is pinned.
func (c *cluster) imageLookup(r *role.Role) plan.ImageLookup {
	if !c.checkOS(r) || r.ImageID != "" {
		return plan.ImageLookup{}
	}
	if !slices.Contains(distro.Of(r.OS).Image.Partitions, c.plan.Partition.Name) {
		at := r.At("os")
		if !r.Given("os") {
			at = diag.At("machines", "imageID")
		}
		c.report.Errorf(at, "kac knows of no published %s image in the partition %s, so imageID is required", r.OS, c.plan.Partition.Name).
			WithHint("set imageID to an image of your own")
	} else {
		group.CheckImageRegion(c.report, r)
	}
	return group.ImageLookup(r, c.spec.Region, "")
}

// checkOS reports whether a self-managed cluster can run the role's OS.
func (c *cluster) checkOS(r *role.Role) bool {
	forEKS := distro.Of(r.OS).EKS
	if forEKS {
		c.report.Errorf(r.At("os"), "%s is for EKS nodes", r.OS).WithHint("use %s, or add an eks block", text.Choices(distro.Names(false)))
	}
	return !forEKS
}

// checkPodCapacity counts nodes against the shares of the pod range: a node without one never becomes Ready.
func (c *cluster) checkPodCapacity() {
	n := c.plan.Network
	at, pods, share := network.Field("podCIDR"), n.PodCIDR, n.NodePrefixLength
	hint := "use a larger network.podCIDR, such as 100.64.0.0/12, or a longer network.nodePrefixLength"
	if n.PodIPv6CIDR.IsValid() && plan.IPv6ShareBits-n.PodIPv6CIDR.Bits() < share-pods.Bits() {
		at, pods, share, hint = network.Field("podIPv6CIDR"), n.PodIPv6CIDR, plan.IPv6ShareBits, "use a larger network.podIPv6CIDR"
	}
	if share < pods.Bits() {
		return
	}
	least, most := len(c.plan.Hosts), len(c.plan.Hosts)
	var largest *plan.Group
	for _, g := range c.plan.Groups() {
		if g.At[0] == "etcd" {
			continue
		}
		least, most = least+g.Min, most+g.Max
		if largest == nil || g.Max > largest.Max {
			largest = g
		}
	}
	shares := 1 << (share - pods.Bits())
	var d *diag.Diagnostic
	switch {
	case least > shares:
		d = c.report.Errorf(at, "%s has room for %d nodes of a /%d each, and the cluster starts with %d", pods, shares, share, least)
	case most > shares:
		d = c.report.Warnf(at, "%s has room for %d nodes of a /%d each, and the cluster can grow to %d", pods, shares, share, most)
	default:
		return
	}
	if largest != nil {
		d.WithNote(largest.At, "the largest group has up to %d", largest.Max)
	}
	d.WithHint("%s", hint)
}
