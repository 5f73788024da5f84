package sealed

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// A cluster's folder has about 25 files and 15 KB.
const (
	mostFiles    = 1000
	largestFiles = 4 << 20
	// largestText has room for tar's headers, base64, and an editor's UTF-16.
	largestText = 16 << 20
)

var errTooLarge = fmt.Errorf("kac seals at most %d files and %d MiB", mostFiles, largestFiles>>20)

// files are the contents of a flat folder, by name.
type files map[string][]byte

// encrypt returns a tar of the folder, in age's text form, which outlives a change of line ends by git.
func encrypt(folderName string, contents files, recipients []Recipient) (string, error) {
	var keys []age.Recipient
	for _, recipient := range recipients {
		keys = append(keys, recipient.key)
	}
	var out strings.Builder
	armored := armor.NewWriter(&out)
	encrypted, err := age.Encrypt(armored, keys...)
	if err != nil {
		return "", err
	}
	archive := tar.NewWriter(encrypted)
	for _, name := range sorted.Keys(contents) {
		if err := archive.WriteHeader(&tar.Header{Name: folderName + "/" + name, Mode: 0o600, Size: int64(len(contents[name]))}); err != nil {
			return "", err
		}
		if _, err := archive.Write(contents[name]); err != nil {
			return "", err
		}
	}
	err = errors.Join(archive.Close(), encrypted.Close(), armored.Close())
	return out.String(), err
}

// decrypt returns no file unless all of them are whole.
func decrypt(sealed string, identities []Identity) (files, error) {
	if strings.Contains(sealed, "\n=======\n") {
		return nil, errors.New("it has git's conflict markers, as two people sealed at once; keep the one that is deployed, and redo the other's change")
	}
	// age would quote the first line, which is a secret if a key was saved here by mistake.
	if !strings.HasPrefix(strings.TrimSpace(sealed), armor.Header) {
		return nil, fmt.Errorf("cannot open it: it does not start with %s; if it is damaged, take it from git again", armor.Header)
	}
	decrypted, err := age.Decrypt(armor.NewReader(strings.NewReader(sealed)), identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, errors.New("it was not sealed for this identity; ask someone who can open it to seal it for your public key too")
	}
	var plain []byte
	if err == nil {
		plain, err = io.ReadAll(decrypted)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open it: %w; if it is damaged, take it from git again", err)
	}
	return untar(plain)
}

// untar trusts no name or size: anyone who knows a public key can seal a file for it.
func untar(plain []byte) (files, error) {
	contents, size := files{}, int64(0)
	for archive := tar.NewReader(bytes.NewReader(plain)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && len(contents) > 0 {
			return contents, nil
		} else if err != nil {
			return nil, errors.New("it opens, but holds no tar of a credentials folder")
		}
		if header.Typeflag == tar.TypeDir {
			continue
		}
		name := path.Base(header.Name)
		_, twice := contents[name]
		if header.Typeflag != tar.TypeReg || twice || !filepath.IsLocal(header.Name) || strings.Count(path.Clean(header.Name), "/") > 1 || !isPlainName(name) {
			return nil, fmt.Errorf("it holds %q, and a credentials folder has only plain files, each once", header.Name)
		}
		if header.Size > largestFiles-size || len(contents) > mostFiles {
			return nil, errTooLarge
		}
		size += header.Size
		if contents[name], err = io.ReadAll(archive); err != nil {
			return nil, fmt.Errorf("its file %s is cut short", name)
		}
	}
}

// isPlainName is true of a name that means one file on every system, and that is safe to print.
func isPlainName(name string) bool {
	return filepath.IsLocal(name) && name != "." && name != folder.JournalName && !strings.ContainsAny(name, "\\:\n\t") && text.Printable(name) == name
}

// readText reads a sealed file or a key file, however an editor saved it.
func readText(name string) (string, error) {
	data, err := readAtMost(name, largestText)
	if err != nil {
		return "", err
	}
	if bytes.HasPrefix(data, []byte("age-encryption.org/")) {
		return "", fmt.Errorf("%s: it is in age's binary form; kac reads what `age --armor` writes", name)
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	lines := strings.Split(decoded, "\n")
	for n := range lines {
		lines[n] = strings.TrimSpace(lines[n])
	}
	return strings.Join(lines, "\n"), nil
}

func readAtMost(name string, most int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	if len(data) > most {
		return nil, fmt.Errorf("%s: it is larger than %d MiB, which no cluster's credentials are", name, most>>20)
	}
	return data, err
}
