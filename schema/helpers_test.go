package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// The least clusters, of four lines each.
const (
	leastCUE = `name: "demo"
region: "us-west-2"
kubernetes: version: "1.36.8"
network: zones: ["us-west-2a"]
`
	leastYAML = `name: demo
region: us-west-2
kubernetes: {version: 1.36.8}
network: {zones: [us-west-2a]}
`
)

// enter makes a new folder of the archive's files the working one.
func enter(t *testing.T, archive string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, file := range txtar.Parse([]byte(archive)).Files {
		save(t, file.Name, string(file.Data))
	}
}

func save(t testing.TB, name, contents string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
}

// loadAll loads paths and KEY=VALUE tags as a command would.
func loadAll(args ...string) ([]*spec.Cluster, diag.List) {
	var in Input
	for _, arg := range args {
		if strings.Contains(arg, "=") {
			in.Tags = append(in.Tags, arg)
		} else {
			in.Paths = append(in.Paths, arg)
		}
	}
	return loadInput(in)
}

func loadInput(in Input) ([]*spec.Cluster, diag.List) {
	source, faults := Load(in)
	if source == nil {
		return nil, faults
	}
	var clusters []*spec.Cluster
	for _, key := range source.Keys() {
		cluster, found := source.Cluster(key)
		clusters, faults = append(clusters, cluster), append(faults, source.Locate(key, found)...)
	}
	return clusters, faults
}

func loadSound(t *testing.T, args ...string) *spec.Cluster {
	t.Helper()
	clusters, faults := loadAll(args...)
	if len(faults) > 0 {
		t.Fatalf("%s", faults)
	}
	return clusters[0]
}

// wantFaults wants one diagnostic for each entry, in order, with all the parts that " ... " separates.
func wantFaults(t *testing.T, faults diag.List, want ...string) {
	t.Helper()
	if len(faults) != len(want) {
		t.Fatalf("want %d faults, got:\n%s", len(want), faults)
	}
	for i, parts := range want {
		got := filepath.ToSlash(faults[i : i+1].String())
		for part := range strings.SplitSeq(parts, " ... ") {
			if !strings.Contains(got, part) || strings.Contains(got, "disjunction") {
				t.Errorf("want %q in:\n%s", part, got)
			}
		}
	}
}
