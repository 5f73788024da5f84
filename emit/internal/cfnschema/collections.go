package cfnschema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/text"
)

func isNoValue(value any) bool {
	object, _ := value.(cfn.Object)
	return len(object) == 1 && object["Ref"] == "AWS::NoValue"
}

func given(object cfn.Object, name string) bool {
	value, ok := object[name]
	return ok && !isNoValue(value)
}

func (v *validation) object(n *node, object cfn.Object) {
	var misspelt []string // the properties that unknown ones seem to stand for
	for name, value := range object {
		schema, known := n.Properties[name]
		if known {
			v.descend(property(name), schema, value)
		}
		for pattern, schema := range n.PatternProperties {
			if matches(pattern, name) {
				known = true
				v.descend(property(name), schema, value)
			}
		}
		if !known && n.AdditionalProperties != nil && !*n.AdditionalProperties {
			misspelt = append(misspelt, v.unknown(n, name))
		}
	}
	v.count(len(object), n.MinProperties, n.MaxProperties, "properties")
	v.presence(n, object, misspelt)
}

// unknown reports a property, and returns the one that it may be a slip for.
func (v *validation) unknown(n *node, name string) string {
	fault := v.faultf([]step{property(name)}, "unknown property")
	known := slices.Sorted(maps.Keys(n.Properties))
	nearest, ok := text.Nearest(name, known)
	switch {
	case ok:
		fault.Hint = fmt.Sprintf("did you mean %q?", nearest)
	case len(n.PatternProperties) > 0:
		fault.Hint = "a name must match " + strings.Join(slices.Sorted(maps.Keys(n.PatternProperties)), " or ")
	case len(known) > 0 && len(known) <= mostListed:
		fault.Hint = "the properties are " + strings.Join(known, ", ")
	}
	return nearest
}

// presence checks which properties are given together. A misspelt one is not reported as missing too.
func (v *validation) presence(n *node, object cfn.Object, misspelt []string) {
	meant := func(name string) bool { return given(object, name) || slices.Contains(misspelt, name) }
	for _, name := range n.Required {
		if !meant(name) {
			v.faultf(nil, "needs the property %s", name)
		}
	}
	for _, names := range [][]string{n.RequiredOr, n.RequiredXor} {
		if len(names) > 0 && !slices.ContainsFunc(names, meant) {
			v.faultf(nil, "needs one of %s", strings.Join(names, ", "))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(n.RequiredXor), func(name string) bool { return !given(object, name) })
	if len(chosen) > 1 {
		v.faultf(nil, "takes only one of %s", strings.Join(chosen, ", "))
	}
	for name, others := range n.DependentRequired {
		for _, other := range others {
			if given(object, name) && !meant(other) {
				v.faultf([]step{property(name)}, "needs %s beside it", other)
			}
		}
	}
	for name, others := range n.DependentExcluded {
		for _, other := range others {
			if given(object, name) && given(object, other) {
				v.faultf(nil, "takes only one of %s, %s", min(name, other), max(name, other))
			}
		}
	}
}

func (v *validation) list(n *node, list cfn.List) {
	size := 0
	for i, element := range list {
		if !isNoValue(element) {
			size++
		}
		if n.Items != nil {
			v.descend(step{index: i}, n.Items, element)
		}
	}
	v.count(size, n.MinItems, n.MaxItems, "elements")
	if size > 1 && (n.UniqueItems || n.UniqueKeys != nil) {
		v.unique(list, n.UniqueKeys)
	}
}

// unique compares elements by the given properties, or whole if there are none.
func (v *validation) unique(list cfn.List, keys []string) {
	first := make(map[string]int, len(list))
	for i, element := range list {
		if isNoValue(element) {
			continue
		}
		what := ""
		if object, ok := element.(cfn.Object); ok && keys != nil && !IsFunction(object) {
			values := make(cfn.List, len(keys))
			for k, key := range keys {
				values[k] = object[key]
			}
			element, what = values, "the "+strings.Join(keys, " and ")+" of "
		}
		identity, isScalar := scalarText(element)
		if !isScalar {
			identity, _ = cfn.Compact(element) // what cannot be written is reported as the template is
		}
		if earlier, seen := first[identity]; seen {
			v.faultf([]step{{index: i}}, "repeats %selement %d", what, earlier)
		} else {
			first[identity] = i
		}
	}
}
