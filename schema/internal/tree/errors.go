package tree

import (
	"errors"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"
)

var errRequired = errors.New("required field is missing")

// failsBelow reports whether v's error is not its own but a descendant's.
func failsBelow(v cue.Value) bool {
	err := v.Err()
	if err == nil {
		return false
	}
	// A value that is reached through a reference has its errors under the original's path.
	depth := len(cue.Dereference(v).Path().Selectors())
	for _, e := range cueerrors.Errors(err) {
		if len(e.Path()) == depth {
			return false
		}
	}
	return true
}
