package main

import (
	"cmp"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/compiler"
	"github.com/kac-project/kac/emit"
	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/text"
	"github.com/kac-project/kac/schema"
)

// defaultOut is where a bundle goes unless -o says otherwise.
const defaultOut = "out"

var compileCommand = command{
	name:      "compile",
	arguments: "INPUT... [-o DIR] [--check]",
	summary:   "Write the bundle that deploys a cluster",
	details: `
INPUT is a CUE, YAML or JSON file, or a CUE package's folder. Several unify.
A fleet's clusters go to DIR/<name>/. If anything fails, DIR stays as it was.
Files that the last compile wrote and this one does not are removed; all others stay.

  kac compile cluster.cue -o out/
  kac compile cluster.cue -o out/ --check
  kac compile fleet.cue -o out/ --cluster eu-1`,
	setup: func(flags *pflag.FlagSet) action {
		out := flags.StringP("out", "o", defaultOut, "write the bundle to `DIR`")
		check := flags.Bool("check", false, "write nothing; show how DIR differs from the bundle, and exit 3 if it does")
		in := inputFlags(flags)
		in.formatFlag(flags)
		return func(c console, args []string) error {
			if *out == "" {
				return usageError("-o needs a folder")
			}
			source, keys, err := in.load(c, args)
			if err != nil {
				return err
			}
			job := compileJob{in: in, source: source, keys: keys, out: *out}
			if *check {
				return job.check(c)
			}
			return job.write(c)
		}
	},
}

type compileJob struct {
	in     *input
	source *schema.Source
	keys   []string
	out    string
}

// wholeFleet reports whether a cluster's folder without a cluster means that it was removed.
func (j compileJob) wholeFleet() bool { return j.source.Fleet() && len(j.in.clusters) == 0 }

// each hands over one bundle at a time, so that a fleet's are never all in memory.
func (j compileJob) each(c console, use func(i int, p *plan.Plan, b *bundle.Bundle) error) error {
	failures := make([]error, len(j.keys))
	err := j.in.each(c, j.source, j.keys, func(i int, p *plan.Plan) diag.List {
		b, faults := emit.Render(p)
		if b == nil {
			return faults
		}
		if previous, ok := bundle.PreviousPlan(filepath.Join(j.out, p.FleetKey)); ok {
			faults = append(faults, compiler.CheckEtcdMoves(previous, p)...)
		}
		failures[i] = use(i, p, b)
		return faults
	})
	return cmp.Or(cmp.Or(failures...), err)
}

func (j compileJob) write(c console) error {
	writer, err := bundle.NewWriter(j.out, j.source.Fleet())
	if err != nil {
		return err
	}
	defer writer.Close()
	s := summary{job: j, clusters: make([]clusterSummary, len(j.keys))}
	err = j.each(c, func(i int, p *plan.Plan, b *bundle.Bundle) error {
		s.clusters[i] = summarize(p, b)
		return writer.Stage(b)
	})
	if err != nil {
		return err
	}

	// What is left takes a moment, and is better finished than interrupted.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	if s.changed, err = writer.Commit(); err != nil {
		return err
	}
	if j.wholeFleet() {
		if s.departed, err = writer.Prune(j.keys); err != nil {
			return err
		}
	}
	s.print(j.in.prose(c))
	return nil
}

func (j compileJob) check(c console) error {
	found := make([][]string, len(j.keys))
	err := j.each(c, func(i int, _ *plan.Plan, b *bundle.Bundle) (err error) {
		found[i], err = b.Check(j.out)
		return err
	})
	if err != nil {
		return err
	}
	differences := slices.Concat(found...)
	if j.wholeFleet() {
		departed, err := bundle.Departed(j.out, j.keys)
		if err != nil {
			return err
		}
		for _, key := range departed {
			differences = append(differences, filepath.Join(j.out, key)+": no longer part of the fleet\n")
		}
	}
	c = j.in.prose(c)
	if len(differences) == 0 {
		c.say("%s is up to date.\n", j.out)
		return nil
	}
	for _, difference := range differences {
		c.say("%s", difference)
	}
	c.warn("%s is out of date, with %s. Compile without --check to bring it up to date.\n", j.out, text.Count(len(differences), "difference"))
	return exitDifferences
}
