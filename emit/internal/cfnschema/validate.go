package cfnschema

import (
	"cmp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plainjson"
)

// Fault is something that CloudFormation would refuse in a resource's properties.
type Fault struct {
	Path    diag.Path // below Properties
	Message string
	Hint    string

	wrongType bool
}

// Validate returns the faults of a resource's properties, sorted.
//
// It follows CloudFormation where that departs from JSON Schema: a function stands for any value,
// AWS::NoValue for none, and scalars convert to each other's types. Nulls pass, as they are faults
// wherever they are in a template, and are for the caller to find.
func (t *Type) Validate(properties cfn.Object) []Fault {
	faults := t.faults(t.root, properties)
	slices.SortFunc(faults, compareFaults)
	return slices.CompactFunc(faults, Fault.Equal)
}

// Equal reports whether two faults say the same of the same place.
func (f Fault) Equal(other Fault) bool { return compareFaults(f, other) == 0 }

func compareFaults(a, b Fault) int {
	return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
}

// validate hands the library a value as CloudFormation would see it.
func (t *Type) validate(n *node, value any) error {
	if undecided(value) {
		return nil
	}
	n = t.resolve(n)
	return t.schema(n).Validate(n.convert(value))
}

// gate is an extension keyword that stands for a subschema. It brings each value that the library
// descends to back to validate, so a subschema is compiled only once a value reaches it.
type gate struct {
	t *Type
	n *node
}

func (g gate) Validate(ctx jsonschema.ValidationContext, value any) error {
	if undecided(value) || g.n.passed.has(value) {
		return nil
	}
	if g.t.validate(g.n, value) != nil {
		return ctx.Error("", "invalid") // Type.faults works out the message later.
	}
	if _, isObject := value.(cfn.Object); !isObject || g.t.resolve(g.n).Properties != nil { // An object of any shape is quicker to validate than to look up.
		g.n.passed.add(value)
	}
	return nil
}

func (t *Type) gate(n *node) *jsonschema.Schema {
	s := newSchema()
	s.Extensions = map[string]jsonschema.ExtSchema{"gate": gate{t, n}}
	return s
}

func (t *Type) gates(nodes []*node) (schemas []*jsonschema.Schema) {
	for _, n := range nodes {
		schemas = append(schemas, t.gate(n))
	}
	return schemas
}

// uniqueKeys is cfn-lint's keyword for a list whose elements must differ in the given properties.
type uniqueKeys []string

func (keys uniqueKeys) Validate(ctx jsonschema.ValidationContext, value any) error {
	if list, ok := value.(cfn.List); ok && len(repeats(list, keys)) > 0 {
		return ctx.Error("uniqueKeys", "an element is repeated")
	}
	return nil
}

// repeats returns, by index, the earlier element that each repeats in the given properties, or whole if there are none.
func repeats(list cfn.List, keys []string) map[int]int {
	first, repeated := map[string]int{}, map[int]int{}
	for i, element := range list {
		if IsNoValue(element) {
			continue
		}
		if object, ok := element.(cfn.Object); ok && keys != nil && !IsFunction(object) {
			values := make(cfn.List, len(keys))
			for k, key := range keys {
				values[k] = object[key]
			}
			element = values
		}
		identity, _ := plainjson.Compact(asText(element)) // what cannot be written is reported as the template is
		if earlier, seen := first[identity]; seen {
			repeated[i] = earlier
		} else {
			first[identity] = i
		}
	}
	return repeated
}
