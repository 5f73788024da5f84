package limit

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// ReadAll reads one file's worth, and refuses more: a pipe or a device may never end.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, FileBytes+1))
	if len(data) > FileBytes {
		return nil, ErrFileBytes
	}
	return data, err
}

// ReadFile is os.ReadFile under the limit of one file.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := ReadAll(file)
	if errors.Is(err, ErrFileBytes) {
		err = &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, err
}
