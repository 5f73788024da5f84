package plainjson

import (
	"bytes"
	"encoding/json"
	"math"
	"net/netip"
	"testing"

	"pgregory.net/rapid"
)

func anyText(t *rapid.T) string {
	piece := rapid.SampledFrom([]string{"", "a", "B", " ", `"`, `\`, "{", "}", "[", "]", ",", ":", "<&>", "\n", "\b", "\x7f", "é", "\u2028", "\xff"})
	return piece.Draw(t, "piece") + piece.Draw(t, "piece") + piece.Draw(t, "piece")
}

func anyValue(t *rapid.T, depth int) any {
	inner := rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) })
	switch rapid.IntRange(0, min(depth, 1)*3+1).Draw(t, "kind") {
	case 0:
		return anyText(t)
	case 1:
		return rapid.SampledFrom([]any{
			nil, true, -1, 0.5, json.Number("1e3"), []any(nil), []any{}, map[string]any(nil), map[string]any{}, []string{"a"}, netip.IPv6Loopback(),
		}).Draw(t, "leaf")
	case 2:
		return rapid.SliceOfN(inner, 1, 3).Draw(t, "list")
	case 3:
		return rapid.MapOfN(rapid.Custom(anyText), inner, 1, 3).Draw(t, "map")
	}
	return struct{ Z, A any }{inner.Draw(t, "field"), inner.Draw(t, "field")}
}

func byTheLibrary(t *testing.T, value any, indent string) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheBytesAreTheLibrarys(t *testing.T) {
	values := rapid.Custom(func(t *rapid.T) []any { return []any{anyValue(t, 4)} })
	for seed := range 1000 {
		value := values.Example(seed)[0]
		if got, err := Indented(value); err != nil || string(got) != byTheLibrary(t, value, "  ") {
			t.Fatalf("%#v, indented, is %q, %v", value, got, err)
		}
		if got, err := Compact(value); err != nil || got+"\n" != byTheLibrary(t, value, "") {
			t.Fatalf("%#v is %q, %v", value, got, err)
		}
	}
}

func TestAFailureGivesNoTextAndSpoilsNoLaterOne(t *testing.T) {
	if text, err := Indented([]any{"a", math.NaN(), 1}); err == nil || text != nil {
		t.Errorf("got %q, %v", text, err)
	}
	if text, err := Compact([]any{1}); err != nil || text != "[1]" {
		t.Errorf("then got %q, %v", text, err)
	}
}
