package spec

import "github.com/kac-project/kac/internal/diag"

// Computed is what a plugin can read under `computed`.
type Computed struct {
	Name string `json:"name"`
}

// Plugin is a user's plugin or a built-in add-on, evaluated.
type Plugin struct {
	Name string    `json:"-"`
	At   diag.Path `json:"-"` // plugins.<name>, or the field that turns a built-in one on
}
