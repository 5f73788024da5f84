package objects

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kac-project/kac/internal/spec"
)

func TestTextSurvivesFormat(t *testing.T) {
	pieces := []string{"", "a", " ", "\n", "\t", "\r", "#", ": ", "-", "---", "'", `"`, "\\", "1", "null", "~", "é", "\u0085", "\u2028", "\ufeff", "|", "*", "<<"}
	for _, first := range pieces {
		for _, second := range pieces {
			for _, third := range []string{"", "a", "\n", " ", "\n a\n\n"} {
				text := first + second + third
				want := []spec.Document{{"key" + text: []any{text, spec.Document{"value": text}}}, {"last": text}}
				formatted, err := Format(want)
				if err != nil {
					t.Fatalf("%q: %v", text, err)
				}
				got, err := Parse(formatted)
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Fatalf("%q as\n%s%v\n%s", text, formatted, err, diff)
				}
			}
		}
	}
}

func TestFormatQuotesWhatYAML11WouldMisread(t *testing.T) {
	got, err := Format([]spec.Document{{"on": []any{"yes", "N", "1:30", "0644", "true", "--v=2", json.Number("10000000000"), false, nil}}, nil})
	want := `"on":
  - "yes"
  - "N"
  - "1:30"
  - "0644"
  - "true"
  - --v=2
  - 10000000000
  - false
  - null
---
{}
`
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestParse(t *testing.T) {
	objects, err := Parse("---\n# nothing\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a, namespace: b}\n---\n")
	if err != nil || len(objects) != 1 {
		t.Fatal(objects, err)
	}
	if id, missing := Identify(objects[0]); id != (ID{Group: "apps", Kind: "Deployment", Namespace: "b", Name: "a"}) || missing != "" {
		t.Error(id, missing)
	}
	for manifest, want := range map[string]string{"a: 1\n---\n- b\n": "line 3", "a: 1\na: 2\n": "already defined", "a:\n\tb: 1\n": "not valid YAML"} {
		if _, err := Parse(manifest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", manifest, err, want)
		}
	}
}
