package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/kac-project/kac/internal/limit"
)

// JournalName is in the folder while several files are changed, and after their writer was killed. It holds all of the change.
const JournalName = ".kac-pending"

// Change is a private file's new contents, or its removal.
type Change struct {
	Name     string `json:"name"`
	Contents []byte `json:"contents"`
	Remove   bool   `json:"remove,omitempty"`
}

// Commit makes all the changes or none. Once the journal is written they count as made: Pending shows them, and Finish completes them.
func (l *Locked) Commit(changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	journal, _ := json.Marshal(changes) // strings and bytes always encode
	if err := l.apply(Change{Name: JournalName, Contents: journal}); err != nil {
		return err
	}
	_, err := l.Finish()
	return err
}

// Finish completes what a killed Commit began, and returns that. Call it before reading the folder.
func (l *Locked) Finish() ([]Change, error) {
	_ = l.Remove(TemporaryName) // it may hold keys
	changes, err := Pending(l.Name())
	if changes == nil {
		return nil, err
	}
	l.sync()
	for _, change := range changes {
		if err := l.apply(change); err != nil {
			return nil, err
		}
	}
	l.sync()
	return changes, l.apply(Change{Name: JournalName, Remove: true})
}

// Pending returns the changes that count as made, but that the folder's files may not show yet.
func Pending(dir string) ([]Change, error) {
	name := filepath.Join(dir, JournalName)
	journal, err := limit.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	changes := []Change{}
	if err := json.Unmarshal(journal, &changes); err != nil {
		return nil, fmt.Errorf("%s is damaged, so the folder may hold half a change; restore the folder from your backup", name)
	}
	return changes, nil
}

func (l *Locked) apply(change Change) (err error) {
	if !change.Remove {
		err = Replace(l.Root, change.Name, change.Contents, 0o600)
	} else if err = l.Remove(change.Name); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", filepath.Join(l.Name(), change.Name), err)
	}
	return nil
}

// sync keeps the order of renames through a power cut, where the system can sync a folder.
func (l *Locked) sync() {
	if dir, err := l.Open("."); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}
