package eksctl

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// findVPC returns the ID that the file has, or else that of its subnets.
func (c *converter) findVPC() string {
	id := c.top.Get("vpc", "id").Text()
	for _, n := range c.listed() {
		id = cmp.Or(id, c.deployed.subnet(describedSubnet{SubnetID: n.Get("id").Text()}).VPCID)
	}
	return id
}

func (c *converter) existingVPC(vpc *source.Node) {
	network, id := c.cluster.At("network"), vpc.Get("id")
	vpcID := c.vpcID()
	if c.Reference(network.At("vpcID"), id, "vpc"); vpcID == "" {
		network.At("vpcID").Missing(vpc, "the ID of the VPC that the subnets are in", c.Example("vpc"))
	} else if !id.Given() {
		draft.Set(network.At("vpcID"), vpcID, vpc)
	}
	c.vpc = carry.SetRange(network.At("cidr"), vpc.Get("cidr"), c.deployed.rangeOf(vpcID))
	standIn, listed := c.vpc, c.describeListed()
	if !standIn.IsValid() {
		standIn = netip.MustParsePrefix(defaultVPC)
		for _, subnet := range listed {
			if cidr := subnet.described.CidrBlock; cidr.IsValid() {
				standIn = netip.PrefixFrom(cidr.Addr(), standIn.Bits()).Masked()
			}
		}
		network.At("cidr").Missing(id.Or(vpc), "the range of the existing VPC", standIn.String())
	}
	vpc.Get("nat").Drop("kac does not change the routes of existing subnets")
	c.listedSubnets(listed, standIn, true)
	if len(c.subnets) > 0 {
		return
	}
	for _, zone := range carry.DefaultZones(id, c.Region) {
		c.unlistedSubnet(id, "", zone, false)
	}
}

// listedSubnet is an entry of vpc.subnets.
type listedSubnet struct {
	node      *source.Node
	kind      string
	described describedSubnet
}

func (c *converter) describeListed() (listed []listedSubnet) {
	for _, kind := range []string{"private", "public"} {
		for _, n := range c.top.Get("vpc", "subnets", kind).Entries() {
			listed = append(listed, listedSubnet{n, kind, c.describe(n)})
		}
	}
	return listed
}

// describe returns what the file says of a listed subnet, and of an existing one what EC2 does.
func (c *converter) describe(n *source.Node) describedSubnet {
	known := describedSubnet{SubnetID: n.Get("id").Text(), AvailabilityZone: n.Get("az").Text(), CidrBlock: carry.Range(n.Get("cidr"))}
	if isZone(n.KeyText()) {
		known.AvailabilityZone = cmp.Or(known.AvailabilityZone, n.KeyText())
	}
	if c.NewVPC {
		return known
	}
	return c.lookUp(n, known)
}

// lookUp completes an existing subnet, and refuses what EC2 contradicts, as eksctl does.
func (c *converter) lookUp(n *source.Node, known describedSubnet) describedSubnet {
	known.VPCID = c.vpcID()
	described := c.deployed.subnet(known)
	for _, place := range [][2]string{{described.VPCID, known.VPCID}, {described.AvailabilityZone, known.AvailabilityZone}} {
		if place[0] != place[1] && place[0] != "" && place[1] != "" {
			n.Errorf("this subnet is in %s, and not in %s", place[0], place[1])
		}
	}
	if described.CidrBlock != known.CidrBlock && known.CidrBlock.IsValid() {
		n.Errorf("this subnet has the range %s, and not %s", described.CidrBlock, known.CidrBlock)
	}
	return described
}

// noteSecondaryRange is given an existing subnet.
func (c *converter) noteSecondaryRange(cidr netip.Prefix, from *source.Node) {
	if c.vpc.IsValid() && !c.vpc.Overlaps(cidr) {
		draft.Set(c.cluster.At("network", "secondaryCIDRs").Append(), cidr.String(), from)
		from.Warnf("this is outside vpc.cidr, so kac takes it for one of the VPC's secondary ranges")
	}
}

func (c *converter) listedSubnets(listed []listedSubnet, within netip.Prefix, exist bool) {
	names := carry.Names{}
	var rangeless []func()
	for _, entry := range listed {
		n, kind, described := entry.node, entry.kind, entry.described
		id, zone, cidr := n.Get("id"), n.Get("az"), n.Get("cidr")
		subnet := &carry.Subnet{Zone: described.AvailabilityZone, Public: kind == "public", CIDR: described.CidrBlock, Exists: exist}
		warnOfPublicAddresses(n, subnet, described)
		wanted := n.KeyText()
		if isZone(wanted) {
			wanted = subnet.UsualName(c.Region)
		}
		subnet.Name = names.Take(wanted)
		c.subnets, c.subnetsByKey[kind+"/"+n.Key()], c.subnetsByKey[described.SubnetID] = append(c.subnets, subnet), subnet, subnet

		field, what := c.cluster.At("network", "subnets", subnet.Name).From(n), "the subnet "+cmp.Or(id.Text(), n.Key())
		if c.Reference(field.At("id"), id, "subnet"); exist && described.SubnetID == "" {
			field.At("id").Missing(n, "the ID of "+what, c.Example("subnet"))
		} else if exist && !id.Given() {
			draft.Set(field.At("id"), described.SubnetID, n)
		}
		if draft.Set(field.At("zone"), subnet.Zone, zone.Or(n)); subnet.Zone == "" {
			field.At("zone").Missing(n, "the zone of "+what, c.standInZone())
		}
		draft.Set(field.At("cidr"), subnet.CIDR.String(), cidr.Or(n))
		draft.Set(field.At("kind"), kind, n)
		switch {
		case !subnet.CIDR.IsValid():
			rangeless = append(rangeless, func() {
				subnet.CIDR, _ = c.subnets.FreeRange(within)
				field.At("cidr").Missing(n, "the range of "+what, subnet.CIDR.String())
			})
		case exist:
			c.noteSecondaryRange(subnet.CIDR, cidr.Or(n))
		}
	}
	for _, mark := range rangeless {
		mark()
	}
	c.standInVPC = within
	c.top.Get("availabilityZones").Drop("each subnet names its zone")
}

func warnOfPublicAddresses(n *source.Node, subnet *carry.Subnet, described describedSubnet) {
	if subnet.Public && described.keepsMachinesPrivate() {
		n.Warnf("%s gives machines no public address, and kac gives one to each in a public subnet", described.SubnetID).WithHint(`to do without, set its kind to "private"`)
	}
}

var zoneName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+(-[a-z]+-\d+)?[a-z]$`)
})

// isZone tells a key that is a zone from a name such as "us-west-2a-private".
func isZone(key string) bool { return zoneName().MatchString(key) }

// standInZone takes the region's zones in turn, as subnets usually do.
func (c *converter) standInZone() string {
	zones := aws.DefaultZones(c.Region)
	return zones[len(c.subnets)%len(zones)]
}

// unlistedSubnet adds an existing subnet that vpc.subnets does not describe.
func (c *converter) unlistedSubnet(from *source.Node, id, zone string, public bool) *carry.Subnet {
	described := describedSubnet{AvailabilityZone: zone}
	if id != "" {
		described = c.lookUp(from, describedSubnet{SubnetID: id})
	}
	subnet := &carry.Subnet{Zone: described.AvailabilityZone, CIDR: described.CidrBlock, Public: public && !described.keepsMachinesPrivate(), Exists: true}
	taken := carry.Names{}
	for _, other := range c.subnets {
		taken.Take(other.Name)
	}
	subnet.Name = taken.Take(cmp.Or(id, subnet.UsualName(c.Region)))
	if !subnet.CIDR.IsValid() {
		subnet.CIDR, _ = c.subnets.FreeRange(c.standInVPC)
	} else {
		c.noteSecondaryRange(subnet.CIDR, from)
	}
	c.subnets, c.subnetsByKey[id] = append(c.subnets, subnet), subnet

	field, what := c.cluster.At("network", "subnets", subnet.Name).From(from), "the subnet "+subnet.Name
	if draft.Set(field.At("id"), id, from).Like(c.Example("subnet")); id == "" {
		field.At("id").Missing(from, "the ID of a private subnet in "+zone, c.Example("subnet"))
	}
	if draft.Set(field.At("zone"), subnet.Zone, from); subnet.Zone == "" {
		field.At("zone").Missing(from, "the zone of "+what, c.standInZone())
	}
	if draft.Set(field.At("cidr"), subnet.CIDR.String(), from); !described.CidrBlock.IsValid() {
		field.At("cidr").Missing(from, "the range of "+what, subnet.CIDR.String())
	}
	draft.Set(field.At("kind"), subnet.Kind(), from)
	return subnet
}

// namedSubnets reads a list of subnets' keys and IDs.
func (c *converter) namedSubnets(list *source.Node, public bool) carry.Subnets {
	var chosen carry.Subnets
	kinds := []string{"private/", "public/"}
	if public {
		slices.Reverse(kinds)
	}
	for _, item := range list.Items() {
		key := item.Text()
		subnet := cmp.Or(c.subnetsByKey[kinds[0]+key], c.subnetsByKey[kinds[1]+key], c.subnetsByKey[key])
		if inZone := c.subnets.OfKind(public).InZone(key); subnet == nil && len(inZone) > 0 {
			subnet = inZone[0]
		}
		switch {
		case key == "":
			continue
		case subnet != nil:
		case !strings.HasPrefix(key, "subnet-"):
			var keys []string
			for _, known := range sorted.Keys(c.subnetsByKey) {
				keys = append(keys, known[strings.Index(known, "/")+1:])
			}
			item.Errorf("there is no subnet %q under vpc.subnets", key).Suggest(key, keys)
			continue
		case !c.cluster.At("network").Has("vpcID"):
			item.Warnf("the file makes a new VPC, which the subnet %s is not in, so it is left out", key).WithHint("to use the old VPC, list it under `vpc`")
			continue
		default:
			subnet = c.unlistedSubnet(item, key, "", public)
		}
		if !slices.Contains(chosen, subnet) {
			chosen = append(chosen, subnet)
		}
	}
	return chosen
}
