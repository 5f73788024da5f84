package cfnschema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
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
// It follows CloudFormation where that departs from JSON Schema, which is one reason not to use a
// general validator: a function stands for any value, AWS::NoValue for none, and scalars convert to
// each other's types. The other is that compiling a cluster's schemas would take most of a compile.
// Nulls pass, as they are faults wherever they are in a template, and are for the caller to find.
func (t *Type) Validate(properties cfn.Object) []Fault {
	v := validation{definitions: t.definitions, path: make([]step, 0, 8)}
	v.check(t.root, properties)
	slices.SortFunc(v.faults, compareFaults)
	return slices.CompactFunc(v.faults, func(a, b Fault) bool { return compareFaults(a, b) == 0 })
}

// IsFunction reports whether an object is a call of an intrinsic function.
func IsFunction(object cfn.Object) bool {
	if len(object) == 1 {
		for name := range object {
			return name == "Ref" || strings.HasPrefix(name, "Fn::")
		}
	}
	return false
}

type validation struct {
	definitions map[string]func() *node
	path        []step
	faults      []Fault
}

// step is a property's name, or else an index.
type step struct {
	name  string
	index int // -1 for a name
}

func property(name string) step { return step{name, -1} }

// faultf adds a fault at the current place, or at steps below it.
func (v *validation) faultf(below []step, format string, args ...any) *Fault {
	var path diag.Path
	for _, s := range slices.Concat(v.path, below) {
		if s.index < 0 {
			path = path.Field(s.name)
		} else {
			path = path.Index(s.index)
		}
	}
	v.faults = append(v.faults, Fault{Path: path, Message: fmt.Sprintf(format, args...)})
	return &v.faults[len(v.faults)-1]
}

func (v *validation) descend(s step, n *node, value any) {
	v.path = append(v.path, s)
	v.check(n, value)
	v.path = v.path[:len(v.path)-1]
}

func (v *validation) check(n *node, value any) {
	if undecided(value) {
		return
	}
	for n.Ref != "" {
		n = v.definitions[n.Ref]()
	}
	if len(n.Type) > 0 && !slices.ContainsFunc(n.Type, func(name string) bool { return converts(value, name) }) {
		v.faultf(nil, "must be %s, not %s", typeNames(n.Type), describe(value)).wrongType = true
		return
	}
	switch value := value.(type) {
	case cfn.Object:
		v.object(n, value)
	case cfn.List:
		v.list(n, value)
	default:
		v.scalar(n, value)
	}
	for _, part := range n.AllOf {
		v.check(part, value)
	}
	v.alternatives(n.AnyOf, value, false)
	v.alternatives(n.OneOf, value, true)
}

// undecided reports whether nothing can be said of a value before it is deployed.
func undecided(value any) bool {
	switch value := value.(type) {
	case cfn.Object:
		return IsFunction(value)
	case string:
		return strings.Contains(value, "{{resolve:")
	}
	return value == nil
}

// alternatives checks anyOf and oneOf. Functions and conversions let a value fit several branches,
// so oneOf is exclusive only between branches that do no more than name properties.
func (v *validation) alternatives(branches []*node, value any, exclusive bool) {
	if len(branches) == 0 {
		return
	}
	var closest []Fault
	var choices, chosen []string
	fits := false
	for _, branch := range branches {
		trial := validation{definitions: v.definitions, path: v.path}
		trial.check(branch, value)
		fits = fits || trial.faults == nil
		if closest == nil || distance(trial.faults, len(v.path)) < distance(closest, len(v.path)) {
			closest = trial.faults
		}
		if _, isObject := value.(cfn.Object); isObject && branch.onlyRequires() {
			choices = append(choices, strings.Join(branch.Required, " with "))
			if trial.faults == nil {
				chosen = append(chosen, choices[len(choices)-1])
			}
		}
	}
	switch {
	case exclusive && len(chosen) > 1:
		v.faultf(nil, "takes only one of %s", strings.Join(chosen, ", "))
	case fits:
	case len(choices) == len(branches):
		v.faultf(nil, "needs one of %s", strings.Join(choices, ", "))
	default:
		v.faults = append(v.faults, closest...)
	}
}

// distance ranks a failed branch. One of another type is the least likely to be what was meant.
func distance(faults []Fault, depth int) int {
	if len(faults) == 1 && faults[0].wrongType && len(faults[0].Path) == depth {
		return 1 << 30
	}
	return len(faults)
}

func (n *node) onlyRequires() bool {
	return len(n.Required) > 0 && n.Properties == nil && n.AllOf == nil && n.AnyOf == nil && n.OneOf == nil
}

// count checks a size, and reports whether it is within bounds.
func (v *validation) count(size, least int, most *int64, noun string) bool {
	switch {
	case size == 0 && least == 1:
		v.faultf(nil, "must not be empty")
	case size < least:
		v.faultf(nil, "needs at least %d %s, and has %d", least, noun, size)
	case most != nil && int64(size) > *most:
		v.faultf(nil, "takes at most %d %s, and has %d", *most, noun, size)
	default:
		return true
	}
	return false
}

func compareFaults(a, b Fault) int {
	return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
}
