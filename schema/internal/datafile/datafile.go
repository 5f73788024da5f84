// Package datafile reads YAML and JSON as CUE syntax that keeps its positions.
package datafile

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"
	cuejson "cuelang.org/go/encoding/json"

	"github.com/kac-project/kac/internal/limit"
)

// JSON reads a JSON file.
func JSON(name, text string) (ast.Expr, error) {
	if strings.TrimSpace(text) == "" {
		return ast.NewStruct(), nil
	}
	var raw json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &raw)); ok {
		pos := newFile(name, text).Pos(max(int(syntax.Offset)-1, 0), token.NoRelPos)
		if strings.Contains(syntax.Error(), "exceeded max depth") {
			return nil, cueerrors.Newf(pos, "%v", limit.ErrNesting)
		}
		return nil, cueerrors.Newf(pos, "not valid JSON: %v", syntax)
	}
	root, err := cuejson.Extract(name, []byte(strings.ReplaceAll(text, "\ufeff", `\ufeff`))) // CUE takes it only escaped
	if err != nil {
		return nil, err
	}
	if top, ok := root.(*ast.StructLit); ok {
		// Editors find the JSON Schema by this key.
		top.Elts = slices.DeleteFunc(top.Elts, func(decl ast.Decl) bool { return key(decl) == "$schema" })
	}
	var faults cueerrors.Error
	ast.Walk(root, func(n ast.Node) bool {
		if object, ok := n.(*ast.StructLit); ok {
			for _, field := range object.Elts {
				// A key that needs no quotes in CUE has lost them, and starts one byte late.
				if ident, ok := field.(*ast.Field).Label.(*ast.Ident); ok {
					ident.NamePos = ident.NamePos.Add(-1)
				}
			}
			faults = cueerrors.Append(faults, duplicates(object.Elts))
		}
		return true
	}, nil)
	if faults != nil {
		return nil, faults
	}
	return root, nil
}

func newFile(name, text string) *token.File {
	file := token.NewFile(name, -1, len(text)+1)
	file.SetLinesForContent([]byte(text + "\n"))
	return file
}

func key(decl ast.Decl) string {
	name, _, _ := ast.LabelName(decl.(*ast.Field).Label)
	return name
}

// duplicates refuses a repeated key, which some readers merge and others let win.
func duplicates(fields []ast.Decl) cueerrors.Error {
	var faults cueerrors.Error
	first := map[string]token.Pos{}
	for _, field := range fields {
		name := key(field)
		if pos, seen := first[name]; seen {
			faults = cueerrors.Append(faults, cueerrors.Newf(field.Pos(), "duplicate key %q, first set on line %d", name, pos.Line()))
		} else {
			first[name] = field.Pos()
		}
	}
	return faults
}

// CheckNesting holds syntax of any of the three languages to the limit.
func CheckNesting(syntax ast.Node) (err error) {
	depth := 0
	nests := func(n ast.Node) bool {
		switch n.(type) {
		case *ast.StructLit, *ast.ListLit, *ast.ParenExpr:
			return true
		}
		return false
	}
	ast.Walk(syntax, func(n ast.Node) bool {
		if nests(n) {
			if depth++; depth > limit.Nesting && err == nil {
				err = cueerrors.Newf(n.Pos(), "%v", limit.ErrNesting)
			}
		}
		return err == nil
	}, func(n ast.Node) {
		if nests(n) {
			depth--
		}
	})
	return err
}
