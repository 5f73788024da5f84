//go:build judges

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each driver loads the script, types $LINE and a tab, and prints the line that results.
var shellDrivers = map[string]string{
	"bash": `zmodload zsh/zpty
		zpty shell bash --norc
		zpty -w shell 'source ./script; kac() { echo "<""<kac $*>"">"; }'
		zpty -w shell "$LINE"$'\t'
		zpty -r shell said '*<<*>>*' && print -r -- "${${said##*<<}%%>>*}"`,
	"zsh": `zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell 'autoload compinit; compinit -uD; source ./script; kac() { echo "<""<kac $*>"">"; }'
		zpty -w shell "$LINE"$'\t'
		zpty -r shell said '*<<*>>*' && print -r -- "${${said##*<<}%%>>*}"`,
	"fish": `fish --no-config -c 'function kac; end; source ./script
		set found (complete -C $LINE | cut -f1)
		test (count $found) = 1; and string replace -r "[^ ]*\$" -- $found $LINE; or echo $LINE'`,
}

func TestJudgeShellsComplete(t *testing.T) {
	lines := map[string]string{
		"kac dif":                      "kac diff",
		"kac help gra":                 "kac help graph",
		"kac compile --che":            "kac compile --check",
		"kac compile clu":              "kac compile cluster.cue",
		"kac compile cluster.cue -o o": "kac compile cluster.cue -o old",
		"kac compile --cluster clu":    "kac compile --cluster clu",
		"kac diff o":                   "kac diff old",
		"kac diff old old --format m":  "kac diff old old --format markdown",
		"kac validate --format=s":      "kac validate --format=sarif",
		"kac credentials ren":          "kac credentials renew",
		"kac credentials renew clu":    "kac credentials renew cluster.cue",
		"kac completion z":             "kac completion zsh",
		"kac version clu":              "kac version clu",
	}
	for shell, driver := range shellDrivers {
		t.Run(shell, func(t *testing.T) {
			dir := t.TempDir()
			var script strings.Builder
			if code := run(console{&script, os.Stderr}, []string{"completion", shell}); code != 0 {
				t.Fatalf("exit code %d", code)
			}
			for name, text := range map[string]string{"script": script.String(), "cluster.cue": "", "other.txt": "", "old/file": ""} {
				file := filepath.Join(dir, name)
				if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			for line, want := range lines {
				cmd := exec.Command("timeout", "60", "zsh", "-fc", driver)
				cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{"LINE=" + line, "HOME=" + t.TempDir(), "TERM=xterm"})
				said, err := cmd.CombinedOutput()
				if got := strings.TrimRight(string(said), "/ \r\n"); err != nil || got != want {
					t.Errorf("%q and a tab give %q (%v), want %q", line, got, err, want)
				}
			}
		})
	}
}
