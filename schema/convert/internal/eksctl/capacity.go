package eksctl

import (
	"strconv"

	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// capacity follows newLaunchTemplateData and makeLaunchTemplateData in eksctl's package builder.
func (c *converter) capacity(g group) {
	efa, placement, from := g.Get("efaEnabled"), g.Get("placement"), g.Get("capacityReservation")
	g.pool.At("placement", "groupName").Text(placement.Get("groupName"))
	placement.DropKeys("spreadLevel", "it is for Outposts")
	if efa.Bool(false) {
		g.pool.At("efa").Bool(efa)
		if !placement.Given() && (!g.managed || !from.Given()) {
			draft.Set(g.pool.At("placement", "strategy"), "cluster", efa)
		}
	}

	reservation, target := g.pool.At("capacityReservation").From(from), from.Get("capacityReservationTarget")
	reservation.At("preference").Text(from.Get("capacityReservationPreference")).Optional()
	c.Reference(reservation.At("id"), target.Get("capacityReservationID"), "cr")
	reservation.At("resourceGroupARN").Text(target.Get("capacityReservationResourceGroupARN"))
	if market := g.Get("instanceMarketOptions", "marketType"); source.Choice(market, false, map[string]bool{"capacity-block": true}) {
		draft.Set(reservation.At("capacityBlock"), true, market)
	}
}

// placeInOneZone writes the subnets of a group that can be in only one zone and has several. It reports whether it did.
func (g group) placeInOneZone(chosen carry.Subnets) bool {
	if len(chosen) == 0 || len(chosen.InZone(chosen[0].Zone)) == len(chosen) {
		return false
	}
	first := chosen.InZone(chosen[0].Zone)
	reservation, efa := g.Get("capacityReservation", "capacityReservationTarget", "capacityReservationID"), g.Get("efaEnabled")
	switch {
	case reservation.Given():
		g.pool.At("subnets").Append().Missing(reservation, "the subnet in the zone of "+reservation.Text(), first[0].Name)
	case efa.Bool(false):
		draft.SetAll(g.pool.At("subnets"), first.Names(), efa)
		efa.Warnf("an EFA reaches only its own zone, so as under eksctl the pool keeps to one: that of %s", first[0].Name)
	default:
		return false
	}
	return true
}

// launchTemplate is for a managed group that names its own.
func (c *converter) launchTemplate(g group) {
	n, template := g.Get("launchTemplate"), g.pool.At("launchTemplate")
	c.Reference(template.From(n).At("id"), n.Get("id"), "lt")
	if version := n.Get("version"); version.Given() {
		number, err := strconv.Atoi(version.Text())
		if draft.Set(template.At("version"), number, version); err != nil {
			version.Errorf("eksctl takes a version's number here, not %q", version.Text())
		}
	}
	// eksctl wants the type in exactly one of the two places.
	if !g.pool.Has("instanceType") && !g.pool.Has("instanceTypes") {
		draft.Set(template.At("hasInstanceType"), true, n)
	}
	// They reach only the node group, since the template tags the machines.
	c.patchPool(g, "Nodegroup").At("Tags").TextMap(g.Get("tags"))
	n.Warnf("kac cannot read the template: its security groups and any user data that names a cluster must fit the cluster that the pool joins").
		WithHint("set launchTemplate.hasImage if it names an image; otherwise the pool's instanceType chooses EKS's image for it")
}
