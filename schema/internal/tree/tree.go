// Package tree copies an evaluated CUE value into plain nodes, which goroutines can share.
package tree

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/schema/internal/limit"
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
	Closed bool  // a definition of the user's allows the struct no other fields
	Pos    token.Pos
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
func (n *Node) Has(kind cue.Kind) bool {
	for _, field := range n.Fields {
		if field.Has(kind) {
			return true
		}
	}
	for _, item := range n.Items {
		if item.Has(kind) {
			return true
		}
	}
	return n.Kind == kind
}

// Copy copies v, but for the fields that are deferred. It fails only at a limit.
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
		c.err = limit.ErrValues
	case len(path) > limit.Nesting:
		c.err = limit.ErrNesting
	}
	if c.err != nil || c.deferred(path) {
		n.Kind = Deferred
		return n
	}
	v, _ = v.Default()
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
		n.Closed = v.IsClosed() || v.IsClosedRecursively()
		if c.children(n, v, path); n.Kind == Broken {
			n.Err = v.Err()
		}
	default:
		// An error in a child makes its parents errors too. Look past that, for the faults beside it.
		err := v.Err()
		if err != nil {
			c.children(n, v, path)
		}
		if own, below := blame(v, err); n.Kind == Broken || own || !below && !n.Has(Broken) {
			n.Kind, n.Err = Broken, cmp.Or(err, v.Validate(cue.Concrete(true)))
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
				child = &Node{Kind: Broken, Err: errRequired}
			}
			n.Fields[name] = child
		}
	}
}
