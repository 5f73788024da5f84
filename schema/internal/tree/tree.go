// Package tree copies an evaluated CUE value into plain nodes, which goroutines can share.
package tree

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
)

// Kinds of node that are not data.
const (
	Broken   = cue.BottomKind // CUE has an error for it; a struct may still have some fields
	Deferred = cue.TopKind    // it waits for a later evaluation
)

// Node is a value that was written, and where.
type Node struct {
	Kind   cue.Kind
	Scalar any // a string (for bytes too), json.Number, bool or nil
	Fields map[string]*Node
	Items  []*Node
	Err    error // of a Broken node
	Lack   Lack  // of a Broken node
	Chosen bool  // it is a default, as 3 is of `*3 | int`
	// Unlisted marks a list such as `[...string]`, which says what its elements must be and has none.
	Unlisted bool
	Pos      token.Pos
}

// Child returns a field, or an element such as "[2]". It is nil if there is none, or n is nil.
func (n *Node) Child(step string) *Node {
	if n == nil {
		return nil
	}
	if n.Kind != cue.ListKind {
		return n.Fields[step]
	}
	if i, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && i >= 0 && i < len(n.Items) {
		return n.Items[i]
	}
	return nil
}

// At returns the node at a path below n, or nil.
func (n *Node) At(path diag.Path) *Node {
	for _, step := range path {
		n = n.Child(step)
	}
	return n
}

// Has reports whether n or a node below it is of the kind.
func (n *Node) Has(kind cue.Kind) bool { return n.Any(func(n *Node) bool { return n.Kind == kind }) }

// Any reports whether n or a node below it passes the test.
func (n *Node) Any(test func(*Node) bool) bool {
	for _, field := range n.Fields {
		if field.Any(test) {
			return true
		}
	}
	for _, item := range n.Items {
		if item.Any(test) {
			return true
		}
	}
	return test(n)
}

// Given reports whether there is a value: neither an empty YAML section nor a constraint is one. n may be nil.
func (n *Node) Given() bool { return n != nil && n.Kind != cue.NullKind && !n.Unset() }

// Unset reports whether the field stands in the input, and waits for its whole value. n may be nil.
func (n *Node) Unset() bool { return n != nil && n.Lack != Nothing && n.Fields == nil }

// Data returns n as what encoding/json decodes with UseNumber. What is Broken or Deferred is nil.
func (n *Node) Data() any { return n.convert(func(n *Node) any { return n.Scalar }) }

// Outline is Data with what each Broken node lacks, to tell whether two copies say the same.
func (n *Node) Outline() any {
	return []any{n.Any(func(n *Node) bool { return n.Lack == Waiting }), n.convert(func(n *Node) any { return [2]any{n.Scalar, n.Lack} })}
}

func (n *Node) convert(leaf func(*Node) any) any {
	switch {
	case n.Kind == cue.StructKind || n.Fields != nil:
		fields := make(map[string]any, len(n.Fields))
		for name, field := range n.Fields {
			fields[name] = field.convert(leaf)
		}
		return fields
	case n.Kind == cue.ListKind:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.convert(leaf)
		}
		return items
	}
	return leaf(n)
}

// With returns n with a node at a path of field names that has no value yet. It does not change n, which may be nil.
func (n *Node) With(path diag.Path, added *Node) *Node {
	if len(path) == 0 {
		if n.Given() {
			return n
		}
		return added
	}
	result := Node{Kind: cue.StructKind, Pos: added.Pos}
	if n.Given() {
		result = *n
	}
	fields := map[string]*Node{}
	maps.Copy(fields, result.Fields)
	fields[path[0]] = fields[path[0]].With(path[1:], added)
	result.Fields = fields
	return &result
}

// Copy copies v, but for the fields that are deferred, if that is not nil. It fails only at a limit.
func Copy(v cue.Value, deferred func(diag.Path) bool) (*Node, error) {
	c := copier{deferred: deferred}
	root := c.node(v, make(diag.Path, 0, 16))
	return root, c.err
}

type copier struct {
	deferred func(diag.Path) bool
	count    int
	err      error
}

func (c *copier) node(v cue.Value, path diag.Path) *Node {
	n := &Node{Pos: v.Pos()}
	switch c.count++; {
	case c.count > limit.Values:
		c.err = &PastLimit{limit.ErrValues, n.Pos}
	case len(path) > limit.Nesting:
		c.err = &PastLimit{limit.ErrNesting, n.Pos}
	}
	if c.err != nil || c.deferred != nil && c.deferred(path) {
		n.Kind = Deferred
		return n
	}
	written := v
	v, n.Chosen = v.Default()
	switch n.Kind = v.Kind(); n.Kind {
	case cue.NullKind:
	case cue.BoolKind:
		n.Scalar, n.Err = v.Bool()
	case cue.StringKind:
		n.Scalar, n.Err = v.String()
	case cue.BytesKind:
		data, err := v.Bytes()
		n.Scalar, n.Err = string(data), err
	case cue.IntKind, cue.FloatKind:
		data, err := v.MarshalJSON()
		n.Scalar, n.Err = json.Number(data), err
	case cue.StructKind, cue.ListKind:
		if c.children(n, v, path); n.Kind == Broken {
			n.Err = v.Err()
		} else if n.Kind == cue.ListKind && n.Items == nil && written.LookupPath(cue.MakePath(cue.AnyIndex)).Exists() {
			n.Unlisted = true
		}
	default:
		// An error in a child makes its parents errors too. Look past that, for the faults beside it.
		err := v.Err()
		if err != nil {
			c.children(n, v, path)
		}
		if own, below := blame(v, err); n.Kind == Broken || own || !below && !n.Has(Broken) {
			n.Kind, n.Err, n.Lack = Broken, cmp.Or(err, v.Validate(cue.Concrete(true))), lackOf(written, n)
		}
	}
	if n.Err != nil {
		n.Kind = Broken
	}
	return n
}

func (c *copier) children(n *Node, v cue.Value, path diag.Path) {
	fields, err := v.Fields(cue.Optional(true), cue.Definitions(true))
	if err != nil {
		n.Kind = Broken
		return
	}
	for c.err == nil && fields.Next() {
		switch selector := fields.Selector(); {
		case selector.ConstraintType() == cue.OptionalConstraint:
		case selector.LabelType() == cue.IndexLabel:
			n.Kind = cue.ListKind
			n.Items = append(n.Items, c.node(fields.Value(), append(path, "[]")))
		case selector.LabelType() == cue.StringLabel:
			if n.Kind = cue.StructKind; n.Fields == nil {
				n.Fields = map[string]*Node{}
			}
			name := selector.Unquoted()
			child := c.node(fields.Value(), append(path, name))
			if selector.ConstraintType() == cue.RequiredConstraint {
				child = &Node{Kind: Broken, Err: ErrRequired, Lack: Open, Pos: child.Pos}
			}
			n.Fields[name] = child
		}
	}
}
