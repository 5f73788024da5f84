package acceptance

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"cuelang.org/go/cue"
	"pgregory.net/rapid"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/shape"
)

// unplaced returns a fault that does not point into the user's file, or nil.
func unplaced(faults diag.List, file string) *diag.Diagnostic {
	for _, d := range faults {
		if d.Message == "" || d.Position.File != file {
			return d
		}
	}
	return nil
}

// FuzzCompile wants a bundle or an error for any input, and never a panic.
func FuzzCompile(f *testing.F) {
	formats := []string{"cluster.cue", "cluster.yaml", "cluster.json"}
	goldens, _ := filepath.Glob(root + "/testdata/clusters/*/cluster.cue")
	for _, golden := range goldens {
		text, err := os.ReadFile(golden)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(0), text)
	}
	for i, m := range allModes() {
		f.Add(uint8(i), []byte(asJSON(m.cluster)))
	}
	f.Fuzz(func(t *testing.T, format uint8, text []byte) {
		if b, faults := clustertest.CompilePaths(clustertest.Save(t, formats[int(format)%len(formats)], text)); (b == nil) != faults.HasErrors() {
			t.Errorf("there is a bundle: %v, with\n%s", b != nil, faults)
		}
	})
}

// Bytes at random seldom get past the schema. These inputs do, with fields that clash, and with empty and extreme values.
func TestAnyMixOfFieldsCompilesOrIsRefused(t *testing.T) {
	t.Parallel()
	folder, leaves, modes := newInputFolder(t), allLeaves(t), slices.DeleteFunc(allModes(), func(m mode) bool { return !m.first })
	byTop := map[string][]leaf{}
	for _, l := range leaves {
		byTop[l.at[0]] = append(byTop[l.at[0]], l)
	}
	extremes := []any{"", "/", "a", "0.0.0.0/0", "255.255.255.255/32", "255.255.255.255", "http://?", "1.0", "export:a", 0, 1, 5000, 65535, []any{}, object{}}
	rapid.Check(t, func(r *rapid.T) {
		for range 8 {
			m := rapid.SampledFrom(modes).Draw(r, "mode")
			input := m.cluster
			for range rapid.IntRange(1, 6).Draw(r, "edits") {
				among := byTop[rapid.SampledFrom(slices.Sorted(maps.Keys(byTop))).Draw(r, "top")]
				l := among[rapid.IntRange(0, 1<<20).Draw(r, "field")%len(among)]
				values := append(l.values(m.onEKS()), slices.DeleteFunc(slices.Clone(extremes), func(v any) bool { return !fits(l.shape, v) })...)
				input = l.input(input, rapid.SampledFrom(values).Draw(r, l.name), rapid.Bool().Draw(r, "surroundings"))
			}
			file := folder.save("*.json", asJSON(input))
			if b, faults := clustertest.CompilePaths(file); (b == nil) != faults.HasErrors() || unplaced(faults, file) != nil {
				r.Fatalf("%s\ngives\n%s", asJSON(input), faults)
			}
		}
	})
}

func fits(s *shape.Shape, value any) bool {
	switch value := value.(type) {
	case string:
		return s.Accepts(cue.StringKind, value)
	case int:
		return s.Accepts(cue.IntKind, json.Number(strconv.Itoa(value)))
	case []any:
		return s.Kind&cue.ListKind != 0
	}
	return s.Kind&cue.StructKind != 0
}
