package eks

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/kac-project/kac/compiler/internal/karpenter"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/schedule"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// checkPodsHaveNodes looks for a place for EKS's add-ons, and for the given pods of plugins.
func (c *cluster) checkPodsHaveNodes(others []schedule.Pods) {
	e := c.plan.EKS
	if e.Existing != nil {
		return // kac does not know the owner's nodes
	}
	var pods []schedule.Pods
	for _, addon := range e.Addons {
		p := schedule.OfAddon(addon.Name, addon.At, cmp.Or(knownAddonOf(addon.Name).namespace, kubeSystem), addon.Configuration)
		if addon.Name == coreDNSAddon {
			p = schedule.CoreDNS(addon.At, addon.Configuration)
		}
		// CloudFormation waits for an add-on to be healthy, and the autoscaler is installed after that.
		if p.Early, p.Consequence = true, "the addons stack may wait until it fails"; addon.NeedsNodes {
			pods = append(pods, p)
		}
		pods = append(pods, schedule.ListenersOfChart(addon.Name, addon.At, addon.Configuration)...)
	}
	if e.PreinstalledAddons && c.addonNamed(vpcCNIAddon) == nil {
		pods = append(pods, schedule.ListenersOfChart(vpcCNIAddon, nil, nil)...)
	}
	pods = append(pods, others...)
	for i, p := range pods {
		if !p.Daemon && c.fargateProfileOf(p.Namespace, p.Labels) != nil {
			pods[i] = schedule.Pods{Provisions: p.Provisions} // They need no node, and may still start some.
		}
	}
	// The preinstalled pods are older than any Fargate profile. Auto Mode's nodes have a DNS server built in.
	if e.PreinstalledAddons && e.AutoMode == nil && c.addonNamed(coreDNSAddon) == nil {
		at := field()
		if len(c.plan.Pools) > 0 {
			at = diag.At("nodePools")
		} else if len(e.FargateProfiles) > 0 {
			at = field("fargateProfiles")
		}
		dns := schedule.CoreDNS(at, nil)
		// A Karpenter without pools does without it, and starts its nodes.
		dns.Early = !c.karpenterIsAlone() || karpenter.RepelsCoreDNS(c.spec.Addons.Karpenter, c.spec.Machines.Taints)
		pods = append(pods, dns)
	}
	nodes := c.nodes
	if e.AutoMode != nil {
		for _, name := range e.AutoMode.NodePools {
			auto := schedule.Nodes{Name: "Auto Mode's pool " + name, Least: 1, Most: 1}
			if name == "system" {
				auto.Taints = []spec.Taint{{Key: schedule.CriticalKey, Effect: "NoSchedule"}}
			}
			nodes = append(nodes, auto)
		}
	}
	schedule.Check(&c.report.List, nodes, pods)
}

// nodesOf needs the add-ons.
func (c *cluster) nodesOf(r *role.Role, pool *plan.Pool) schedule.Nodes {
	nodes := schedule.NodesOf(r, pool.Min, pool.Max)
	if most := c.mostPods(r, pool); most > 0 {
		nodes.Slots = new(most - c.daemonSets())
	}
	return nodes
}

// mostPods returns the limit of the pool's smallest type, where the VPC CNI's addresses set one ("Choose an optimal
// Amazon EC2 node instance type" in EKS's user guide). It is zero if kac cannot tell.
func (c *cluster) mostPods(r *role.Role, pool *plan.Pool) int {
	if number, set := r.Kubelet.Config["maxPods"].(json.Number); set {
		most, _ := number.Int64()
		return int(most)
	}
	if c.addonNamed(vpcCNIAddon) == nil && !c.plan.EKS.PreinstalledAddons || c.delegatesPrefixes() || c.setsMaxPods(r, pool) {
		return 0
	}
	var limits []int
	for _, name := range pool.InstanceTypes {
		hardware, _ := aws.InstanceTypeOf(name)
		if c.usesPodSubnets() {
			hardware.Pods = c.podsOf(hardware)
		}
		limits = append(limits, hardware.Pods)
	}
	return slices.Min(limits)
}

// daemonSets counts those of EKS's that run on every node. There may be more, so the room that it leaves is an upper bound.
func (c *cluster) daemonSets() (count int) {
	for _, name := range []string{vpcCNIAddon, kubeProxyAddon} {
		if c.plan.EKS.PreinstalledAddons || c.addonNamed(name) != nil {
			count++
		}
	}
	for _, name := range []string{podIdentityAddon, "eks-node-monitoring-agent", "aws-ebs-csi-driver", "aws-efs-csi-driver"} {
		if c.addonNamed(name) != nil {
			count++
		}
	}
	return count
}
