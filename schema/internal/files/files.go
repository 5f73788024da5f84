// Package files is the loader's only way to the disk. It keeps reads inside the input's root and
// under the limits, and remembers the text, to point at it.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/text"
)

// Argument is a file or folder that the command line names.
type Argument struct {
	Name   string // as it was typed
	Path   string // absolute
	Folder string // Path, or the folder that holds it
	Root   string // the CUE module around Folder, or else Folder
}

// Set is the files of an input. It is safe for concurrent use.
type Set struct {
	Arguments []Argument
	Tags      []string // as KEY=VALUE

	mu      sync.Mutex
	texts   map[string]*file // by absolute path
	bytes   int
	sources map[string]string
	refused sync.Map // why a file could not be embedded, by base name; CUE calls them all missing

	declaredOnce, tagsOnce sync.Once
	declared               map[string][]token.Pos
	unset                  []string
}

type file struct {
	text   string
	syntax ast.Node
	lines  func() []string
	fields func() map[int][]*ast.Field
}

// Add adds an argument.
func (s *Set) Add(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return plain(err)
	}
	arg := Argument{Name: name}
	if arg.Path, err = filepath.Abs(name); err != nil {
		return err
	}
	if arg.Folder = arg.Path; !info.IsDir() {
		arg.Folder = filepath.Dir(arg.Path)
	}
	arg.Root = moduleRoot(arg.Folder)
	s.Arguments = append(s.Arguments, arg)
	return nil
}

func moduleRoot(folder string) string {
	for dir := folder; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, "cue.mod")); err == nil && info.IsDir() {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return folder
		}
	}
}

// plain drops the operation and the absolute path from an error.
func plain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fs.ErrNotExist
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		if strings.Contains(pathErr.Err.Error(), "escapes") {
			return errOutside
		}
		return pathErr.Err
	}
	return err
}

var errOutside = errors.New("it leads outside the input's folder, or its CUE module if it has one")

// read returns a file that the command line names, or that is inside a root.
func (s *Set) read(path string) ([]byte, error) {
	for _, arg := range s.Arguments {
		if path == arg.Path {
			return readAll(os.Open(path))
		}
	}
	for _, arg := range s.Arguments {
		if name, err := filepath.Rel(arg.Root, path); err == nil && filepath.IsLocal(name) {
			return readInside(arg.Root, name)
		}
	}
	return nil, errOutside
}

func readInside(folder, name string) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, plain(err)
	}
	defer func() { _ = root.Close() }()
	// Opening a named pipe would wait for ever.
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return readAll(root.Open(name))
}

func readAll(f *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, plain(err)
	}
	defer func() { _ = f.Close() }()
	data, err := limit.ReadAll(f)
	return data, plain(err)
}

// Text returns the text of a CUE, YAML or JSON file.
func (s *Set) Text(path string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.texts[path]; known != nil {
		return known.text, nil
	}
	data, err := s.read(path)
	if err != nil {
		return "", err
	}
	if s.bytes += len(data); s.bytes > limit.InputBytes {
		sizes := []diag.Share{{Name: s.Name(path), Size: len(data)}}
		for path, f := range s.texts {
			sizes = append(sizes, diag.Share{Name: s.Name(path), Size: len(f.text)})
		}
		return "", fmt.Errorf("%w; its largest files are %s", limit.ErrInputBytes, diag.Largest(sizes))
	}
	decoded, err := text.Decode(data)
	if err == nil {
		s.remember(path, decoded)
	}
	return decoded, err
}

// HasText reports whether a file that has been read starts with the prefix.
func (s *Set) HasText(prefix string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.texts {
		if strings.HasPrefix(f.text, prefix) {
			return true
		}
	}
	return false
}

// remember keeps a file's text. The caller holds s.mu.
func (s *Set) remember(path, text string) {
	f := &file{text: text}
	f.lines = sync.OnceValue(func() []string { return strings.Split(f.text, "\n") })
	f.fields = sync.OnceValue(func() map[int][]*ast.Field { return indexFields(f.syntax) })
	if s.texts == nil {
		s.texts = map[string]*file{}
	}
	s.texts[path] = f
}

// Parsed records the syntax of a file that Text has read. Of a file that is parsed twice, the first counts.
func (s *Set) Parsed(path string, syntax ast.Node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.texts[path]; f != nil && f.syntax == nil {
		f.syntax = syntax
	}
}

func (s *Set) file(pos token.Pos) *file {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.texts[pos.Filename()]
}

// Source returns, byte for byte, the file that a `source` field at pos names. The name starts at
// the folder of the argument that holds the field; from an imported package, at the first argument's.
func (s *Set) Source(pos token.Pos, name string) (string, error) {
	from := s.holder(pos)
	if strings.HasPrefix(name, "/") || strings.ContainsAny(name, `\:`) {
		return "", fmt.Errorf("%q must be a relative path with forward slashes", name)
	}
	path := filepath.Join(from.Folder, name)
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.sources[path]; ok {
		return known, nil
	}
	inside, _ := filepath.Rel(from.Root, path) // both are absolute, and on one volume
	data, err := readInside(from.Root, inside)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	if s.sources == nil {
		s.sources = map[string]string{}
	}
	s.sources[path] = string(data)
	return s.sources[path], nil
}

// SourceSize returns the size of what Source would return, without reading it. It is zero if Source is sure to fail.
func (s *Set) SourceSize(pos token.Pos, name string) int {
	from := s.holder(pos)
	path := filepath.Join(from.Folder, name)
	if inside, _ := filepath.Rel(from.Root, path); filepath.IsLocal(inside) {
		if info, err := os.Stat(path); err == nil && info.Size() <= limit.FileBytes {
			return int(info.Size())
		}
	}
	return 0
}

// holder returns the argument whose folder a `source` at pos starts from.
func (s *Set) holder(pos token.Pos) Argument {
	from := s.Arguments[0]
	for _, arg := range s.Arguments {
		if arg.Folder == filepath.Dir(pos.Filename()) {
			from = arg
		}
	}
	return from
}

// Name spells an absolute path the way the user spelt the arguments.
func (s *Set) Name(path string) string {
	if name, foreign := strings.CutPrefix(path, foreignPrefix); foreign {
		return name
	}
	for _, arg := range s.Arguments {
		if path == arg.Path {
			return arg.Name
		}
	}
	first := s.Arguments[0]
	if relative, err := filepath.Rel(first.Path, path); err == nil {
		return filepath.Join(first.Name, relative)
	}
	return path
}
