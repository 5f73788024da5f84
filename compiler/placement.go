package compiler

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// subnetsOfKind returns, in name order, the subnets of the first of the kinds that has any.
func (c *compilation) subnetsOfKind(kinds ...spec.SubnetKind) []*plan.Subnet {
	var found []*plan.Subnet
	for _, kind := range kinds {
		for i := range c.plan.Network.Subnets {
			if subnet := &c.plan.Network.Subnets[i]; subnet.Kind == kind {
				found = append(found, subnet)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// chooseSubnets returns the subnets that the list at `at` names, or else the default ones of the kinds.
func (c *compilation) chooseSubnets(at diag.Path, names []string, kinds ...spec.SubnetKind) []*plan.Subnet {
	if len(c.plan.Network.Subnets) == 0 {
		return nil // already reported
	}
	if names == nil {
		found := c.subnetsOfKind(kinds...)
		if found == nil {
			c.report.Errorf(at, "there is no %s subnet to put this in", kinds[0]).WithHint("add one to network.subnets")
		}
		return found
	}
	if len(names) == 0 {
		c.report.Errorf(at, "the list is empty").WithHint("name a subnet, or leave the field out")
	}
	var chosen []*plan.Subnet
	for i, name := range names {
		subnet := c.findSubnet(at.Index(i), name)
		switch {
		case subnet == nil, repeats(c, at, names, i):
		case subnet.Kind == spec.EtcdSubnet && !slices.Contains(kinds, spec.EtcdSubnet):
			c.report.Errorf(at.Index(i), "%s is for etcd alone: anything else in it could take a member's address", name)
		default:
			chosen = append(chosen, subnet)
		}
	}
	return chosen
}

func (c *compilation) findSubnet(at diag.Path, name string) *plan.Subnet {
	subnet := c.plan.Network.Subnet(name)
	if subnet == nil && len(c.plan.Network.Subnets) > 0 {
		known := subnetNames(c.allSubnets())
		c.report.Errorf(at, "there is no subnet %q; there are %s", name, strings.Join(known, ", ")).Suggest(name, known)
	}
	return subnet
}

func (c *compilation) allSubnets() []*plan.Subnet {
	return slices.Concat(c.subnetsOfKind(spec.EtcdSubnet), c.subnetsOfKind(spec.PrivateSubnet), c.subnetsOfKind(spec.PublicSubnet))
}

// machineSubnets is chooseSubnets for controllers and pools.
func (c *compilation) machineSubnets(at diag.Path, names []string) []*plan.Subnet {
	return c.chooseSubnets(at, names, spec.PrivateSubnet, spec.PublicSubnet)
}

// place puts a group in its subnets.
func (c *compilation) place(group *plan.Group, subnets []*plan.Subnet) {
	if len(subnets) == 0 {
		return
	}
	at := group.At.Field("subnets")
	group.Subnets = sorted.Copy(subnetNames(subnets))
	group.PublicIP = subnets[0].Kind == spec.PublicSubnet
	var room int64
	for _, subnet := range subnets {
		room += usableAddresses(subnet.CIDR)
		if public := subnet.Kind == spec.PublicSubnet; public != group.PublicIP {
			c.report.Errorf(at, "%s is %s and %s is %s, but a group's machines all have public addresses or none has",
				subnets[0].Name, subnets[0].Kind, subnet.Name, subnet.Kind)
			return
		}
	}
	if int64(group.Min) > room {
		c.report.Errorf(at, "the subnets have %d addresses, too few for %d machines", room, group.Min)
	}
}

func subnetNames(subnets []*plan.Subnet) []string {
	names := make([]string, len(subnets))
	for i, subnet := range subnets {
		names[i] = subnet.Name
	}
	return names
}

func firstInZone(subnets []*plan.Subnet, zone string) *plan.Subnet {
	if i := slices.IndexFunc(subnets, func(s *plan.Subnet) bool { return s.Zone == zone }); i >= 0 {
		return subnets[i]
	}
	return nil
}

func onePerZone(subnets []*plan.Subnet) []*plan.Subnet {
	return slices.DeleteFunc(slices.Clone(subnets), func(s *plan.Subnet) bool { return firstInZone(subnets, s.Zone) != s })
}
