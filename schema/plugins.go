package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/check"
	"github.com/kac-project/kac/schema/internal/constraint"
	"github.com/kac-project/kac/schema/internal/decode"
	"github.com/kac-project/kac/schema/internal/tree"
)

var (
	computedPath   = cue.MakePath(cue.Str("computed"))
	settingsPath   = cue.MakePath(cue.Str("settings"))
	poolHooksPath  = cue.MakePath(cue.Str("stacks"), cue.Str("pools"))
	ownOutputsPath = cue.ParsePath("stacks.own.outputs")
)

// guard runs a step that uses a plugin's CUE value.
type guard func(step func() diag.List) diag.List

// Plugins implements spec.Input. The add-ons come first, so that a conflict with one is reported in the user's file.
func (c *cluster) Plugins(computed spec.Computed) ([]spec.Plugin, diag.List) {
	var plugins []spec.Plugin
	var faults diag.List
	guarded := func(step func() diag.List) diag.List {
		return c.evaluate(func(cue.Value) diag.List { return step() })
	}
	declared, _ := c.data["plugins"].(spec.Document)
	c.pluginData = spec.Document{}
	for _, name := range sorted.Keys(declared) {
		p := spec.Plugin{Name: name, At: diag.At("plugins", name)}
		found := c.evaluate(func(v cue.Value) diag.List {
			v = pluginIn(v, name, computed)
			if whole := c.source.withWholeSchema(); whole.Exists() {
				if settings := pluginIn(c.valueIn(whole), name, computed).LookupPath(settingsPath); settings.Exists() {
					v = v.FillPath(settingsPath, settings)
				}
			}
			data, faults := c.plugin(&p, v, guarded)
			c.pluginData[name] = data
			return faults
		})
		if faults = append(faults, found...); !found.HasErrors() {
			plugins = append(plugins, p)
		}
		if c.scales.Over() {
			return nil, faults
		}
	}
	if tooLarge := c.checkFleetSize(); tooLarge != nil {
		return nil, append(faults, tooLarge...)
	}
	addons, first := c.addons(computed, plugins)
	return append(addons, plugins...), append(first, faults...)
}

// pluginIn returns a plugin of a cluster, with `computed` filled in.
func pluginIn(cluster cue.Value, name string, computed spec.Computed) cue.Value {
	v := cluster.LookupPath(cue.MakePath(cue.Str("plugins"), cue.Str(name)))
	// A plugin that does not declare the field may be a closed definition.
	if v.LookupPath(computedPath).Exists() {
		v = v.FillPath(computedPath, newContext().CompileBytes(asCUE(computed)))
		if outputs := ownOutputs(v, name); len(outputs) > 0 {
			v = v.FillPath(computedPath, newContext().CompileBytes(asCUE(spec.Document{"outputs": outputs})))
		}
	}
	return v
}

// ownOutputs returns a placeholder for each output of a plugin's own stack. A shared plugin does not know that stack's name.
func ownOutputs(plugin cue.Value, name string) spec.Document {
	outputs := spec.Document{}
	for fields, _ := plugin.LookupPath(ownOutputsPath).Fields(); fields.Next(); {
		output := fields.Selector().Unquoted()
		outputs[output] = plan.Ref(plan.KindOutput, plan.PluginStack(name)+":"+output).Placeholder()
	}
	return outputs
}

func asCUE(data any) []byte {
	text, _ := json.Marshal(data) // it holds only what JSON can
	return text
}

// plugin decodes v into p, and returns it as data too. The hooks of pools wait for each pool, and then add to the data.
func (c *cluster) plugin(p *spec.Plugin, v cue.Value, guarded guard) (spec.Document, diag.List) {
	builtIn := p.At[0] == "addons" // its computed values and settings have been checked
	n, err := tree.Copy(v, func(path diag.Path) bool {
		return builtIn && len(path) == 1 && (path[0] == "computed" || path[0] == "settings") || slices.Equal(path, diag.At("stacks", "pools"))
	})
	if err != nil {
		return nil, diag.List{c.source.overLimit(err)}
	}
	if !builtIn {
		if tooLarge := c.scales.AddPlugin(p.At, n); tooLarge != nil {
			c.graft(p.At, n)
			return nil, tooLarge
		}
	}
	data, faults := c.checkHooks(v, n, pluginDefinition, p.At)
	delete(data, "computed")
	stacks, _ := data["stacks"].(spec.Document)
	byPool, _ := stacks["byPool"].(spec.Document)
	if !faults.HasErrors() {
		hooks := maps.Clone(data)
		if byPool != nil {
			others := maps.Clone(stacks)
			delete(others, "byPool")
			hooks["stacks"] = others
		}
		faults = append(faults, store(p, hooks, p.At)...)
	}
	if builtIn {
		delete(n.Fields, "manifests") // they have no place in the user's files, and a fleet would keep every cluster's
	}
	c.graft(p.At, n)

	switch forAll := n.At(diag.At("stacks", "pools")) != nil; {
	case forAll && byPool != nil:
		faults.Errorf(p.At.Field("stacks", "byPool"), "give pools or byPool, not both").WithHint("make two plugins of them")
	case forAll:
		hooks := &poolHooks{cluster: c, at: p.At.Field("stacks", "pools"), value: v.LookupPath(poolHooksPath), guarded: guarded, stacks: stacks}
		p.ForPool = hooks.forPool
		faults = append(faults, hooks.prepare()...)
	case byPool != nil:
		faults = append(faults, c.hooksByPool(p, byPool)...)
	}
	return data, faults
}

// graft makes Given and Locate answer for n's fields below at.
func (c *cluster) graft(at diag.Path, n *tree.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grafts = append(c.grafts, graft{at, n})
}

// checkHooks unifies n, a copy of v, with a definition, and holds v's constraints against the defaults that this gives.
func (c *cluster) checkHooks(v cue.Value, n *tree.Node, against check.Definition, at diag.Path) (spec.Document, diag.List) {
	s := c.source
	if at[0] == "addons" || !s.mentions.Rules {
		checked := check.Value(s.files, n, against, at, nil)
		data, _ := checked.Data.(spec.Document)
		return data, checked.Faults
	}
	// kac supplies nothing to a plugin but defaults.
	checked := check.Value(s.files, n, against, at, func(lacking *tree.Node, field diag.Path) bool {
		if lacking.Lack != tree.Open || len(field) == len(at) {
			return false
		}
		parent := against.Place().At(field[len(at) : len(field)-1])
		return parent != nil && parent.HasDefault(field[len(field)-1])
	})
	data, _ := checked.Data.(spec.Document)
	faults := checked.Faults
	if faults.HasErrors() {
		return data, faults
	}
	verdict := constraint.Hold(constraint.Subject{
		Files: s.files, Mentions: s.mentions, Schema: against.Place(), Value: v, Written: n,
		Resolved: &spec.Resolved{Data: data, Used: data, Origin: func(diag.Path) diag.Path { return nil }, DefaultOf: func(field diag.Path) diag.Path { return at.Field(field...) }},
	})
	if verdict.Settings != nil {
		for _, setting := range verdict.Settings {
			n = n.With(setting.At, setting.Node)
		}
		return c.checkHooks(v, n, against, at)
	}
	for _, d := range verdict.Faults {
		d.Path = at.Field(d.Path...)
	}
	return data, append(faults, verdict.Faults...)
}

func store(target any, data spec.Document, at diag.Path) (faults diag.List) {
	if err := decode.Into(target, data); err != nil {
		faults.Errorf(at, "%v", err)
	}
	return faults
}
