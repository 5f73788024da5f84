package schema

import (
	"encoding/json"
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/check"
	"github.com/kac-project/kac/schema/internal/decode"
	"github.com/kac-project/kac/schema/internal/tree"
)

var (
	computedPath  = cue.MakePath(cue.Str("computed"))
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
	for _, name := range sorted.Keys(declared) {
		p := spec.Plugin{Name: name, At: diag.At("plugins", name)}
		found := c.evaluate(func(v cue.Value) diag.List {
			v = v.LookupPath(cue.MakePath(cue.Str("plugins"), cue.Str(name)))
			// A plugin that does not declare the field may be a closed definition.
			if v.LookupPath(computedPath).Exists() {
				v = v.FillPath(computedPath, newContext().CompileBytes(asCUE(computed)))
			}
			return c.plugin(&p, v, guarded)
		})
		if faults = append(faults, found...); !found.HasErrors() {
			plugins = append(plugins, p)
		}
	}
	return plugins, faults
}

func asCUE(data any) []byte {
	text, _ := json.Marshal(data) // it holds only what JSON can
	return text
}

// plugin decodes v into p. The hooks of pools wait for each pool.
func (c *cluster) plugin(p *spec.Plugin, v cue.Value, guarded guard) diag.List {
	builtIn := p.At[0] == "addons" // its computed values and settings have been checked
	n, err := tree.Copy(v, func(path diag.Path) bool {
		return builtIn && len(path) == 1 && (path[0] == "computed" || path[0] == "settings") || slices.Equal(path, diag.At("stacks", "pools"))
	})
	if err != nil {
		return diag.List{c.source.overLimit(err)}
	}
	faults := c.store(n, "#Plugin", p.At, p)
	if builtIn {
		delete(n.Fields, "manifests") // they have no place in the user's files, and a fleet would keep every cluster's
	}
	c.graft(p.At, n)
	if n.At(diag.At("stacks", "pools")) == nil {
		return faults
	}

	hooks := &poolHooks{cluster: c, at: p.At.Field("stacks", "pools"), value: v.LookupPath(poolHooksPath), guarded: guarded}
	p.ForPool = hooks.forPool
	return append(faults, hooks.prepare()...)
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
