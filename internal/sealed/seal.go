// Package sealed keeps a credentials folder as one age file beside it, which a team commits and shares.
package sealed

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// Path is where a folder's sealed file is: credentials.age beside credentials.
func Path(dir string) string {
	if base := filepath.Base(filepath.Clean(dir)); base == "." || base == ".." {
		dir, _ = filepath.Abs(dir) // without a working directory, the folder cannot be read either
	}
	return filepath.Clean(dir) + ".age"
}

// Sealing is what Seal did.
type Sealing struct {
	Written           bool
	Files, Recipients int
	Warnings          []string
}

// Seal writes the folder's sealed file, unless that is up to date. It never replaces one that the folder has not taken in.
func Seal(dir string, recipients []Recipient) (Sealing, error) {
	locked, err := folder.Lock(dir, 0o700)
	if err != nil {
		return Sealing{}, err
	}
	defer locked.Unlock()
	if _, err := locked.Finish(); err != nil {
		return Sealing{}, err
	}
	contents, last, others, err := readFolder(dir)
	if err != nil {
		return Sealing{}, err
	}
	path := Path(dir)
	present, err := readText(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if !missing && (err != nil || textDigest(present) != last.Sealed) {
		return Sealing{}, fmt.Errorf("%s is not the one that %s was last sealed in or unsealed from, and may hold newer keys; run `kac credentials unseal` first, or delete it if it is older", path, dir)
	}

	next := record{History: last.History, Files: contents.digests(), Recipients: map[string]string{}}
	recipients = slices.DeleteFunc(slices.Clone(recipients), func(r Recipient) bool {
		_, twice := next.Recipients[r.name]
		next.Recipients[r.name] = cmp.Or(next.Recipients[r.name], r.comment)
		return twice
	})
	result := Sealing{Files: len(contents), Recipients: len(recipients), Warnings: last.losses(next, path)}
	for _, name := range others {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%q is not sealed: only plain files with plain names are", filepath.Join(dir, name)))
	}
	if !maps.Equal(next.Files, last.Files) {
		next.History = append(next.History, rand.Text())
	} else if !missing && slices.Equal(sorted.Keys(next.Recipients), sorted.Keys(last.Recipients)) {
		return result, nil // each encryption differs, and would show in git as a change
	}

	contents[recordName] = next.text()
	sealed, err := encrypt(strings.TrimSuffix(filepath.Base(path), ".age"), contents, recipients)
	if err == nil {
		err = writeBeside(path, sealed)
	}
	if err != nil {
		return Sealing{}, fmt.Errorf("cannot write %s: %w", path, err)
	}
	next.Sealed, result.Written = textDigest(sealed), true
	return result, folder.Replace(locked.Root, recordName, next.text(), 0o600)
}

// losses names the people and files that the next sealed file leaves out.
func (r record) losses(next record, path string) (warnings []string) {
	for _, name := range sorted.Keys(r.Recipients) {
		if _, stays := next.Recipients[name]; !stays {
			warnings = append(warnings, fmt.Sprintf("%s is no longer sealed for %s, who can still open the earlier ones in git; to lock them out, rotate the keys",
				path, text.Printable(strings.TrimSpace(name+" "+r.Recipients[name]))))
		}
	}
	if gone := slices.DeleteFunc(sorted.Keys(r.Files), func(name string) bool { return next.Files[name] != "" }); len(gone) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s no longer holds these, so unseal will take them from your colleagues' folders: %s", path, text.Printable(strings.Join(gone, " "))))
	}
	return warnings
}

// writeBeside locks the outer folder too, since a fleet's sealed files share it.
func writeBeside(path, sealed string) error {
	outer, err := folder.Lock(filepath.Dir(path), 0o755)
	if err != nil {
		return err
	}
	defer outer.Unlock()
	return folder.Replace(outer.Root, filepath.Base(path), []byte(sealed), 0o644)
}

// Advice says what to run if the folder and its sealed file have come apart. It needs no identity.
// stale is true if the folder has not taken that file in: a change to it now could be neither sealed nor merged.
func Advice(dir string) (advice string, stale bool) {
	path := Path(dir)
	sealed, err := readText(path)
	if err != nil {
		return "", false
	}
	switch contents, last, _, _ := readFolder(dir); {
	case textDigest(sealed) != last.Sealed:
		return fmt.Sprintf("%s is not the one that %s was last sealed in or unsealed from; run `kac credentials unseal`", path, dir), true
	case !maps.Equal(contents.digests(), last.Files):
		return fmt.Sprintf("%s has changed since it was sealed; run `kac credentials seal`, and commit %s", dir, path), false
	}
	return "", false
}
