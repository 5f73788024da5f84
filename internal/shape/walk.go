package shape

import (
	"iter"
	"slices"

	"cuelang.org/go/cue"
)

// The steps of a path that lead into every entry of a map and every element of a list.
const (
	EachEntry   = "<name>"
	EachElement = "[]"
)

// Walk yields every field below s with its path, parents first, in the schema's order.
func (s *Shape) Walk() iter.Seq2[[]string, *Field] {
	return func(yield func([]string, *Field) bool) { s.walk(nil, yield) }
}

func (s *Shape) walk(path []string, yield func([]string, *Field) bool) bool {
	for _, choice := range s.Choices() {
		for _, field := range choice.Fields {
			at := slices.Concat(path, []string{field.Name})
			if !yield(at, field) || !field.Shape.walk(at, yield) {
				return false
			}
		}
		step := EachEntry
		if choice.Kind == cue.ListKind {
			step = EachElement
		}
		if choice.Elem != nil && !choice.Elem.walk(slices.Concat(path, []string{step}), yield) {
			return false
		}
	}
	return true
}
