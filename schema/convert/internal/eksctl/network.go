package eksctl

import (
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

const defaultVPC = "192.168.0.0/16"

func (c *converter) network() {
	vpc, network := c.top.Get("vpc"), c.cluster.At("network").From(c.top.Get("vpc"))
	carry.Outline(network, "vpcID cidr ipFamily secondaryCIDRs zones nat privateLink serviceCIDR subnets")
	listed := c.listed()
	if vpc.Get("id").Given() || slices.ContainsFunc(listed, func(n *source.Node) bool { return n.Get("id").Given() }) {
		c.existingVPC(vpc)
	} else {
		c.newVPC(vpc, len(listed) > 0)
	}

	c.services(c.top.Get("kubernetesNetworkConfig"))
	c.endpoints(vpc)
	c.top.Know("localZones")
	vpc.Know("hostnameType")
	if c.NewVPC {
		c.hostnameType(vpc.Get("hostnameType"))
	}
	vpc.DropKeys("autoAllocateIPv6", `a VPC of kac's has an IPv6 range only if its pods use it, with network.ipFamily "ipv6"`)
	vpc.DropKeys("ipv6Cidr ipv6Pool extraIPv6CIDRs", "Amazon chooses the IPv6 range of a new VPC, and kac needs none of an existing one")
	vpc.DropKeys("sharedNodeSecurityGroup manageSharedNodeSecurityGroupRules", "nodes share the cluster's security group; add others with machines.securityGroupIDs")
	vpc.DropKeys("controlPlaneEgressMode", noField)
}

func (c *converter) listed() []*source.Node {
	return slices.Concat(c.top.Get("vpc", "subnets", "private").Entries(), c.top.Get("vpc", "subnets", "public").Entries())
}

func (c *converter) services(n *source.Node) {
	network, family := c.cluster.At("network"), n.Get("ipFamily")
	n.Get("serviceIPv6CIDR").Drop("EKS chooses the IPv6 range of services")
	switch strings.ToLower(family.Text()) {
	case "ipv6":
		draft.Set(network.At("ipFamily"), "ipv6", family)
		n.Get("serviceIPv4CIDR").Drop("an IPv6 cluster has no IPv4 service range")
		return
	case "", "ipv4":
	default:
		family.Errorf("eksctl takes IPv4 or IPv6 here, not %q", family.Text())
	}
	// EKS's own choice.
	usual := "10.100.0.0/16"
	if !c.vpc.IsValid() {
		usual = ""
	} else if c.vpc.Overlaps(netip.MustParsePrefix("10.0.0.0/8")) {
		usual = "172.20.0.0/16"
	}
	carry.SetRange(network.At("serviceCIDR"), n.Get("serviceIPv4CIDR"), usual)
}

// closed reports whether the cluster is what eksctl calls fully private.
func (c *converter) closed() bool { return c.top.Get("privateCluster", "enabled").Bool(false) }

// regional returns the subnets that are in no Local Zone.
func (c *converter) regional() carry.Subnets {
	return slices.DeleteFunc(slices.Clone(c.subnets), func(s *carry.Subnet) bool { return aws.IsEdgeZone(s.Zone) })
}

func (c *converter) newVPC(vpc *source.Node, listed bool) {
	network := c.cluster.At("network")
	c.NewVPC = true
	if c.deployed.subnets != nil || c.deployed.vpcs != nil {
		c.top.Get("metadata", "name").Warnf("the file makes a new VPC, so nothing is taken from the saved descriptions").
			WithHint("to add pools to the running cluster, give the outputs of eksctl's stack too")
	}
	c.vpc = carry.SetRange(network.At("cidr"), vpc.Get("cidr"), defaultVPC)
	gateway := vpc.Get("nat", "gateway")
	nat := source.Choice(gateway, "single", map[string]string{"HighlyAvailable": "perZone", "Single": "single", "Disable": "none"})
	if c.closed() {
		nat = "none"
		gateway.DropUnless("Disable", "a fully private cluster has no NAT gateway")
	}
	draft.Set(network.At("nat"), nat, gateway).Optional()
	if listed {
		c.listedSubnets(c.describeListed(), c.vpc, false)
		return
	}
	named := c.top.Get("availabilityZones")
	zones := named.Texts()
	if len(zones) == 0 {
		for _, group := range c.allGroups() { // eksctl too added the zones that groups ask for.
			zones = append(zones, group.Get("availabilityZones").Texts()...)
		}
		zones = carry.DefaultZones(named, c.Region, zones...)
	}
	local := c.top.Get("localZones").Texts()
	for _, public := range []bool{true, false} {
		for _, zone := range slices.Concat(zones, local) {
			subnet := &carry.Subnet{Zone: zone, Public: public}
			if subnet.Name = subnet.UsualName(c.Region); slices.Contains(local, zone) {
				// It sorts behind the region's own, the first of which gets the NAT gateway.
				subnet.Name = strings.Replace(subnet.Name, "-", "-local-", 1)
			}
			c.subnets = append(c.subnets, subnet)
		}
	}
	// kac's own layout needs a /22, and its public subnets are too small for pods' addresses.
	const smallestForZones = 22
	public := func(group *source.Node) bool { return !group.Get("privateNetworking").Bool(false) }
	if c.vpc.Bits() > smallestForZones || c.closed() || local != nil || slices.ContainsFunc(c.allGroups(), public) {
		c.cutSubnets(vpc.Get("cidr"), named)
	} else if network.At("zones").Texts(named).Empty() {
		draft.SetAll(network.At("zones"), zones, named)
	}
}

// cutSubnets writes eksctl's layout: eighths of the VPC, or sixteenths for more than four zones, the public ones first.
func (c *converter) cutSubnets(cidr, zones *source.Node) {
	const smallestSubnet = 28
	extra := max(3, bits.Len(uint(max(len(c.subnets), 1)-1)))
	if c.vpc.Bits()+extra > smallestSubnet {
		cidr.Errorf("%s is too small to cut into %d subnets", c.vpc, len(c.subnets))
		return
	}
	for i, subnet := range c.subnets {
		subnet.CIDR = netip.PrefixFrom(carry.Address(c.vpc, i*(carry.Size(c.vpc)>>extra)), c.vpc.Bits()+extra)
	}
	if c.closed() {
		c.subnets = c.subnets.OfKind(false)
	}
	for _, subnet := range c.subnets {
		field := c.cluster.At("network", "subnets", subnet.Name).From(zones)
		if !field.Empty() {
			zones.Errorf("%s is listed twice", subnet.Zone)
		}
		draft.Set(field.At("zone"), subnet.Zone, zones)
		draft.Set(field.At("cidr"), subnet.CIDR.String(), cidr)
		draft.Set(field.At("kind"), subnet.Kind(), zones)
	}
}

func (c *converter) endpoints(vpc *source.Node) {
	eks, access := c.eks, vpc.Get("clusterEndpoints")
	eks.At("publicAccess").Bool(access.Get("publicAccess"))
	if private := c.top.Get("privateCluster"); private.Enabled() {
		draft.Set(eks.At("publicAccess"), false, private)
		c.privateLink(private)
	}
	if allowed := vpc.Get("publicAccessCIDRs"); access.Get("publicAccess").Bool(!c.closed()) {
		allowedRanges(eks.At("publicAccessCIDRs"), allowed)
	}
	eks.At("privateAccess").Bool(access.Get("privateAccess")).Optional()
	c.privateAccessRanges(vpc)

	c.Reference(eks.At("securityGroupIDs").Append(), vpc.Get("securityGroup"), "sg")
	c.References(eks.At("securityGroupIDs"), vpc.Get("controlPlaneSecurityGroupIDs"), "sg")
	draft.SetAll(eks.At("subnets"), c.namedSubnets(vpc.Get("controlPlaneSubnetIDs"), false).Names(), vpc.Get("controlPlaneSubnetIDs"))
	if regional := c.regional(); len(regional) < len(c.subnets) && !eks.Has("subnets") {
		draft.SetAll(eks.At("subnets"), regional.OfKind(false).Names(), c.top.Get("localZones"))
	}
	vpc.Get("controlPlaneOnPrivateSubnets").Always(true, "the control plane is in the private subnets unless eks.subnets names others")
}

// privateAccessRanges follows addResourcesForSecurityGroups in eksctl, which admits no range but those of extraCIDRs.
func (c *converter) privateAccessRanges(vpc *source.Node) {
	allowed, extra := c.eks.At("privateAccessCIDRs").Optional(), vpc.Get("extraCIDRs")
	if vpc.Get("securityGroup").Or(vpc.Get("controlPlaneSecurityGroupIDs")).Given() {
		extra.Omit("eksctl adds these ranges only to a security group of its own")
	}
	if asked := vpc.Get("clusterEndpoints", "privateAccess"); c.closed() || asked.Bool(false) {
		allowed.KeepList(asked)
	} else if extra.Given() && c.vpc.IsValid() {
		// kac turns the endpoint on, and then the VPC's clients no longer go to the public one.
		draft.Set(allowed.Append(), c.vpc.String(), extra)
	}
	allowedRanges(allowed, extra)
}

// allowedRanges refuses an empty element, as an unset variable leaves. Without it the list might be empty, and admit everyone.
func allowedRanges(list *draft.Value, n *source.Node) {
	for _, item := range n.Items() {
		if cidr, err := netip.ParsePrefix(item.Text()); err == nil && cidr.Addr().Is6() {
			list.From(n).Append().Text(item)
		} else if item.Given() {
			carry.SetRange(list.From(n).Append(), item, "")
		} else {
			item.Errorf("this range is empty")
		}
	}
}

// privateLink follows endpoint_service.go in eksctl's API. kac adds EC2 and ECR, and what else its machines call.
func (c *converter) privateLink(n *source.Node) {
	more := n.Get("additionalEndpointServices")
	if n.Get("skipEndpointCreation").Bool(false) {
		return
	}
	services := c.cluster.At("network", "privateLink").Keep(n).At("services").Texts(more)
	usual := []string{"sts"}
	if c.top.Get("cloudWatch", "clusterLogging", "enableTypes").Given() {
		usual = append(usual, "logs")
	}
	for _, service := range usual {
		if !services.Holds(service) {
			draft.Set(services.Append(), service, n)
		}
	}
	d := n.Warnf("this becomes network.privateLink, which has eksctl's endpoints, and those that kac's machines and add-ons call")
	if !c.NewVPC {
		d.WithHint("list those that the VPC has already in network.privateLink.existing; kac adds no S3 endpoint to its route tables")
	}
}
