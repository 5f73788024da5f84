package schema

import (
	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/schema/internal/tree"
)

// outside holds what other tools have recorded: Input's Terraform and Outputs.
type outside struct{}

func readOutside(in Input) (outside, diag.List) {
	var faults diag.List
	if len(in.Terraform) > 0 {
		faults.Errorf(nil, "--terraform is not supported")
	}
	return outside{}, faults
}

// scope returns the options that put the values in sight of the user's CUE.
func (outside) scope(*cue.Context) []cue.BuildOption { return nil }

// beneath returns a cluster as written, with the conventions' values where the user has none.
// It must not change written.
func (outside) beneath(written *tree.Node) *tree.Node { return written }
