package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// pendingName is the name of the new manifest while its files are being moved in. Where it exists, the bundle is incomplete.
const pendingName = ".kac-incomplete"

// mostFileBytes is far above any file that kac writes, and keeps a strange folder from filling memory.
const mostFileBytes = 256 << 20

// mostBundleBytes does the same for all files of one bundle.
const mostBundleBytes = 1 << 30

// Keys says what dir holds: a fleet's bundles, by the names of their folders, or one bundle, as the key "".
func Keys(dir string) ([]string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if holdsBundle(root, ".") {
		return []string{""}, nil
	}
	keys, err := fleetKeys(root)
	if err == nil && len(keys) == 0 {
		err = fmt.Errorf("%s holds no bundle: there is no %s in it, or in a folder of it", dir, manifest.Name)
	}
	return keys, err
}

// Read returns the bundle in dir, and refuses one that does not match its manifest.
// For a fleet, read filepath.Join(dir, key) for each of its Keys.
func Read(dir string) (*Bundle, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if exists(root, pendingName) {
		return nil, fmt.Errorf("%s is incomplete, as a compile was interrupted or is running; compile again", dir)
	}
	m, err := readManifest(root, manifest.Name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, manifest.Name), err)
	}
	if err := checkSize(root, m); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	b := &Bundle{Manifest: m, Files: make(map[string][]byte, len(m.Files))}
	for _, name := range sorted.Keys(m.Files) {
		contents, err := readFile(root, name)
		if err == nil && digest(contents) != m.Files[name] {
			// git may have checked it out with Windows line ends.
			if contents = withoutCRs(contents); digest(contents) != m.Files[name] {
				err = errors.New("it does not match its hash in the manifest")
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; compile again", filepath.Join(dir, name), err)
		}
		b.Files[name] = contents
	}
	return b, nil
}

func checkSize(root *os.Root, m manifest.Manifest) error {
	var sizes []diag.Share
	total := 0
	for name := range m.Files {
		if info, err := root.Lstat(name); err == nil { // Reading it reports the error.
			sizes, total = append(sizes, diag.Share{Name: name, Size: int(info.Size())}), total+int(info.Size())
		}
	}
	if total > mostBundleBytes {
		return fmt.Errorf("the bundle is over the limit of %s, with %s", diag.Bytes(mostBundleBytes), diag.Largest(sizes))
	}
	return nil
}

func withoutCRs(contents []byte) []byte {
	return bytes.ReplaceAll(contents, []byte("\r\n"), []byte("\n"))
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

// readFile reads only a plain file: a link could lead anywhere, and a pipe would never end.
func readFile(root *os.Root, name string) ([]byte, error) {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > mostFileBytes:
		return nil, fmt.Errorf("it is larger than %d MiB", mostFileBytes>>20)
	}
	return root.ReadFile(name)
}

func readManifest(root *os.Root, name string) (manifest.Manifest, error) {
	data, err := readFile(root, name)
	if err != nil {
		return manifest.Manifest{}, err
	}
	return parseManifest(data)
}

var errNewerFormat = errors.New("a newer kac wrote it")

func parseManifest(data []byte) (manifest.Manifest, error) {
	var m manifest.Manifest
	decoded, err := text.Decode(data)
	if err != nil {
		return m, err
	}
	err = json.Unmarshal([]byte(decoded), &m)
	switch {
	case m.FormatVersion > manifest.FormatVersion:
		return m, fmt.Errorf("%w: its format is %d, and this kac knows %d", errNewerFormat, m.FormatVersion, manifest.FormatVersion)
	case err != nil:
		return m, fmt.Errorf("it is not a manifest of kac's: %w", err)
	case m.FormatVersion != manifest.FormatVersion || m.Cluster == "" || m.Files == nil:
		return m, errors.New("it is not a manifest of kac's")
	}
	for _, name := range sorted.Keys(m.Files) {
		if !inLayout(name) {
			return m, fmt.Errorf("it lists %q, which is no place for a bundle's file", name)
		}
	}
	for _, stack := range m.Stacks {
		if _, listed := m.Files[stack.Template]; !listed {
			return m, fmt.Errorf("the template %q is not among its files", stack.Template)
		}
	}
	return m, nil
}

// folders are the only subfolders that a bundle can have.
var folders = []string{"addons", "cloudformation", "userdata"}

// inLayout reports whether kac could have written a file of that name. It writes and deletes no other.
func inLayout(name string) bool {
	folder, file, nested := strings.Cut(name, "/")
	if !nested {
		return name == deployName || name == planfile.Name || name == "kubeconfig"
	}
	return slices.Contains(folders, folder) && file != "." && filepath.IsLocal(file) && !strings.ContainsAny(file, "/\\\x00")
}

// holdsBundle reports whether kac has written to the folder, though a merge or a person may have damaged the manifest since.
func holdsBundle(root *os.Root, dir string) bool {
	if _, err := readManifest(root, path.Join(dir, manifest.Name)); err == nil || errors.Is(err, errNewerFormat) {
		return true
	}
	script, _ := readFile(root, path.Join(dir, deployName))
	return exists(root, path.Join(dir, pendingName)) || bytes.Contains(script, []byte("# Deploys the kac bundle in this folder."))
}

func fleetKeys(root *os.Root) ([]string, error) {
	names, err := folderNames(root)
	return slices.DeleteFunc(names, func(name string) bool { return !holdsBundle(root, name) }), err
}

func folderNames(root *os.Root) ([]string, error) {
	entries, err := fs.ReadDir(root.FS(), ".")
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// listedFiles returns the files that a manifest lists, and whether it is intact. From a damaged one,
// as a merge conflict leaves it, it takes every line that still shows a file and its hash.
func listedFiles(root *os.Root, name string) (files []string, intact bool, err error) {
	data, err := readFile(root, name)
	if err != nil {
		return nil, false, nil
	}
	m, err := parseManifest(data)
	if err == nil || errors.Is(err, errNewerFormat) {
		return sorted.Keys(m.Files), true, err
	}
	for _, match := range regexp.MustCompile(`"([^"\n]+)":\s*"[0-9a-f]{64}"`).FindAllSubmatch(data, -1) {
		if file := string(match[1]); inLayout(file) {
			files = append(files, file)
		}
	}
	return sorted.Set(files), false, nil
}

// PreviousPlan returns the plan.json in dir, if there is one that can be read.
func PreviousPlan(dir string) (planfile.Plan, bool) {
	var p planfile.Plan
	root, err := os.OpenRoot(dir)
	if err != nil {
		return p, false
	}
	defer func() { _ = root.Close() }()
	data, err := readFile(root, planfile.Name)
	readable := err == nil && json.Unmarshal(data, &p) == nil
	return p, readable
}
