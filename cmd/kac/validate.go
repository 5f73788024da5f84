package main

import (
	"github.com/spf13/pflag"

	"github.com/kac-project/kac/emit"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

var validateCommand = command{
	name:      "validate",
	arguments: "INPUT...",
	summary:   "Run every check of compile, and write nothing",
	details: `
INPUT is a CUE, YAML or JSON file, or a CUE package's folder. Several unify.

  kac validate cluster.cue
  kac validate ./clusters -t env=prod --strict --format github`,
	setup: func(flags *pflag.FlagSet) action {
		in := inputFlags(flags)
		in.formatFlag(flags)
		return func(c console, args []string) error {
			source, keys, err := in.load(c, args)
			if err != nil {
				return err
			}
			var name string
			err = in.each(c, source, keys, func(i int, p *plan.Plan) diag.List {
				if i == 0 {
					name = p.Name
				}
				_, faults := emit.Render(p)
				return faults
			})
			switch {
			case err != nil:
			case len(keys) == 1:
				in.prose(c).say("The cluster %s is valid.\n", name)
			default:
				in.prose(c).say("All %d clusters are valid.\n", len(keys))
			}
			return err
		}
	},
}
