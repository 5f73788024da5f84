package limit

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Size returns that of what encoding/json decodes, as the limits count it.
func Size(data any) int {
	size := ValueBytes
	switch data := data.(type) {
	case string:
		size += len(data)
	case []any:
		for _, item := range data {
			size += Size(item)
		}
	case map[string]any:
		for name, field := range data {
			size += len(name) + Size(field)
		}
	}
	return size
}

// ErrSeparators refuses YAML or JSON that is parsed outside of Watch, since a parser takes hundreds of bytes for each value.
var ErrSeparators = fmt.Errorf("its lines and commas are over the limit of %d", Values)

// TooManySeparators reports whether a text should be refused with ErrSeparators.
func TooManySeparators(text string) bool {
	return strings.Count(text, "\n")+strings.Count(text, ",") > Values
}

// Aliases measures what the aliases of YAML add, without expanding them. Its zero value is ready for use.
type Aliases struct {
	Bytes   int // so far; it stops growing once it is past FleetBytes
	anchors map[*yaml.Node]*anchor
	most    *anchor
}

type anchor struct {
	size, uses int
	alias      *yaml.Node // the first
}

// Add adds the aliases in a document, and returns its size with them expanded.
func (a *Aliases) Add(n *yaml.Node) int {
	if n.Kind == yaml.AliasNode {
		return a.use(n)
	}
	size := ValueBytes + len(n.Value)
	for _, child := range n.Content {
		size = saturated(size, a.Add(child))
	}
	if n.Anchor != "" {
		if a.anchors == nil {
			a.anchors = map[*yaml.Node]*anchor{}
		}
		a.anchors[n] = &anchor{size: size}
	}
	return size
}

func (a *Aliases) use(alias *yaml.Node) int {
	to := a.anchors[alias.Alias]
	if to == nil {
		return 0 // It is inside its own anchor, which decoding refuses.
	}
	to.uses, to.alias = to.uses+1, cmp.Or(to.alias, alias)
	if a.most == nil || to.uses*to.size > a.most.uses*a.most.size {
		a.most = to
	}
	a.Bytes = saturated(a.Bytes, to.size)
	return to.size
}

// Heaviest returns the first of the aliases that together add most, and their number. There must be one.
func (a *Aliases) Heaviest() (alias *yaml.Node, uses int) { return a.most.alias, a.most.uses }

// saturated adds. Aliases of aliases multiply, and would soon overflow.
func saturated(a, b int) int { return min(a+b, FleetBytes+1) }
