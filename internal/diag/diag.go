// Package diag describes what is wrong with a user's input, and where.
package diag

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/text"
)

// Severity tells a fault that stops the compile from one that does not.
type Severity string

const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Path names a field of a cluster. A list index is written "[2]".
type Path []string

// At returns the path of the given fields, from the top of the cluster.
func At(fields ...string) Path { return fields }

// Field returns the path of a field below p.
func (p Path) Field(fields ...string) Path { return slices.Concat(p, fields) }

// Index returns the path of an element of the list at p.
func (p Path) Index(i int) Path { return p.Field("[" + strconv.Itoa(i) + "]") }

func (p Path) String() string {
	var b strings.Builder
	for i, field := range p {
		index := strings.HasPrefix(field, "[")
		if i > 0 && !index {
			b.WriteByte('.')
		}
		if !index && (field == "" || strings.ContainsFunc(field, needsQuotes)) {
			field = strconv.Quote(field)
		}
		b.WriteString(field)
	}
	return b.String()
}

func needsQuotes(r rune) bool {
	return r == '.' || r == '/' || r == '"' || r <= ' ' || !strconv.IsPrint(r)
}

// Position is a place in a file. Later stages know only paths; the loader fills positions in.
type Position struct {
	File         string
	Line, Column int
	Width        int    // of the offending text, in bytes
	Text         string // the source line
}

// Note points at another place that has a part in a fault.
type Note struct {
	Path     Path
	Position Position
	Message  string
	// NamesPath says that Message holds Path already, as the note of a Share does.
	NamesPath bool
}

// Diagnostic is one fault.
type Diagnostic struct {
	Severity Severity
	Cluster  string // in a fleet
	Path     Path
	Position Position
	Message  string
	Notes    []Note
	Hint     string
}

// WithHint says how to mend the fault.
func (d *Diagnostic) WithHint(format string, args ...any) *Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// Suggest hints at the known name that name is a misspelling of, and reports whether there is one.
func (d *Diagnostic) Suggest(name string, known []string) bool {
	nearest, ok := text.Nearest(name, known)
	if ok {
		d.WithHint("did you mean %q?", nearest)
	}
	return ok
}

// WithNote adds a related field. A note about a field that the user did not write is shown without a position.
func (d *Diagnostic) WithNote(path Path, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{Path: path, Message: fmt.Sprintf(format, args...)})
	return d
}

// List gathers the independent faults of a run.
type List []*Diagnostic

// Errorf adds an error about a field.
func (l *List) Errorf(path Path, format string, args ...any) *Diagnostic {
	return l.add(Error, path, fmt.Sprintf(format, args...))
}

// Warnf adds a warning about a field.
func (l *List) Warnf(path Path, format string, args ...any) *Diagnostic {
	return l.add(Warning, path, fmt.Sprintf(format, args...))
}

func (l *List) add(severity Severity, path Path, message string) *Diagnostic {
	d := &Diagnostic{Severity: severity, Path: path, Message: message}
	*l = append(*l, d)
	return d
}

// HasErrors reports whether any fault stops the compile.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d *Diagnostic) bool { return d.Severity == Error })
}
