package eks

import (
	"fmt"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// Pod subnets are what the VPC CNI calls custom networking. Sources: "Deploy Pods in alternate subnets with custom
// networking" in EKS's user guide, and the README and the chart of aws/amazon-vpc-cni-k8s.

// planPodSubnets configures the VPC CNI's add-on, which makes an ENIConfig for each zone before there is a node.
func (c *cluster) planPodSubnets(addons map[string]spec.EKSAddon) {
	e, at := c.plan.EKS, field("podSubnets")
	if c.subnets.OfKind(spec.PodSubnet) == nil {
		c.report.Refuse(field(), `there is no pod subnet: set network.podSubnetsCIDR, or give subnets the kind "pod"`, "podSubnets")
		return
	}
	subnets := c.choosePodSubnets()
	if e.Existing != nil {
		if subnets != nil {
			c.report.Errorf(c.podSubnetField(subnets[0]), "with eks.existing the owner's VPC CNI chooses the pods' subnets").
				WithHint("leave them out; if it uses custom networking, set the pools' kubelet.config.maxPods")
		}
		return
	}
	cni, listed := addons[vpcCNIAddon]
	if !listed && !e.PreinstalledAddons {
		if subnets != nil {
			c.report.Errorf(c.podSubnetField(subnets[0]), "only the VPC CNI puts pods in pod subnets, and the cluster does not run it").
				WithHint("add it to eks.addons; or for a pod network of your own, write %s: []", at)
		}
		return
	}
	// The switch is written when it is off too: an add-on that leaves the bundle keeps its last settings.
	env := spec.Document{plan.PodSubnetsVariable: fmt.Sprint(subnets != nil)}
	own := spec.Document{"env": env}
	if subnets != nil {
		byZone := spec.Document{}
		for _, subnet := range subnets {
			// With no security groups named, a pod's interface gets those of its node.
			byZone[subnet.Zone] = spec.Document{"id": subnet.ID.Placeholder()}
		}
		env["ENI_CONFIG_LABEL_DEF"] = "topology.kubernetes.io/zone"
		own["eniConfig"] = spec.Document{"create": true, "region": c.spec.Region, "subnets": byZone}
	}
	for _, path := range [][]string{{"env", plan.PodSubnetsVariable}, {"env", "ENI_CONFIG_LABEL_DEF"}, {"eniConfig"}} {
		if spec.ValueAt(own, path) != nil && spec.ValueAt(cni.Configuration, path) != nil {
			c.report.Errorf(field("addons", vpcCNIAddon, "configuration").Field(path...), "kac sets this itself, for the pod subnets")
		}
	}
	cni.Configuration = spec.DocumentOver(cni.Configuration, own)
	addons[vpcCNIAddon] = cni
	e.PodSubnets = append([]string{}, sorted.Copy(network.Names(subnets))...)
}

func (c *cluster) choosePodSubnets() (chosen []*plan.Subnet) {
	at, names := field("podSubnets"), c.spec.EKS.PodSubnets
	if names == nil {
		chosen = c.subnets.OfKind(spec.PodSubnet)
	}
	for i, name := range names {
		switch subnet := c.subnets.Find(at.Index(i), name); {
		case subnet == nil, check.Repeats(c.report, at, names, i):
		case subnet.Kind != spec.PodSubnet:
			c.report.Errorf(at.Index(i), "%s is a %s subnet, not a pod subnet", name, subnet.Kind)
		default:
			chosen = append(chosen, subnet)
		}
	}
	for _, subnet := range chosen {
		if first := network.FirstInZone(chosen, subnet.Zone); first != subnet {
			c.report.Errorf(c.podSubnetField(subnet), "the VPC CNI takes one pod subnet in each zone, and %s and %s are both in %s", first.Name, subnet.Name, subnet.Zone).
				WithHint("name those to use in eks.podSubnets")
		}
	}
	return chosen
}

// podSubnetField returns the field by which a subnet is in use.
func (c *cluster) podSubnetField(subnet *plan.Subnet) diag.Path {
	if i := slices.Index(c.spec.EKS.PodSubnets, subnet.Name); i >= 0 {
		return field("podSubnets").Index(i)
	}
	if c.spec.Network.PodSubnetsCIDR.IsValid() {
		return network.Field("podSubnetsCIDR")
	}
	return network.Field("subnets", subnet.Name, "kind")
}

// usesPodSubnets needs only the network.
func (c *cluster) usesPodSubnets() bool {
	named := c.spec.EKS.PodSubnets
	return c.subnets.OfKind(spec.PodSubnet) != nil && (named == nil || len(named) > 0)
}

// checkPodsHaveSubnets holds a role's zones to those of the pod subnets, if they are in use.
func (c *cluster) checkPodsHaveSubnets(r *role.Role, pool *plan.Pool) {
	n, names := &c.plan.Network, c.plan.EKS.PodSubnets
	if len(names) == 0 {
		return
	}
	for _, name := range pool.Subnets {
		zone := n.Subnet(name).Zone
		if !slices.ContainsFunc(names, func(other string) bool { return n.Subnet(other).Zone == zone }) {
			c.report.Errorf(c.podSubnetField(n.Subnet(names[0])), "%s has nodes in %s, where their pods would have no subnet", r.Path(), zone).
				WithHint("add a pod subnet in that zone, or name other subnets for those nodes")
			return
		}
	}
}
