// Package plainjson writes JSON for people to read: with sorted keys, and without HTML escapes.
package plainjson

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Indented is JSON as a file holds it, with a final line end.
func Indented(value any) ([]byte, error) { return encode(value, "  ") }

// Compact is JSON on one line.
func Compact(value any) (string, error) {
	text, err := encode(value, "")
	return strings.TrimSuffix(string(text), "\n"), err
}

func encode(value any, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.Bytes(), err
}
