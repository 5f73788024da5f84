package scripts

import (
	"io/fs"
	"strings"
	"testing"
)

// eachLine visits every line of every file that a machine gets.
func eachLine(t *testing.T, visit func(name, line string)) {
	t.Helper()
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			for line := range strings.Lines(Read(name)) {
				visit(name, strings.TrimSpace(line))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The lab's bash has network redirections, so it would not notice one.
func TestNoNetworkRedirections(t *testing.T) {
	eachLine(t, func(name, line string) {
		if strings.Contains(line, "/dev/tcp/") || strings.Contains(line, "/dev/udp/") {
			t.Errorf("%s: Flatcar builds bash without this: %s", name, line)
		}
	})
}

// The lab has no SELinux.
func TestSystemdExecutesNothingUnderOpt(t *testing.T) {
	eachLine(t, func(name, line string) {
		if key, command, _ := strings.Cut(line, "="); strings.HasPrefix(key, "Exec") && !strings.HasPrefix(command, "/usr/bin/") {
			t.Errorf("%s: SELinux may deny this on Fedora CoreOS: %s", name, line)
		}
	})
}
