package network

import (
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

const (
	// AWS's bounds on VPCs and subnets.
	largestVPCPrefix  = 16
	smallestVPCPrefix = 28
	// kubeadm takes service ranges of at most 20 bits and at least 10 addresses, and at most 2^16 node ranges.
	LargestServicePrefix  = 12
	SmallestServicePrefix = 28
	mostNodeBits          = 16

	DNSServiceOffset = 10
)

// namedRange is a range that no other may overlap.
type namedRange struct {
	at   diag.Path
	noun string
	cidr netip.Prefix
}

// planRanges settles the VPC's, the pods' and the services' ranges.
func (v *vpc) planRanges() {
	s, n := v.spec, v.plan
	ranges := []namedRange{{Field("cidr"), "the VPC", v.vpcRange(Field("cidr"), s.CIDR)}}
	for i, cidr := range s.SecondaryCIDRs {
		at := Field("secondaryCIDRs").Index(i)
		ranges = append(ranges, namedRange{at, "the VPC", v.vpcRange(at, cidr)})
	}
	if v.carvesPodSubnets() {
		ranges = append(ranges, namedRange{Field("podSubnetsCIDR"), "the range of the pod subnets", v.vpcRange(Field("podSubnetsCIDR"), s.PodSubnetsCIDR)})
	}
	v.checkAssociations(ranges)
	for _, r := range ranges {
		n.CIDRs = append(n.CIDRs, r.cidr)
	}
	if v.layout.PodRange {
		v.planPodRange()
		ranges = append(ranges, namedRange{Field("podCIDR"), "the pod range", n.PodCIDR})
	}
	if n.IPFamily == spec.IPv6 {
		v.report.Refuse(Field(), "with IPv6, EKS chooses the service range itself", "serviceCIDR", "dnsServiceIP")
	} else {
		v.planServiceRange()
		ranges = append(ranges, namedRange{Field("serviceCIDR"), "the service range", n.ServiceCIDR})
	}

	for i, later := range ranges {
		v.checkRoutable(later)
		for _, earlier := range ranges[:i] {
			if later.cidr.Overlaps(earlier.cidr) {
				v.reportOverlap(later, earlier, ranges)
			}
		}
	}
}

func (v *vpc) vpcRange(at diag.Path, cidr netip.Prefix) netip.Prefix {
	if cidr.Bits() < largestVPCPrefix || cidr.Bits() > smallestVPCPrefix {
		v.report.Errorf(at, "AWS takes ranges from /%d to /%d, and this is a /%d", largestVPCPrefix, smallestVPCPrefix, cidr.Bits())
	}
	return v.report.CheckRange(at, cidr)
}

func (v *vpc) planPodRange() {
	s, n := v.spec, v.plan
	at := Field("podCIDR")
	n.PodCIDR, n.NodePrefixLength = v.report.CheckRange(at, s.PodCIDR), s.NodePrefixLength
	n.CNI = s.CNI
	const note = "the size of a node's share is set here"
	switch nodeBits := n.NodePrefixLength - n.PodCIDR.Bits(); {
	case nodeBits < 0:
		v.report.Errorf(at, "%s is smaller than one node's /%d", n.PodCIDR, n.NodePrefixLength).WithNote(Field("nodePrefixLength"), note)
	case nodeBits > mostNodeBits:
		v.report.Errorf(at, "Kubernetes cannot cut %s into more than 2^%d shares of /%d", n.PodCIDR, mostNodeBits, n.NodePrefixLength).
			WithNote(Field("nodePrefixLength"), note).WithHint("use a /%d or smaller", n.NodePrefixLength-mostNodeBits)
	}
}

func (v *vpc) planServiceRange() {
	s, n := v.spec, v.plan
	at := Field("serviceCIDR")
	n.ServiceCIDR = v.report.CheckRange(at, s.ServiceCIDR)
	n.KubernetesServiceIP, n.DNSServiceIP = Address(n.ServiceCIDR, 1), Address(n.ServiceCIDR, DNSServiceOffset)
	if bits := n.ServiceCIDR.Bits(); bits < LargestServicePrefix || bits > SmallestServicePrefix {
		v.report.Errorf(at, "the service range must be from /%d to /%d, and this is a /%d", LargestServicePrefix, SmallestServicePrefix, bits)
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
	case s.DNSServiceIP == n.ServiceCIDR.Addr() || s.DNSServiceIP == Address(n.ServiceCIDR, Size(n.ServiceCIDR)-1):
		fault = "is the network or broadcast address of"
	default:
		return
	}
	d := v.report.Errorf(Field("dnsServiceIP"), "%s %s the service range %s", s.DNSServiceIP, fault, n.ServiceCIDR).
		WithHint("leave it out to get %s", usual)
	if v.report.Given(at) {
		d.WithNote(at, "the service range is set here")
	}
}

func (v *vpc) checkRoutable(r namedRange) {
	for _, special := range []string{"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"} {
		if r.cidr.Overlaps(netip.MustParsePrefix(special)) {
			v.report.Errorf(r.at, "%s overlaps %s, which is reserved", r.cidr, special)
			return
		}
	}
}

// reportOverlap blames a range that the user wrote, and names the other even if it is a default.
func (v *vpc) reportOverlap(blamed, other namedRange, all []namedRange) {
	movable := blamed
	if !v.report.Given(blamed.at) {
		blamed, other = other, blamed
	}
	d := v.report.Errorf(blamed.at, "%s overlaps %s, %s", blamed.cidr, other.noun, other.cidr)
	if v.report.Given(other.at) {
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
