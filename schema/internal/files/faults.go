package files

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// Faults words each of the errors that CUE has gathered in err.
func (s *Set) Faults(err error) diag.List {
	var list diag.List
	all := errors.Errors(err)
	for i := 0; i < len(all); {
		// The failed choices of one disjunction follow each other.
		end := i + 1
		for end < len(all) && isDisjunction(all[i]) && hasPrefix(all[end].Path(), all[i].Path()) {
			end++
		}
		d := s.fault(all[i:end], token.NoPos)
		for _, step := range all[i].Path() {
			d.Path = append(d.Path, strings.Trim(step, `"`))
		}
		// A structural cycle comes without a position.
		if d.Position.File == "" && len(d.Path) > 0 && s.declarations()[d.Path[0]] != nil {
			d.Position = s.Position(slices.MinFunc(s.declarations()[d.Path[0]], token.Pos.Compare))
		}
		list, i = append(list, d), end
	}
	return list
}

// Fault words CUE's error for the value at pos.
func (s *Set) Fault(err error, pos token.Pos) *diag.Diagnostic {
	all := errors.Errors(err)
	if len(all) == 0 {
		all = []errors.Error{errors.Newf(pos, "incomplete value")}
	}
	return s.fault(all, pos)
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func isDisjunction(e errors.Error) bool {
	format, _ := e.Msg()
	return strings.Contains(format, "empty disjunction")
}

// message returns an error's text without its path.
func (s *Set) message(e errors.Error) string {
	const longest = 300
	m := strings.TrimPrefix(errors.String(e), strings.Join(e.Path(), ".")+": ")
	for _, arg := range s.Arguments {
		m = strings.ReplaceAll(m, filepath.ToSlash(arg.Root)+"/", "")
	}
	m = strings.ReplaceAll(strings.Join(strings.Fields(m), " "), "disjunction", "choice")
	if short := fmt.Sprintf("%.*s", longest, m); short != m {
		return short + "..."
	}
	return m
}

func (s *Set) fault(related []errors.Error, pos token.Pos) *diag.Diagnostic {
	d := &diag.Diagnostic{Severity: diag.Error, Message: s.message(related[0])}
	if slices.ContainsFunc(related, isDisjunction) {
		related = slices.DeleteFunc(slices.Clone(related), isDisjunction)
		var reasons []string
		for _, e := range related[:min(len(related), 3)] {
			reasons = append(reasons, s.message(e))
		}
		d.Message = strings.TrimSuffix("the value fits none of its choices: "+strings.Join(slices.Compact(reasons), "; "), ": ")
	} else {
		related = related[:1]
	}
	places := s.places(related)
	conflict := strings.Contains(d.Message, "conflicting values") || strings.HasPrefix(d.Message, "incompatible list lengths")
	if d.Position = s.Value(pos); len(places) > 0 {
		// Of two values the later is the likelier slip. Otherwise CUE names the cause first.
		main := 0
		if conflict {
			if values := slices.DeleteFunc(slices.Clone(places), isReference); len(values) > 1 {
				places = values
			}
			slices.SortFunc(places, ComparePositions)
			main = len(places) - 1
		} else if i := slices.IndexFunc(places, func(p diag.Position) bool {
			return strings.HasPrefix(d.Message, "invalid value "+spelling(p)+" ")
		}); i >= 0 {
			main = i
		} else if i := slices.Index(places, d.Position); i >= 0 {
			main = i
		}
		d.Position = places[main]
		places = slices.Delete(places, main, main+1)
	}
	for _, place := range places[:min(len(places), 3)] {
		note := diag.Note{Position: place, Message: "this has a part in it"}
		if conflict {
			note.Message = "it is also set here"
		}
		d.Notes = append(d.Notes, note)
	}
	s.advise(d)
	return d
}

// IsHelper reports whether a label is that of a hidden field or a definition.
func IsHelper(label string) bool { return strings.IndexAny(label, "_#") == 0 }

func isReference(p diag.Position) bool { return IsHelper(spelling(p)) }

func (s *Set) places(related []errors.Error) []diag.Position {
	var places []diag.Position
	for _, e := range related {
		for _, pos := range errors.Positions(e) {
			if place := s.Position(pos); place.Line > 0 && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	return places
}

// ComparePositions orders places by file, line and column.
func ComparePositions(a, b diag.Position) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// advise adds a hint to the errors that people meet most.
func (s *Set) advise(d *diag.Diagnostic) {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(d.Message, word) })
	}
	var name string
	if _, err := fmt.Sscanf(d.Message, "reference %q not found", &name); err == nil {
		d.WithHint("if it is text, put it in quotes")
		helpers := slices.DeleteFunc(sorted.Keys(s.declarations()), func(label string) bool { return !IsHelper(label) })
		if nearest, ok := text.Nearest(name, helpers); ok && nearest != name {
			d.WithHint("did you mean %s?", nearest)
		}
		if name == "computed" || name == "pool" {
			d.WithHint("a plugin declares `%s: _` to read what kac fills in", name)
		}
		return
	}
	if _, err := fmt.Sscanf(d.Message, "no tag for %q", &name); err == nil {
		d.Message = fmt.Sprintf("-t %s: no field has the attribute @tag(%[1]s)", name)
		d.WithHint("declare one, as in _%s: string @tag(%[1]s)", name)
		return
	}
	if name, ok := strings.CutPrefix(strings.TrimSuffix(d.Message, ": no such file or directory"), "@embed: open "); ok {
		if why, refused := s.refused.Load(filepath.Base(name)); refused {
			d.Message = fmt.Sprintf("cannot embed %s: %v", name, why)
		}
	}
	switch unset := s.unsetTags(); {
	case has("illegal integer number"):
		d.WithHint(`a number cannot start with 0; permissions go in quotes, such as "0644"`)
	case has("cycle", "cyclic"):
		d.WithHint("a value cannot depend on itself; give one of the fields in the reference cycle a value")
	case has("incomplete", "non-concrete", "unresolved") && len(unset) > 0:
		d.WithHint("pass -t %s=VALUE", strings.Join(unset, "=VALUE -t "))
	case has("incomplete value _"):
		d.WithHint("give it a value; a field that refers to itself, or to one that refers back, is a reference cycle and has none")
	case strings.HasPrefix(d.Message, "conflicting values"):
		d.WithHint("values unify and never override; in CUE, mark the one that may give way as a default: *value | _")
	}
}

// eachField visits the fields of every file.
func (s *Set) eachField(visit func(*ast.Field)) {
	s.Walk(func(n ast.Node) bool {
		if field, ok := n.(*ast.Field); ok {
			visit(field)
		}
		return true
	})
}

// declarations returns where each name labels a field. It is for after the files are parsed.
func (s *Set) declarations() map[string][]token.Pos {
	s.declaredOnce.Do(func() {
		s.declared = map[string][]token.Pos{}
		s.eachField(func(field *ast.Field) {
			if label, _, err := ast.LabelName(field.Label); err == nil {
				s.declared[label] = append(s.declared[label], field.Pos())
			}
		})
	})
	return s.declared
}

// unsetTags returns the @tag attributes that have neither a value nor a default.
func (s *Set) unsetTags() []string {
	s.tagsOnce.Do(func() {
		s.eachField(func(field *ast.Field) {
			for _, attr := range field.Attrs {
				key, body := attr.Split()
				name, _, _ := strings.Cut(body, ",")
				set := slices.ContainsFunc(s.Tags, func(tag string) bool { return strings.HasPrefix(tag, name+"=") })
				if key == "tag" && !set && !hasDefault(field.Value) {
					s.unset = append(s.unset, name)
				}
			}
		})
		slices.Sort(s.unset)
		s.unset = slices.Compact(s.unset)
	})
	return s.unset
}

func hasDefault(x ast.Expr) bool {
	switch x := x.(type) {
	case *ast.BinaryExpr:
		return hasDefault(x.X) || hasDefault(x.Y)
	case *ast.UnaryExpr:
		return x.Op == token.MUL
	}
	return false
}
