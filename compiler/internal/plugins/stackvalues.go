package plugins

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/yamltext"
)

// stackValues gathers the values that one add-on takes from the stacks.
type stackValues struct {
	report    *check.Report
	found     []plan.StackValue
	texts     []string // all of the user's
	documents []plan.Added[spec.Document]
}

// name copies a value, with quoted text in place of each function. What only a stack knows stands in that text by its name.
// Within plain data, only computed references count.
func (s *stackValues) name(at diag.Path, value any, plain bool) any {
	switch value := value.(type) {
	case string:
		s.texts = append(s.texts, value)
	case []any:
		copied := make([]any, len(value))
		for i, element := range value {
			copied[i] = s.name(at.Index(i), element, plain)
		}
		return copied
	case spec.Document:
		if reference, placeheld := plan.Placeheld(value); placeheld {
			return s.text(at, reference, nil)
		}
		if literal, wrapped := value[plan.LiteralKey]; wrapped && len(value) == 1 && !plain {
			return s.name(at.Field(plan.LiteralKey), literal, true)
		}
		if function, argument := functionOf(value); !plain && function != "" && (function != "Ref" || mayNameResource(argument)) {
			if holdsReference(value) {
				return s.text(at, partsOf(value), nil)
			}
			return s.text(at, partsOf(value), value)
		}
		copied, plain := make(spec.Document, len(value)), plain || isTemplate(value)
		for _, key := range sorted.Keys(value) {
			s.texts = append(s.texts, key)
			copied[key] = s.name(at.Field(key), value[key], plain)
		}
		return copied
	}
	return value
}

// holdsReference reports whether a computed reference stands anywhere in the value.
func holdsReference(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsReference)
	case spec.Document:
		_, placeheld := plan.Placeheld(value)
		return placeheld || slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsReference)
	}
	return false
}

// isTemplate finds a CloudFormation template that an operator is to deploy. Its functions are its own.
func isTemplate(document spec.Document) bool {
	resources, _ := document["Resources"].(spec.Document)
	for _, resource := range resources {
		fields, _ := resource.(spec.Document)
		if kind, _ := fields["Type"].(string); strings.Contains(kind, "::") {
			return true
		}
	}
	return false
}

var referable = regexp.MustCompile(`^(AWS::)?[A-Z][A-Za-z0-9]*$`)

// mayNameResource tells a Ref to a resource from a field of that name, such as a git branch's.
func mayNameResource(argument any) bool {
	name, _ := argument.(string)
	return name != "HEAD" && referable.MatchString(name)
}

// document is name for an object or a chart's values, which cannot be text. So a function there is plain data.
func (s *stackValues) document(at diag.Path, document spec.Document) spec.Document {
	named, ok := s.name(at, document, plan.FunctionOf(document) != "").(spec.Document)
	if !ok {
		s.report.Errorf(at, "a stack value is text, so it can stand only for one field of this")
	}
	s.documents = append(s.documents, plan.Added[spec.Document]{At: at, Value: named})
	return named
}

func (s *stackValues) text(at diag.Path, value plan.Value, written spec.Document) yamltext.Quoted {
	var text strings.Builder
	for _, part := range value {
		if part.Kind == plan.KindText {
			s.texts = append(s.texts, part.Name)
			text.WriteString(part.Name)
			continue
		}
		name := part.StackValueName()
		s.found = append(s.found, plan.StackValue{Name: name, At: at, Part: part, Written: written})
		text.WriteString(name)
	}
	return yamltext.Quoted(text.String())
}

// all returns the values, and refuses text that the applier would take for one of them.
func (s *stackValues) all() []plan.StackValue {
	for _, value := range s.found {
		if slices.ContainsFunc(s.texts, func(text string) bool { return strings.Contains(text, value.Name) }) {
			s.report.Errorf(value.At, "kac writes %s for this value, and other text of the same file holds that name", value.Name)
		}
	}
	return s.found
}

// functionOf returns "" for anything but a CloudFormation function or a placeholder.
func functionOf(value any) (name string, argument any) {
	document, _ := value.(spec.Document)
	name = plan.FunctionOf(document)
	return name, document[name]
}

// partsOf works out Fn::Join and Fn::Sub, so that the text in them stays in the add-on's file and never meets CloudFormation.
// A call of another form is left whole, for the check of the templates to judge.
func partsOf(expression any) plan.Value {
	document, _ := expression.(spec.Document)
	if value, placeheld := plan.Placeheld(document); placeheld {
		return value
	}
	function, argument := functionOf(expression)
	first, second := argument, any(spec.Document{})
	if pair, _ := argument.([]any); len(pair) == 2 {
		first, second = pair[0], pair[1]
	}
	text, isText := first.(string)
	if elements, isList := second.([]any); function == "Fn::Join" && isText && isList {
		var joined []plan.Value
		for _, element := range elements {
			joined = append(joined, plan.Text(text), partsOf(element))
		}
		return plan.Join(joined[min(1, len(joined)):]...)
	}
	if variables, isMap := second.(spec.Document); function == "Fn::Sub" && isText && isMap {
		return substitute(text, variables)
	}
	if number, isNumber := expression.(json.Number); isNumber {
		return plan.Text(number.String())
	}
	return plan.Expression(expression)
}

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

func substitute(text string, variables spec.Document) plan.Value {
	between := variable.Split(text, -1)
	parts := []plan.Value{plan.Text(between[0])}
	for i, match := range variable.FindAllString(text, -1) {
		name := strings.TrimSpace(match[2 : len(match)-1])
		value, given := variables[name]
		switch id, attribute, dotted := strings.Cut(name, "."); {
		case match[2] == '!':
			value = "${" + match[3:]
		case given:
		case dotted:
			value = spec.Document{"Fn::GetAtt": []any{id, attribute}}
		default:
			value = spec.Document{"Ref": name}
		}
		parts = append(parts, partsOf(value), plan.Text(between[i+1]))
	}
	return plan.Join(parts...)
}
