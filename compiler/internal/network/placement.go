package network

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// Subnets chooses among the subnets of a planned network.
type Subnets struct {
	report  *check.Report
	network *plan.Network
}

// SubnetsOf returns a chooser that reports the names which it cannot use.
func SubnetsOf(report *check.Report, n *plan.Network) Subnets { return Subnets{report, n} }

// OfKind returns, in name order, the subnets of the first of the kinds that has any.
func (s Subnets) OfKind(kinds ...spec.SubnetKind) []*plan.Subnet {
	var found []*plan.Subnet
	for _, kind := range kinds {
		for i := range s.network.Subnets {
			if subnet := &s.network.Subnets[i]; subnet.Kind == kind {
				found = append(found, subnet)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// Choose returns the subnets that the list at `at` names, or else the default ones of the kinds.
func (s Subnets) Choose(at diag.Path, names []string, kinds ...spec.SubnetKind) []*plan.Subnet {
	if len(s.network.Subnets) == 0 {
		return nil // already reported
	}
	if names == nil {
		found := s.OfKind(kinds...)
		if found == nil {
			s.report.Errorf(at, "there is no %s subnet to put this in", kinds[0]).WithHint("add one to network.subnets")
		}
		return found
	}
	if len(names) == 0 {
		s.report.Errorf(at, "the list is empty").WithHint("name a subnet, or leave the field out")
	}
	var chosen []*plan.Subnet
	for i, name := range names {
		subnet := s.Find(at.Index(i), name)
		switch {
		case subnet == nil, check.Repeats(s.report, at, names, i):
		case subnet.Kind == spec.EtcdSubnet && !slices.Contains(kinds, spec.EtcdSubnet):
			s.report.Errorf(at.Index(i), "%s is for etcd alone: anything else in it could take a member's address", name)
		case subnet.Kind == spec.PodSubnet:
			s.report.Errorf(at.Index(i), "%s is for pods alone", name)
		default:
			chosen = append(chosen, subnet)
		}
	}
	return chosen
}

func (s Subnets) Find(at diag.Path, name string) *plan.Subnet {
	subnet := s.network.Subnet(name)
	if subnet == nil && len(s.network.Subnets) > 0 {
		known := Names(s.all())
		s.report.Errorf(at, "there is no subnet %q; there are %s", name, strings.Join(known, ", ")).Suggest(name, known)
	}
	return subnet
}

func (s Subnets) all() []*plan.Subnet {
	return slices.Concat(s.OfKind(spec.EtcdSubnet), s.OfKind(spec.PodSubnet), s.OfKind(spec.PrivateSubnet), s.OfKind(spec.PublicSubnet))
}

// ForMachines is Choose for controllers and pools.
func (s Subnets) ForMachines(at diag.Path, names []string) []*plan.Subnet {
	return s.Choose(at, names, spec.PrivateSubnet, spec.PublicSubnet)
}

// Place puts a group in its subnets.
func (s Subnets) Place(group *plan.Group, subnets []*plan.Subnet) {
	if len(subnets) == 0 {
		return
	}
	at := group.At.Field("subnets")
	group.Subnets = sorted.Copy(Names(subnets))
	group.PublicIP = subnets[0].Kind == spec.PublicSubnet
	var room int64
	for _, subnet := range subnets {
		room += UsableAddresses(subnet.CIDR)
		if public := subnet.Kind == spec.PublicSubnet; public != group.PublicIP {
			s.report.Errorf(at, "%s is %s and %s is %s, but a group's machines all have public addresses or none has",
				subnets[0].Name, subnets[0].Kind, subnet.Name, subnet.Kind)
			return
		}
	}
	s.checkOldZone(at, group, subnets)
	if int64(group.Min) > room {
		s.report.Errorf(at, "the subnets have %d addresses, too few for %d machines", room, group.Min)
	}
}

// checkOldZone goes by EC2's offerings in moto, where use1-az3 has nothing on Nitro but two accelerated families.
func (s Subnets) checkOldZone(at diag.Path, group *plan.Group, subnets []*plan.Subnet) {
	const zone = "us-east-1e"
	offered := func(name string) bool {
		hardware, _ := aws.InstanceTypeOf(name)
		return !hardware.Nitro || hardware.GPUs > 0
	}
	if subnet := FirstInZone(subnets, zone); subnet != nil && group.InstanceTypes != nil && !slices.ContainsFunc(group.InstanceTypes, offered) {
		if !s.report.Given(at) {
			at = Field()
		}
		s.report.Warnf(at, "in most accounts %s has only old instance families, so no %s would start there", zone, group.InstanceTypes[0]).
			WithHint("use another zone")
	}
}

func Names(subnets []*plan.Subnet) []string {
	names := make([]string, len(subnets))
	for i, subnet := range subnets {
		names[i] = subnet.Name
	}
	return names
}

func FirstInZone(subnets []*plan.Subnet, zone string) *plan.Subnet {
	if i := slices.IndexFunc(subnets, func(s *plan.Subnet) bool { return s.Zone == zone }); i >= 0 {
		return subnets[i]
	}
	return nil
}

// OnePerZone keeps the first subnet of each zone.
func OnePerZone(subnets []*plan.Subnet) []*plan.Subnet {
	return slices.DeleteFunc(slices.Clone(subnets), func(s *plan.Subnet) bool { return FirstInZone(subnets, s.Zone) != s })
}
