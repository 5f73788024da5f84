package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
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

	context *cue.Context              // nil if the hooks do not declare `pool`
	reads   []string                  // the fields of `pool` that they declare; with none they get all
	results map[string]spec.PoolHooks // by what they were given
	seen    *tree.Node                // what they gave for any pool: one graft, so that lookups do not slow as pools are added
}

// prepare finds what the hooks read of a pool. If that is nothing they are checked now, be there pools or not.
func (h *poolHooks) prepare() diag.List {
	h.results = map[string]spec.PoolHooks{}
	pool := h.value.LookupPath(poolPath)
	if !pool.Exists() {
		return h.evaluate("", h.value)
	}
	h.context = newContext()
	if fields, err := pool.Fields(); err == nil {
		for fields.Next() {
			h.reads = append(h.reads, fields.Selector().Unquoted())
		}
	}
	return nil
}

func (h *poolHooks) forPool(pool spec.ComputedPool) (spec.PoolHooks, diag.List) {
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
	if hooks, known := h.results[key]; known {
		return hooks, nil
	}
	faults := h.guarded(func() diag.List { return h.evaluate(key, h.value.FillPath(poolPath, h.context.CompileBytes(given))) })
	if faults.HasErrors() {
		return spec.PoolHooks{}, faults
	}
	return h.results[key], faults
}

func (h *poolHooks) evaluate(key string, v cue.Value) diag.List {
	n, err := tree.Copy(v, func(diag.Path) bool { return false })
	if err != nil {
		return diag.List{h.source.overLimit(err)}
	}
	var hooks spec.PoolHooks
	faults := h.store(n, "#PoolHooks", h.at, &hooks)
	h.results[key] = hooks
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
