package spec

import (
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/diag"
)

// Resolved is a cluster as data, with every value that kac uses: written, defaulted, inherited or computed.
type Resolved struct {
	// Data is an input that compiles to the same bundle. `kac resolve` prints it.
	Data Document
	// Used is Data and the values that an input cannot state beside it, such as the `min` of a pool that has a `count`.
	Used Document
	// Alternates are further values of fields that hold only one, such as each of `instanceTypes` for `instanceType`.
	Alternates []Alternate
	// Implied holds the entries that kac adds to a map, and whose fields the user could have set.
	Implied []diag.Path

	// Origin returns the field, of the user's or a plugin's, that supplied the value at a path. It is nil if none did.
	Origin func(diag.Path) diag.Path
	// DefaultOf returns the field whose default the value at a path is. It is nil if the value is no default.
	DefaultOf func(diag.Path) diag.Path
}

// Alternate is a value that plays the part of the field At, and stands at From.
type Alternate struct {
	At, From diag.Path
	Value    any
}

// Whence says where the value at a path came from.
func (r *Resolved) Whence(at diag.Path) diag.Note {
	if origin := r.Origin(at); origin.String() == at.String() {
		return diag.Note{Path: origin, Message: "the value is set here"}
	} else if origin != nil {
		return diag.Note{Path: origin, Message: "the value comes from " + origin.String(), NamesPath: true}
	}
	if field := r.DefaultOf(at); field != nil {
		return diag.Note{Message: "the value is kac's default for " + field.String()}
	}
	return diag.Note{Message: "the field is not set, so kac has computed the value"}
}

// Contents is what a file holds, in data. It need not be text.
type Contents string

// ValueAt returns the value at a path of data, or nil.
func ValueAt(data any, path diag.Path) any {
	for _, step := range path {
		switch parent := data.(type) {
		case Document:
			data = parent[step]
		case []any:
			i, err := strconv.Atoi(strings.Trim(step, "[]"))
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			data = parent[i]
		default:
			return nil
		}
	}
	return data
}
