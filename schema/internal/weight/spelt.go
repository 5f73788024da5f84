package weight

import (
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
)

// CheckRepeats refuses a text or a list whose size can be read off the file, as that of ("x" * 100000) * 100000 can.
// CUE asks for such a one in a single allocation, and if the system refuses that, limit.Watch comes too late.
func CheckRepeats(file *ast.File) (err error) {
	known := spelling{}
	ast.Walk(file, nil, func(n ast.Node) {
		switch n.(type) {
		case *ast.BinaryExpr, *ast.CallExpr:
			if size := known.of(n).bytes; size > limit.MemoryBytes && err == nil {
				err = cueerrors.Newf(n.Pos(), "this expands past the memory limit of %s", diag.Bytes(limit.MemoryBytes))
			}
		}
	})
	return err
}

// spelt is what the syntax alone says of a value. Where it says nothing, both are zero. Floats cannot overflow.
type spelt struct {
	bytes  float64 // that a text or a list takes at least
	number float64
}

type spelling map[ast.Node]spelt

func (known spelling) of(n ast.Node) spelt {
	value, seen := known[n]
	if !seen {
		known[n] = spelt{} // for a cycle
		value = known.read(n)
		known[n] = value
	}
	return value
}

func (known spelling) read(n ast.Node) spelt {
	switch n := n.(type) {
	case *ast.BasicLit:
		if n.Kind == token.STRING {
			text, _ := literal.Unquote(n.Value)
			return spelt{bytes: float64(len(text))}
		}
		number, _ := strconv.ParseFloat(strings.ReplaceAll(n.Value, "_", ""), 64)
		return spelt{number: number}
	case *ast.ListLit:
		return spelt{bytes: float64(limit.ValueBytes * elements(n))}
	case *ast.Ident:
		return known.of(n.Node)
	case *ast.LetClause:
		return known.of(n.Expr)
	case *ast.ParenExpr:
		return known.of(n.X)
	case *ast.BinaryExpr:
		switch n.Op {
		case token.MUL:
			return product(known.of(n.X), known.of(n.Y))
		case token.ADD:
			return spelt{bytes: known.of(n.X).bytes + known.of(n.Y).bytes}
		}
	case *ast.CallExpr:
		switch name := called(n); {
		case (name == "strings.Repeat" || name == "list.Repeat") && len(n.Args) == 2:
			return product(known.of(n.Args[0]), known.of(n.Args[1]))
		case name == "list.Range" && len(n.Args) == 3 && isLiteral(n.Args[0]) && known.of(n.Args[2]).number > 0:
			return spelt{bytes: limit.ValueBytes * max(known.of(n.Args[1]).number-known.of(n.Args[0]).number, 0) / known.of(n.Args[2]).number}
		}
	}
	return spelt{}
}

func product(a, b spelt) spelt {
	return spelt{bytes: a.bytes*b.number + b.bytes*a.number, number: a.number * b.number}
}

func isLiteral(x ast.Expr) bool {
	_, is := x.(*ast.BasicLit)
	return is
}

// elements counts those that a list is sure to have.
func elements(list *ast.ListLit) (count int) {
	for _, element := range list.Elts {
		switch element.(type) {
		case *ast.Comprehension, *ast.Ellipsis:
		default:
			count++
		}
	}
	return count
}

// called returns the name of a function of an imported package, such as "list.Range".
func called(call *ast.CallExpr) string {
	if function, ok := call.Fun.(*ast.SelectorExpr); ok {
		if from, ok := function.X.(*ast.Ident); ok {
			if spec, ok := from.Node.(*ast.ImportSpec); ok {
				name, _, _ := ast.LabelName(function.Sel)
				return strings.Trim(spec.Path.Value, `"`) + "." + name
			}
		}
	}
	return ""
}
