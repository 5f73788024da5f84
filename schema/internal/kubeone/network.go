package kubeone

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/internal/tree"
)

func subnetField(name string, fields ...string) diag.Path {
	return diag.At("network", "subnets", name).Field(fields...)
}

func subnetNames(cluster *tree.Node) []string {
	if subnets := cluster.At(diag.At("network", "subnets")); subnets != nil {
		return sorted.Keys(subnets.Fields)
	}
	return nil
}

// place puts a pool in the region, VPC and subnet of its worker set, as far as the cluster file
// leaves them open. It reports whether the pool is in the set's region.
func (r role) place(cloud value) bool {
	t := r.t
	region, vpc, subnet := cloud.field("region"), cloud.field("vpcId"), cloud.field("subnetId")
	zone, groups, public := cloud.field("availabilityZone"), cloud.field("securityGroupIDs"), cloud.field("assignPublicIP")

	t.put(diag.At("region"), region.node)
	sameRegion := !region.present() || textOf(t.settled("region")) == textOf(region.node)
	if sameRegion {
		region.take()
	}
	region.skip("the cluster is in %s", textOf(t.settled("region")))

	if sameRegion && !t.makesVPC() {
		t.put(diag.At("network", "vpcID"), vpc.node)
	}
	clusterVPC := t.settled("network", "vpcID")
	sameVPC := clusterVPC != nil && (!vpc.present() || textOf(clusterVPC) == textOf(vpc.node))
	if sameVPC {
		vpc.take()
		r.put(groups.list(value.take), "securityGroupIDs")
	}
	for _, v := range []value{vpc, subnet, groups} {
		v.skip("the cluster is in another VPC")
	}

	switch {
	case r.gave("subnets"):
		subnet.take()
		zone.take()
		public.take()
	case sameVPC && subnet.present():
		r.useSubnet(subnet, zone, public)
	default:
		r.useZone(zone, public)
	}
	return sameRegion
}

// makesVPC reports whether the cluster file describes a new VPC.
func (t *translation) makesVPC() bool {
	names := subnetNames(t.written)
	open := func(name string) bool { return t.gave(subnetField(name, "id")) || !t.gave(subnetField(name, "zone")) }
	return t.gave(diag.At("network", "zones")) || names != nil && !slices.ContainsFunc(names, open)
}

// useSubnet puts the pool in an existing subnet. One that the cluster file does not list by ID is named after its zone.
func (r role) useSubnet(subnet, zone, public value) {
	t, id := r.t, subnet.text()
	idOf := func(name string) string { return textOf(t.settled(subnetField(name, "id")...)) }
	names := append(subnetNames(t.written), subnetNames(t.found)...)
	name := cmp.Or(zone.text(), id)
	if i := slices.IndexFunc(names, func(name string) bool { return idOf(name) == id }); i >= 0 {
		name = names[i]
	} else if idOf(name) != "" || t.gave(subnetField(name, "zone")) || slices.Contains(names, id) {
		name = id
	}
	if id == "" {
		return // of another type, which is reported
	}
	r.put(newList([]*tree.Node{newText(name, subnet.node)}, subnet.node), "subnets")
	t.put(subnetField(name, "id"), subnet.node)
	t.put(subnetField(name, "zone"), zone.node)

	// KubeOne gives machines public addresses unless told not to. In kac the subnet's kind decides.
	kind := kindOf(public.flag(!t.gave(subnetField(name, "id"))))
	t.put(subnetField(name, "kind"), newText(kind, cmp.Or(public.node, subnet.node)))
	if !t.gave(subnetField(name, "kind")) && textOf(t.found.At(subnetField(name, "kind"))) != kind {
		delete(t.used, public.node)
		public.skip("an earlier worker set in the subnet says otherwise, and its machines all have public addresses or none has")
	}
}

func kindOf(public bool) string {
	if public {
		return "public"
	}
	return "private"
}

// useZone puts the pool in the cluster's own subnets of a zone.
func (r role) useZone(zone, public value) {
	t, want := r.t, textOf(zone.node)
	kind := kindOf(public.present() && public.node.Scalar == true)
	var names []*tree.Node
	choose := func(name, inZone string) {
		if inZone == want || want == "" && public.present() {
			names = append(names, newText(name, cmp.Or(zone.node, public.node)))
		}
	}
	if zones := t.written.At(diag.At("network", "zones")); zones != nil {
		for _, item := range zones.Items {
			if name := textOf(item); name != "" {
				choose(kind+"-"+name[len(name)-1:], name)
			}
		}
	}
	for _, name := range subnetNames(t.written) {
		if inZone := textOf(t.written.At(subnetField(name, "zone"))); inZone != "" && cmp.Or(textOf(t.written.At(subnetField(name, "kind"))), "private") == kind {
			choose(name, inZone)
		}
	}
	if names == nil {
		zone.skip("the cluster has no %s subnet there", kind)
		public.skip("the cluster has no %s subnet for the pool", kind)
		return
	}
	zone.text()
	public.flag(false)
	r.put(newList(names, names[0]), "subnets")
}

// askForRanges names in one error all that the outputs do not say of their network.
func (t *translation) askForRanges() {
	var lines []string
	var first *tree.Node
	lacks := func(owner *tree.Node, at diag.Path, line string) {
		if owner != nil && !t.gave(at) {
			first, lines = cmp.Or(first, owner), append(lines, line)
			t.put(at, &tree.Node{Kind: tree.Deferred}) // so that the schema does not ask again
		}
	}
	vpc := t.found.At(diag.At("network", "vpcID"))
	lacks(vpc, diag.At("network", "cidr"), fmt.Sprintf(`network: cidr: "..." // %s`, textOf(vpc)))
	for _, name := range subnetNames(t.found) {
		id := t.found.At(subnetField(name, "id"))
		lacks(id, subnetField(name, "cidr"), fmt.Sprintf(`network: subnets: %q: cidr: "..." // %s`, name, textOf(id)))
	}
	if lines != nil {
		t.faults.Errorf(diag.At("network"), "the outputs name a VPC or subnets but not their ranges, and kac cannot look them up").
			WithHint("add to the cluster file:\n%s", strings.Join(lines, "\n")).Position = t.files.Value(first.Pos)
	}
}
