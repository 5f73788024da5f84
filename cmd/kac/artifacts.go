package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/internal/artifacts"
	"github.com/kac-project/kac/internal/pipeline"
	"github.com/kac-project/kac/internal/plainjson"
)

var artifactsCommand = command{
	name:      "artifacts",
	arguments: "INPUT...",
	summary:   "List the downloads, images and charts that the cluster fetches, for a mirror",
	details: `
In JSON each cluster is an element of "clusters", also if there is only one.

  kac artifacts cluster.cue
  kac artifacts fleet.cue --format json | jq -r '.clusters[].images[].source' | sort -u`,
	setup: func(flags *pflag.FlagSet) action {
		in := inputFlags(flags)
		format := flags.String("format", "text", "write `FORMAT`: text or json")
		offerChoices(flags, "format", "text", "json")
		return func(c console, args []string) error {
			if *format != "text" && *format != "json" {
				return usageError(fmt.Sprintf("unknown format %q; use text or json", *format))
			}
			lists, faults, err := runPipeline(c, in, args, pipeline.Job{}, func(made pipeline.Cluster) artifacts.List { return artifacts.Of(made.Plan) })
			if err != nil {
				return err
			}
			if err := in.report(c, faults); err != nil {
				return err
			}
			if *format == "json" {
				text, err := plainjson.Indented(map[string][]artifacts.List{"clusters": lists})
				c.say("%s", text)
				return err
			}
			var texts []string
			for _, list := range lists {
				texts = append(texts, list.Text())
			}
			c.say("%s", strings.Join(texts, "\n"))
			return nil
		}
	},
}
