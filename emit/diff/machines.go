package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/text"
)

// rollsGroup matches the changes that start an Auto Scaling group's rolling update.
var rollsGroup = touchesAny("LaunchTemplate", "MixedInstancesPolicy", "LaunchConfigurationName", "VPCZoneIdentifier", "PlacementGroup")

// rollsNodeGroup matches the changes that replace a managed group's machines, which EKS calls a version update.
var rollsNodeGroup = touchesAny("LaunchTemplate", "Version", "ReleaseVersion")

func (c *comparison) judgeGroup(e edit, before, after object) {
	r := c.newRoll(e, before, after, rollsGroup)
	// CloudFormation makes a new hook after the group's update, and takes the right to drain away before it.
	r.Drained = e.old.drains(e.ID) && e.new.drains(e.ID)
	if r.Max == 0 || len(r.Causes) == 0 {
		return
	}
	if e.Action == updated && !isTrue(at(e.new.resources[e.ID], "UpdatePolicy", "AutoScalingReplacingUpdate", "WillReplace")) {
		policy := at(e.new.resources[e.ID], "UpdatePolicy", "AutoScalingRollingUpdate")
		if policy == nil {
			c.find(hazard.NotRolled, e.name)
			return
		}
		r.MinInService = numberAt(policy, "MinInstancesInService")
		r.Batch = max(1, numberAt(policy, "MaxBatchSize"))
		// AWS does not say whether other instance types or prices alone start a rolling update.
		r.Certain = slices.ContainsFunc(e.Changes, func(c change) bool {
			return rollsGroup(c) && (!c.touches("MixedInstancesPolicy") || c.touches("MixedInstancesPolicy", "LaunchTemplate", "LaunchTemplateSpecification"))
		})
		c.checkOutage(r)
	}
	if !r.Drained && e.new.drains(e.ID) {
		c.find(hazard.DrainTooLate, r.Role)
	}
	c.Rolls = append(c.Rolls, r)
}

// drains reports whether a lifecycle hook holds the machines that a group ends.
func (s *stack) drains(group string) bool {
	for _, resource := range s.resources {
		if heldGroup(resource) == group {
			return true
		}
	}
	return false
}

// heldGroup returns the logical ID of the group whose ending machines the resource holds, or "".
func heldGroup(resource any) string {
	if textAt(resource, "Properties", "LifecycleTransition") != "autoscaling:EC2_INSTANCE_TERMINATING" {
		return ""
	}
	return textAt(resource, "Properties", "AutoScalingGroupName", "Ref")
}

func (c *comparison) checkOutage(r roll) {
	members := min(len(c.old.plan.Etcd.Members), len(c.new.plan.Etcd.Members))
	switch {
	case strings.HasPrefix(r.Role, "etcd-"):
		if quorum := members/2 + 1; members-1 < quorum {
			c.find(hazard.Outage, fmt.Sprintf("%s: etcd has no quorum without it, so the API is down meanwhile", r.Role))
		}
	case r.MinInService > 0 || r.Min > r.Batch || r.Min == 0:
	case r.Role == "controllers":
		c.find(hazard.Outage, "controllers: the API is down meanwhile")
	default:
		c.find(hazard.Outage, r.Role+": its pods need room in another pool meanwhile")
	}
}

func (c *comparison) judgeNodeGroup(e edit, before, after object) {
	r := c.newRoll(e, scalingConfig(before), scalingConfig(after), rollsNodeGroup)
	if e.Action == updated && len(r.Causes) > 0 {
		r.Batch = max(1, numberAt(after, "UpdateConfig", "MaxUnavailable"))
		r.BatchPercent = numberAt(after, "UpdateConfig", "MaxUnavailablePercentage")
		others := describe(e.Changes, func(c change) bool {
			return !rollsNodeGroup(c) && !c.touches("ForceUpdateEnabled") && !c.touches(notAProperty)
		})
		if len(others) > 0 {
			c.find(hazard.NodeGroupMixed, e.name+": "+strings.Join(others, "; "))
		} else if !same(e.old.entry["tags"], e.new.entry["tags"]) {
			c.find(hazard.NodeGroupTags, e.name)
		}
	}
	desired := at(e.new.resources[e.ID], "Properties", "ScalingConfig", "DesiredSize")
	if (e.Action == replaced || touched(e.Changes, "ScalingConfig")) && desired != nil && !isKeptSize(textAt(desired, "Ref")) && numberAt(desired) < r.Max {
		c.find(hazard.SizeReset, fmt.Sprintf("%s: to %s", r.Role, text.Count(numberAt(desired), "machine")))
	}
	if r.Max > 0 && len(r.Causes) > 0 {
		c.checkReservation(e)
		c.Rolls = append(c.Rolls, r)
	}
}

// isKeptSize reports whether this is the parameter in which deploy.sh passes a node group's present size.
func isKeptSize(parameter string) bool { return strings.HasPrefix(parameter, cfn.DesiredSizePrefix) }

// dropUsualSize leaves out a desired size that follows from the other two, as a number or as the parameter's default.
func dropUsualSize(nodeGroup object) {
	sizes := scalingConfig(nodeGroup)
	if desired := sizes["DesiredSize"]; same(desired, sizes["MinSize"]) || isKeptSize(strings.TrimPrefix(show(desired), "<")) {
		delete(sizes, "DesiredSize")
	}
}

// scalingConfig returns the part of a node group that spells its size as an Auto Scaling group does.
func scalingConfig(nodeGroup object) object {
	sizes, _ := nodeGroup["ScalingConfig"].(object)
	return sizes
}

// newRoll counts the machines that are running and stay, and says why they would be replaced.
func (c *comparison) newRoll(e edit, before, after object, rolls func(change) bool) roll {
	most := numberAt(after, "MaxSize")
	if was := numberAt(before, "MaxSize"); most < was {
		c.find(hazard.ScaledIn, fmt.Sprintf("%s: at most %d -> %d machines", roleOf(e), was, most))
	}
	r := roll{
		Stack: e.new.name, Resource: e.ID, Role: roleOf(e), Certain: true,
		Min: min(numberAt(before, "MinSize"), most), Max: min(numberAt(before, "MaxSize"), most),
	}
	for _, change := range e.Changes {
		if rolls(change) || change.Replaces {
			r.Causes = append(r.Causes, c.causes(e.new, change)...)
		}
	}
	r.Causes = slices.Compact(r.Causes)
	return r
}

// causes says why a change rolls machines. For a new version of a launch template, it lists what changed in the template.
func (c *comparison) causes(s *stack, trigger change) (causes []string) {
	token, isNew := strings.CutPrefix(show(trigger.New), "<new ")
	id, isVersion := strings.CutSuffix(token, ".LatestVersionNumber>")
	if isNew && isVersion && s.resources[id] != nil {
		for _, change := range c.readable(s, id, c.fate(s.base, id).Changes) {
			if change.touches("LaunchTemplateData") {
				change.Path = strings.TrimPrefix(change.Path, "LaunchTemplateData.")
				causes = append(causes, change.String())
			}
		}
	}
	if len(causes) == 0 {
		return []string{trigger.String()}
	}
	return causes
}

// roleOf names a group as its config under userdata/ is named.
func roleOf(e edit) string {
	prefix, ours := strings.CutSuffix(strings.TrimSuffix(e.ID, "Nodegroup"), "Group")
	member, isMember := strings.CutPrefix(prefix, "Etcd")
	switch {
	case ours && isMember && e.new.base == plan.EtcdStack:
		return "etcd-" + member
	case ours && prefix == "Controller":
		return "controllers"
	case prefix == "":
		return e.new.base
	}
	return e.name
}

// pace says how many machines are replaced, and how.
func (r roll) pace() string {
	machines := machineCount(r.Min, r.Max)
	if !r.Certain {
		machines = "perhaps " + machines
	}
	switch {
	case r.Batch == 0:
		return machines + ", by a new group that comes up first"
	case r.BatchPercent > 0:
		machines += fmt.Sprintf(", %d%% at a time", r.BatchPercent)
	case r.Max > 1:
		machines += fmt.Sprintf(", %d at a time", min(r.Batch, r.Max))
	}
	if r.MinInService > 0 {
		machines += fmt.Sprintf(", keeping %d in service", r.MinInService)
	}
	if r.Drained {
		machines += ", each drained first"
	}
	return machines
}
