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
			if *out == "" || *out == "-" {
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
func (j compileJob) each(c console, use func(i int, p *plan.Plan, b *bundle.Bundle) error) (diag.List, error) {
	failures := make([]error, len(j.keys))
	all := j.in.gather(c, j.source, j.keys, func(i int, p *plan.Plan) diag.List {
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
	return all, cmp.Or(failures...)
}

func (j compileJob) write(c console) error {
	writer, err := bundle.NewWriter(j.out, j.source.Fleet())
	if err != nil {
		return err
	}
	defer writer.Close()
	s := summary{job: j, clusters: make([]clusterSummary, len(j.keys))}
	faults, err := j.each(c, func(i int, p *plan.Plan, b *bundle.Bundle) error {
		s.clusters[i] = summarize(p, b)
		return writer.Stage(b)
	})
	if err = cmp.Or(err, j.in.report(c, faults)); err != nil {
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
	faults, differences, err := j.compare(c)
	if err != nil || faults.HasErrors() {
		return cmp.Or(err, j.in.report(c, faults))
	}
	// A machine that reads the diagnostics must not take a stale bundle for a clean run.
	all := slices.Clip(faults)
	if j.in.format != "text" {
		for _, difference := range differences {
			all.Errorf(nil, "%s", difference.Problem).WithHint("compile without --check, and commit the result").Position.File = difference.Path
		}
	}
	if err := cmp.Or(j.in.write(c, all), j.in.verdict(c, faults)); err != nil {
		return err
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

func (j compileJob) compare(c console) (diag.List, []bundle.Difference, error) {
	found := make([][]bundle.Difference, len(j.keys))
	faults, err := j.each(c, func(i int, _ *plan.Plan, b *bundle.Bundle) (err error) {
		found[i], err = b.Check(j.out)
		return err
	})
	differences := slices.Concat(found...)
	if err != nil || !j.wholeFleet() {
		return faults, differences, err
	}
	departed, err := bundle.Departed(j.out, j.keys)
	for _, key := range departed {
		differences = append(differences, bundle.Difference{Path: filepath.Join(j.out, key), Problem: "no longer part of the fleet"})
	}
	return faults, differences, err
}
