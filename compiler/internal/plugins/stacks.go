package plugins

import (
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// stackSettings is what plugins add to one stack.
type stackSettings struct{ resources, outputs, tags setting }

func (h *Hooks) extendStacks() {
	h.Extensions = plan.Extensions{}
	for _, stack := range []struct{ field, base string }{{"network", plan.NetworkStack}, {"etcd", plan.EtcdStack}, {"controlPlane", plan.ControlPlaneStack}} {
		var earlier stackSettings
		for _, p := range h.plugins {
			h.recordStack(&earlier, p.At.Field("stacks", stack.field), p.Stacks[stack.field])
		}
		h.extendStack(stack.base, &earlier)
	}
	for _, p := range h.plugins {
		var own stackSettings
		h.recordStack(&own, p.At.Field("stacks", "own"), p.Stacks["own"])
		h.extendStack(plan.PluginStack(p.Name), &own)
	}
}

// ExtendPool runs the plugins' hooks for a pool, once its labels, size and kind are settled.
func (h *Hooks) ExtendPool(r *role.Role, pool *plan.Pool) {
	computed := spec.ComputedPool{
		Name:          pool.Name,
		Min:           pool.Min,
		Max:           pool.Max,
		Spot:          pool.Spot != nil,
		Managed:       pool.EKS != nil && pool.EKS.Managed,
		Drains:        pool.DrainMinutes > 0,
		RootVolumeGiB: r.RootVolume.SizeGiB,
		Labels:        map[string]string{},
		Taints:        append([]spec.Taint{}, pool.Taints...),
	}
	computed.Labels = spec.MapOver(pool.Labels, computed.Labels)

	var earlier stackSettings
	var groupTags setting
	for _, p := range h.plugins {
		if p.ForPool == nil {
			continue
		}
		hooks, faults := p.ForPool(computed)
		at := hooks.At
		h.report.List = append(h.report.List, faults...)
		h.recordStack(&earlier, at, hooks.StackHooks)
		if computed.Managed && len(hooks.GroupTags) > 0 {
			h.report.Errorf(at.Field("groupTags"), "EKS makes the Auto Scaling group of a managed pool, and copies no tags to it").
				WithHint("declare `pool: _`, and put these under `if !pool.managed`")
			continue
		}
		h.record(&groupTags, at.Field("groupTags"), spec.DocumentOf(hooks.GroupTags))
	}
	h.extendStack(pool.Role, &earlier)
	h.tagGroup(r, pool, &groupTags)
}

func (h *Hooks) tagGroup(r *role.Role, pool *plan.Pool, earlier *setting) {
	for _, tag := range entries[string](earlier) {
		before := len(h.report.List)
		if !tags.Check(h.report, func() diag.Path { return tag.At }, tag.Name, tag.Value) {
			h.report.List[before].WithNote(r.Path(), "the tag is for this pool")
			continue
		}
		if own, taken := pool.InstanceTags[tag.Name]; taken {
			switch at := diag.At("tags", tag.Name); {
			case r.Given(at...):
				h.compare(earlier.fields[tag.Name], r.At(at...), own)
			case h.report.Given(at):
				h.compare(earlier.fields[tag.Name], at, own)
			default:
				h.report.Errorf(tag.At, "kac sets this tag itself, on the group and its machines")
			}
			continue
		}
		if pool.GroupTags == nil {
			pool.GroupTags = map[string]string{}
		}
		pool.GroupTags[tag.Name] = tag.Value
	}
}

func (h *Hooks) recordStack(earlier *stackSettings, at diag.Path, hooks spec.StackHooks) {
	tags.CheckForStack(h.report, at.Field("tags"), hooks.Tags)
	h.record(&earlier.resources, at.Field("resources"), spec.DocumentOf(hooks.Resources))
	h.record(&earlier.outputs, at.Field("outputs"), spec.DocumentOf(hooks.Outputs))
	h.record(&earlier.tags, at.Field("tags"), spec.DocumentOf(hooks.Tags))
}

func (h *Hooks) extendStack(base string, earlier *stackSettings) {
	extension := &plan.Extension{
		Resources: entries[spec.Resource](&earlier.resources),
		Outputs:   entries[spec.Output](&earlier.outputs),
		Tags:      h.stackTags(base, &earlier.tags),
	}
	if len(extension.Resources)+len(extension.Outputs)+len(extension.Tags) > 0 {
		h.Extensions[base] = extension
	}
}

// stackTags checks what no one source's tags show: their clashes and their sum.
func (h *Hooks) stackTags(base string, earlier *setting) map[string]string {
	added := entries[string](earlier)
	if len(added) == 0 {
		return nil
	}
	h.checkUsers(earlier, diag.At("tags"), spec.DocumentOf(h.cluster.Tags))
	folded := map[string]plan.Added[string]{}
	for key := range h.cluster.Tags {
		folded[strings.ToLower(key)] = plan.Added[string]{Name: key, At: diag.At("tags", key)}
	}
	all := map[string]string{}
	for _, tag := range added {
		if other, seen := folded[strings.ToLower(tag.Name)]; seen && other.Name != tag.Name {
			h.report.Errorf(tag.At, "IAM does not tell %q from %q", tag.Name, other.Name).WithNote(other.At, "the other tag is here")
		}
		folded[strings.ToLower(tag.Name)] = tag
		all[tag.Name] = tag.Value
	}
	if len(folded) > tags.Most-tags.Reserved {
		var shares []diag.Share
		for _, tag := range folded {
			shares = append(shares, diag.ShareAt(tag.At, 1))
		}
		h.report.Errorf(added[0].At, "AWS takes %d tags and kac needs %d, but with those of plugins the stack %s would have %d more", tags.Most, tags.Reserved, base, len(folded)).
			WithMost(shares)
	}
	return all
}
