package files

import (
	"path/filepath"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
)

// indexFields finds, for the offset of each piece of syntax, the fields that start there or hold it.
// In `a: b: 1` there are two at b.
func indexFields(syntax ast.Node) map[int][]*ast.Field {
	index := map[int][]*ast.Field{}
	if syntax == nil {
		return index
	}
	var open []*ast.Field
	ast.Walk(syntax, func(n ast.Node) bool {
		if field, ok := n.(*ast.Field); ok {
			open = append(open, field)
		}
		if len(open) > 0 && n.Pos().IsValid() {
			index[n.Pos().Offset()] = append(index[n.Pos().Offset()], open[len(open)-1])
		}
		return true
	}, func(n ast.Node) {
		if _, ok := n.(*ast.Field); ok {
			open = open[:len(open)-1]
		}
	})
	return index
}

// field returns the field at pos, by preference the one with that name.
func (s *Set) field(pos token.Pos, name string) *ast.Field {
	f := s.file(pos)
	if f == nil {
		return nil
	}
	candidates := f.fields()[pos.Offset()]
	for _, field := range candidates {
		if label, _, _ := ast.LabelName(field.Label); label == name {
			return field
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return candidates[len(candidates)-1]
}

// Label returns the position of the name of the field that pos belongs to.
func (s *Set) Label(pos token.Pos, name string) diag.Position {
	if field := s.field(pos, name); field != nil {
		pos = field.Label.Pos()
		// CUE gives a field the position of a pattern that applies to it, such as [_]: {...}.
		if _, pattern := field.Label.(*ast.ListLit); pattern && len(s.declarations()[name]) == 1 {
			pos = s.declarations()[name][0]
		}
	}
	return s.Position(pos)
}

// Value returns the position of the value, if pos is that of a field.
func (s *Set) Value(pos token.Pos) diag.Position {
	if field := s.field(pos, ""); field != nil && field.Pos().Offset() == pos.Offset() && field.Value.Pos().IsValid() {
		pos = field.Value.Pos()
	}
	return s.Position(pos)
}

// Position returns the place of the token at pos. It is zero outside the user's files.
func (s *Set) Position(pos token.Pos) diag.Position {
	f := s.file(pos)
	if f == nil {
		return diag.Position{}
	}
	at := pos.Position()
	lines := f.lines()
	p := diag.Position{File: s.Name(at.Filename), Line: min(max(at.Line, 1), len(lines)), Column: max(at.Column, 1)}
	p.Text = lines[p.Line-1]
	p.Width = tokenWidth(p.Text[min(p.Column-1, len(p.Text)):])
	return p
}

// Start returns the top of the input, for a fault that has no better place.
func (s *Set) Start() diag.Position {
	first := s.Arguments[0]
	s.mu.Lock()
	defer s.mu.Unlock()
	least := ""
	for path := range s.texts {
		if (path == first.Path || filepath.Dir(path) == first.Path) && (least == "" || path < least) {
			least = path
		}
	}
	if least == "" {
		return diag.Position{File: first.Name}
	}
	return diag.Position{File: s.Name(least), Line: 1, Column: 1}
}

// NoLine is Start for a fault that some line causes, when nothing tells which.
func (s *Set) NoLine() diag.Position { return diag.Position{File: s.Start().File} }

// tokenWidth measures the quoted text or the word that starts rest, in any of the three languages.
func tokenWidth(rest string) int {
	if strings.IndexAny(rest, "[{(") == 0 {
		return 1
	}
	quoted := strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'")
	for i := 1; i < len(rest); i++ {
		switch {
		case quoted && rest[i] == '\\':
			i++
		case quoted && rest[i] == rest[0]:
			return i + 1
		case !quoted && (strings.IndexByte(" \t,]})&|", rest[i]) >= 0 || rest[i:] == ":" || strings.HasPrefix(rest[i:], ": ")):
			return i
		}
	}
	return len(rest)
}

// Spelling returns a scalar as it was written.
func (s *Set) Spelling(pos token.Pos) string { return spelling(s.Value(pos)) }

func spelling(p diag.Position) string {
	if p.Width == 0 {
		return ""
	}
	return p.Text[p.Column-1:][:p.Width]
}

// IsYAML reports whether a file's name says that it is YAML.
func IsYAML(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

// PlainYAML reports whether pos is that of a YAML scalar without quotes or a tag.
func (s *Set) PlainYAML(pos token.Pos) bool {
	return IsYAML(pos.Filename()) && strings.IndexAny(s.Spelling(pos), `"'!|>`) != 0
}
