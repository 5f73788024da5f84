// Package decode fills structs from checked data by their json tags. Unlike a round trip through
// encoding/json, it keeps bytes that are not UTF-8, and shares a large file between its users.
package decode

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Into stores data, which holds what encoding/json decodes with UseNumber, in what target points at.
func Into(target, data any) error { return store(reflect.ValueOf(target).Elem(), data) }

func store(to reflect.Value, data any) error {
	if data == nil {
		return nil
	}
	switch target := to.Addr().Interface().(type) {
	case *any:
		*target = data
		return nil
	case json.Unmarshaler:
		encoded, err := json.Marshal(data)
		if err != nil {
			return err
		}
		return target.UnmarshalJSON(encoded)
	case encoding.TextUnmarshaler:
		return target.UnmarshalText(fmt.Append(nil, data))
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		return store(to.Elem(), data)
	}
	switch data := data.(type) {
	case map[string]any:
		return storeFields(to, data)
	case []any:
		return storeItems(to, data)
	case json.Number:
		if to.Kind() != reflect.String {
			return json.Unmarshal([]byte(data), to.Addr().Interface())
		}
	}
	from := reflect.ValueOf(data)
	if !from.CanConvert(to.Type()) {
		return mismatch(to, data)
	}
	to.Set(from.Convert(to.Type()))
	return nil
}

func mismatch(to reflect.Value, data any) error {
	return fmt.Errorf("cannot store %T in %s", data, to.Type())
}

func storeItems(to reflect.Value, items []any) error {
	if to.Kind() != reflect.Slice {
		return mismatch(to, items)
	}
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		if err := store(to.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func storeFields(to reflect.Value, fields map[string]any) error {
	switch to.Kind() {
	case reflect.Map:
		to.Set(reflect.MakeMapWithSize(to.Type(), len(fields)))
		for name, data := range fields {
			entry := reflect.New(to.Type().Elem()).Elem()
			if err := store(entry, data); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			to.SetMapIndex(reflect.ValueOf(name).Convert(to.Type().Key()), entry)
		}
	case reflect.Struct:
		indexes := fieldIndexes(to.Type())
		for name, data := range fields {
			if index, ok := indexes[name]; ok {
				if err := store(to.FieldByIndex(index), data); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	default:
		return mismatch(to, fields)
	}
	return nil
}

var indexesByType sync.Map

// fieldIndexes finds a struct's fields, and those of its embedded structs, by their json names.
func fieldIndexes(t reflect.Type) map[string][]int {
	if known, ok := indexesByType.Load(t); ok {
		return known.(map[string][]int)
	}
	indexes := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			indexes[name] = field.Index
		}
	}
	indexesByType.Store(t, indexes)
	return indexes
}
