// Package unify asks CUE what the schema makes of a value: whether it fits, and what its defaults are.
//
// No field of the schema refers to another, so unifying a struct is the same as unifying each of its fields with its
// place in the schema. Done that way, a bad value hides no other fault, and a value that a thousand pools or clusters
// share is unified once.
package unify

import (
	"fmt"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"github.com/kac-project/kac/schema/internal/tree"
)

// A place remembers only so many verdicts, on texts only so long, so that a fleet's memory stays flat.
const (
	mostRemembered    = 1024
	longestRemembered = 256
)

// Place is the part of the schema that stands at one path. It is safe for concurrent use.
type Place struct {
	Kind cue.Kind // one bit for each kind that it accepts

	*schema
	value    cue.Value
	verdicts map[scalar]bool
	anyText  *bool
	inside   map[cue.Kind]*inside
}

// schema is what all places share.
type schema struct {
	mu      sync.Mutex // CUE evaluates the schema as it is used.
	context *cue.Context
}

type scalar struct {
	kind  cue.Kind
	value any
}

// inside is a place unified with an empty struct or list.
type inside struct {
	value   cue.Value
	each    *Place // of a map's entries or a list's elements
	fields  map[string]*Place
	implied []Implied
}

// Implied is a field that a struct has even if it is left out.
type Implied struct {
	Name    string
	Default *tree.Node // nil if the field is required; empty for a struct, whose own fields have the defaults
}

// Compile returns the place of a whole schema, whose fields are its definitions.
func Compile(context *cue.Context, source string) *Place {
	file, err := parser.ParseFile("", source) // Unlike CompileString, this skips the comments, which are half of the text.
	if err != nil {
		panic(err) // the schema is in the binary
	}
	return (&Place{schema: &schema{context: context}}).below(context.BuildFile(file))
}

func (p *Place) below(v cue.Value) *Place {
	return &Place{Kind: v.IncompleteKind(), schema: p.schema, value: v, verdicts: map[scalar]bool{}, inside: map[cue.Kind]*inside{}}
}

// Definition returns a definition of the schema, such as "#Cluster". Each call starts with no verdicts.
func (p *Place) Definition(name string) *Place {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.below(p.value.LookupPath(cue.MakePath(cue.Def(name))))
}

// Accepts reports whether a scalar of the given kind unifies with the place.
func (p *Place) Accepts(kind cue.Kind, value any) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	text, isText := value.(string)
	if kind == cue.StringKind && p.takesAnyText() {
		return true
	}
	verdict, known := p.verdicts[scalar{kind, value}]
	if !known {
		verdict = p.value.Unify(p.build(kind, value)).Validate(cue.Concrete(true)) == nil
		if len(p.verdicts) < mostRemembered && (!isText || len(text) <= longestRemembered) {
			p.verdicts[scalar{kind, value}] = verdict
		}
	}
	return verdict
}

// takesAnyText spares a unification for each label, tag and file, which all differ.
func (p *Place) takesAnyText() bool {
	if p.anyText == nil {
		p.anyText = new(p.value.Subsume(p.context.BuildExpr(ast.NewIdent("string")), cue.Raw()) == nil)
	}
	return *p.anyText
}

func (p *Place) build(kind cue.Kind, value any) cue.Value {
	ctx := p.context
	switch kind {
	case cue.BytesKind:
		return ctx.Encode([]byte(value.(string)))
	case cue.IntKind:
		return ctx.CompileString(fmt.Sprint(value))
	case cue.FloatKind: // Its digits alone may spell a whole number.
		return ctx.CompileString(fmt.Sprint(value, " + 0.0"))
	case cue.NullKind:
		return ctx.BuildExpr(ast.NewNull())
	}
	return ctx.Encode(value)
}

// Narrow returns the one scalar that both the place and a user's constraint allow or prefer. It is nil if there is none.
func (p *Place) Narrow(constraint cue.Value) *tree.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n, _ := tree.Copy(constraint.Unify(p.value), nil); n.Scalar != nil && n.Err == nil {
		return n
	}
	return nil
}

// Field returns the place of a struct's field or of a map's entry. It is nil if the schema allows none of that name.
func (p *Place) Field(name string) *Place {
	if p.Kind == cue.TopKind {
		return p
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	in := p.enter(cue.StructKind)
	if field, known := in.fields[name]; known {
		return field
	}
	var field *Place
	switch {
	case !in.value.Allows(cue.Str(name)):
	case in.each != nil:
		field = in.each
	default:
		field = p.below(in.value.LookupPath(cue.MakePath(cue.Str(name).Optional())))
	}
	if len(in.fields) < mostRemembered {
		in.fields[name] = field
	}
	return field
}

// At returns the place at a path below p, or nil.
func (p *Place) At(path []string) *Place {
	for _, step := range path {
		switch {
		case p == nil:
		case p.Kind == cue.ListKind:
			p = p.Element()
		case p.Kind&cue.StructKind != 0:
			p = p.Field(step)
		default:
			return nil
		}
	}
	return p
}

// Entry returns the place of a map's entries. It is nil for a struct of named fields.
func (p *Place) Entry() *Place { return p.each(cue.StructKind) }

// Element returns the place of a list's elements.
func (p *Place) Element() *Place { return p.each(cue.ListKind) }

func (p *Place) each(kind cue.Kind) *Place {
	if p.Kind == cue.TopKind {
		return p
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.enter(kind).each
}

// Implied returns the fields of a struct that are not optional.
func (p *Place) Implied() []Implied {
	if p.Kind == cue.TopKind {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.enter(cue.StructKind).implied
}

// HasDefault reports whether a struct gives the field a value if it is left out.
func (p *Place) HasDefault(name string) bool {
	return slices.ContainsFunc(p.Implied(), func(field Implied) bool { return field.Name == name && field.Default != nil })
}

// enter looks into the place as a struct or a list. The caller holds p.mu.
func (p *Place) enter(kind cue.Kind) *inside {
	if in := p.inside[kind]; in != nil {
		return in
	}
	in := &inside{value: p.value, fields: map[string]*Place{}}
	p.inside[kind] = in
	if p.value.Kind() != kind { // It is a choice, as in `string | {...}`. A default that another choice covers is not listed.
		_, choices := p.value.Eval().Expr()
		for _, choice := range choices {
			if choice.IncompleteKind() == kind {
				in.value = choice
			}
		}
	}
	each := cue.AnyIndex
	if kind == cue.StructKind {
		each = cue.AnyString
		p.listFields(in)
	}
	if v := in.value.LookupPath(cue.MakePath(each)); in.each == nil && v.Exists() {
		in.each = p.below(v)
	}
	return in
}

func (p *Place) listFields(in *inside) {
	fields, _ := in.value.Fields(cue.Patterns(true))
	for fields.Next() {
		if fields.Selector().ConstraintType() == cue.PatternConstraint {
			in.each = p.below(entryOf(in.value, fields.Value()))
			continue
		}
		place := p.below(fields.Value())
		field := Implied{Name: fields.Selector().Unquoted()}
		if place.Kind == cue.StructKind {
			field.Default = &tree.Node{Kind: cue.StructKind}
		} else if v, _ := place.value.Default(); v.Kind() != cue.BottomKind {
			field.Default, _ = tree.Copy(v, nil)
		}
		in.implied = append(in.implied, field)
	}
}

// entryOf returns what a map's pattern makes of an entry. The pattern's own value has lost its definition's
// closedness, so a struct is unified under a key that the map allows.
func entryOf(entries, pattern cue.Value) cue.Value {
	for _, key := range []string{"a", "Aa", "/a", "a.service"} {
		if pattern.IncompleteKind() != cue.StringKind && entries.Allows(cue.Str(key)) {
			at := cue.MakePath(cue.Str(key))
			return entries.FillPath(at, ast.NewIdent("_")).LookupPath(at)
		}
	}
	return pattern
}
