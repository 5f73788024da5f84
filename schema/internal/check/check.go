// Package check holds what the user wrote against the schema, and fills in the defaults.
package check

import (
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/shape"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/tree"
)

// Value returns n as data with its defaults, and every fault. at is n's own path.
// Where there is a fault, the data is nil.
func Value(set *files.Set, n *tree.Node, s *shape.Shape, at diag.Path) (any, diag.List) {
	c := &checker{files: set, root: s, rootPath: at}
	data := c.value(n, s, slices.Grow(slices.Clone(at), 16))
	return data, c.faults
}

const missing = "required field is missing"

type checker struct {
	files    *files.Set
	root     *shape.Shape
	rootPath diag.Path
	faults   diag.List
}

// errorf copies the path, because the walk reuses its array.
func (c *checker) errorf(at diag.Path, format string, args ...any) *diag.Diagnostic {
	return c.faults.Errorf(slices.Clone(at), format, args...)
}

func (c *checker) value(n *tree.Node, s *shape.Shape, at diag.Path) any {
	kind := n.Kind
	switch {
	case kind == tree.Deferred:
		return nil
	case kind == tree.Broken:
		c.broken(n, s, at)
		if n.Fields == nil || s.Kind != cue.StructKind {
			return nil
		}
		// The fields that it has can be checked; those that it lacks may be what failed.
		from := len(c.faults)
		data := c.structure(n, s, at)
		rest := slices.DeleteFunc(c.faults[from:], func(d *diag.Diagnostic) bool { return d.Message == missing })
		c.faults = c.faults[:from+len(rest)]
		return data
	case kind == cue.NullKind && s.Kind == cue.StructKind:
		kind = cue.StructKind // a YAML section with nothing in it
	}
	switch {
	case s.Kind&kind == 0:
	case s.Options != nil && kind&(cue.StructKind|cue.ListKind) != 0:
		return c.closest(n, s, at)
	case kind == cue.StructKind:
		return c.structure(n, s, at)
	case kind == cue.ListKind:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = c.value(item, elementOf(s), at.Index(i))
		}
		return items
	case s.Accepts(kind, n.Scalar):
		if s.Kind == cue.TopKind {
			c.unambiguous(n, at)
		}
		return n.Scalar
	}
	c.mismatch(n, s, at)
	return nil
}

func elementOf(s *shape.Shape) *shape.Shape {
	if s.Kind == cue.TopKind {
		return shape.Any
	}
	return s.Elem
}

// closest checks n against the option that it fits best.
func (c *checker) closest(n *tree.Node, s *shape.Shape, at diag.Path) any {
	var least diag.List
	for _, option := range s.Options {
		if option.Kind&n.Kind == 0 {
			continue
		}
		trial := *c
		trial.faults = nil
		if data := trial.value(n, option, at); trial.faults == nil {
			return data
		}
		if least == nil || len(trial.faults) < len(least) {
			least = trial.faults
		}
	}
	c.faults = append(c.faults, least...)
	return nil
}

func (c *checker) structure(n *tree.Node, s *shape.Shape, at diag.Path) map[string]any {
	data := make(map[string]any, len(n.Fields))
	var misspelt []string
	for _, name := range sorted.Keys(n.Fields) {
		child, path := n.Fields[name], append(at, name)
		switch field := s.Field(name); {
		case field != nil && child.Kind == cue.NullKind && field.Shape.Kind == cue.ListKind:
			// A YAML list whose items are all commented out.
		case field != nil:
			data[name] = c.value(child, field.Shape, path)
		case elementOf(s) != nil:
			if s.Key != nil && !s.Key.Accepts(cue.StringKind, name) {
				c.badKey(child, s.Key, path)
			}
			data[name] = c.value(child, elementOf(s), path)
		default:
			misspelt = append(misspelt, c.unknown(n, s, path))
		}
	}
	for _, field := range s.Fields {
		if _, written := data[field.Name]; written || field.Presence == shape.Optional || slices.Contains(misspelt, field.Name) {
			continue
		}
		data[field.Name] = c.absent(field, append(at, field.Name))
	}
	if s.HoldsFile() && misspelt == nil {
		c.contents(n, data, at)
	}
	return data
}

// absent returns the value of a field that was left out.
func (c *checker) absent(field *shape.Field, at diag.Path) any {
	s := field.Shape
	switch {
	case field.Presence == shape.Required:
	case s.Default != nil:
		return s.Default
	case s.Kind == cue.StructKind || s.Kind == cue.ListKind:
		return c.value(&tree.Node{Kind: s.Kind}, s, at)
	}
	c.errorf(at, missing).WithHint("set it to %s", s.Words())
	return nil
}

// contents reads a file's `source` into its `contents`.
func (c *checker) contents(n *tree.Node, data map[string]any, at diag.Path) {
	source, inline := n.Fields["source"], n.Fields["contents"]
	switch {
	case source == nil && inline == nil:
		c.errorf(at, "needs `contents` or `source`").WithHint(`for an empty file, write contents: ""`)
	case source != nil && inline != nil:
		c.errorf(append(at, "source"), "cannot be used with `contents`").WithNote(at.Field("contents"), "the contents are set here")
	case data["source"] != nil:
		contents, err := c.files.Source(source.Pos, data["source"].(string))
		if err != nil {
			c.errorf(append(at, "source"), "%v", err)
		}
		data["contents"] = contents
	}
}
