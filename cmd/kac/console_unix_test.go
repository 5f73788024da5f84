//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAClosedPipeEndsACommandQuietlyOnceItsFilesAreWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	reader, closed, err := os.Pipe()
	if err := errors.Join(err, reader.Close()); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = closed.Close() }()
	// With --format, compile writes to the pipe while its files are staged.
	for _, line := range []string{"init --name demo --region us-west-2", "compile cluster.cue -o text", "compile cluster.cue -o json --format json", "schema"} {
		var stderr strings.Builder
		kac := exec.Command("kac", strings.Fields(line)...)
		kac.Stdout, kac.Stderr = closed, &stderr
		if err := kac.Run(); kac.ProcessState.ExitCode() != 141 || strings.Contains(stderr.String(), "pipe") {
			t.Errorf("kac %s ends with %v, and says:\n%s", line, err, &stderr)
		}
	}
	for _, out := range []string{"text", "json"} {
		if left, _ := filepath.Glob(out + "/.kac*"); left != nil {
			t.Errorf("compile leaves %s", left)
		}
		var said strings.Builder
		if run(console{&said, &said}, []string{"compile", "cluster.cue", "--check", "-o", out}) != 0 {
			t.Error(&said)
		}
	}
}
