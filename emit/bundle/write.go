package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/sorted"
)

// stagingName holds new files until all of them are written.
const stagingName = ".kac-staging"

// Writer replaces the bundles in a folder. Stage does the work that can fail, in a hidden folder, and
// keeps no contents in memory. Commit only renames and removes. Unchanged files are not touched.
type Writer struct {
	dir     string
	root    *folder.Locked
	staged  atomic.Int64
	lock    sync.Mutex
	updates []update
}

// update is what Commit does to one bundle's folder.
type update struct {
	dir            string
	stagedManifest string
	moves          map[string]string // from the name of each changed file or new folder to its staged copy
	written        int               // the number of files in those
	stale          []string          // files that only the previous manifest lists
	abandoned      []string          // files that only an interrupted compile listed
}

// NewWriter locks the folder. It refuses one that holds unrelated files, or a fleet where one cluster is to go, or the reverse.
func NewWriter(dir string, fleet bool) (*Writer, error) {
	root, err := folder.Lock(dir, 0o777)
	if err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, root: root}
	if err = w.checkFolder(fleet); err == nil {
		err = errors.Join(root.RemoveAll(stagingName), root.Mkdir(stagingName, 0o777))
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close drops what was not committed, and unlocks the folder.
func (w *Writer) Close() {
	_ = w.root.RemoveAll(stagingName) // If this fails, the next compile removes it.
	w.root.Unlock()
}

func (w *Writer) checkFolder(fleet bool) error {
	if holdsBundle(w.root.Root, ".") {
		if fleet {
			return fmt.Errorf("%s holds one cluster's bundle, and the input is a fleet; remove it, or choose another folder", w.dir)
		}
		return nil
	}
	keys, err := fleetKeys(w.root.Root)
	switch {
	case err != nil:
		return err
	case len(keys) == 0:
		return w.checkVacant(".")
	case !fleet:
		return fmt.Errorf("%s holds bundles in its folders, as %s, and the input is one cluster; choose another folder", w.dir, keys[0])
	}
	return nil
}

// checkVacant refuses a folder that is not empty. Files that keep an empty folder in git, or that a killed compile left, do not count.
func (w *Writer) checkVacant(dir string) error {
	entries, err := fs.ReadDir(w.root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains([]string{stagingName, folder.LockName, ".git", ".gitattributes", ".gitignore", ".gitkeep", ".keep", ".DS_Store"}, name) {
			continue
		}
		if entry.IsDir() {
			if inside, err := fs.ReadDir(w.root.FS(), path.Join(dir, name)); err == nil && len(inside) == 0 {
				continue
			}
		}
		return fmt.Errorf("%s is not empty and holds no bundle (it has %q); choose a new or empty folder", w.shown(dir), name)
	}
	return nil
}

func (w *Writer) shown(name string) string { return filepath.Join(w.dir, name) }

// refuseLinkedFolders refuses links where the bundle has folders, as files would land somewhere else.
func (w *Writer) refuseLinkedFolders(dir string) error {
	for _, name := range append([]string{"."}, folders...) {
		if info, err := w.root.Lstat(path.Join(dir, name)); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is a file or a link, where the bundle has a folder; remove it", w.shown(path.Join(dir, name)))
		}
	}
	return nil
}

// Stage writes what is new in the bundle beside the folder's present contents. It may be called in parallel.
func (w *Writer) Stage(b *Bundle) error {
	u := update{dir: path.Join(".", b.Manifest.FleetKey), moves: map[string]string{}}
	if err := w.refuseLinkedFolders(u.dir); err != nil {
		return err
	}
	previous, intact, err := listedFiles(w.root.Root, path.Join(u.dir, manifest.Name))
	if err != nil {
		return fmt.Errorf("%s: %w", w.shown(u.dir), err)
	}
	if !intact && !holdsBundle(w.root.Root, u.dir) {
		if err := w.checkVacant(u.dir); err != nil {
			return err
		}
	}
	pending, _, _ := listedFiles(w.root.Root, path.Join(u.dir, pendingName))
	u.stale, u.abandoned = b.notIncluded(previous), b.notIncluded(pending)
	newFolders := slices.DeleteFunc(slices.Clone(folders), func(name string) bool { return exists(w.root.Root, path.Join(u.dir, name)) })

	for _, name := range sorted.Keys(b.Files) {
		if !inLayout(name) {
			return fmt.Errorf("%q cannot be the name of a bundle's file", name)
		}
		if slices.Contains(newFolders, path.Dir(name)) {
			if err := w.stageInNewFolder(&u, name, b.Files[name]); err != nil {
				return err
			}
			continue
		}
		present, same, err := w.compare(path.Join(u.dir, name), b.Files[name])
		if err != nil {
			return err
		}
		if same {
			continue
		}
		if present && intact && !inSorted(previous, name) && !inSorted(pending, name) {
			return fmt.Errorf("%s is not in the manifest, and the new bundle has a file of that name; move it away", w.shown(path.Join(u.dir, name)))
		}
		u.moves[name], u.written = w.stagedName(), u.written+1
		if err := w.stage(u.moves[name], name, b.Files[name]); err != nil {
			return err
		}
	}
	return w.stageManifest(u, b)
}

// stageInNewFolder gathers a new folder's files in one place, so that a single rename moves them all.
func (w *Writer) stageInNewFolder(u *update, name string, contents []byte) error {
	parent := path.Dir(name)
	if u.moves[parent] == "" {
		u.moves[parent] = w.stagedName()
		if err := w.root.Mkdir(u.moves[parent], 0o777); err != nil {
			return w.cannotWrite(err)
		}
	}
	u.written++
	return w.stage(path.Join(u.moves[parent], path.Base(name)), name, contents)
}

func (w *Writer) stageManifest(u update, b *Bundle) error {
	text, err := b.manifestText()
	if err != nil {
		return err
	}
	_, same, err := w.compare(path.Join(u.dir, manifest.Name), text)
	if err != nil || same && len(u.moves) == 0 && !exists(w.root.Root, path.Join(u.dir, pendingName)) {
		return err
	}
	u.stagedManifest = w.stagedName()
	if err := w.stage(u.stagedManifest, manifest.Name, text); err != nil {
		return err
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.updates = append(w.updates, u)
	return nil
}

func inSorted(names []string, name string) bool {
	_, found := slices.BinarySearch(names, name)
	return found
}

// notIncluded returns those of the names that are not files of the bundle.
func (b *Bundle) notIncluded(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return b.Manifest.Files[name] != "" })
}

// compare reports whether there is something of that name, and whether it is what kac would write.
func (w *Writer) compare(name string, contents []byte) (present, same bool, err error) {
	info, err := w.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, false, nil
	case err != nil:
		return false, false, err
	case info.IsDir():
		return true, false, fmt.Errorf("%s is a folder, where the bundle has a file; remove it", w.shown(name))
	case !info.Mode().IsRegular(), info.Size() != int64(len(contents)):
		return true, false, nil
	case lacksExecutableBit(info):
		return true, false, nil
	}
	old, err := w.root.ReadFile(name)
	return true, err == nil && bytes.Equal(old, contents), nil
}

// lacksExecutableBit is never true on Windows, which has no such bit.
func lacksExecutableBit(file fs.FileInfo) bool {
	return file.Name() == deployName && file.Mode()&0o100 == 0 && runtime.GOOS != "windows"
}

func (w *Writer) stagedName() string {
	return path.Join(stagingName, strconv.FormatInt(w.staged.Add(1), 10))
}

// stage writes the bundle's file of that name to staged.
func (w *Writer) stage(staged, name string, contents []byte) error {
	mode := fs.FileMode(0o666)
	if name == deployName {
		mode = 0o777
	}
	if err := w.root.WriteFile(staged, contents, mode); err != nil {
		return w.cannotWrite(err)
	}
	return nil
}

func (w *Writer) cannotWrite(err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write to %s, which is unchanged: %w", w.dir, err)
}
