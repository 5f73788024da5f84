// Package group decides what every group of EC2 machines has, whatever they run: instance types, image and disks.
package group

import (
	"cmp"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/firewall"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Planner makes the groups of one cluster.
type Planner struct {
	report  *check.Report
	cluster *spec.Cluster
	// imageUsers holds the first role to use each pinned image.
	imageUsers map[string]*role.Role
}

// NewPlanner also checks what all groups inherit.
func NewPlanner(report *check.Report, cluster *spec.Cluster) *Planner {
	checkOneInstanceTypeField(report, diag.At("machines"))
	return &Planner{report: report, cluster: cluster, imageUsers: map[string]*role.Role{}}
}

// Group returns a role's group, without its size, subnets and boot. It sets the role's architecture.
// shared is the security group that all machines of the role's kind are in.
func (g *Planner) Group(r *role.Role, shared plan.Value) plan.Group {
	types := g.chooseInstanceTypes(r)
	group := Untyped(g.report, r, shared)
	group.InstanceTypes = types
	group.InstanceTags, group.LaunchTags = tags.OfMachines(g.cluster, r, r.Name), tags.OfLaunch(g.cluster, r, r.Name)
	g.checkPinnedImage(r)
	return group
}

// Untyped is Group for machines whose instance types and tags something else chooses.
func Untyped(report *check.Report, r *role.Role, shared plan.Value) plan.Group {
	group := plan.Group{
		Role:                 r.Name,
		At:                   r.Path(),
		SignalTimeoutMinutes: r.SignalTimeoutMinutes,
		Tenancy:              r.Tenancy,
		KeyName:              r.SSH.KeyName,
		MetadataHopLimit:     r.MetadataHopLimit,
		Disks:                disks(report, r),
		IAM:                  iam.MachineRole(report, r),
	}
	group.Image = plan.Image{OS: r.OS, Architecture: r.Architecture, ID: r.ImageID}
	tags.CheckForMachines(report, r)
	checkKeyName(report, r)
	firewall.Join(report, &group, r, shared)
	return group
}

func checkKeyName(report *check.Report, r *role.Role) {
	const longest = 255
	name := r.SSH.KeyName
	if len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		report.Errorf(r.At("ssh", "keyName"), "a key pair's name has at most %d ASCII characters, on one line", longest)
	}
	report.CheckText(r.At("ssh", "keyName"), name)
}

// PlanRollingUpdate needs the group's size.
func PlanRollingUpdate(report *check.Report, group *plan.Group, s spec.RollingUpdate) {
	group.MaxBatchSize = cmp.Or(s.MaxBatchSize, 1)
	// From "UpdatePolicy attribute" in CloudFormation's template reference, and NodegroupUpdateConfig in EKS's API reference.
	const largestBatch = 100
	if group.MaxBatchSize > largestBatch {
		report.Errorf(group.At.Field("rollingUpdate", "maxBatchSize"), "AWS replaces at most %d machines at a time, not %d", largestBatch, group.MaxBatchSize)
	}
	group.MinInService = max(0, min(group.Min, group.Max-1))
	if s.MinInService == nil {
		return
	}
	group.MinInService = *s.MinInService
	if group.MinInService > 0 && group.MinInService >= group.Max {
		report.Errorf(group.At.Field("rollingUpdate", "minInService"),
			"%d in service leaves no room to replace a machine in a group of at most %d, so the first update would fail", group.MinInService, group.Max).
			WithHint("lower it to %d, or let the group grow to %d", max(0, group.Max-1), group.MinInService+1)
	}
}
