// Package bundle is one cluster's files with their manifest: it writes them to a folder safely,
// reads them back and compares them with a folder.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plainjson"
)

// Bundle is the output for one cluster.
type Bundle struct {
	Manifest manifest.Manifest
	// Files holds the contents of what the manifest lists, by path with slashes.
	Files map[string][]byte
}

// New adds deploy.sh to the files, which it takes over, and lists them all in the manifest.
func New(m manifest.Manifest, files map[string][]byte) *Bundle {
	files[deployName] = deployScript()
	m.Files = make(map[string]string, len(files))
	for name, contents := range files {
		m.Files[name] = digest(contents)
	}
	return &Bundle{Manifest: m, Files: files}
}

func digest(contents []byte) string {
	sum := sha256.Sum256(contents)
	return hex.EncodeToString(sum[:])
}

func (b *Bundle) manifestText() ([]byte, error) { return plainjson.Indented(b.Manifest) }
