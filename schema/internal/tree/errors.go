package tree

import (
	"errors"
	"slices"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"
)

var errRequired = errors.New("required field is missing")

// isOwn reports whether v's error is about v itself, and not about a descendant.
func isOwn(v cue.Value, err error) bool {
	// A value that is reached through a reference has its errors under the original's path.
	own := cue.Dereference(v).Path().Selectors()
	return slices.ContainsFunc(cueerrors.Errors(err), func(e cueerrors.Error) bool {
		return slices.EqualFunc(e.Path(), own, func(step string, selector cue.Selector) bool { return step == selector.String() })
	})
}
