package datafile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/text"
)

// YAML reads a file of one YAML document. What YAML 1.1 and 1.2 disagree on (yes, off, 0644) stays text.
func YAML(name, source string) (ast.Expr, error) {
	r := &yamlReader{file: newFile(name, source), text: source, sizes: map[*yaml.Node]int{}}
	r.lines = r.file.Lines()
	var root *yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, r.syntaxError(err)
		}
		if content := document.Content[0]; content.Tag != "!!null" {
			if root != nil {
				return nil, cueerrors.Newf(r.pos(content), "a second YAML document; put each in a file of its own, or several clusters under `clusters`")
			}
			root = content
		}
	}
	if root == nil {
		return ast.NewStruct(), nil
	}
	if r.size(root, 0); r.faults == nil && len(r.sizes) > 0 {
		r.checkAliases(root)
	}
	if r.faults != nil {
		return nil, r.faults
	}
	if value := r.value(root); r.faults == nil {
		return value, nil
	}
	return nil, r.faults
}

type yamlReader struct {
	file   *token.File
	text   string
	lines  []int
	sizes  map[*yaml.Node]int // of the nodes that have an anchor
	faults cueerrors.Error

	line, column, offset int // the last position, from which the next on a long line is counted
}

func (r *yamlReader) errorf(n *yaml.Node, format string, args ...any) {
	r.faults = cueerrors.Append(r.faults, cueerrors.Newf(r.pos(n), format, args...))
}

// pos turns YAML's columns, which count characters, into bytes.
func (r *yamlReader) pos(n *yaml.Node) token.Pos {
	if n.Line != r.line || n.Column < r.column {
		r.line, r.column, r.offset = n.Line, 1, r.lines[min(max(n.Line, 1), len(r.lines))-1]
	}
	for ; r.column < n.Column; r.column++ {
		_, size := utf8.DecodeRuneInString(r.text[r.offset:])
		r.offset += size
	}
	return r.file.Pos(r.offset, token.NoRelPos)
}

// parserErrors end the messages whose line the library counts from zero.
var parserErrors = []string{"node content", "expected key", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>"}

func (r *yamlReader) syntaxError(err error) error {
	at := &yaml.Node{Line: 1, Column: 1}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &at.Line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
		if slices.ContainsFunc(parserErrors, func(end string) bool { return strings.HasSuffix(message, end) }) {
			at.Line++
		}
	}
	switch {
	case strings.Contains(message, "exceeded max depth"):
		r.errorf(at, "%v", limit.ErrNesting)
	case strings.Contains(message, "cannot start any token") && strings.Contains(r.text, "\n\t"):
		r.errorf(at, "not valid YAML: indent with spaces, not tabs")
	case message == "did not find expected key":
		r.errorf(at, "not valid YAML: in the block that starts here, a line is indented unlike its neighbours, or has text after a closing quote")
	case strings.HasPrefix(message, "mapping values are not allowed"):
		r.errorf(at, `not valid YAML: this line is indented too far, or has ": " in a value without quotes`)
	case message == "could not find expected ':'":
		r.errorf(at, "not valid YAML: a key needs a colon and a space after it")
	default:
		r.errorf(at, "not valid YAML: %s", message)
	}
	return r.faults
}

// size counts the values that n expands to, without expanding them.
func (r *yamlReader) size(n *yaml.Node, depth int) int {
	if n.Kind == yaml.AliasNode {
		size, complete := r.sizes[n.Alias]
		if !complete {
			r.errorf(n, "the alias *%s is a cycle: it is inside its own anchor", n.Value)
		}
		return size
	}
	if depth > limit.Nesting {
		r.errorf(n, "%v", limit.ErrNesting)
	}
	size := 1
	for _, child := range n.Content {
		if r.faults != nil {
			return 0
		}
		if size += r.size(child, depth+1); size > limit.Values {
			r.errorf(child, "%v through YAML aliases", limit.ErrValues)
		}
	}
	if n.Anchor != "" {
		r.sizes[n] = size
	}
	return size
}

// checkAliases refuses more text than a cluster may have, before each alias gets its copy. A fleet may have as much as
// an evaluation can hold.
func (r *yamlReader) checkAliases(root *yaml.Node) {
	most := limit.ClusterBytes
	if slices.ContainsFunc(root.Content, func(n *yaml.Node) bool { return n.Value == "clusters" }) {
		most = limit.MemoryBytes
	}
	var aliases limit.Aliases
	if aliases.Add(root); aliases.Bytes > most {
		alias, uses := aliases.Heaviest()
		r.errorf(alias, "YAML aliases expand the input past the limit of %s; most of that is *%s, which is used %s",
			diag.Bytes(most), alias.Value, text.Count(uses, "time"))
	}
}

func (r *yamlReader) value(n *yaml.Node) ast.Expr {
	if !strings.HasPrefix(n.ShortTag(), "!!") {
		r.errorf(n, `the YAML tag %s means nothing here; write a CloudFormation function in full, as in {"Fn::Sub": "..."}`, n.Tag)
	}
	switch n.Kind {
	case yaml.AliasNode:
		return r.value(n.Alias)
	case yaml.MappingNode:
		return &ast.StructLit{Lbrace: r.pos(n), Elts: r.fields(n)}
	case yaml.SequenceNode:
		list := &ast.ListLit{Lbrack: r.pos(n)}
		for _, item := range n.Content {
			list.Elts = append(list.Elts, r.value(item))
		}
		return list
	}
	return r.scalar(n)
}

func (r *yamlReader) fields(n *yaml.Node) []ast.Decl {
	var fields, merged []ast.Decl
	for i := 0; i < len(n.Content); i += 2 {
		name, value := n.Content[i], n.Content[i+1]
		if name.Kind == yaml.AliasNode {
			name = name.Alias
		}
		switch {
		case name.Tag == "!!merge":
			merged = append(merged, r.merged(value)...)
		case name.Kind != yaml.ScalarNode:
			r.errorf(name, "a key must be text; if this is a {{ template }}, render it first")
		default:
			fields = append(fields, &ast.Field{Label: r.quoted(name, name.Value), Value: r.value(value)})
		}
	}
	r.faults = cueerrors.Append(r.faults, duplicates(fields))
	taken := map[string]bool{}
	var all []ast.Decl
	for _, field := range append(fields, merged...) {
		if !taken[key(field)] {
			taken[key(field)], all = true, append(all, field)
		}
	}
	return all
}

// merged returns the fields that a << key brings, those that win first.
func (r *yamlReader) merged(n *yaml.Node) []ast.Decl {
	var fields []ast.Decl
	switch n.Kind {
	case yaml.AliasNode:
		return r.merged(n.Alias)
	case yaml.MappingNode:
		return r.fields(n)
	case yaml.SequenceNode:
		for _, item := range n.Content {
			fields = append(fields, r.merged(item)...)
		}
	default:
		r.errorf(n, "<< merges a map or a list of maps")
	}
	return fields
}

func (r *yamlReader) quoted(n *yaml.Node, s string) *ast.BasicLit {
	lit := ast.NewString(s)
	lit.ValuePos = r.pos(n)
	return lit
}

func (r *yamlReader) scalar(n *yaml.Node) ast.Expr {
	lit := &ast.BasicLit{ValuePos: r.pos(n)}
	digits := strings.TrimLeft(n.Value, "+-")
	leadingZero := len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "0123456789_") == ""
	if leadingZero || n.Tag == "!!str" || n.Tag == "!!timestamp" || n.Tag == "!!merge" {
		return r.quoted(n, n.Value)
	}
	var value any
	if err := n.Decode(&value); err != nil {
		r.errorf(n, "%s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	switch value := value.(type) {
	case nil:
		// An empty section gives way to another file's.
		lit.Kind, lit.Value = token.NULL, "null"
		return ast.NewBinExpr(token.OR, &ast.UnaryExpr{OpPos: lit.ValuePos, Op: token.MUL, X: lit}, ast.NewIdent("_"))
	case bool:
		lit.Kind, lit.Value = ast.NewBool(value).Kind, strconv.FormatBool(value)
	case string: // !!binary
		lit.Kind, lit.Value = token.STRING, literal.Bytes.Quote(value)
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			r.errorf(n, "%s is not a number that JSON can hold; put it in quotes if it is text", n.Value)
		}
		lit.Kind, lit.Value = token.FLOAT, digits // as written, so that 1.40 keeps its zero
	default:
		lit.Kind, lit.Value = token.INT, strings.TrimPrefix(fmt.Sprint(value), "-")
	}
	if strings.HasPrefix(n.Value, "-") {
		return &ast.UnaryExpr{OpPos: lit.ValuePos, Op: token.SUB, X: lit}
	}
	return lit
}
