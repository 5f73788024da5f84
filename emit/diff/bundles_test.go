package diff

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

// Inputs are YAML, and each is laid over those before it.
const (
	selfManaged = `
name: dev
region: us-west-2
kubernetes: {version: "1.36.8"}
network: {zones: [us-west-2a, us-west-2b, us-west-2c]}
nodePools:
  general: {min: 3, max: 12, rollingUpdate: {minInService: 2, maxBatchSize: 2}}
  batch: {min: 0, max: 40, os: ubuntu, spot: true, instanceTypes: [c7i.large, c6i.large]}`
	onEKS = `
kubernetes: {version: "1.36"}
eks: {}
nodePools:
  general: {rollingUpdate: {minInService: null}}
  batch: {os: null, managed: false}`
)

// overlay merges as a JSON merge patch does: null removes a field.
func overlay(base, patch any) any {
	fields, isObject := patch.(object)
	if !isObject {
		return patch
	}
	merged, _ := base.(object)
	merged = without(merged)
	for key, value := range fields {
		if merged[key] = overlay(merged[key], value); value == nil {
			delete(merged, key)
		}
	}
	return merged
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var compiled sync.Map // most tests start from the same bundle

func render(t testing.TB, layers ...string) *bundle.Bundle {
	t.Helper()
	var input any
	for _, layer := range append([]string{selfManaged}, layers...) {
		patch := object{}
		check(t, yaml.Unmarshal([]byte(layer), &patch))
		input = overlay(input, patch)
	}
	text := indented(input)
	if b, done := compiled.Load(text); done {
		return b.(*bundle.Bundle)
	}
	b, faults := clustertest.CompilePaths(clustertest.Save(t, "cluster.json", []byte(text)))
	if b == nil {
		t.Fatalf("%s does not compile: %s", layers, faults)
	}
	compiled.Store(text, b)
	return b
}

// save writes a bundle with these files in place of its own, and a manifest that vouches for them.
func save(t testing.TB, dir string, b *bundle.Bundle, forged map[string]string) string {
	t.Helper()
	write := func(name string, data []byte) {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	m := b.Manifest
	m.Files = map[string]string{}
	for name, data := range b.Files {
		if text, ok := forged[name]; ok {
			data = []byte(text)
		}
		m.Files[name] = fmt.Sprintf("%x", sha256.Sum256(data))
		write(name, data)
	}
	write("manifest.json", []byte(indented(m)))
	return dir
}

func compile(t testing.TB, layers ...string) string {
	t.Helper()
	return save(t, t.TempDir(), render(t, layers...), nil)
}

func mustCompare(t testing.TB, oldDir, newDir string) *Report {
	t.Helper()
	report, err := Compare(oldDir, newDir)
	check(t, err)
	return report
}

// afterEdit compares the usual cluster with an edit of it.
func afterEdit(t testing.TB, edit string) *Report {
	t.Helper()
	return mustCompare(t, compile(t), compile(t, edit))
}
