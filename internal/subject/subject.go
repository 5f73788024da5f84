// Package subject holds what the emitters show to a policy: the values that it judges, and an outline of the fields that
// those values could have in any cluster.
package subject

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/kac-project/kac/internal/diag"
)

// The three values that a policy is unified with.
const (
	Cluster = "cluster"
	Plan    = "plan"
	Stacks  = "stacks"
)

// Output is a cluster's plan.json and templates.
type Output struct {
	// Values holds Plan and Stacks as data. They share parts with the bundle, so they are read-only.
	Values map[string]any
	// Origin returns the field of the input that led to the value at a path of Values, or nil. The field need not be written.
	Origin func(diag.Path) diag.Path
}

// Data returns a Go value as the data that its JSON holds. What is data already is not copied, and an int stays one.
func Data(value any) any {
	switch value := value.(type) {
	case nil, json.Number, map[string]any, []any:
		return value
	case encoding.TextMarshaler:
		text, _ := value.MarshalText() // They are addresses and ranges.
		return string(text)
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Pointer:
		return Data(v.Elem().Interface())
	case reflect.String:
		return v.String()
	case reflect.Slice:
		if v.IsNil() {
			return nil
		}
		list := make([]any, v.Len())
		for i := range list {
			list[i] = Data(v.Index(i).Interface())
		}
		return list
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[key.String()] = Data(entry.Interface())
		}
		return entries
	case reflect.Struct:
		fields := map[string]any{}
		for field, held := range v.Fields() {
			empty := held.IsZero() || (held.Kind() == reflect.Map || held.Kind() == reflect.Slice) && held.Len() == 0
			if name, optional := jsonName(field); name != "-" && (!optional || !empty) {
				fields[name] = Data(held.Interface())
			}
		}
		return fields
	}
	return value
}

func jsonName(field reflect.StructField) (name string, optional bool) {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "" {
		name = field.Name
	}
	return name, strings.Contains(options, "omit")
}
