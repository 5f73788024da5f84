package compiler

import (
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

const (
	// AWS's bounds on VPCs and subnets.
	largestVPCPrefix  = 16
	smallestVPCPrefix = 28
	// kubeadm takes service ranges of at most 20 bits and at least 10 addresses, and at most 2^16 node ranges.
	largestServicePrefix  = 12
	smallestServicePrefix = 28
	mostNodeBits          = 16

	dnsServiceOffset = 10
)

func networkField(fields ...string) diag.Path { return diag.At("network").Field(fields...) }

// namedRange is a range that no other may overlap.
type namedRange struct {
	at   diag.Path
	noun string
	cidr netip.Prefix
}

// planRanges settles the VPC's, the pods' and the services' ranges.
func (c *compilation) planRanges() {
	s, n := c.spec.Network, &c.plan.Network
	ranges := []namedRange{{networkField("cidr"), "the VPC", c.vpcRange(networkField("cidr"), s.CIDR)}}
	for i, cidr := range s.SecondaryCIDRs {
		at := networkField("secondaryCIDRs").Index(i)
		ranges = append(ranges, namedRange{at, "the VPC", c.vpcRange(at, cidr)})
	}
	for _, r := range ranges {
		n.CIDRs = append(n.CIDRs, r.cidr)
	}
	if c.selfManaged() {
		c.planPodRange()
		ranges = append(ranges, namedRange{networkField("podCIDR"), "the pod range", n.PodCIDR})
	}
	c.planServiceRange()
	ranges = append(ranges, namedRange{networkField("serviceCIDR"), "the service range", n.ServiceCIDR})

	for i, later := range ranges {
		c.checkRoutable(later)
		for _, earlier := range ranges[:i] {
			if later.cidr.Overlaps(earlier.cidr) {
				c.reportOverlap(later, earlier, ranges)
			}
		}
	}
}

// network returns the range without host bits, which AWS and Kubernetes would drop or refuse.
func (c *compilation) network(at diag.Path, cidr netip.Prefix) netip.Prefix {
	if cidr != cidr.Masked() {
		c.report.Errorf(at, "%s has host bits set", cidr).WithHint("did you mean %s?", cidr.Masked())
	}
	return cidr.Masked()
}

func (c *compilation) networks(at diag.Path, cidrs []netip.Prefix) []netip.Prefix {
	masked := make([]netip.Prefix, len(cidrs))
	for i, cidr := range cidrs {
		masked[i] = c.network(at.Index(i), cidr)
	}
	return masked
}

func (c *compilation) vpcRange(at diag.Path, cidr netip.Prefix) netip.Prefix {
	if cidr.Bits() < largestVPCPrefix || cidr.Bits() > smallestVPCPrefix {
		c.report.Errorf(at, "AWS takes ranges from /%d to /%d, and this is a /%d", largestVPCPrefix, smallestVPCPrefix, cidr.Bits())
	}
	return c.network(at, cidr)
}

func (c *compilation) planPodRange() {
	s, n := c.spec.Network, &c.plan.Network
	at := networkField("podCIDR")
	n.PodCIDR, n.NodePrefixLength = c.network(at, s.PodCIDR), s.NodePrefixLength
	n.CNI = s.CNI
	const note = "the size of a node's share is set here"
	switch nodeBits := n.NodePrefixLength - n.PodCIDR.Bits(); {
	case nodeBits < 0:
		c.report.Errorf(at, "%s is smaller than one node's /%d", n.PodCIDR, n.NodePrefixLength).WithNote(networkField("nodePrefixLength"), note)
	case nodeBits > mostNodeBits:
		c.report.Errorf(at, "Kubernetes cannot cut %s into more than 2^%d shares of /%d", n.PodCIDR, mostNodeBits, n.NodePrefixLength).
			WithNote(networkField("nodePrefixLength"), note).WithHint("use a /%d or smaller", n.NodePrefixLength-mostNodeBits)
	}
}

func (c *compilation) planServiceRange() {
	s, n := c.spec.Network, &c.plan.Network
	at := networkField("serviceCIDR")
	n.ServiceCIDR = c.network(at, s.ServiceCIDR)
	n.KubernetesServiceIP, n.DNSServiceIP = address(n.ServiceCIDR, 1), address(n.ServiceCIDR, dnsServiceOffset)
	if bits := n.ServiceCIDR.Bits(); bits < largestServicePrefix || bits > smallestServicePrefix {
		c.report.Errorf(at, "the service range must be from /%d to /%d, and this is a /%d", largestServicePrefix, smallestServicePrefix, bits)
	}
	if !s.DNSServiceIP.IsValid() {
		return
	}
	usual := n.DNSServiceIP
	n.DNSServiceIP = s.DNSServiceIP
	var fault string
	switch {
	case !n.ServiceCIDR.Contains(s.DNSServiceIP):
		fault = "is outside"
	case s.DNSServiceIP == n.KubernetesServiceIP:
		fault = "is the API server's address in"
	case s.DNSServiceIP == n.ServiceCIDR.Addr() || s.DNSServiceIP == address(n.ServiceCIDR, size(n.ServiceCIDR)-1):
		fault = "is the network or broadcast address of"
	default:
		return
	}
	d := c.report.Errorf(networkField("dnsServiceIP"), "%s %s the service range %s", s.DNSServiceIP, fault, n.ServiceCIDR).
		WithHint("leave it out to get %s", usual)
	if c.given(at) {
		d.WithNote(at, "the service range is set here")
	}
}

func (c *compilation) checkRoutable(r namedRange) {
	for _, special := range []string{"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"} {
		if r.cidr.Overlaps(netip.MustParsePrefix(special)) {
			c.report.Errorf(r.at, "%s overlaps %s, which is reserved", r.cidr, special)
			return
		}
	}
}

// reportOverlap blames a range that the user wrote, and names the other even if it is a default.
func (c *compilation) reportOverlap(blamed, other namedRange, all []namedRange) {
	movable := blamed
	if !c.given(blamed.at) {
		blamed, other = other, blamed
	}
	d := c.report.Errorf(blamed.at, "%s overlaps %s, %s", blamed.cidr, other.noun, other.cidr)
	if c.given(other.at) {
		d.WithNote(other.at, "%s is set here", other.noun)
	} else {
		d.Message += " (the default of " + other.at.String() + ")"
	}
	for _, candidate := range []string{"10.244.0.0/16", "10.96.0.0/16", "172.20.0.0/16", "192.168.0.0/16"} {
		free := netip.MustParsePrefix(candidate)
		if !slices.ContainsFunc(all, func(r namedRange) bool { return r.cidr.Overlaps(free) }) {
			d.WithHint("try %s for %s", free, movable.at)
			return
		}
	}
}

// checkPodCapacity counts nodes against the shares of the pod range: a node without one never becomes Ready.
func (c *compilation) checkPodCapacity() {
	n := c.plan.Network
	if n.NodePrefixLength < n.PodCIDR.Bits() {
		return
	}
	least, most := len(c.plan.Hosts), len(c.plan.Hosts)
	at := networkField("podCIDR")
	var largest *plan.Group
	for _, group := range c.plan.Groups() {
		if group.At[0] == "etcd" {
			continue
		}
		least, most = least+group.Min, most+group.Max
		if largest == nil || group.Max > largest.Max {
			largest = group
		}
	}
	shares := 1 << (n.NodePrefixLength - n.PodCIDR.Bits())
	var d *diag.Diagnostic
	switch {
	case least > shares:
		d = c.report.Errorf(at, "%s has room for %d nodes of a /%d each, and the cluster starts with %d", n.PodCIDR, shares, n.NodePrefixLength, least)
	case most > shares:
		d = c.report.Warnf(at, "%s has room for %d nodes of a /%d each, and the cluster can grow to %d", n.PodCIDR, shares, n.NodePrefixLength, most)
	default:
		return
	}
	if largest != nil {
		d.WithNote(largest.At, "the largest group has up to %d", largest.Max)
	}
	d.WithHint("use a larger network.podCIDR, such as 100.64.0.0/12, or a longer network.nodePrefixLength")
}
