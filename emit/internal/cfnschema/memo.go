package cfnschema

import (
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/kac-project/kac/emit/internal/cfn"
)

// memo holds copies of the first values that passed a subschema. Pools repeat most of each other's
// properties, and comparing a value costs a fraction of validating it.
type memo [8]atomic.Pointer[any]

func (m *memo) has(value any) bool {
	for i := len(m) - 1; i >= 0; i-- { // The pools come last.
		if known := m[i].Load(); known != nil && alike(*known, value) {
			return true
		}
	}
	return false
}

func (m *memo) add(value any) {
	for i := range m {
		if m[i].Load() == nil {
			m[i].Store(new(cfn.MapLeaves(value, func(leaf any) any { return leaf })))
			return
		}
	}
}

// alike is equal, but takes one function for another, as validation does. In a list that would hide a repeat.
func alike(a, b any) bool {
	known, wasObject := a.(cfn.Object)
	object, isObject := b.(cfn.Object)
	switch {
	case !wasObject || !isObject:
		return equal(a, b)
	case IsFunction(known):
		return IsFunction(object) && IsNoValue(a) == IsNoValue(b)
	}
	return maps.EqualFunc(known, object, alike)
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case cfn.Object:
		b, ok := b.(cfn.Object)
		return ok && maps.EqualFunc(a, b, equal)
	case cfn.List:
		b, ok := b.(cfn.List)
		return ok && slices.EqualFunc(a, b, equal)
	case string, bool, int, json.Number:
		return a == b
	}
	return false
}
