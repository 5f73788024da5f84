package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/kac-project/kac/compiler"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/stackoutputs"
	"github.com/kac-project/kac/internal/stages"
	"github.com/kac-project/kac/schema"
)

// input holds the flags of every command that reads a cluster.
type input struct {
	schema.Input
	clusters []string
	strict   bool
	format   string
	stacks   []stackoutputs.Stack // from --outputs, once loaded
	warnings diag.List            // from loading, held until the clusters have been compiled
}

func inputFlags(flags *pflag.FlagSet) *input {
	in := &input{format: "text"}
	flags.StringArrayVarP(&in.Tags, "tag", "t", nil, "fill a @tag attribute, as `KEY=VALUE`")
	flags.StringArrayVar(&in.Terraform, "terraform", nil, "read saved 'terraform output -json' from `FILE`")
	flags.StringArrayVar(&in.Outputs, "outputs", nil, "read saved 'aws cloudformation describe-stacks' from `FILE`")
	flags.StringSliceVar(&in.clusters, "cluster", nil, "in a fleet, only the cluster `NAME`; repeat it for more")
	flags.BoolVar(&in.strict, "strict", false, "fail on warnings")
	return in
}

// formatFlag is for commands whose standard output is free to carry diagnostics.
func (in *input) formatFlag(flags *pflag.FlagSet) {
	flags.StringVar(&in.format, "format", in.format, "write diagnostics as `FORMAT`: text, or on standard output json, sarif or github")
	offerChoices(flags, "format", "text", "json", "sarif", "github")
}

// plans compiles every chosen cluster and reports the faults. The plans come in the order of their keys.
func (in *input) plans(c console, args []string) ([]*plan.Plan, error) {
	source, keys, err := in.load(c, args)
	if err != nil {
		return nil, err
	}
	plans := make([]*plan.Plan, len(keys))
	return plans, in.each(c, source, keys, func(i int, p *plan.Plan) diag.List {
		plans[i] = p
		return nil
	})
}

// load reads the input, and returns the keys of the clusters that were chosen.
func (in *input) load(c console, args []string) (*schema.Source, []string, error) {
	if _, err := diag.ParseFormat(in.format); err != nil {
		return nil, nil, usageError(err.Error())
	}
	if len(args) == 0 {
		return nil, nil, usageError("name the input: a CUE, YAML or JSON file, or a CUE package's folder")
	}
	values := map[string]string{}
	for _, tag := range in.Tags {
		key, value, ok := strings.Cut(tag, "=")
		if !ok {
			return nil, nil, usageError(fmt.Sprintf("-t %s: write it as KEY=VALUE", tag))
		}
		if earlier, given := values[key]; given && earlier != value {
			return nil, nil, usageError(fmt.Sprintf("-t %s is given as %q and as %q, and neither overrides the other", key, earlier, value))
		}
		values[key] = value
	}
	in.Paths = args
	source, faults := schema.Load(in.Input)
	if faults.HasErrors() {
		return nil, nil, in.report(c, faults)
	}
	in.warnings, in.stacks = faults, source.Stacks()
	keys, err := in.choose(source)
	return source, keys, err
}

func (in *input) choose(source *schema.Source) ([]string, error) {
	keys := source.Keys()
	if len(in.clusters) == 0 {
		return keys, nil
	}
	if !source.Fleet() {
		return nil, usageError("--cluster picks from a fleet, and the input has no `clusters`")
	}
	for _, name := range in.clusters {
		if !slices.Contains(keys, name) {
			return nil, unknownName("the fleet has no cluster", name, keys)
		}
	}
	return sorted.Set(in.clusters), nil
}

// each compiles the clusters in parallel, hands each sound plan to use, and reports all faults at the end.
func (in *input) each(c console, source *schema.Source, keys []string, use func(i int, p *plan.Plan) diag.List) error {
	return in.report(c, in.gather(c, source, keys, use))
}

// gather is each, but leaves the faults to its caller.
func (in *input) gather(c console, source *schema.Source, keys []string, use func(i int, p *plan.Plan) diag.List) diag.List {
	faults := make([]diag.List, len(keys))
	claims := make([]compiler.Claims, len(keys))
	progress := newProgress(c, len(keys))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, key := range keys {
		workers.Go(func() error {
			defer progress.step()
			p, found := stages.Plan(source, key)
			if p != nil {
				claims[i] = compiler.ClaimsOf(p)
				found = append(found, use(i, p)...)
			}
			faults[i] = found
			return nil
		})
	}
	_ = workers.Wait() // faults are gathered above, so that one does not hide the next
	progress.clear()

	all := in.warnings
	for i, clashes := range compiler.CheckFleet(claims) {
		all = append(all, source.Locate(keys[i], append(faults[i], clashes...))...)
	}
	return all
}

// report writes the diagnostics, and fails if they stop the command.
func (in *input) report(c console, faults diag.List) error {
	if err := in.write(c, faults); err != nil {
		return err
	}
	return in.verdict(c, faults)
}

func (in *input) write(c console, faults diag.List) error {
	format, err := diag.ParseFormat(in.format)
	if err != nil {
		return err
	}
	w := c.stdout
	if format == diag.Text {
		w = c.stderr
	}
	return diag.Write(w, faults, format, colourful(w))
}

func (in *input) verdict(c console, faults diag.List) error {
	if faults.HasErrors() {
		return exitFailure
	}
	if in.strict && len(faults) > 0 {
		c.warn("kac: --strict makes warnings fail\n")
		return exitFailure
	}
	return nil
}

// prose is where text for people goes: to standard error if standard output carries diagnostics.
func (in *input) prose(c console) console {
	if in.format != "text" {
		c.stdout = c.stderr
	}
	return c
}

// commandLine names the same input to another command.
func (in *input) commandLine() string {
	var words []string
	for _, group := range []struct {
		flag   string
		values []string
	}{{"", in.Paths}, {"-t ", in.Tags}, {"--terraform ", in.Terraform}, {"--outputs ", in.Outputs}} {
		for _, value := range group.values {
			words = append(words, group.flag+shellWord(value))
		}
	}
	return strings.Join(words, " ")
}
