package sealed

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/folder"
)

// recordName is in the folder, and in the sealed file.
const recordName = ".kac-sealed"

// record says what the folder held when it was last sealed or unsealed. It tells newer from older with no clock,
// since copying a folder, or a checkout, changes the files' times.
type record struct {
	// History has a random name for each seal that changed a file, oldest first. Only those who could open
	// the earlier ones know their names, so nobody else can make a sealed file that replaces a key.
	History    []string          `json:"history"`
	Files      map[string]string `json:"files"`      // digests, by name
	Recipients map[string]string `json:"recipients"` // comments, by key
	// Sealed is the digest of the sealed file, which cannot hold its own.
	Sealed string `json:"sealed,omitempty"`
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// textDigest is blind to the blank lines that an editor may add.
func textDigest(sealed string) string { return digest([]byte(strings.TrimSpace(sealed))) }

func (f files) digests() map[string]string {
	digests := map[string]string{}
	for name, contents := range f {
		digests[name] = digest(contents)
	}
	return digests
}

func (f files) largest() string {
	var sizes []diag.Share
	for name, contents := range f {
		sizes = append(sizes, diag.Share{Name: name, Size: len(contents)})
	}
	return diag.Largest(sizes)
}

// takeRecord parts the record from the credentials. A folder that was never sealed has an empty one.
func (f files) takeRecord() (r record, err error) {
	if data, found := f[recordName]; found {
		err = json.Unmarshal(data, &r)
	}
	maps.DeleteFunc(f, func(name string, _ []byte) bool {
		return name == recordName || name == folder.LockName || name == folder.TemporaryName
	})
	return r, err
}

func (r record) text() []byte {
	data, _ := json.MarshalIndent(r, "", "  ") // strings always encode
	return append(data, '\n')
}

// follows reports whether r is the other, or was sealed from it.
func (r record) follows(other record) bool {
	return len(r.History) >= len(other.History) && slices.Equal(r.History[:len(other.History)], other.History)
}

// readFolder returns the folder's files and its record, and the names of what in it is no file.
func readFolder(dir string) (contents files, r record, others []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, r, nil, err
	}
	contents, size := files{}, 0
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !isPlainName(entry.Name()) {
			others = append(others, entry.Name())
			continue
		}
		if entry.Name() == folder.LockName { // Windows lets nobody read a locked file
			continue
		}
		if contents[entry.Name()], err = readAtMost(name, largestFiles); err != nil {
			return nil, r, nil, err
		}
		if size += len(contents[entry.Name()]); size > largestFiles || len(contents) > mostFiles {
			return nil, r, nil, fmt.Errorf("%s: %w; the folder holds %s", dir, errTooLarge, contents.largest())
		}
	}
	if r, err = contents.takeRecord(); err != nil {
		err = fmt.Errorf("%s is damaged; delete it, and run `kac credentials unseal`", filepath.Join(dir, recordName))
	}
	return contents, r, others, err
}
