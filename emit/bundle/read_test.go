package bundle

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/manifest"
)

func TestABundleTooLargeToReadNamesItsFiles(t *testing.T) {
	dir, files := t.TempDir(), map[string][]byte{}
	for _, name := range strings.Fields("a b c d e") {
		files["addons/"+name] = nil
	}
	text, err := New(manifest.Manifest{FormatVersion: manifest.FormatVersion, Cluster: "demo"}, files).manifestText()
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, manifest.Name), text, 0o600), os.Mkdir(filepath.Join(dir, "addons"), 0o700))
	for name := range files {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(name, nil, 0o600), os.Truncate(name, 200<<20)) // It takes no room on the disk.
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), "over the limit of 1024 MiB, with addons/a (200 MiB)") {
		t.Errorf("got %v", err)
	}
}
