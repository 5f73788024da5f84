package cfnschema

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/text"
)

const (
	mostListed = 12 // choices in a message
	mostQuoted = 60 // characters of a value in a message
)

// scalarText returns a scalar as CloudFormation holds it: as text.
func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case int:
		return strconv.Itoa(value), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

func number(spelling string) (float64, bool) {
	n, err := strconv.ParseFloat(spelling, 64)
	// ParseFloat also reads Inf, NaN and hexadecimal.
	return n, err == nil && !strings.ContainsAny(spelling, "nNxX_")
}

// converts reports whether CloudFormation takes the value for one of the JSON type.
func converts(value any, jsonType string) bool {
	switch value.(type) {
	case cfn.Object:
		return jsonType == "object"
	case cfn.List:
		return jsonType == "array"
	}
	spelling, ok := scalarText(value)
	switch jsonType {
	case "string":
		return ok
	case "boolean":
		return strings.EqualFold(spelling, "true") || strings.EqualFold(spelling, "false")
	case "number", "integer":
		n, ok := number(spelling)
		return ok && (jsonType == "number" || n == math.Trunc(n))
	}
	return false
}

func (v *validation) scalar(n *node, value any) {
	spelling, _ := scalarText(value)
	switch {
	case n.Enum != nil && !slices.Contains(n.Enum, spelling):
		v.notAChoice(value, n.Enum)
	case n.EnumCaseInsensitive != nil && !slices.ContainsFunc(n.EnumCaseInsensitive, func(choice string) bool { return strings.EqualFold(choice, spelling) }):
		v.notAChoice(value, n.EnumCaseInsensitive)
	case !v.count(utf8.RuneCountInString(spelling), n.MinLength, n.MaxLength, "characters"):
	case n.Pattern != "" && !matches(n.Pattern, spelling):
		v.faultf(nil, "%s does not match %s", describe(value), n.Pattern)
	case n.Minimum != nil || n.Maximum != nil:
		amount, ok := number(spelling)
		if ok && n.Minimum != nil && amount < *n.Minimum {
			v.faultf(nil, "must be at least %s, not %s", strconv.FormatFloat(*n.Minimum, 'f', -1, 64), spelling)
		}
		if ok && n.Maximum != nil && amount > *n.Maximum {
			v.faultf(nil, "must be at most %s, not %s", strconv.FormatFloat(*n.Maximum, 'f', -1, 64), spelling)
		}
	}
}

func (v *validation) notAChoice(value any, choices []string) {
	listed := strings.Join(choices[:min(len(choices), mostListed)], ", ")
	if len(choices) > mostListed {
		listed += fmt.Sprintf(" and %d more", len(choices)-mostListed)
	}
	fault := v.faultf(nil, "%s is not one of %s", describe(value), listed)
	if written, ok := value.(string); ok {
		if nearest, ok := text.Nearest(written, choices); ok {
			fault.Hint = fmt.Sprintf("did you mean %q?", nearest)
		}
	}
}

func describe(value any) string {
	switch value := value.(type) {
	case cfn.Object:
		return "an object"
	case cfn.List:
		return "a list"
	case string:
		if utf8.RuneCountInString(value) > mostQuoted {
			return fmt.Sprintf("%.*q...", mostQuoted, value)
		}
		return strconv.Quote(value)
	}
	if spelling, ok := scalarText(value); ok {
		return spelling
	}
	return fmt.Sprintf("a Go %T", value)
}

func typeNames(jsonTypes []string) string {
	names := make([]string, len(jsonTypes))
	for i, name := range jsonTypes {
		switch name {
		case "array":
			names[i] = "a list"
		case "object", "integer":
			names[i] = "an " + name
		default:
			names[i] = "a " + name
		}
	}
	return strings.Join(names, " or ")
}
