package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

var karpenterController = cfn.ServiceAccountRoleOutput("karpenter")

// karpenterObjects returns the specs of the bundle's NodePools and node classes, by kind and name.
func (c *cluster) karpenterObjects() map[string]object {
	specs := map[string]object{}
	for _, o := range c.kubernetesObjects() {
		if strings.HasPrefix(textAt(o, "apiVersion"), "karpenter.") {
			specs[nameOfObject(o)], _ = o["spec"].(object)
		}
	}
	return specs
}

func (c *cluster) runsKarpenter() bool {
	return c.stack(plan.ControlPlaneStack).resources[plan.KarpenterQueue] != nil
}

// isKarpenterQueue finds the one queue whose messages are worth nothing without their reader.
func (e edit) isKarpenterQueue() bool {
	return e.old.base == plan.ControlPlaneStack && e.ID == plan.KarpenterQueue
}

// checkKarpenter says what becomes of Karpenter's machines. It follows "Disruption" in Karpenter's docs.
func (c *comparison) checkKarpenter() {
	if !c.old.runsKarpenter() {
		return
	}
	if !c.new.runsKarpenter() {
		c.find(hazard.KarpenterRemoved, "addons.karpenter is turned off")
		return
	}
	before, after := c.old.karpenterObjects(), c.new.karpenterObjects()
	for _, name := range sorted.Keys(before) {
		was, is := before[name], after[name]
		isPool := strings.HasPrefix(name, plan.NodePoolKind+" ")
		switch {
		case is == nil && isPool:
			c.find(hazard.GroupRemoved, "Karpenter's "+name)
		case is == nil:
			for _, pool := range sorted.Keys(after) {
				if name == plan.NodeClassKind+" "+textAt(before[pool], "template", "spec", "nodeClassRef", "name") {
					c.find(hazard.KarpenterStillUses, name+", of "+pool)
				}
			}
		case isPool: // The rest says when machines come and go, and not what they are.
			if !same(was["template"], is["template"]) {
				c.find(hazard.KarpenterDrift, name+": template")
			}
			if (was["replicas"] == nil) != (is["replicas"] == nil) {
				c.find(hazard.NodePoolKindChanged, name)
			} else if from, to := numberAt(was, "replicas"), numberAt(is, "replicas"); to < from {
				c.find(hazard.ScaledIn, fmt.Sprintf("%s: replicas %d -> %d", name, from, to))
			}
		default:
			if changed := slices.DeleteFunc(keysOf(was, is), func(field string) bool { return same(was[field], is[field]) }); len(changed) > 0 {
				c.find(hazard.KarpenterDrift, name+": "+strings.Join(changed, ", "))
			}
		}
	}
	if was, is := c.old.plan.KubernetesVersion, c.new.plan.KubernetesVersion; was != is {
		c.find(hazard.KarpenterDrift, "the images of Kubernetes "+string(is))
	}
	if firewall := "ExtraSecurityGroup"; c.fate(plan.ControlPlaneStack, firewall).Action == removed {
		c.find(hazard.KarpenterStillUses.Advising("CloudFormation cannot delete the group, and leaves it with its rules. Delete it once the machines are replaced."), firewall)
	}
	c.checkKarpenterIdentity()
}

// checkKarpenterIdentity tells a profile that goes or loses its role from one that new machines merely no longer get.
func (c *comparison) checkKarpenterIdentity() {
	oldProfile, oldRole := c.before.karpenterIdentity()
	newProfile, newRole := c.after.karpenterIdentity()
	profiles := show(oldProfile) + " -> " + show(newProfile)
	switch {
	case !same(oldRole, newRole):
		c.find(hazard.KarpenterRoleLost, show(oldRole)+" -> "+show(newRole))
	case same(oldProfile, newProfile):
	case c.old.stack(plan.ControlPlaneStack).resources[plan.KarpenterPrefix+"InstanceProfile"] != nil:
		c.find(hazard.KarpenterRoleLost, profiles)
	default:
		c.find(hazard.KarpenterDrift, profiles)
	}
}

// karpenterIdentity returns the machines' instance profile, and the role that the controller may give them.
func (r *resolver) karpenterIdentity() (profile, role any) {
	s := r.cluster.stack(plan.ControlPlaneStack)
	if s.resources[karpenterController] == nil {
		return nil, nil
	}
	for _, policy := range listAt(r.resource(s, karpenterController), "Policies") {
		for _, statement := range listAt(policy, "PolicyDocument", "Statement") {
			if same(at(statement, "Action"), list{"iam:PassRole"}) {
				role = at(statement, "Resource")
			}
		}
	}
	return r.value(s, s.outputs[plan.KarpenterProfileOutput]["Value"]), role
}
