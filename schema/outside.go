package schema

import (
	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/stackoutputs"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/kubeone"
	"github.com/kac-project/kac/schema/internal/recorded"
	"github.com/kac-project/kac/schema/internal/tree"
)

// outside holds what other tools have recorded: Input's Terraform and Outputs.
type outside struct {
	names       *recorded.Names
	stacks      []stackoutputs.Stack
	conventions []*kubeone.File
}

// Stacks returns the stacks in Input's Outputs. It is nil only if there are no such files.
func (s *Source) Stacks() []stackoutputs.Stack { return s.outside.stacks }

func readOutside(set *files.Set, in Input) (*outside, diag.List) {
	o := &outside{names: recorded.NewNames(set)}
	var faults diag.List
	for _, name := range in.Terraform {
		// The parsers take a hundred times the size of a file of small values.
		var found diag.List
		if err := limit.Watch(func() { found = o.readTerraform(set, name) }); err != nil {
			return nil, append(faults, fileFault(name, err))
		}
		faults = append(faults, found...)
	}
	if len(in.Outputs) > 0 {
		o.stacks = []stackoutputs.Stack{}
		for _, name := range in.Outputs {
			if err := o.readStacks(name); err != nil {
				faults = append(faults, fileFault(name, err))
			}
		}
		o.names.AddStacks(o.stacks)
	}
	return o, faults
}

func (o *outside) readStacks(name string) error {
	data, err := files.ReadForeign(name)
	if err != nil {
		return err
	}
	stacks, err := stackoutputs.Parse(data)
	o.stacks = append(o.stacks, stacks...)
	return err
}

func (o *outside) readTerraform(set *files.Set, name string) diag.List {
	data, err := files.ReadForeign(name)
	if err != nil {
		return diag.List{fileFault(name, err)}
	}
	outputs, faults := recorded.Terraform(set, name, data)
	if faults != nil {
		return faults
	}
	o.names.AddTerraform(outputs)
	file, faults := kubeone.Read(newContext(), set, outputs)
	if file != nil {
		o.conventions = append(o.conventions, file)
	}
	return faults
}

// scope returns the options that put the values in sight of the user's CUE.
func (o *outside) scope(ctx *cue.Context) []cue.BuildOption {
	if syntax := o.names.Syntax(); len(syntax.Elts) > 0 {
		return []cue.BuildOption{cue.Scope(ctx.BuildExpr(syntax))}
	}
	return nil
}

// beneath returns a cluster as written, with the conventions' values where the user has none,
// and without the fields that a null output leaves unset. It does not change written.
func (o *outside) beneath(key string, written *tree.Node) (*tree.Node, diag.List) {
	if written.Kind == tree.Broken && written.Fields == nil {
		return written, nil
	}
	written = o.names.WithoutNulls(written)
	var own []*kubeone.File
	for _, file := range o.conventions {
		if key == "" || file.Describes(key, written) {
			own = append(own, file)
		}
	}
	return kubeone.Apply(own, written)
}

// unclaimed reports the files whose conventions describe no cluster of a fleet.
func (o *outside) unclaimed(root *tree.Node) (faults diag.List) {
	if fleet := root.Child("clusters"); fleet != nil {
		for _, file := range o.conventions {
			faults = append(faults, file.CheckFleet(fleet.Fields)...)
		}
	}
	return faults
}
