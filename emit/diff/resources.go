package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
)

const (
	eksAddonType       = "AWS::EKS::Addon"
	eksClusterType     = "AWS::EKS::Cluster"
	groupType          = "AWS::AutoScaling::AutoScalingGroup"
	launchTemplateType = "AWS::EC2::LaunchTemplate"
	loadBalancerType   = "AWS::ElasticLoadBalancingV2::LoadBalancer"
	nodeGroupType      = "AWS::EKS::Nodegroup"
	subnetType         = "AWS::EC2::Subnet"
	volumeType         = "AWS::EC2::Volume"
)

// edit is a resource that changes, with its stack as it was and as it will be.
type edit struct {
	resourceChange
	name     string // with its stack's
	old, new *stack
}

// judge reports the consequences of a resource's change, such as lost data or replaced machines.
func (c *comparison) judge(e edit) {
	if e.Action == replaced && textAt(e.old.resources[e.ID], "Type") != e.Type {
		c.find(hazard.TypeChanged, e.name+": "+e.Changes[0].String())
		return
	}
	c.judgeEffects(e)
	if e.Action == removed || e.Action == replaced {
		c.judgeLoss(e)
	}
	if e.Action == removed {
		c.judgeRemoval(e)
	}
	if e.Action == added || e.Action == removed {
		return
	}
	if e.Action == updated {
		c.judgeConditionalReplacement(e)
	}
	before, after := c.before.resource(e.old, e.ID), c.after.resource(e.new, e.ID)
	switch {
	case e.Type == groupType:
		c.judgeGroup(e, before, after)
	case e.Type == nodeGroupType:
		c.judgeNodeGroup(e, before, after)
	case e.Action == replaced:
	case e.Type == volumeType:
		c.judgeVolume(e, before, after)
	case e.Type == loadBalancerType && after["Type"] == "network":
		was := c.before.subnetsByZone(listAt(before, "Subnets"))
		is := c.after.subnetsByZone(listAt(after, "Subnets"))
		for _, zone := range keysOf(was, is) {
			if was[zone] != "" && is[zone] != "" && was[zone] != is[zone] {
				c.find(hazard.SubnetSwapped, fmt.Sprintf("%s in %s: %s -> %s", e.name, zone, was[zone], is[zone]))
			}
		}
	case e.Type == eksClusterType:
		c.judgeEKSCluster(e, before, after)
	}
}

func (c *comparison) judgeConditionalReplacement(e edit) {
	risk := hazard.MayBeReplaced
	if hazard.Losses[e.Type] == hazard.DataLost {
		risk = hazard.DataAtRisk
	}
	for _, cause := range describe(e.Changes, func(c change) bool { return c.MayReplace }) {
		c.find(risk, e.name+": "+cause)
	}
}

func (c *comparison) judgeLoss(e edit) {
	loss, matters := hazard.Losses[e.Type]
	switch {
	case !matters, e.isKarpenterQueue(), loss == hazard.VolumeLost && c.isSpareVolume(e):
		return
	case loss == hazard.SubnetReplaced && e.Action == removed:
		loss = hazard.SubnetRemoved // If a stack still uses it, checkExports reports that.
	case loss == hazard.DataLost && e.Retained:
		loss = hazard.DataLeftBehind
	}
	detail := e.name + " is " + string(e.Action)
	if causes := describe(e.Changes, func(c change) bool { return c.Replaces }); len(causes) > 0 {
		detail += ": " + strings.Join(causes, "; ")
	}
	c.find(loss, detail)
}

func (c *comparison) judgeRemoval(e edit) {
	switch held := heldGroup(e.old.resources[e.ID]); {
	case e.new.resources[held] != nil && !e.new.drains(held):
		c.find(hazard.DrainOff, e.new.name+" "+held)
	case e.Type == eksAddonType:
		c.judgeAddonRemoval(e)
	case (e.Type == groupType || e.Type == nodeGroupType) && e.new.exists() && e.new.base != plan.EtcdStack:
		c.find(hazard.GroupRemoved, e.name)
	}
}

func describe(changes []change, wanted func(change) bool) (texts []string) {
	for _, c := range changes {
		if wanted(c) {
			texts = append(texts, c.String())
		}
	}
	return texts
}

func (c *comparison) judgeVolume(e edit, before, after object) {
	if was, is := numberAt(before, "Size"), numberAt(after, "Size"); is > 0 && is < was {
		c.find(hazard.VolumeShrunk, fmt.Sprintf("%s: %d GiB -> %d GiB", e.name, was, is))
	} else if changes := describe(e.Changes, touchesAny("Size", "Iops", "Throughput", "VolumeType")); len(changes) > 0 {
		c.find(hazard.VolumeModified, e.name+": "+strings.Join(changes, "; "))
	}
}

// subnetsByZone looks up the zones of those subnet IDs that are the cluster's.
func (r *resolver) subnetsByZone(ids list) map[string]string {
	network := r.cluster.stack(plan.NetworkStack)
	subnets := map[string]string{}
	for name, subnet := range r.cluster.plan.Subnets {
		id, _ := r.value(network, network.outputs[cfn.SubnetOutput(name)]["Value"]).(string)
		if slices.ContainsFunc(ids, func(other any) bool { return same(other, id) }) {
			subnets[subnet.Zone] = id
		}
	}
	return subnets
}
