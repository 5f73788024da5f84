package compiler

import (
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// stackClaims is what plugins add to one stack.
type stackClaims struct{ resources, outputs, tags claim }

func (c *compilation) extendStacks() {
	c.plan.Extensions = plan.Extensions{}
	for _, stack := range []struct{ field, base string }{{"network", plan.NetworkStack}, {"etcd", plan.EtcdStack}, {"controlPlane", plan.ControlPlaneStack}} {
		var held stackClaims
		for _, p := range c.plugins.all {
			c.stakeStack(&held, p.At.Field("stacks", stack.field), p.Stacks[stack.field])
		}
		c.extendStack(stack.base, &held)
	}
}

// extendPool runs the plugins' hooks for a pool, once its labels, size and kind are settled.
func (c *compilation) extendPool(r *role.Role, pool *plan.Pool) {
	computed := spec.ComputedPool{
		Name:          pool.Name,
		Min:           pool.Min,
		Max:           pool.Max,
		Spot:          pool.Spot != nil,
		Managed:       pool.EKS != nil && pool.EKS.Managed,
		RootVolumeGiB: r.RootVolume.SizeGiB,
		Labels:        map[string]string{},
		Taints:        append([]spec.Taint{}, pool.Taints...),
	}
	computed.Labels = spec.MapOver(pool.Labels, computed.Labels)

	var held stackClaims
	var groupTags claim
	for _, p := range c.plugins.all {
		if p.ForPool == nil {
			continue
		}
		at := p.At.Field("stacks", "pools")
		hooks, faults := p.ForPool(computed)
		c.report = append(c.report, faults...)
		c.stakeStack(&held, at, hooks.StackHooks)
		if computed.Managed && len(hooks.GroupTags) > 0 {
			c.report.Errorf(at.Field("groupTags"), "EKS makes the Auto Scaling group of a managed pool, and copies no tags to it").
				WithHint("declare `pool: _`, and put these under `if !pool.managed`")
			continue
		}
		c.stake(&groupTags, at.Field("groupTags"), spec.DocumentOf(hooks.GroupTags))
	}
	c.extendStack(pool.Role, &held)
	c.tagGroup(r, pool, &groupTags)
}

func (c *compilation) tagGroup(r *role.Role, pool *plan.Pool, held *claim) {
	for _, tag := range claimed[string](held) {
		before := len(c.report)
		if !c.checkTag(func() diag.Path { return tag.At }, tag.Name, tag.Value) {
			c.report[before].WithNote(r.Path(), "the tag is for this pool")
			continue
		}
		if own, taken := pool.InstanceTags[tag.Name]; taken {
			switch at := diag.At("tags", tag.Name); {
			case r.Given(at...):
				c.compare(held.fields[tag.Name], r.At(at...), own)
			case c.given(at):
				c.compare(held.fields[tag.Name], at, own)
			default:
				c.report.Errorf(tag.At, "kac sets this tag itself, on the group and its machines")
			}
			continue
		}
		if pool.GroupTags == nil {
			pool.GroupTags = map[string]string{}
		}
		pool.GroupTags[tag.Name] = tag.Value
	}
}

func (c *compilation) stakeStack(held *stackClaims, at diag.Path, hooks spec.StackHooks) {
	c.checkStackTags(at.Field("tags"), hooks.Tags)
	c.stake(&held.resources, at.Field("resources"), spec.DocumentOf(hooks.Resources))
	c.stake(&held.outputs, at.Field("outputs"), spec.DocumentOf(hooks.Outputs))
	c.stake(&held.tags, at.Field("tags"), spec.DocumentOf(hooks.Tags))
}

func (c *compilation) extendStack(base string, held *stackClaims) {
	extension := &plan.Extension{
		Resources: claimed[spec.Resource](&held.resources),
		Outputs:   claimed[spec.Output](&held.outputs),
		Tags:      c.stackTags(base, &held.tags),
	}
	if len(extension.Resources)+len(extension.Outputs)+len(extension.Tags) > 0 {
		c.plan.Extensions[base] = extension
	}
}

// stackTags checks what no one source's tags show: their clashes and their sum.
func (c *compilation) stackTags(base string, held *claim) map[string]string {
	added := claimed[string](held)
	if len(added) == 0 {
		return nil
	}
	c.respect(held, diag.At("tags"), spec.DocumentOf(c.spec.Tags))
	folded := map[string]plan.Added[string]{}
	for key := range c.spec.Tags {
		folded[strings.ToLower(key)] = plan.Added[string]{Name: key, At: diag.At("tags", key)}
	}
	tags := map[string]string{}
	for _, tag := range added {
		if other, seen := folded[strings.ToLower(tag.Name)]; seen && other.Name != tag.Name {
			c.report.Errorf(tag.At, "IAM does not tell %q from %q", tag.Name, other.Name).WithNote(other.At, "the other tag is here")
		}
		folded[strings.ToLower(tag.Name)] = tag
		tags[tag.Name] = tag.Value
	}
	if len(folded) > mostTags-kacTags {
		c.report.Errorf(added[0].At, "AWS takes %d tags and kac needs %d, but with those of plugins the stack %s would have %d more", mostTags, kacTags, base, len(folded))
	}
	return tags
}
