package cfnschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/aws"
)

// IsFunction reports whether an object is a call of an intrinsic function.
func IsFunction(object cfn.Object) bool {
	if len(object) == 1 {
		for name := range object {
			return name == "Ref" || strings.HasPrefix(name, "Fn::")
		}
	}
	return false
}

// undecided reports whether nothing can be said of a value before it is deployed.
func undecided(value any) bool {
	switch value := value.(type) {
	case cfn.Object:
		return IsFunction(value)
	case string:
		return strings.Contains(value, aws.DynamicReference)
	}
	return value == nil
}

// IsNoValue reports whether a value is the function that stands for none.
func IsNoValue(value any) bool {
	object, _ := value.(cfn.Object)
	return len(object) == 1 && object["Ref"] == "AWS::NoValue"
}

// scalarText returns a scalar as CloudFormation holds it: as text.
func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number, int, bool:
		return fmt.Sprint(value), true
	}
	return "", false
}

func number(spelling string) (float64, bool) {
	n, err := strconv.ParseFloat(spelling, 64)
	// ParseFloat also reads Inf, NaN and hexadecimal.
	return n, err == nil && !strings.ContainsAny(spelling, "nNxX_")
}

// convert returns what CloudFormation makes of a value in the node's place: a collection without
// its AWS::NoValue, or a scalar of the type that is wanted. The value is not changed.
func (n *node) convert(value any) any {
	switch value := value.(type) {
	case cfn.Object:
		for _, property := range value {
			if IsNoValue(property) {
				given := maps.Clone(value)
				maps.DeleteFunc(given, func(_ string, property any) bool { return IsNoValue(property) })
				return given
			}
		}
		return value
	case cfn.List:
		if slices.ContainsFunc(value, IsNoValue) {
			value = slices.DeleteFunc(slices.Clone(value), IsNoValue)
		}
		if n.UniqueItems && len(value) > 1 {
			return asText(value)
		}
		return value
	}
	spelling, ok := scalarText(value)
	switch {
	case !ok:
		return value
	case n.allows("string"), n.Type == nil && !n.bounded():
		return spelling
	case n.allows("boolean") && (strings.EqualFold(spelling, "true") || strings.EqualFold(spelling, "false")):
		return strings.EqualFold(spelling, "true")
	}
	if amount, ok := number(spelling); ok {
		return amount
	}
	return spelling
}

// asText spells every scalar in a value, so that 1 and "1" compare as CloudFormation compares them.
func asText(value any) any {
	return cfn.MapLeaves(value, func(leaf any) any {
		if spelling, ok := scalarText(leaf); ok {
			return spelling
		}
		return leaf
	})
}
