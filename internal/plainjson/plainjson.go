// Package plainjson writes JSON for people to read: with sorted keys, and without HTML escapes.
package plainjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"sync"

	"github.com/kac-project/kac/internal/sorted"
)

// Indented is JSON as a file holds it, with a final line end.
func Indented(value any) ([]byte, error) {
	return encode(value, func(text []byte) []byte { return Indent(append(text, '\n')) })
}

// Compact is JSON on one line.
func Compact(value any) (string, error) {
	return encode(value, func(text []byte) string { return string(text) })
}

// writer gives encoding/json's bytes. It walks maps and lists itself, since templates are made of them and reflection
// takes several times as long, and leaves all else to the library. A test holds the two equal.
type writer struct {
	bytes.Buffer
	library *json.Encoder
	err     error
}

var writers = sync.Pool{New: func() any {
	w := &writer{}
	w.library = json.NewEncoder(w)
	w.library.SetEscapeHTML(false)
	return w
}}

// encode lends the JSON to keep, which makes the result.
func encode[T any](value any, keep func([]byte) T) (result T, err error) {
	w := writers.Get().(*writer)
	if w.value(value); w.err != nil {
		return result, w.err
	}
	result = keep(w.Bytes())
	w.Reset()
	writers.Put(w)
	return result, nil
}

func (w *writer) value(value any) {
	if text, ok := value.(string); ok {
		w.text(text)
	} else if list, _ := value.([]any); len(list) > 0 {
		before := byte('[')
		for _, element := range list {
			w.WriteByte(before)
			w.value(element)
			before = ','
		}
		w.WriteByte(']')
	} else if object, _ := value.(map[string]any); len(object) > 0 {
		before := byte('{')
		for _, key := range sorted.Keys(object) {
			w.WriteByte(before)
			w.text(key)
			w.WriteByte(':')
			w.value(object[key])
			before = ','
		}
		w.WriteByte('}')
	} else {
		w.other(value)
	}
}

func (w *writer) text(text string) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		w.other(text)
		return
	}
	w.WriteByte('"')
	w.WriteString(text)
	w.WriteByte('"')
}

func (w *writer) other(value any) {
	if w.err = cmp.Or(w.err, w.library.Encode(value)); w.err == nil {
		w.Truncate(w.Len() - len("\n"))
	}
}
