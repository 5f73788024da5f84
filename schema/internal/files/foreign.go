package files

import (
	"os"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// ReadForeign returns the bytes of another tool's file that a flag names. It may be a pipe.
func ReadForeign(name string) ([]byte, error) { return readAll(os.Open(name)) }

// Show lets diagnostics quote text as the file name. It returns the name to parse the text under,
// which no path of the input has.
func (s *Set) Show(name, text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remember(foreignPrefix+name, text)
	return foreignPrefix + name
}

const foreignPrefix = "foreign:"

// Walk visits the syntax of the input's own files.
func (s *Set) Walk(visit func(ast.Node) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, f := range s.texts {
		if f.syntax != nil && !strings.HasPrefix(path, foreignPrefix) {
			ast.Walk(f.syntax, visit, nil)
		}
	}
}

// IsForeign reports whether pos is in a file that Show was given.
func IsForeign(pos token.Pos) bool { return strings.HasPrefix(pos.Filename(), foreignPrefix) }
