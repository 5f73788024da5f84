package shape

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/text"
)

// Words says what the shape accepts, to follow "expected".
func (s *Shape) Words() string {
	switch {
	case s.Expect != "":
		return s.Expect
	case s.Options != nil:
		var words []string
		for _, option := range s.Options {
			words = append(words, option.Words())
		}
		return text.Either(slices.Compact(words))
	case s.Literal != nil:
		return Spell(s.Literal)
	}
	words := KindWords(s.Kind)
	if len(s.Bounds) == 2 && s.Bounds[0].Op == ">=" && s.Bounds[1].Op == "<=" {
		return fmt.Sprintf("%s from %s to %s", words, s.Bounds[0].Limit, s.Bounds[1].Limit)
	}
	for _, bound := range s.Bounds {
		words += " " + bound.Op + " " + string(bound.Limit)
	}
	for _, pattern := range s.Patterns {
		if pattern.Negated {
			words += " not"
		}
		words += " matching " + pattern.Source
	}
	for _, value := range s.Except {
		if value == "" {
			words = "non-empty " + words
		} else {
			words += " other than " + Spell(value)
		}
	}
	return words
}

var kindWords = map[cue.Kind]string{
	cue.StringKind: "text", cue.BytesKind: "bytes", cue.BoolKind: "true or false", cue.NullKind: "null",
	cue.IntKind: "a whole number", cue.FloatKind: "a number", cue.NumberKind: "a number",
	cue.StructKind: "a struct", cue.ListKind: "a list", cue.TopKind: "any value",
}

// KindWords names a kind of value.
func KindWords(kind cue.Kind) string { return kindWords[kind] }

// Spell writes a value as JSON, which is CUE and YAML too.
func Spell(value any) string {
	spelt, _ := plainjson.Compact(value) // values are decoded JSON
	return spelt
}
