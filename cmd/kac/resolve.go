package main

import (
	"fmt"
	"sync/atomic"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/pipeline"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/spec"
)

var resolveCommand = command{
	name:      "resolve",
	arguments: "INPUT...",
	summary:   "Print the cluster as JSON, with its defaults and what each role inherits",
	details: `
The JSON is an input too, and compiles to the same bundle. A fleet's clusters stand under "clusters".

  kac resolve cluster.cue | jq .nodePools.general
  kac resolve fleet.cue --cluster eu-1 > eu-1.json`,
	setup: func(flags *pflag.FlagSet) action {
		in := inputFlags(flags)
		return func(c console, args []string) error {
			var size atomic.Int64
			clusters, faults, err := runPipeline(c, in, args, pipeline.Job{}, func(made pipeline.Cluster) spec.Document {
				data := made.Plan.Resolved().Data
				if size.Add(int64(limit.Size(data))) > limit.ResolvedBytes {
					return nil
				}
				return data
			})
			if err != nil {
				return err
			}
			if err := in.report(c, faults); err != nil {
				return err
			}
			if size.Load() > limit.ResolvedBytes {
				return fmt.Errorf("the JSON would come to %s, over the limit of %s, as each role repeats the files that it inherits",
					diag.Bytes(int(size.Load())), diag.Bytes(limit.ResolvedBytes))
			}
			resolved := clusters[0]
			if in.fleet {
				byKey := spec.Document{}
				for i, key := range in.keys {
					byKey[key] = clusters[i]
				}
				resolved = spec.Document{"clusters": byKey}
			}
			text, err := plainjson.Indented(resolved)
			_, _ = c.stdout.Write(text) // say would copy it, and it may be large.
			return err
		}
	},
}
