package sealed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/sorted"
)

// Unsealing is what Unseal did, by the files' names.
type Unsealing struct {
	Written, Removed []string
	Newer            []string // changed or added here since the last seal, and left alone
}

// Unseal brings the folder up to its sealed file. It replaces or removes only what an earlier seal of the same
// history holds, so nothing is lost. It changes all the files or none.
func Unseal(dir string, identities []Identity) (Unsealing, error) {
	path := Path(dir)
	sealed, err := readText(path)
	if err != nil {
		return Unsealing{}, err
	}
	theirs, err := decrypt(sealed, identities)
	if err != nil {
		return Unsealing{}, fmt.Errorf("%s: %w", path, err)
	}
	next, err := theirs.takeRecord()
	if err != nil {
		return Unsealing{}, fmt.Errorf("%s: its file %s is damaged", path, recordName)
	}
	next.Files, next.Sealed = theirs.digests(), textDigest(sealed)

	locked, err := folder.Lock(dir, 0o700)
	if err != nil {
		return Unsealing{}, err
	}
	defer locked.Unlock()
	if _, err := locked.Finish(); err != nil {
		return Unsealing{}, err
	}
	ours, last, others, err := readFolder(dir)
	if err != nil {
		return Unsealing{}, err
	}
	present := ours.digests()
	for _, name := range others {
		present[name] = "no file"
	}
	result, err := reconcile(present, last, next)
	if err != nil {
		return Unsealing{}, fmt.Errorf("%s and %s: %w", dir, path, err)
	}
	result.Newer = slices.DeleteFunc(result.Newer, func(name string) bool { return slices.Contains(others, name) })

	var changes []folder.Change
	for _, name := range result.Written {
		changes = append(changes, folder.Change{Name: name, Contents: theirs[name]})
	}
	for _, name := range result.Removed {
		changes = append(changes, folder.Change{Name: name, Remove: true})
	}
	// Git is kept away before any key is there, and so before the journal.
	if ignore := slices.Index(result.Written, ".gitignore"); ignore >= 0 {
		if err := folder.Replace(locked.Root, ".gitignore", changes[ignore].Contents, 0o600); err != nil {
			return Unsealing{}, err
		}
	}
	return result, locked.Commit(append(changes, folder.Change{Name: recordName, Contents: next.text()}))
}

// reconcile compares the present files' digests with those of the last seal that the folder saw, and of the next.
func reconcile(present map[string]string, last, next record) (u Unsealing, err error) {
	const startOver = "To take the sealed file as it is, move the folder away and unseal again"
	if !next.follows(last) {
		if last.follows(next) && len(next.History) > 0 {
			return u, fmt.Errorf("the sealed file is older than the folder, so nothing was changed. Pull the newer one, or delete it and seal again. %s", startOver)
		}
		if !maps.Equal(present, next.Files) {
			return u, fmt.Errorf("they were sealed apart from each other, so nothing was changed. Keep the one that is deployed. %s", startOver)
		}
	}
	var changed []string
	for _, name := range sorted.Set(slices.Concat(sorted.Keys(present), sorted.Keys(next.Files))) {
		switch here, was, will := present[name], last.Files[name], next.Files[name]; {
		case here == will:
		case here == "" || here == was && will != "":
			u.Written = append(u.Written, name)
		case here == was && name == "etcd-ca.key": // A folder is sound without it, so the sealer may just have lost it.
			u.Newer = append(u.Newer, name)
		case here == was:
			u.Removed = append(u.Removed, name)
		case was == "" && will == "":
			u.Newer = append(u.Newer, name)
		default:
			u.Newer, changed = append(u.Newer, name), append(changed, name)
		}
	}
	// Keys and certificates must fit each other, so two people's changes are never mixed.
	if len(changed) > 0 && !maps.Equal(last.Files, next.Files) {
		return Unsealing{}, fmt.Errorf("these differ, and no seal holds the folder's, so nothing was changed: %s. %s", strings.Join(changed, " "), startOver)
	}
	return u, nil
}
