// Package clustertest compiles clusters for tests, and reads their bundles back as machines would.
package clustertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/stages"
	"github.com/kac-project/kac/schema"
)

// Compile runs every stage on a cluster's CUE. The bundle is nil if the list holds errors.
func Compile(t testing.TB, input string) (*bundle.Bundle, diag.List) {
	t.Helper()
	return CompilePaths(Save(t, "cluster.cue", []byte(input)))
}

// MustCompile is Compile for an input that has no errors.
func MustCompile(t testing.TB, input string) *bundle.Bundle {
	t.Helper()
	b, faults := Compile(t, input)
	if b == nil {
		t.Fatalf("%s\nin\n%s", faults, input)
	}
	return b
}

// CompilePaths is Compile for files or a package's folder. Of a fleet it returns the last bundle.
func CompilePaths(paths ...string) (*bundle.Bundle, diag.List) {
	source, all := schema.Load(schema.Input{Paths: paths})
	if all.HasErrors() {
		return nil, all
	}
	var b *bundle.Bundle
	for _, key := range source.Keys() {
		var faults diag.List
		b, faults = stages.Bundle(source, key)
		if all = append(all, source.Locate(key, faults)...); all.HasErrors() {
			return nil, all
		}
	}
	return b, all
}

// MustPlan stops before the emitters, for files of one cluster that have no errors.
func MustPlan(t testing.TB, paths ...string) *plan.Plan {
	t.Helper()
	source, faults := schema.Load(schema.Input{Paths: paths})
	if faults.HasErrors() {
		t.Fatal(faults)
	}
	p, faults := stages.Plan(source, "")
	if p == nil {
		t.Fatal(faults)
	}
	return p
}

// Save writes a file in a new temporary folder, and returns its path.
func Save(t testing.TB, name string, contents []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, contents, 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}
