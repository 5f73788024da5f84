//go:build linux

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/pipeline"
	"github.com/kac-project/kac/schema"
)

func TestTheInputsTurnOnEveryAddonAndPassThePolicy(t *testing.T) {
	// A cluster has one pod network, and the shared files are no add-ons.
	on := []string{"calico", "flannel", "none", "charts", "common", "devices"}
	for _, input := range []string{everyAddon(3), upgraded(everyAddon(3)), everyAddonOnEKS(3)} {
		job := pipeline.Job{
			Input:    schema.Input{Paths: []string{save(t.TempDir(), "cluster.cue", input)}},
			Policies: []string{save(t.TempDir(), "policy.cue", policy)},
		}
		_, faults, _ := pipeline.Run(job, func(c pipeline.Cluster) bool {
			addons, _ := c.Spec.Input.Data()["addons"].(map[string]any)
			for name := range addons {
				on = append(on, name)
			}
			return true
		})
		if faults.HasErrors() {
			t.Fatal(faults)
		}
	}
	files, _ := filepath.Glob("../../../schema/addons/*.cue")
	if len(files) == 0 {
		t.Fatal("the add-ons have moved")
	}
	for _, file := range files {
		if name := strings.TrimSuffix(filepath.Base(file), ".cue"); !slices.Contains(on, name) {
			t.Errorf("no input turns on %s", name)
		}
	}
}
