package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/check"
	"github.com/kac-project/kac/schema/internal/decode"
	"github.com/kac-project/kac/schema/internal/tree"
)

var (
	computedPath  = cue.MakePath(cue.Str("computed"))
	poolPath      = cue.MakePath(cue.Str("pool"))
	poolHooksPath = cue.MakePath(cue.Str("stacks"), cue.Str("pools"))
)

// guard runs a step that uses a plugin's CUE value.
type guard func(step func() diag.List) diag.List

// Plugins implements spec.Input. The add-ons come first, so that a conflict with one is reported in the user's file.
func (c *cluster) Plugins(computed spec.Computed) ([]spec.Plugin, diag.List) {
	plugins, faults := c.addons(computed)
	guarded := func(step func() diag.List) diag.List {
		return c.evaluate(func(cue.Value) diag.List { return step() })
	}
	declared, _ := c.data["plugins"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		p := spec.Plugin{Name: name, At: diag.At("plugins", name)}
		found := c.evaluate(func(v cue.Value) diag.List {
			v = v.LookupPath(cue.MakePath(cue.Str("plugins"), cue.Str(name)))
			return c.plugin(&p, fill(v, computedPath, computed), guarded)
		})
		if faults = append(faults, found...); !found.HasErrors() {
			plugins = append(plugins, p)
		}
	}
	return plugins, faults
}

// fill gives data to a plugin that declares the field for it. Another may be a closed definition.
func fill(v cue.Value, path cue.Path, data any) cue.Value {
	if !v.LookupPath(path).Exists() {
		return v
	}
	return v.FillPath(path, v.Context().CompileBytes(asCUE(data)))
}

func asCUE(data any) []byte {
	text, _ := json.Marshal(data) // it holds only what JSON can
	return text
}

// plugin decodes v into p, but for the given top-level fields. The hooks of pools wait for each pool.
func (c *cluster) plugin(p *spec.Plugin, v cue.Value, guarded guard, skip ...string) diag.List {
	n, err := tree.Copy(v, func(path diag.Path) bool {
		return len(path) == 1 && slices.Contains(skip, path[0]) || slices.Equal(path, diag.At("stacks", "pools"))
	})
	if err != nil {
		return diag.List{c.source.overLimit(err)}
	}
	c.graft(p.At, n)
	faults := c.store(n, "#Plugin", p.At, p)
	if n.At(diag.At("stacks", "pools")) == nil {
		return faults
	}

	hooks := poolHooks{cluster: c, at: p.At.Field("stacks", "pools"), value: v.LookupPath(poolHooksPath)}
	if !hooks.value.LookupPath(poolPath).Exists() {
		var same spec.PoolHooks
		p.ForPool = func(spec.ComputedPool) (spec.PoolHooks, diag.List) { return same, nil }
		return append(faults, hooks.decode(hooks.value, &same)...)
	}
	p.ForPool = func(pool spec.ComputedPool) (spec.PoolHooks, diag.List) {
		var own spec.PoolHooks
		found := guarded(func() diag.List { return hooks.decode(fill(hooks.value, poolPath, pool), &own) })
		if found.HasErrors() {
			return spec.PoolHooks{}, found
		}
		return own, found
	}
	return faults
}

// poolHooks is a plugin's `stacks.pools`.
type poolHooks struct {
	*cluster
	at    diag.Path
	value cue.Value
	seen  *tree.Node // what it has given for any pool: one graft, so that lookups do not slow as pools are added
}

func (h *poolHooks) decode(v cue.Value, target *spec.PoolHooks) diag.List {
	n, err := tree.Copy(v, func(diag.Path) bool { return false })
	if err != nil {
		return diag.List{h.source.overLimit(err)}
	}
	faults := h.store(n, "#PoolHooks", h.at, target)
	if h.seen == nil {
		h.seen = n
		h.graft(h.at, n)
	} else {
		h.mu.Lock()
		addFields(h.seen, n)
		h.mu.Unlock()
	}
	return faults
}

func addFields(to, from *tree.Node) {
	for name, field := range from.Fields {
		switch {
		case to.Fields == nil:
			to.Fields = map[string]*tree.Node{name: field}
		case to.Fields[name] == nil:
			to.Fields[name] = field
		default:
			addFields(to.Fields[name], field)
		}
	}
}

// graft makes Given and Locate answer for n's fields below at.
func (c *cluster) graft(at diag.Path, n *tree.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grafts = append(c.grafts, graft{at, n})
}

// store checks n against a definition, and decodes it with its defaults into target.
func (c *cluster) store(n *tree.Node, definition string, at diag.Path, target any) diag.List {
	data, faults := check.Value(c.source.files, n, definitions()[definition], at)
	if !faults.HasErrors() {
		if err := decode.Into(target, data); err != nil {
			faults.Errorf(at, "%v", err)
		}
	}
	return faults
}
