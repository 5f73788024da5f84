package tree

import (
	"errors"
	"slices"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"
)

// ErrRequired is the error of a field that is marked with ! and has no value.
var ErrRequired = errors.New("required field is missing")

// PastLimit is a limit, and the value at which a copy has passed it.
type PastLimit struct {
	error
	Pos token.Pos
}

// blame tells whether v's error is about v itself, and whether it is about something below it.
// If it is neither, it has come from a value that v refers to.
func blame(v cue.Value, err error) (own, below bool) {
	// A value that is reached through a reference has its errors under the original's path.
	at := cue.Dereference(v).Path().Selectors()
	for _, e := range cueerrors.Errors(err) {
		path := e.Path()
		if slices.EqualFunc(path[:min(len(path), len(at))], at, func(step string, s cue.Selector) bool { return step == s.String() }) {
			own, below = own || len(path) == len(at), below || len(path) > len(at)
		}
	}
	return own, below
}
