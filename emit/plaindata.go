package emit

import (
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/yamltext"
)

// Manifests, Helm values and the configurations of EKS add-ons may hold functions that are not for kac, such as part of a template that an operator deploys.
// Inputs from before stack values do, and must go on compiling. Only the finished stacks show which functions are no stack values.

// keepAsData returns a plan in which the add-ons' functions that have faults are plain data, with a warning for each, or nil if there
// are none. A function with a computed reference in it is meant for kac, so its fault stands, and only gets a hint.
func keepAsData(p *plan.Plan, faults diag.List) (amended *plan.Plan, warnings diag.List) {
	addons, eks := slices.Clone(p.Addons), p.EKS
	for _, fault := range faults {
		var function, kept bool
		for i := range addons {
			for _, value := range addons[i].Values {
				if slices.Equal(value.At, fault.Path) {
					function = function || value.Part.Kind == plan.KindExpression
					if value.Written != nil {
						addons[i], kept = withData(addons[i], value.At, value.Written), true
					}
				}
			}
		}
		if literal := withLiteral(eks, fault.Path); literal != nil {
			eks, function, kept = literal, true, true
		}
		if function {
			if fault.Hint != "" {
				fault.Hint += "\n"
			}
			fault.Hint += `if it is data for something else, write {"` + plan.LiteralKey + `": ...} around it`
		}
		if kept {
			warnings.Warnf(fault.Path, "this is no stack value, and stays as it is written: %s", fault.Message).Hint = fault.Hint
		}
	}
	if warnings == nil {
		return nil, nil
	}
	amended = new(*p)
	amended.Addons, amended.EKS = addons, eks
	return amended, warnings
}

// withLiteral returns a copy in which the function at that place of an add-on's configuration is plain data, or nil if there is none.
func withLiteral(eks *plan.EKS, place diag.Path) *plan.EKS {
	if eks == nil {
		return nil
	}
	for i, addon := range eks.Addons {
		at := addon.ConfigurationAt()
		if len(place) <= len(at) || !slices.Equal(place[:len(at)], at) {
			continue
		}
		if function, _ := spec.ValueAt(addon.Configuration, place[len(at):]).(spec.Document); plan.FunctionOf(function) != "" {
			copied := new(*eks)
			copied.Addons = slices.Clone(eks.Addons)
			copied.Addons[i].Configuration = replaced(at, addon.Configuration, place, spec.Document{plan.LiteralKey: function}).(spec.Document)
			return copied
		}
	}
	return nil
}

// withData returns a copy of the add-on that has the data at that place, and takes no stack value there.
func withData(addon plan.Addon, place diag.Path, data spec.Document) plan.Addon {
	addon.Values = slices.DeleteFunc(slices.Clone(addon.Values), func(v plan.StackValue) bool { return slices.Equal(v.At, place) })
	addon.Documents = slices.Clone(addon.Documents)
	documents := make([]spec.Document, len(addon.Documents))
	for i, document := range addon.Documents {
		documents[i] = replaced(document.At, document.Value, place, data).(spec.Document)
		addon.Documents[i].Value = documents[i]
	}
	addon.Contents, _ = yamltext.Stream(documents...) // the data was decoded from JSON
	return addon
}

// replaced returns the value that stands at `at`, with the data at the place. It copies what it changes.
func replaced(at diag.Path, value any, place diag.Path, data spec.Document) any {
	if len(at) > len(place) || !slices.Equal(at, place[:len(at)]) {
		return value
	}
	if len(at) == len(place) {
		return data
	}
	switch value := value.(type) {
	case []any:
		copied := make([]any, len(value))
		for i, element := range value {
			copied[i] = replaced(at.Index(i), element, place, data)
		}
		return copied
	case spec.Document:
		copied := make(spec.Document, len(value))
		for key, field := range value {
			copied[key] = replaced(at.Field(key), field, place, data)
		}
		return copied
	}
	return value
}
