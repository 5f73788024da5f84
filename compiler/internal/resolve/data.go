package resolve

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// encode copies a value of package spec as data. As there, a zero value stands for a field that was left out, and
// gives nil; false, what a pointer holds and the entries of a map or a list are kept.
func encode(value any) any {
	if value == nil {
		return nil
	}
	return encodeField(reflect.ValueOf(value))
}

func encodeField(v reflect.Value) any {
	if v.IsZero() && v.Kind() != reflect.Bool {
		return nil
	}
	data := encodeValue(v)
	if fields, ok := data.(spec.Document); ok && len(fields) == 0 && v.Kind() == reflect.Struct {
		return nil
	}
	return data
}

func encodeValue(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case nil, json.Number, spec.Contents:
		return value
	case spec.File:
		return spec.Document{"contents": spec.Contents(value.Contents), "mode": value.Mode}
	case encoding.TextMarshaler:
		text, _ := value.MarshalText() // They are addresses and ranges.
		return string(text)
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return encodeValue(v.Elem())
	case reflect.Bool:
		return v.Bool()
	case reflect.Int:
		return json.Number(strconv.FormatInt(v.Int(), 10))
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = encodeValue(v.Index(i))
		}
		return items
	case reflect.Map:
		entries := make(spec.Document, v.Len())
		for key, entry := range v.Seq2() {
			entries[key.String()] = encodeValue(entry)
		}
		return entries
	case reflect.Struct:
		fields := spec.Document{}
		encodeFields(v, fields)
		return fields
	}
	return v.String()
}

func encodeFields(v reflect.Value, into spec.Document) {
	for field, value := range v.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous {
			encodeFields(value, into)
		} else if data := encodeField(value); data != nil {
			into[name] = data
		}
	}
}

// put sets a field that has no value, and merges a struct by the same rule.
func put(into spec.Document, at diag.Path, value any) {
	if value == nil {
		return
	}
	for i := len(at) - 1; i >= 0; i-- {
		value = spec.Document{at[i]: value}
	}
	merge(into, value.(spec.Document))
}

func merge(into, from spec.Document) {
	for name, value := range from {
		own, has := into[name]
		ownFields, isStruct := own.(spec.Document)
		if fields, bothStructs := value.(spec.Document); isStruct && bothStructs {
			merge(ownFields, fields)
		} else if !has {
			into[name] = value
		}
	}
}

// portableFiles holds files as JSON can, so that one which many roles inherit is looked at and encoded once.
type portableFiles map[fileKey]portableFile

// fileKey tells most files apart without reading them.
type fileKey struct {
	name string
	size int
}

type portableFile struct {
	contents    spec.Contents
	field, text string
}

// portable copies the data of a field so that it names no other file, and so that JSON can hold each file's contents.
func (files portableFiles) portable(name string, data any) any {
	fields, isStruct := data.(spec.Document)
	if !isStruct {
		return data
	}
	result := make(spec.Document, len(fields))
	for name, field := range fields {
		result[name] = files.portable(name, field)
	}
	if contents, isFile := fields["contents"].(spec.Contents); isFile {
		key := fileKey{name, len(contents)}
		file, known := files[key]
		if !known || file.contents != contents {
			if file = (portableFile{contents, "contents", string(contents)}); !utf8.ValidString(file.text) {
				file.field, file.text = "base64", base64.StdEncoding.EncodeToString([]byte(contents))
			}
			files[key] = file
		}
		delete(result, "source")
		delete(result, "base64")
		delete(result, "contents")
		result[file.field] = file.text
	}
	return result
}
