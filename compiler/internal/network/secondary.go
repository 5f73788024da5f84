package network

import (
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// smallestPodSubnetsPrefix has eighths that AWS still takes as subnets.
const smallestPodSubnetsPrefix = smallestVPCPrefix - 3

// carvesPodSubnets reports whether the default layout has them.
func (v *vpc) carvesPodSubnets() bool {
	return v.spec.PodSubnetsCIDR.IsValid() && v.whyNoPodSubnets() == "" && len(v.spec.Subnets) == 0
}

func (v *vpc) whyNoPodSubnets() string {
	if v.layout.PodRange {
		return "pod subnets are for EKS; here pods have network.podCIDR, outside the VPC"
	} else if v.plan.IPFamily.HasIPv6() {
		return "with IPv6 pods take no IPv4 addresses, and the VPC CNI uses no pod subnets"
	}
	return ""
}

func (v *vpc) checkPodSubnets() {
	s, why := v.spec, v.whyNoPodSubnets()
	switch {
	case why != "":
		v.report.Refuse(Field(), why, "podSubnetsCIDR")
		for _, name := range sorted.Keys(s.Subnets) {
			if s.Subnets[name].Kind == spec.PodSubnet {
				v.report.Errorf(Field("subnets", name, "kind"), "%s", why)
			}
		}
	case len(s.Subnets) > 0:
		v.report.Refuse(Field(), `this is for the layout of network.zones; list the range in secondaryCIDRs, and add subnets of the kind "pod"`, "podSubnetsCIDR")
	case s.PodSubnetsCIDR.Bits() > smallestPodSubnetsPrefix && s.PodSubnetsCIDR.Bits() <= smallestVPCPrefix:
		v.report.Errorf(Field("podSubnetsCIDR"), "%s is too small to cut into subnets", s.PodSubnetsCIDR).WithHint("use a /%d or larger", smallestPodSubnetsPrefix)
	}
}

// checkAssociations is given the VPC's ranges, the primary first. An existing VPC has passed these rules already.
func (v *vpc) checkAssociations(ranges []namedRange) {
	if v.spec.VPCID != "" || v.layout.NoVPC {
		return
	}
	for i, added := range ranges[1:] {
		// An overlap has an error of its own.
		j := slices.IndexFunc(ranges[:i+1], func(r namedRange) bool {
			return !r.cidr.Overlaps(added.cidr) && restricts(r.cidr, added.cidr, r.cidr == ranges[0].cidr)
		})
		if j >= 0 {
			v.report.Errorf(added.at, "AWS does not add %s to a VPC that has %s", added.cidr, ranges[j].cidr).WithHint("any VPC takes a range within 100.64.0.0/10")
		}
	}
}

// restricts follows "IPv4 CIDR block association restrictions" in the VPC user guide.
func restricts(held, added netip.Prefix, primary bool) bool {
	in := func(cidr netip.Prefix, block string) bool { return Within(cidr, netip.MustParsePrefix(block)) }
	switch {
	case in(added, "198.19.0.0/16"):
		return !in(held, "198.19.0.0/16")
	case !added.Addr().IsPrivate():
		return false
	case !held.Addr().IsPrivate():
		return primary // A VPC that was made with a private range takes more of that kind.
	}
	return held.Addr().As4()[0] != added.Addr().As4()[0] || in(added, "172.31.0.0/16") || in(held, "10.0.0.0/15") && in(added, "10.0.0.0/16")
}
