package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/tree"
)

var poolPath = cue.MakePath(cue.Str("pool"))

// poolHooks is a plugin's `stacks.pools`. It is evaluated once for all pools that look alike to it.
type poolHooks struct {
	*cluster
	at      diag.Path
	value   cue.Value
	guarded guard
	stacks  spec.Document // the plugin's `stacks` as data, in which the results take the place of the hooks

	context *cue.Context          // nil if the hooks do not declare `pool`
	reads   []string              // the fields of `pool` that they declare; with none they get all
	results map[string]poolResult // by what they were given
	seen    *tree.Node            // what they gave for any pool: one graft, so that lookups do not slow as pools are added
}

type poolResult struct {
	hooks spec.PoolHooks
	data  spec.Document
	size  int
}

// prepare finds what the hooks read of a pool. If that is nothing they are checked now, be there pools or not.
func (h *poolHooks) prepare() diag.List {
	h.results = map[string]poolResult{}
	if h.stacks == nil { // The plugin has a fault, which is reported.
		h.stacks = spec.Document{}
	}
	pool := h.value.LookupPath(poolPath)
	if !pool.Exists() {
		faults := h.evaluate("", h.value)
		h.stacks["pools"] = h.results[""].data
		return faults
	}
	delete(h.stacks, "pools")
	h.stacks["byPool"] = spec.Document{}
	h.context = newContext()
	if fields, err := pool.Fields(); err == nil {
		for fields.Next() {
			h.reads = append(h.reads, fields.Selector().Unquoted())
		}
	}
	return nil
}

func (h *poolHooks) forPool(pool spec.ComputedPool) (spec.PoolHooks, diag.List) {
	if h.scales.Over() {
		return spec.PoolHooks{}, nil // That has been reported.
	}
	result, faults := h.resultFor(pool)
	if tooLarge := h.scales.AddForPool(h.at, result.size); tooLarge != nil {
		return spec.PoolHooks{}, append(faults, tooLarge...)
	}
	return result.hooks, faults
}

func (h *poolHooks) resultFor(pool spec.ComputedPool) (poolResult, diag.List) {
	if h.context == nil {
		return h.results[""], nil
	}
	given := asCUE(pool)
	if h.reads != nil {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(given, &fields) // it was just marshalled
		maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(h.reads, name) })
		given = asCUE(fields)
	}
	key := string(given)
	var faults diag.List
	if _, known := h.results[key]; !known {
		faults = h.guarded(func() diag.List { return h.evaluate(key, h.value.FillPath(poolPath, h.context.CompileBytes(given))) })
	}
	result := h.results[key]
	if len(result.data) > 0 {
		h.stacks["byPool"].(spec.Document)[pool.Name] = result.data
	}
	return result, faults
}

func (h *poolHooks) evaluate(key string, v cue.Value) diag.List {
	n, err := tree.Copy(v, nil)
	if err != nil {
		return diag.List{h.source.overLimit(err)}
	}
	result := poolResult{hooks: spec.PoolHooks{At: h.at}, size: h.scales.Measure(n)}
	data, faults := h.checkHooks(v, n, poolHooksDefinition, h.at)
	if delete(data, "pool"); !faults.HasErrors() {
		result.data, faults = data, append(faults, store(&result.hooks, data, h.at)...)
	}
	h.results[key] = result
	if h.seen == nil {
		h.seen = n
		h.graft(h.at, n)
		return faults
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	addFields(h.seen, n)
	return faults
}

// hooksByPool gives p the hooks in its `stacks.byPool`.
func (c *cluster) hooksByPool(p *spec.Plugin, byPool spec.Document) (faults diag.List) {
	pools, _ := c.data["nodePools"].(spec.Document)
	all := map[string]spec.PoolHooks{}
	for _, name := range sorted.Keys(byPool) {
		hooks := spec.PoolHooks{At: p.At.Field("stacks", "byPool", name)}
		if pools[name] == nil {
			faults.Errorf(hooks.At, "there is no pool of this name").Suggest(name, sorted.Keys(pools))
		} else if data, isStruct := byPool[name].(spec.Document); isStruct {
			faults = append(faults, store(&hooks, data, hooks.At)...)
		}
		all[name] = hooks
	}
	p.ForPool = func(pool spec.ComputedPool) (spec.PoolHooks, diag.List) { return all[pool.Name], nil }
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
