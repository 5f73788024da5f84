package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// A diff is for people: `git diff` after a compile shows the rest.
const (
	mostDiffLines     = 60
	mostDiffLineBytes = 200
)

// Check describes each way in which the output folder differs from what a compile would leave there.
func (b *Bundle) Check(out string) ([]string, error) {
	dir := filepath.Join(out, b.Manifest.FleetKey)
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return []string{dir + ": missing\n"}, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()

	var found []string
	if exists(root, pendingName) {
		found = append(found, dir+": incomplete, as a compile was interrupted\n")
	}
	recorded, _ := readManifest(root, manifest.Name) // without one, every difference counts as stale
	for _, name := range sorted.Keys(b.Files) {
		if difference := checkFile(root, name, b.Files[name], recorded.Files[name]); difference != "" {
			found = append(found, difference)
		}
	}
	previous, _, _ := listedFiles(root, manifest.Name)
	for _, name := range b.without(previous) {
		if exists(root, name) {
			found = append(found, filepath.Join(dir, name)+": no longer part of the bundle\n")
		}
	}
	want, err := b.manifestText()
	if difference := checkFile(root, manifest.Name, want, ""); difference != "" {
		found = append(found, difference)
	}
	return found, err
}

// Departed returns the keys of the bundles in a fleet's folder that a compile of these keys would remove.
func Departed(out string, keys []string) ([]string, error) {
	root, err := os.OpenRoot(out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return departedKeys(root, keys)
}

func checkFile(root *os.Root, name string, want []byte, recordedHash string) string {
	shown := filepath.Join(root.Name(), name)
	got, err := readFile(root, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return shown + ": missing\n"
	case err != nil:
		return fmt.Sprintf("%s: %v\n", shown, err)
	case bytes.Equal(got, want):
		return ""
	case bytes.Equal(withoutCRs(got), want):
		return shown + ": has Windows line ends; put `* -text` in a .gitattributes file in the output folder\n"
	}
	verdict := "stale"
	if recordedHash != "" && recordedHash != digest(got) {
		verdict = "edited since it was compiled"
	}
	label := path.Clean(filepath.ToSlash(shown))
	return shown + ": " + verdict + "\n" + abridge(udiff.Unified(label, label+" (compiled)", string(got), string(want)))
}

func abridge(diff string) string {
	var b strings.Builder
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	for _, line := range lines[:min(len(lines), mostDiffLines)] {
		if len(line) > mostDiffLineBytes {
			line = line[:mostDiffLineBytes] + " ..."
		}
		b.WriteString(text.Printable(line) + "\n")
	}
	if more := len(lines) - mostDiffLines; more > 0 {
		fmt.Fprintf(&b, "... and %d more lines\n", more)
	}
	return b.String()
}
