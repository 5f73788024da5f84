package bundle

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/sorted"
)

// Commit puts all that was staged in place, and returns the number of files that changed, manifests aside.
func (w *Writer) Commit() (changed int, err error) {
	for _, u := range w.updates {
		if err := w.commit(u); err != nil {
			return changed, fmt.Errorf("%s is incomplete; compile again: %w", w.shown(u.dir), err)
		}
		changed += u.written + len(u.stale)
	}
	return changed, nil
}

// commit keeps two things true at every step: each file of kac's is listed in the manifest or in
// the pending one, and a folder with files of two bundles has a pending manifest.
func (w *Writer) commit(u update) error {
	pending := path.Join(u.dir, pendingName)
	if err := errors.Join(w.root.MkdirAll(u.dir, 0o777), w.remove(u.dir, u.abandoned)); err != nil {
		return err
	}
	if err := w.root.Rename(u.stagedManifest, pending); err != nil {
		return err
	}
	// Stale files go first: where names ignore case, removing one later could remove a new file of the same name.
	if err := w.remove(u.dir, u.stale); err != nil {
		return err
	}
	made := map[string]bool{u.dir: true}
	for name, staged := range u.moves {
		target := path.Join(u.dir, name)
		if parent := path.Dir(target); !made[parent] {
			if err := w.root.MkdirAll(parent, 0o777); err != nil {
				return err
			}
			made[parent] = true
		}
		if err := w.root.Rename(staged, target); err != nil {
			return err
		}
	}
	return w.root.Rename(pending, path.Join(u.dir, manifest.Name))
}

// remove deletes files of a bundle, and the folders that this empties.
func (w *Writer) remove(dir string, names []string) error {
	for _, name := range names {
		file := path.Join(dir, name)
		if info, err := w.root.Lstat(file); err == nil && !info.IsDir() {
			if err := w.root.Remove(file); err != nil {
				return err
			}
		}
		if parent := path.Dir(file); parent != dir {
			_ = w.root.Remove(parent) // This fails, as it should, if the folder is not empty.
		}
	}
	return nil
}

// Prune removes the bundles of clusters that have left the fleet, and returns their keys.
func (w *Writer) Prune(keys []string) ([]string, error) {
	departed, err := departedKeys(w.root.Root, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range departed {
		if err := w.removeBundle(key); err != nil {
			return nil, err
		}
	}
	return departed, nil
}

func (w *Writer) removeBundle(dir string) error {
	if err := w.refuseLinkedFolders(dir); err != nil {
		return err
	}
	var files []string
	for _, name := range []string{manifest.Name, pendingName} {
		listed, _, _ := listedFiles(w.root.Root, path.Join(dir, name))
		files = append(files, listed...)
	}
	// The manifests go last, so that an interrupted removal is taken up again.
	if err := w.remove(dir, append(files, manifest.Name, pendingName)); err != nil {
		return err
	}
	_ = w.root.Remove(dir) // The folder stays if it holds files that kac did not write.
	return nil
}

// departedKeys returns the fleet's bundles that are not among keys. A bundle that was compiled alone has no fleet key, and so stays.
func departedKeys(root *os.Root, keys []string) ([]string, error) {
	entries, err := folderNames(root)
	keys = sorted.Copy(keys)
	return slices.DeleteFunc(entries, func(key string) bool {
		return inSorted(keys, key) || !slices.ContainsFunc([]string{manifest.Name, pendingName}, func(name string) bool {
			m, err := readManifest(root, path.Join(key, name))
			return err == nil && m.FleetKey == key
		})
	}), err
}
