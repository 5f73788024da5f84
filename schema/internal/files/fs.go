package files

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// FS is the disk as CUE's loader sees it: folders are listed freely, files are read through the Set.
type FS struct {
	set    *Set
	volume string
}

// FS returns the file system of the first argument's volume.
func (s *Set) FS() FS { return FS{s, filepath.VolumeName(s.Arguments[0].Path)} }

// Path turns a name in the FS into an absolute path.
func (f FS) Path(name string) string {
	return filepath.Join(f.volume+string(filepath.Separator), filepath.FromSlash(name))
}

// Name turns an absolute path into a name in the FS.
func (f FS) Name(path string) string { return filepath.ToSlash(strings.TrimPrefix(path, f.volume)) }

func (f FS) Stat(name string) (fs.FileInfo, error) { return os.Stat(f.Path(name)) }

func (f FS) Open(name string) (fs.File, error) {
	path := f.Path(name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, plain(err)
	}
	if info.IsDir() {
		return os.Open(path)
	}
	var data []byte
	if filepath.Ext(path) == ".cue" {
		var text string
		text, err = f.set.Text(path)
		data = []byte(text)
	} else {
		data, err = f.set.read(path)
	}
	if err != nil {
		f.set.refused.Store(filepath.Base(path), err)
		return nil, &fs.PathError{Op: "read", Path: f.set.Name(path), Err: err}
	}
	return openFile{bytes.NewReader(data), info}, nil
}

type openFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }
