package source

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
)

// Node is a place in a document. Asking for a key that is not there gives an absent node, never nil.
type Node struct {
	document *Document
	parent   *Node
	key      string
	at       *yaml.Node // the key or list item; nil if absent
	value    *yaml.Node
	children []*Node          // those that the file has, in its order
	byKey    map[string]*Node // absent ones too

	isAlias bool // the file has an alias here, and not the value
	known   bool // the converter asked for it
	read    bool // the converter took its scalar
	settled bool // it and all below it are accounted for
	failed  bool
}

func (n *Node) child(key string) *Node {
	if n.byKey[key] == nil {
		if n.byKey == nil {
			n.byKey = map[string]*Node{}
		}
		n.byKey[key] = &Node{document: n.document, parent: n, key: key}
	}
	return n.byKey[key]
}

// Get returns the node below n at the given keys.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n.expect(n.IsMapping(), "a mapping of keys to values")
		if n.document.dialect.ViaJSON && n.byKey[key] == nil {
			if i := slices.IndexFunc(n.children, func(child *Node) bool { return strings.EqualFold(child.key, key) }); i >= 0 && n.IsMapping() {
				n.byKey[key] = n.children[i]
			}
		}
		child := n.child(key)
		if !child.known {
			child.known = true
			n.document.homes[key] = append(n.document.homes[key], n)
		}
		n = child
	}
	return n
}

// Items returns a list's elements.
func (n *Node) Items() []*Node { return n.all(n.IsList(), "a list") }

// Entries returns the values of a mapping whose keys are the user's own.
func (n *Node) Entries() []*Node { return n.all(n.IsMapping(), "a mapping of keys to values") }

func (n *Node) all(fits bool, what string) []*Node {
	if !n.expect(fits, what) {
		return nil
	}
	for _, child := range n.children {
		child.known = true
	}
	return n.children
}

// expect reports whether n is there and fits.
func (n *Node) expect(fits bool, what string) bool {
	if n.Written() && !fits && !n.refusePlaceholder() {
		n.Errorf("%s takes %s here", n.document.dialect.Tool, what)
	}
	return n.Written() && fits
}

// Key is the node's own key.
func (n *Node) Key() string { return n.key }

// KeyText returns a key that the user chose, and reports a placeholder such as ${NAME} in it.
func (n *Node) KeyText() string {
	n.refuse(placeholder(n.key))
	return n.key
}

// IsList reports whether the node is a list, empty or not.
func (n *Node) IsList() bool { return n.value != nil && n.value.Kind == yaml.SequenceNode }

// IsMapping reports whether the node is a mapping, empty or not.
func (n *Node) IsMapping() bool { return n.value != nil && n.value.Kind == yaml.MappingNode }

func (n *Node) isScalar() bool { return n.Written() && n.value.Kind == yaml.ScalarNode }

// Present reports whether the file has the key, if only with null under it.
func (n *Node) Present() bool { return n.at != nil }

// Written reports whether the node is there and not null.
func (n *Node) Written() bool { return n.value != nil && n.value.Tag != nullTag }

// Given reports whether the node says anything: both tools take "", [] and {} as unset.
func (n *Node) Given() bool {
	if n.isScalar() {
		return n.value.Value != ""
	}
	return slices.ContainsFunc(n.children, (*Node).Given)
}

// Or returns the first of n and the others that is given, else n.
func (n *Node) Or(others ...*Node) *Node {
	if i := slices.IndexFunc(others, (*Node).Given); i >= 0 && !n.Given() {
		return others[i]
	}
	return n
}

// Path is the node's keys from the top.
func (n *Node) Path() diag.Path {
	if n.parent == nil {
		return nil
	}
	return n.parent.Path().Field(n.key)
}

// Position is that of the node's key, or for an absent node that of the nearest one above it.
func (n *Node) Position() diag.Position {
	for n.at == nil {
		n = n.parent
	}
	return n.document.file.position(n.at.Line, n.at.Column, len(n.at.Value))
}

func (n *Node) add(d *diag.Diagnostic) *diag.Diagnostic {
	d.Position = n.Position()
	return d
}

// Errorf refuses the file. Only a node's first error is reported: the others follow from it.
func (n *Node) Errorf(format string, args ...any) *diag.Diagnostic {
	report := n.document.file.report
	if n.failed || n.parent != nil && n.parent.failed && n.at == nil {
		report = &diag.List{}
	}
	n.failed, n.settled = true, true
	return n.add(report.Errorf(n.Path(), format, args...))
}

// Warnf says how the node was translated.
func (n *Node) Warnf(format string, args ...any) *diag.Diagnostic {
	n.read = true
	return n.add(n.document.file.report.Warnf(n.Path(), format, args...))
}
