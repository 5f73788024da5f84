// Package draft holds the cluster that a converter is writing, with the place in the source of each value.
package draft

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue/literal"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// Scalar is what a field can hold.
type Scalar interface{ string | int | bool | float64 }

// Value is a field of the cluster. One that is never set, and holds nothing that is, is not written.
type Value struct {
	label    string
	literal  string // CUE for a scalar, or for a list or struct that is written even if empty
	list     bool
	children []*Value
	byLabel  map[string]*Value
	from     *source.Node

	optional bool
	instead  string // CUE that replaces an optional value that kac refuses
	standIn  string // CUE that compiles in this place
	missing  string // what the user must put here
	remark   string // a warning that holds only while the field stays
	comment  string // lines that stand above the field
}

// At returns the field below v.
func (v *Value) At(labels ...string) *Value {
	for _, label := range labels {
		if v.byLabel[label] == nil {
			if v.byLabel == nil {
				v.byLabel = map[string]*Value{}
			}
			v.byLabel[label] = &Value{label: label}
			v.children = append(v.children, v.byLabel[label])
		}
		v = v.byLabel[label]
	}
	return v
}

// Append returns a new element of the list v.
func (v *Value) Append() *Value {
	v.list, v.children = true, append(v.children, &Value{})
	return v.children[len(v.children)-1]
}

// Set gives a field its value.
func Set[T Scalar](v *Value, value T, from *source.Node) *Value {
	v.literal = cue(value)
	return v.From(from)
}

// SetAll makes a field a list of texts.
func SetAll(v *Value, texts []string, from *source.Node) *Value {
	for _, text := range texts {
		Set(v.Append(), text, from)
	}
	return v.From(from)
}

func cue(value any) string {
	if text, ok := value.(string); ok {
		return literal.String.WithOptionalTabIndent(1).Quote(text)
	}
	return fmt.Sprint(value) // Go spells numbers and truth values as CUE does.
}

// From says where in the source the field comes from.
func (v *Value) From(n *source.Node) *Value {
	v.from = n
	return v
}

// Keep has a struct written even if it is empty.
func (v *Value) Keep(from *source.Node) *Value {
	v.literal = "{}"
	return v.From(from)
}

// KeepList has a list written even if it is empty.
func (v *Value) KeepList(from *source.Node) *Value {
	v.literal = "[]"
	return v.From(from)
}

// Null writes null, by which an override removes a property.
func (v *Value) Null(from *source.Node) *Value {
	v.literal = "null"
	return v.From(from)
}

// Comment puts lines of the converter's own above the field.
func (v *Value) Comment(lines string) { v.comment = lines }

// Text carries a text over, if there is one.
func (v *Value) Text(n *source.Node) *Value {
	if text := n.Text(); text != "" {
		Set(v, text, n)
	}
	return v
}

// Int carries a number over, if there is one.
func (v *Value) Int(n *source.Node) *Value {
	if n.Written() {
		Set(v, n.Int(0), n)
	}
	return v
}

// Positive carries a number over unless it is zero, which both tools take as unset.
func (v *Value) Positive(n *source.Node) *Value {
	if n.Int(0) != 0 {
		v.Int(n)
	}
	return v
}

// Bool carries a truth value over, if there is one.
func (v *Value) Bool(n *source.Node) *Value {
	if n.Written() {
		Set(v, n.Bool(false), n)
	}
	return v
}

// Texts carries a list of texts over.
func (v *Value) Texts(n *source.Node) *Value {
	for _, item := range n.Items() {
		v.Append().Text(item)
	}
	return v.From(n)
}

// TextMap carries labels or tags over. Each is optional.
func (v *Value) TextMap(n *source.Node) {
	for _, entry := range n.Entries() {
		Set(v.At(entry.KeyText()), entry.Text(), entry).Optional()
	}
}

// Data carries over a document whose fields kac does not know.
func (v *Value) Data(n *source.Node) *Value {
	switch {
	case n.IsMapping():
		v.Keep(n)
		for _, entry := range n.Entries() {
			v.At(entry.Key()).Data(entry)
		}
	case n.IsList():
		v.literal = "[]"
		for _, item := range n.Items() {
			v.Append().Data(item)
		}
	case n.Written():
		v.literal = cue(n.Scalar())
	}
	return v.From(n)
}

// Clear takes back all that was set below v.
func (v *Value) Clear() { v.children, v.byLabel = nil, nil }

// Optional lets Mend leave the field out if kac refuses it.
func (v *Value) Optional() *Value {
	v.optional = true
	return v
}

// Remark warns about the field, unless Mend leaves it out.
func (v *Value) Remark(text string) { v.remark = text }

// Else lets Mend put another value in the field's place if kac refuses it.
func Else[T Scalar](v *Value, value T) {
	v.Optional().instead = cue(value)
}

// Like lets Mend mark the field for the user to fill in if kac refuses it. The example must compile in its place.
func (v *Value) Like(example string) *Value {
	v.standIn = cue(example)
	return v
}

// Missing marks a field that the source lacks and that cannot be chosen.
func (v *Value) Missing(from *source.Node, what, example string) {
	v.Like(example).From(from).missing = what
}

// Empty reports whether the field would not be written.
func (v *Value) Empty() bool {
	return v.literal == "" && v.missing == "" && !slices.ContainsFunc(v.children, func(child *Value) bool { return !child.Empty() })
}

// Has reports whether a field below v would be written.
func (v *Value) Has(label string) bool { return v.byLabel[label] != nil && !v.byLabel[label].Empty() }

// Holds reports whether the list v has an element with this text.
func (v *Value) Holds(text string) bool {
	return slices.ContainsFunc(v.children, func(child *Value) bool { return child.literal == cue(text) })
}

func (v *Value) written() []*Value {
	return slices.DeleteFunc(slices.Clone(v.children), (*Value).Empty)
}

// walk visits v and all that is written below it.
func (v *Value) walk(path diag.Path, visit func(diag.Path, *Value)) {
	visit(path, v)
	for i, child := range v.written() {
		if v.list {
			child.walk(path.Index(i), visit)
		} else {
			child.walk(path.Field(child.label), visit)
		}
	}
}
