// Package describe puts the schema into other forms: help text, the field reference and JSON Schema.
package describe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/shape"
	"github.com/kac-project/kac/internal/text"
)

// Explain describes the field at a dotted path below root. The path may name a map's entry or a
// list's element, as diagnostics do, or leave that step out.
func Explain(root *shape.Shape, path string) (string, error) {
	field := &shape.Field{Doc: root.Doc, Shape: root}
	var at []string
	for _, step := range regexp.MustCompile(`"(\\.|[^"])*"|\[[0-9]*\]|[^.\[]+`).FindAllString(path, -1) {
		s := field.Shape
		for s.Elem != nil && s.Field(step) == nil && (s.Kind == cue.ListKind && step[0] != '[' || contents(s).Field(step) != nil) {
			at, s = append(at, into(s)), s.Elem
		}
		switch {
		case s.Field(step) != nil:
			at, field = append(at, step), s.Field(step)
		case s.Elem != nil:
			at, field = append(at, into(s)), &shape.Field{Doc: field.Doc, Presence: shape.Optional, Shape: s.Elem}
		default:
			return "", noField(root, s, at, step)
		}
	}
	return page(at, field), nil
}

func noField(root, parent *shape.Shape, at []string, name string) error {
	message := fmt.Sprintf("%s has no field %q", cmp.Or(dotted(at), "a cluster"), name)
	var places []string
	for path, field := range root.Walk() {
		if strings.EqualFold(field.Name, name) {
			places = append(places, dotted(path))
		}
	}
	if nearest, ok := text.Nearest(name, parent.Names()); ok && (places == nil || at != nil) {
		places = []string{dotted(append(at, nearest))}
	}
	if places != nil {
		message += "; did you mean " + strings.Join(places[:min(len(places), 4)], " or ") + "?"
	}
	return fmt.Errorf("%s", message)
}

func page(at []string, field *shape.Field) string {
	var b strings.Builder
	if len(at) > 0 {
		fmt.Fprintf(&b, "%s\n\n", dotted(at))
	}
	b.WriteString(wrap("", field.Doc) + "\n")
	b.WriteString(wrap("", "Type: "+typeWords(field.Shape)))
	if key := field.Shape.Key; key != nil && key.Expect != "" {
		b.WriteString(wrap("", "Keys: "+key.Expect))
	}
	if field.Shape.Default != nil {
		fmt.Fprintf(&b, "Default: %s\n", shape.Spell(field.Shape.Default))
	} else if len(at) > 0 && field.Needed() {
		b.WriteString("Required\n")
	}
	for i, child := range contents(field.Shape).Fields {
		if i == 0 {
			b.WriteString("\nFields:\n")
		}
		summary := child.Name + ": " + typeWords(child.Shape)
		if child.Shape.Default != nil {
			summary += " (default " + shape.Spell(child.Shape.Default) + ")"
		} else if child.Needed() {
			summary += " (required)"
		}
		b.WriteString(wrap("  ", summary) + wrap("      ", child.Doc))
	}
	return b.String()
}

// contents looks through maps and lists at what they hold.
func contents(s *shape.Shape) *shape.Shape {
	for s.Fields == nil && s.Elem != nil {
		s = s.Elem
	}
	return s
}

func into(s *shape.Shape) string {
	if s.Kind == cue.ListKind {
		return shape.EachElement
	}
	return shape.EachEntry
}

func dotted(path []string) string {
	return strings.ReplaceAll(strings.Join(path, "."), "."+shape.EachElement, shape.EachElement)
}

// typeWords is shape.Words with what maps and lists hold.
func typeWords(s *shape.Shape) string {
	switch {
	case s.Expect != "" || s.Elem == nil || s.Fields != nil:
		return s.Words()
	case s.Kind == cue.ListKind:
		return "a list, each element " + typeWords(s.Elem)
	case s.Elem.Kind == cue.TopKind:
		return "a struct of any fields"
	}
	return "a map, each value " + typeWords(s.Elem)
}

func wrap(indent, paragraph string) string {
	const width = 96
	var lines []string
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(slices.Concat(lines, []string{""}), "\n")
}
