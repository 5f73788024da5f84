package plan

import "net/netip"

const (
	// IPv6ShareBits is the prefix length of a subnet's IPv6 range, and of a node's share of the pods'.
	IPv6ShareBits = 64
	// IPv6Subnets is how many of those are in the /56 that Amazon gives a VPC.
	IPv6Subnets = 256
)

// SubnetIPv6 is the IPv6 range of a subnet that kac creates.
type SubnetIPv6 struct {
	CIDR  netip.Prefix // in an existing VPC
	Index int          // else its place in the VPC's range, which only a deployment knows
}

// Everyone returns the whole of each family that the network has.
func (n *Network) Everyone() []netip.Prefix {
	all := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)}
	if n.IPFamily.HasIPv6() {
		all = append(all, netip.PrefixFrom(netip.IPv6Unspecified(), 0))
	}
	return all
}

// PodRanges lists the pods' ranges as Kubernetes takes them.
func (n *Network) PodRanges() string { return withSecondary(n.PodCIDR, n.PodIPv6CIDR) }

// ServiceRanges lists the services' ranges as Kubernetes takes them.
func (n *Network) ServiceRanges() string { return withSecondary(n.ServiceCIDR, n.ServiceIPv6CIDR) }

// withSecondary puts IPv4 first, which makes it the family of the API server, of DNS and of a Service that names none.
func withSecondary(primary, secondary netip.Prefix) string {
	if !secondary.IsValid() {
		return primary.String()
	}
	return primary.String() + "," + secondary.String()
}
