package cloud

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Template is a CloudFormation template.
type Template struct {
	Description string
	Parameters  map[string]struct{ Type string }
	Resources   map[string]*Declaration
	Outputs     map[string]struct {
		Value  any
		Export *struct{ Name string }
	}
	text string // as it was given
}

// UnmarshalJSON keeps the text too, for GetTemplate.
func (t *Template) UnmarshalJSON(text []byte) error {
	type fields Template
	t.text = string(text)
	return json.Unmarshal(text, (*fields)(t))
}

// Declaration is a resource as its template has it.
type Declaration struct {
	Type           string
	Properties     map[string]any
	Metadata       map[string]any
	DependsOn      []string
	CreationPolicy struct {
		ResourceSignal struct {
			Count   int
			Timeout duration
		}
	}
	UpdatePolicy struct {
		AutoScalingRollingUpdate *rollingUpdate
	}
}

type rollingUpdate struct {
	MinInstancesInService, MaxBatchSize int
	WaitOnResourceSignals               bool
	PauseTime                           duration
}

// duration is written as in ISO 8601: PT1H30M.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(string(text), "PT")))
	*d = duration(parsed)
	return err
}

// scope gives values to the names in a template.
type scope interface {
	ref(name string) (string, error)
	attribute(logicalID, name string) (string, error)
	imported(export string) (string, error)
}

// evaluate replaces every intrinsic function by its value.
func evaluate(s scope, value any) (any, error) {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			var err error
			if list[i], err = evaluate(s, item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := map[string]any{}
		for key, item := range value {
			item, err := evaluate(s, item)
			if err != nil {
				return nil, err
			}
			if len(value) == 1 && (key == "Ref" || strings.HasPrefix(key, "Fn::")) {
				return call(s, key, item)
			}
			object[key] = item
		}
		return object, nil
	}
	return value, nil
}

func call(s scope, function string, argument any) (any, error) {
	var first, second string
	var list []string
	var index json.Number
	var count, bits int
	variables := map[string]string{}
	switch {
	case function == "Ref" && convert(argument, &first) == nil:
		return s.ref(first)
	case function == "Fn::GetAtt" && unpack(argument, &first, &second) && second == ipv6RangesAttribute:
		value, err := s.attribute(first, second)
		return []string{value}, err
	case function == "Fn::Cidr" && unpack(argument, &first, &count, &bits):
		return cutRange(s, first, count, bits)
	case function == "Fn::GetAtt" && unpack(argument, &first, &second):
		return s.attribute(first, second)
	case function == "Fn::ImportValue" && convert(argument, &first) == nil:
		return s.imported(first)
	case function == "Fn::Base64" && convert(argument, &first) == nil:
		return base64.StdEncoding.EncodeToString([]byte(first)), nil
	case function == "Fn::Join" && unpack(argument, &first, &list):
		return strings.Join(list, first), nil
	case function == "Fn::Split" && unpack(argument, &first, &second):
		return strings.Split(second, first), nil
	case function == "Fn::Select" && unpack(argument, &index, &list):
		if i, err := strconv.Atoi(index.String()); err == nil && i >= 0 && i < len(list) {
			return list[i], nil
		}
	case function == "Fn::Sub" && (convert(argument, &first) == nil || unpack(argument, &first, &variables)):
		return substitute(s, first, variables)
	}
	return nil, fmt.Errorf("cannot evaluate %s of %v", function, argument)
}

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

func substitute(s scope, text string, variables map[string]string) (string, error) {
	var faults []error
	text = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, escaped := strings.CutPrefix(name, "!"); escaped {
			return "${" + literal + "}"
		}
		value, given := variables[name]
		var err error
		if id, attribute, dotted := strings.Cut(name, "."); !given && dotted {
			value, err = s.attribute(id, attribute)
		} else if !given {
			value, err = s.ref(name)
		}
		faults = append(faults, err)
		return value
	})
	return text, errors.Join(faults...)
}

// convert reads decoded JSON into a typed value.
func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func unpack(argument any, into ...any) bool {
	list, ok := argument.([]any)
	if !ok || len(list) != len(into) {
		return false
	}
	for i, item := range list {
		if convert(item, into[i]) != nil {
			return false
		}
	}
	return true
}

// references is a scope that only notes the names that it is asked for.
type references struct{ names []string }

func (r *references) ref(name string) (string, error) {
	r.names = append(r.names, name)
	return "/", nil // leaves Fn::Split something to select
}

func (r *references) attribute(logicalID, _ string) (string, error) { return r.ref(logicalID) }

func (r *references) imported(string) (string, error) { return "/", nil }

// dependencies returns the resources that must be complete before this one starts.
func (t *Template) dependencies(logicalID string) ([]string, error) {
	declaration := t.Resources[logicalID]
	found := references{slices.Clone(declaration.DependsOn)}
	for _, name := range declaration.DependsOn {
		if t.Resources[name] == nil {
			return nil, fmt.Errorf("%s depends on %s, which is not there", logicalID, name)
		}
	}
	_, err := evaluate(&found, []any{declaration.Properties, declaration.Metadata})
	return slices.DeleteFunc(found.names, func(name string) bool { return t.Resources[name] == nil }), err
}
