package constraint

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/tree"
	"github.com/kac-project/kac/schema/internal/unify"
)

// Subject is a cluster or a plugin, with the values that kac uses for it. All paths start at it.
type Subject struct {
	Files    *files.Set
	Mentions *Mentions
	Schema   *unify.Place
	Value    cue.Value  // the user's CUE
	InSight  Shown      // the defaults that have been shown to it
	Written  *tree.Node // what that gives a value to
	Defaults any        // the written values with the schema's defaults
	Resolved *spec.Resolved
}

// Setting is a value that a constraint gives to a field, as `apiEndpoints: [_]: public: false` does to the implied endpoint.
type Setting struct {
	At   diag.Path
	Node *tree.Node
}

// Verdict is what Hold has found.
type Verdict struct {
	// Settings are as good as written. If there are any, the rest is void, and the cluster must be compiled with them.
	Settings []Setting
	Faults   diag.List
	Shown    Shown
	Value    cue.Value // with Shown in sight
}

// Hold holds every constraint against the supplied values.
func Hold(s Subject) Verdict {
	h := &holder{Subject: s, reported: map[string]bool{}}
	h.all(s.Value)
	if h.settings != nil {
		return Verdict{Settings: h.settings}
	}

	// What is left is the expressions that read supplied values, and the constraints that they lead to.
	v, shown := s.Value, s.Mentions.Read(s.Value, s.Written, s.Resolved)
	for _, d := range h.faults {
		shown.remove(d.Path) // Its error would spread to all that reads it.
	}
	if len(shown) > 0 {
		v = h.show(shown)
		h.showing, h.undecided = true, nil
		h.all(v)
		h.faults = append(h.faults, h.conflicts(v, shown)...)
	}
	if h.faults == nil {
		h.faults = h.undecided
	}
	return Verdict{Faults: h.faults, Shown: shown, Value: v}
}

type holder struct {
	Subject
	showing   bool // this is the second walk, with what is read in sight
	settings  []Setting
	faults    diag.List
	undecided diag.List
	reported  map[string]bool
}

// show puts values in sight. One that a copy of its struct sets otherwise, as `b: a & {os: "ubuntu"}` does, is no fault,
// and is taken out of shown.
func (h *holder) show(shown Shown) cue.Value {
	v := shown.Firm(h.Value)
	overridden := map[string]bool{}
	for _, d := range h.errorsOf(v) {
		if len(d.Path) > 0 && !slices.ContainsFunc(d.Path, files.IsHelper) && !tree.ReadsField(lookupPath(h.Value, d.Path)) {
			overridden[fieldName(d.Path)] = true
		}
	}
	before := shown.leaves(nil)
	for _, at := range before {
		if overridden[fieldName(at)] && slices.ContainsFunc(at[:len(at)-1], h.Mentions.copies) {
			shown.remove(at)
		}
	}
	if len(shown.leaves(nil)) == len(before) {
		return v
	}
	return shown.Firm(h.Value)
}

// fieldName returns the last step of a path that is no index of a list.
func fieldName(at diag.Path) string {
	for _, step := range slices.Backward(at) {
		if strings.Trim(step, "[]0123456789") != "" {
			return step
		}
	}
	return ""
}

func (h *holder) all(v cue.Value) {
	used := h.Resolved.Used
	h.fields(v, h.Written, used, nil)
	for _, alternate := range h.Resolved.Alternates {
		c := lookupPath(v, alternate.At)
		// Once a value is shown at the field, it is all that the field allows.
		if c.Exists() && !h.showing && !h.Written.At(alternate.At).Given() {
			h.value(c, alternate.Value, alternate.At, alternate.From)
		}
	}
}

// fields walks a struct that kac uses.
func (h *holder) fields(v cue.Value, written *tree.Node, used spec.Document, at diag.Path) {
	v, _ = v.Default()
	for _, name := range sorted.Keys(used) {
		child := written.Child(name)
		if child != nil && (child.Scalar != nil || child.Kind == cue.NullKind || child.Kind == tree.Deferred) || used[name] == nil {
			continue // CUE has held what is written already.
		}
		c := lookup(v, name)
		if !c.Exists() || len(at) == 0 && name == "plugins" {
			continue
		}
		path, regular := at.Field(name), h.showing && v.LookupPath(cue.MakePath(cue.Str(name))).Exists()
		fields, isStruct := used[name].(spec.Document)
		switch {
		case child == nil && !regular && forbids(c):
			h.forbidden(c, path)
		case isStruct:
			h.structure(c, child, fields, path)
		case child.Given() && !child.Unlisted:
			h.elements(c, child, used[name], path)
		case regular && c.IsConcrete() && c.Err() == nil:
			// It is a shown value, or one that a test for existence has come to give only now.
		default:
			h.value(c, used[name], path, path)
		}
	}
}

func (h *holder) structure(c cue.Value, written *tree.Node, used spec.Document, at diag.Path) {
	if written != nil && written.Lack != tree.Open || h.showing {
		h.fields(c, written, used, at)
		return
	}
	// What a rule gives to a struct that the schema has, or that kac implies, is as good as written.
	if h.isImplied(at) || spec.ValueAt(h.Defaults, at) != nil {
		n, _ := tree.Copy(c, nil)
		if h.InSight.Below(at...).TakeBack(n, nil); written == nil && (len(n.Fields) > 0 || n.Lack == tree.Waiting) {
			h.settings = append(h.settings, Setting{at, n})
			return
		}
	}
	if chosen, _ := c.Default(); chosen.Kind() != cue.StructKind { // It is a choice or a validator, and judges the struct as a whole.
		h.value(c, used, at, at)
		return
	}
	h.unused(c, used, at)
	h.fields(c, written, used, at)
}

func (h *holder) isImplied(at diag.Path) bool {
	return slices.ContainsFunc(h.Resolved.Implied, func(entry diag.Path) bool { return slices.Equal(entry, at) })
}

// elements walks a list that was written. kac may supply fields of its structs, and a plugin may lengthen it.
func (h *holder) elements(c cue.Value, written *tree.Node, used any, at diag.Path) {
	list, _ := used.([]any)
	if len(list) > len(written.Items) && !h.showing {
		_, parts := c.Expr()
		for _, part := range parts {
			if part.IncompleteKind() == cue.ListKind && (!part.IsConcrete() || part.Allows(cue.AnyIndex)) {
				h.value(part, used, at, at)
			}
		}
	}
	for i, item := range written.Items[:min(len(written.Items), len(list))] {
		if fields, isStruct := list[i].(spec.Document); isStruct {
			chosen, _ := c.Default()
			h.fields(chosen.LookupPath(cue.MakePath(cue.Index(i))), item, fields, at.Index(i))
		}
	}
}

// value unifies a constraint at `at` with a supplied value, which stands at from.
func (h *holder) value(c cue.Value, value any, at, from diag.Path) {
	if h.InSight.Below(at[:len(at)-1]...)[at[len(at)-1]] != nil && !h.showing {
		c = withoutYielding(c)
	}
	if c.IncompleteKind() == cue.TopKind && fmt.Sprint(c) == "_" {
		return // An open struct gives this for every field. It takes any value, and a role with its files is slow to spell.
	}
	both := c.FillPath(cue.Path{}, syntaxOf(value))
	err := both.Validate()
	if err == nil {
		err = both.Validate(cue.Concrete(true))
		if err == nil {
			h.unusedInElements(both, value, at)
			return
		}
		if !strings.Contains(err.Error(), "does not satisfy") { // To CUE, a list that is too short may yet grow.
			d := h.Files.Fault(err, c.Pos())
			d.Path, h.undecided = at, append(h.undecided, d)
			return
		}
	}
	if _, isStruct := value.(spec.Document); isStruct && strings.Contains(h.Files.Fault(err, c.Pos()).Message, "field not allowed") {
		return // A closed definition limits what may be written, not what kac supplies.
	}
	if n := h.narrowed(c, at); n != nil {
		h.settings = append(h.settings, Setting{at, n})
		return
	}
	h.breach(c, err, value, at, from)
}

// narrowed returns the value that unifying the schema with a constraint leaves, if the field is one that the two have.
func (h *holder) narrowed(c cue.Value, at diag.Path) *tree.Node {
	if h.showing || spec.ValueAt(h.Defaults, at) == nil && !h.Written.At(at).Unset() || h.Written.At(at).Given() {
		return nil
	}
	if place := h.Schema.At(at); place != nil {
		if n := place.Narrow(c); n != nil && n.Scalar != spec.ValueAt(h.Defaults, at) {
			n.Pos = c.Pos()
			return n
		}
	}
	return nil
}

// unused reports the fields that a constraint on a supplied struct asks for, and that kac has no value for.
func (h *holder) unused(c cue.Value, used spec.Document, at diag.Path) {
	n, _ := tree.Copy(c, nil)
	var visit func(n *tree.Node, used spec.Document, at diag.Path)
	visit = func(n *tree.Node, used spec.Document, at diag.Path) {
		for _, name := range sorted.Keys(n.Fields) {
			switch field, path := n.Fields[name], at.Field(name); {
			case used[name] != nil, field.Chosen, field.Unlisted, h.Schema.At(path) == nil:
			case field.Kind == cue.StructKind:
				visit(field, nil, path)
			default:
				h.absent(field, path)
			}
		}
	}
	visit(n, used, at)
}

func (h *holder) unusedInElements(both cue.Value, value any, at diag.Path) {
	list, _ := value.([]any)
	for i, element := range list {
		if fields, isStruct := element.(spec.Document); isStruct {
			h.unused(both.LookupPath(cue.MakePath(cue.Index(i))), fields, at.Index(i))
		}
	}
}
