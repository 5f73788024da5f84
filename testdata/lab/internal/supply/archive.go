package supply

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// packer makes archives in memory, and keeps the faults for the end.
type packer struct{ faults []error }

func (p *packer) note(err error) { p.faults = append(p.faults, err) }

func (p *packer) err() error { return errors.Join(p.faults...) }

func (p *packer) read(path ...string) []byte {
	data, err := os.ReadFile(filepath.Join(path...))
	p.note(err)
	return data
}

// files are executable, and named by their path in an archive.
type files map[string][]byte

// folder reads those files of dir that match, for a place in an archive.
func (p *packer) folder(place, dir, pattern string) files {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // the patterns are sound
	if len(paths) == 0 {
		p.note(fmt.Errorf("%s has no %s", dir, pattern))
	}
	found := files{}
	for _, path := range paths {
		found[place+filepath.Base(path)] = p.read(path)
	}
	return found
}

func (p *packer) tar(contents files, links map[string]string) []byte {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		p.note(w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(contents[name]))}))
		_, err := w.Write(contents[name])
		p.note(err)
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		p.note(w.WriteHeader(&tar.Header{Name: name, Mode: 0o777, Typeflag: tar.TypeSymlink, Linkname: links[name]}))
	}
	p.note(w.Close())
	return buffer.Bytes()
}

// tgz does not compress, since the lab is short of processor time and not of bandwidth.
func (p *packer) tgz(contents files) []byte {
	var buffer bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buffer, gzip.NoCompression) // the level is valid
	_, err := w.Write(p.tar(contents, nil))
	p.note(errors.Join(err, w.Close()))
	return buffer.Bytes()
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
