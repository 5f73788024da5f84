// Package acceptance follows whole clusters from their input to their bundle.
package acceptance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

const root = "../.."

// updating is the one switch that refreshes every expectation: make update.
var updating = os.Getenv("KAC_UPDATE") != ""

// eachGolden compiles each cluster under testdata/clusters.
func eachGolden(t *testing.T, check func(t *testing.T, folder string, b *bundle.Bundle)) {
	inputs, err := filepath.Glob(root + "/testdata/clusters/*/cluster.cue")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("no golden clusters: %v", err)
	}
	for _, input := range inputs {
		folder := filepath.Dir(input)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			b, faults := clustertest.CompilePaths(input)
			if len(faults) > 0 {
				t.Fatal(faults)
			}
			check(t, folder, b)
		})
	}
}

func TestGoldenClusters(t *testing.T) {
	eachGolden(t, func(t *testing.T, folder string, b *bundle.Bundle) {
		out := filepath.Join(folder, "out")
		if updating {
			write(t, b, out)
		}
		if differences, err := b.Check(out); err != nil || len(differences) > 0 {
			t.Errorf("%v\n%s\nIf this is meant, run `make update`.", err, differences)
		}
	})
}

func write(t *testing.T, b *bundle.Bundle, out string) {
	writer, err := bundle.NewWriter(out, false)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if err := writer.Stage(b); err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Commit(); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	contents, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(contents)
}
