package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/pipeline"
	"github.com/kac-project/kac/schema"
	"github.com/kac-project/kac/schema/convert"
)

var importCommand = command{
	name:      "import",
	arguments: "FILE [-o cluster.cue]",
	summary:   "Convert a kube-aws or eksctl file",
	details: `
FILE is a kube-aws cluster.yaml or an eksctl ClusterConfig, or - for standard input. The result
describes an equivalent new cluster: it adopts no running stack. Each key is carried over, or
named in a warning. A value that the file lacks and kac cannot choose is marked TODO.
It never overwrites a file.

--outputs takes what the AWS CLI has said. The descriptions of subnets and VPCs fill in what eksctl
would look up. With the outputs of eksctl's stack, the result gives pools to the cluster that
eksctl has made and keeps.

  kac import cluster.yaml -o cluster.cue
  kac import eksctl.yaml --outputs stack.json --outputs subnets.json
  envsubst < eksctl.yaml | kac import - -o -`,
	setup: func(flags *pflag.FlagSet) action {
		im := importer{diagnostics: &input{format: "text"}}
		flags.StringVarP(&im.out, "out", "o", "cluster.cue", "write to `FILE`, or with - to standard output")
		flags.IntVar(&im.cluster, "cluster", 0, "of a file with several clusters, take number `N` (default: the first)")
		flags.StringArrayVar(&im.outputs, "outputs", nil, "read saved describe-stacks, describe-subnets or describe-vpcs of the AWS CLI from `FILE`")
		flags.BoolVar(&im.diagnostics.strict, "strict", false, "fail on warnings, and write nothing")
		im.diagnostics.formatFlag(flags)
		return im.run
	},
}

// standardStream stands for standard input or output in place of a file's name.
const standardStream = "-"

type importer struct {
	out         string
	cluster     int
	outputs     []string
	diagnostics *input
}

func (im *importer) run(c console, args []string) error {
	_, err := diag.ParseFormat(im.diagnostics.format)
	switch {
	case err != nil:
		return usageError(err.Error())
	case len(args) != 1:
		return usageError("name one file: a kube-aws cluster.yaml or an eksctl ClusterConfig")
	case im.out == standardStream && im.diagnostics.format != "text":
		return usageError("-o - and --format both need standard output")
	case im.out != standardStream && filepath.Ext(im.out) != ".cue":
		return usageError("it writes CUE, so the file's name must end in .cue")
	}
	if _, err := os.Lstat(im.out); err == nil && im.out != standardStream {
		return existsError(im.out) // Say so before the conversion prints its warnings.
	}
	in := convert.Input{Name: args[0], Cluster: im.cluster, Outputs: map[string][]byte{}, Compile: trialCompile}
	if in.Name == standardStream {
		in.Name = "<stdin>"
		in.Data, err = limit.ReadAll(os.Stdin)
	} else {
		in.Data, err = limit.ReadFile(in.Name)
	}
	if err != nil {
		return err
	}
	for _, name := range im.outputs {
		if in.Outputs[name], err = limit.ReadFile(name); err != nil {
			return err
		}
	}
	result, faults := convert.Import(in)
	if err := im.diagnostics.report(c, faults); err != nil {
		return err
	}
	return im.write(c, result)
}

func (im *importer) write(c console, result *convert.Result) error {
	what := "It describes a new cluster, and adopts none of the stacks or data that %s made.\n"
	if result.Existing {
		what = "It adds pools to the running cluster, which %s keeps with all else that it made.\n"
	}
	if im.out == standardStream {
		c.warn(what, result.Tool)
		c.say("%s", result.CUE)
		return nil
	}
	if err := createFile(im.out, result.CUE); err != nil {
		return err
	}
	c = im.diagnostics.prose(c)
	c.say("Wrote %s. "+what, im.out, result.Tool)
	if result.Missing > 0 {
		c.say("It does not compile until you fill in what is marked TODO (%d in all). Then:\n", result.Missing)
	} else {
		c.say("It compiles. Read it, then:\n")
	}
	c.say("  kac compile %s -o out/\n", shellWord(im.out))
	return nil
}

// trialCompile runs every check of compile on CUE that is not yet in a file.
func trialCompile(cue []byte) diag.List {
	folder, err := os.MkdirTemp("", "kac-import-")
	name := filepath.Join(folder, "cluster.cue")
	if err == nil {
		defer func() { _ = os.RemoveAll(folder) }()
		err = os.WriteFile(name, cue, 0o600)
	}
	if err != nil {
		return diag.List{{Severity: diag.Error, Message: fmt.Sprintf("cannot try the result out: %v", err)}}
	}
	return pipeline.Check(schema.Input{Paths: []string{name}})
}
