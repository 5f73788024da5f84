package shape

import (
	"cmp"
	"slices"
)

// meet is CUE's &. It returns nil if no value fits both.
func meet(a, b *Shape) *Shape {
	if a == nil || b == nil || a.Kind&b.Kind == 0 {
		return nil
	}
	var s Shape
	if a.Options != nil || b.Options != nil {
		for _, x := range a.Choices() {
			for _, y := range b.Choices() {
				if both := meet(x, y); both != nil {
					s.Options = append(s.Options, both)
				}
			}
		}
		if s.Options == nil {
			return nil
		}
		s = *oneOf(s.Options)
	} else {
		if a.Literal != nil && !b.Accepts(a.Kind, a.Literal) || b.Literal != nil && !a.Accepts(b.Kind, b.Literal) {
			return nil
		}
		s = Shape{
			Kind:     a.Kind & b.Kind,
			Literal:  firstValue(a.Literal, b.Literal),
			Except:   slices.Concat(a.Except, b.Except),
			Bounds:   slices.Concat(a.Bounds, b.Bounds),
			Patterns: slices.Concat(a.Patterns, b.Patterns),
			Fields:   meetFields(a.Fields, b.Fields),
			Key:      meetIfBoth(a.Key, b.Key),
			Elem:     meetIfBoth(a.Elem, b.Elem),
		}
	}
	s.Default, s.Expect = firstValue(a.Default, b.Default), cmp.Or(a.Expect, b.Expect)
	return &s
}

func meetIfBoth(a, b *Shape) *Shape {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return meet(a, b)
}

func meetFields(a, b []*Field) []*Field {
	fields := slices.Clone(a)
	for _, y := range b {
		i := slices.IndexFunc(fields, func(x *Field) bool { return x.Name == y.Name })
		if i < 0 {
			fields = append(fields, y)
			continue
		}
		x := fields[i]
		both := &Field{Name: x.Name, Doc: cmp.Or(y.Doc, x.Doc), Origin: x.Origin, Shape: meet(x.Shape, y.Shape)}
		if both.Shape == nil {
			panic("schema: no value fits both declarations of " + x.Name)
		}
		if x.Presence != Implied && y.Presence != Implied {
			both.Presence = max(x.Presence, y.Presence)
		}
		fields[i] = both
	}
	return fields
}

// oneOf is CUE's |.
func oneOf(options []*Shape) *Shape {
	if len(options) == 1 {
		return options[0]
	}
	s := &Shape{}
	for _, option := range options {
		s.Kind |= option.Kind
		s.Options = append(s.Options, option.Choices()...)
	}
	return s
}

func firstValue(a, b any) any {
	if a != nil {
		return a
	}
	return b
}
