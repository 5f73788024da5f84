package schema

import (
	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/shape"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/internal/tree"
)

// showDefaults evaluates the input again with the defaults in sight, for what refers to one, as in
// `tags: vpc: network.cidr`. Few inputs do, so the first evaluation goes without.
func (s *Source) showDefaults() diag.List {
	if !s.root.Has(tree.Broken) && !s.root.Has(tree.Deferred) {
		return nil
	}
	defaults := ast.NewStruct()
	for _, key := range s.Keys() {
		c := s.clusters[key]
		data, _ := c.check()
		fields := defaultsOf(data, c.written)
		if s.Fleet() {
			fields = []ast.Decl{&ast.Field{Label: ast.NewString(key), Value: &ast.StructLit{Elts: fields}}}
		}
		defaults.Elts = append(defaults.Elts, fields...)
	}
	if len(defaults.Elts) == 0 {
		return nil
	}
	if s.Fleet() {
		defaults = ast.NewStruct("clusters", defaults)
	}
	before := s.root
	s.value = s.value.Unify(newContext().BuildExpr(defaults))
	if faults := s.copyValue(); faults != nil {
		return faults
	}
	s.dropDefaults(s.root, before)
	return nil
}

// defaultsOf spells out the parts of data that were not written, as values that give way.
func defaultsOf(data any, written *tree.Node) []ast.Decl {
	values, _ := data.(map[string]any)
	var fields []ast.Decl
	for _, name := range sorted.Keys(values) {
		field := &ast.Field{Label: ast.NewString(name)}
		child := written.Child(name)
		if _, isStruct := values[name].(map[string]any); isStruct && (child == nil || (child.Kind == cue.StructKind || child.Fields != nil) && !child.Closed) {
			field.Value = &ast.StructLit{Elts: defaultsOf(values[name], child)}
		} else if child == nil && values[name] != nil && name != "contents" {
			value, _ := parser.ParseExpr("", shape.Spell(values[name])) // JSON is CUE
			field.Value = ast.NewBinExpr(token.OR, &ast.UnaryExpr{Op: token.MUL, X: value}, ast.NewIdent("_"))
		} else {
			continue
		}
		fields = append(fields, field)
	}
	return fields
}

// dropDefaults removes what showDefaults added below n, and gives the rest its first position back.
func (s *Source) dropDefaults(n, before *tree.Node) {
	if before != nil {
		n.Pos = before.Pos
	}
	for name, field := range n.Fields {
		s.dropDefaults(field, before.Child(name))
		if before.Child(name) == nil && len(field.Fields) == 0 && s.files.Position(field.Pos).Line == 0 {
			delete(n.Fields, name)
		}
	}
}
