package shape

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
)

// Parse returns the definitions in the files by name. The schema is part of the program, so
// whatever a Shape cannot express is a panic.
func Parse(files []*ast.File) map[string]*Shape {
	p := parser{declared: map[string][]*ast.Field{}, shapes: map[string]*Shape{}}
	for _, file := range files {
		for _, decl := range file.Decls {
			if field, ok := decl.(*ast.Field); ok {
				name, _, _ := ast.LabelName(field.Label)
				p.declared[name] = append(p.declared[name], field)
			}
		}
	}
	for name, fields := range p.declared {
		p.definition(name, fields[0])
	}
	return p.shapes
}

type parser struct {
	declared map[string][]*ast.Field
	shapes   map[string]*Shape // nil while a definition is being read
}

var basicKinds = map[string]cue.Kind{
	"_": cue.TopKind, "string": cue.StringKind, "bytes": cue.BytesKind, "bool": cue.BoolKind,
	"int": cue.IntKind, "float": cue.FloatKind, "number": cue.NumberKind,
}

func unsupported(n ast.Node) string {
	return fmt.Sprintf("%s: the schema must be declarative, and package shape cannot read this %T", n.Pos(), n)
}

func (p parser) definition(name string, use ast.Node) *Shape {
	s, seen := p.shapes[name]
	if s != nil {
		return s
	}
	if seen || p.declared[name] == nil {
		panic(unsupported(use))
	}
	p.shapes[name] = nil
	for _, field := range p.declared[name] {
		s = meetIfBoth(s, p.value(field))
	}
	named := *s
	named.Name, named.Doc = name, doc(p.declared[name][0])
	p.shapes[name] = &named
	return &named
}

func (p parser) value(field *ast.Field) *Shape {
	s := p.expr(field.Value)
	for _, attr := range field.Attrs {
		if key, body := attr.Split(); key == "expect" {
			worded := *s
			worded.Expect, _ = literal.Unquote(body)
			s = &worded
		}
	}
	return s
}

func (p parser) expr(x ast.Expr) *Shape {
	var s *Shape
	switch x := x.(type) {
	case *ast.ParenExpr:
		s = p.expr(x.X)
	case *ast.Ident:
		if kind, ok := basicKinds[x.Name]; ok {
			return &Shape{Kind: kind}
		}
		s = p.definition(x.Name, x)
	case *ast.BasicLit:
		value, kind := constant(x)
		s = &Shape{Kind: kind, Literal: value}
	case *ast.UnaryExpr:
		s = constraint(x)
	case *ast.BinaryExpr:
		switch x.Op {
		case token.AND:
			s = meet(p.expr(x.X), p.expr(x.Y))
		case token.OR:
			s = p.disjunction(x)
		}
	case *ast.ListLit:
		if len(x.Elts) == 1 {
			if rest, ok := x.Elts[0].(*ast.Ellipsis); ok {
				s = &Shape{Kind: cue.ListKind, Elem: Any}
				if rest.Type != nil {
					s.Elem = p.expr(rest.Type)
				}
			}
		}
	case *ast.StructLit:
		s = p.structure(x)
	}
	if s == nil {
		panic(unsupported(x))
	}
	return s
}

func constraint(x *ast.UnaryExpr) *Shape {
	if x.Op == token.SUB {
		value, kind := constant(x)
		return &Shape{Kind: kind, Literal: value}
	}
	value, _ := constant(x.X)
	switch x.Op {
	case token.NEQ:
		return &Shape{Kind: cue.TopKind, Except: []any{value}}
	case token.MAT, token.NMAT:
		return &Shape{Kind: cue.StringKind, Patterns: []Pattern{newPattern(value.(string), x.Op == token.NMAT)}}
	case token.GEQ, token.GTR, token.LEQ, token.LSS:
		return &Shape{Kind: cue.NumberKind, Bounds: []Bound{{x.Op.String(), value.(json.Number)}}}
	}
	return nil
}

func (p parser) disjunction(x ast.Expr) *Shape {
	var options []*Shape
	var fallback any
	for _, term := range terms(x) {
		marked, ok := term.(*ast.UnaryExpr)
		if !ok || marked.Op != token.MUL {
			options = append(options, p.expr(term))
			continue
		}
		fallback, _ = constant(marked.X)
		if _, scalar := marked.X.(*ast.BasicLit); scalar {
			options = append(options, p.expr(marked.X))
		}
	}
	// In `*3 | int` the default is no choice of its own.
	choices := slices.DeleteFunc(slices.Clone(options), func(option *Shape) bool {
		return option.Literal != nil && slices.ContainsFunc(options, func(other *Shape) bool {
			return other.Literal == nil && other.Accepts(option.Kind, option.Literal)
		})
	})
	s := *oneOf(choices)
	s.Default = firstValue(fallback, s.Default)
	return &s
}

func terms(x ast.Expr) []ast.Expr {
	if or, ok := x.(*ast.BinaryExpr); ok && or.Op == token.OR {
		return append(terms(or.X), terms(or.Y)...)
	}
	return []ast.Expr{x}
}

var presences = map[token.Token]Presence{token.OPTION: Optional, token.NOT: Required}

func (p parser) structure(x *ast.StructLit) *Shape {
	s := &Shape{Kind: cue.StructKind}
	for _, decl := range x.Elts {
		part := &Shape{Kind: cue.StructKind}
		switch decl := decl.(type) {
		case *ast.CommentGroup:
		case *ast.Ellipsis:
			part.Key, part.Elem = &Shape{Kind: cue.StringKind}, Any
		case *ast.EmbedDecl:
			embedded := p.expr(decl.Expr)
			part.Fields, part.Key, part.Elem = embedded.Fields, embedded.Key, embedded.Elem
			if embedded.Options != nil {
				panic(unsupported(decl))
			}
		case *ast.Field:
			if pattern, ok := decl.Label.(*ast.ListLit); ok {
				part.Key, part.Elem = p.expr(pattern.Elts[0]), p.value(decl)
				break
			}
			name, _, err := ast.LabelName(decl.Label)
			if err != nil {
				panic(unsupported(decl))
			}
			field := &Field{Name: name, Doc: doc(decl), Origin: decl.Pos(), Presence: presences[decl.Constraint], Shape: p.value(decl)}
			if field.Presence == Implied && field.Shape.Literal != nil {
				field.Shape = meet(field.Shape, &Shape{Kind: cue.TopKind, Default: field.Shape.Literal})
			}
			part.Fields = []*Field{field}
		default:
			panic(unsupported(decl))
		}
		s = meet(s, part)
	}
	return s
}

// constant returns the data that x spells out.
func constant(x ast.Expr) (any, cue.Kind) {
	switch x := x.(type) {
	case *ast.BasicLit:
		switch x.Kind {
		case token.STRING:
			if s, err := literal.Unquote(x.Value); err == nil {
				return s, cue.StringKind
			}
		case token.INT:
			if n, err := strconv.ParseInt(x.Value, 0, 64); err == nil {
				return json.Number(strconv.FormatInt(n, 10)), cue.IntKind
			}
		case token.FLOAT:
			return json.Number(x.Value), cue.FloatKind
		case token.TRUE, token.FALSE:
			return x.Kind == token.TRUE, cue.BoolKind
		}
	case *ast.UnaryExpr:
		if value, kind := constant(x.X); x.Op == token.SUB {
			return "-" + value.(json.Number), kind
		}
	case *ast.ListLit:
		list := make([]any, len(x.Elts))
		for i, element := range x.Elts {
			list[i], _ = constant(element)
		}
		return list, cue.ListKind
	case *ast.StructLit:
		fields := map[string]any{}
		for _, decl := range x.Elts {
			field := decl.(*ast.Field)
			name, _, _ := ast.LabelName(field.Label)
			fields[name], _ = constant(field.Value)
		}
		return fields, cue.StructKind
	}
	panic(unsupported(x))
}

// doc returns the comment above a field as one line.
func doc(field *ast.Field) string {
	for _, group := range slices.Concat(ast.Comments(field), ast.Comments(field.Label)) {
		if group.Doc {
			return strings.Join(strings.Fields(group.Text()), " ")
		}
	}
	return ""
}
