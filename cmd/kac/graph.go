package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/emit/graph"
	"github.com/kac-project/kac/internal/plan"
)

var graphCommand = command{
	name:      "graph",
	arguments: "INPUT...",
	summary:   "Draw zones, subnets, machines and endpoints as a Mermaid flowchart",
	details: `
GitHub and GitLab draw Mermaid in Markdown files:

  kac graph cluster.cue --format markdown > CLUSTER.md`,
	setup: func(flags *pflag.FlagSet) action {
		in := inputFlags(flags)
		format := flags.String("format", "mermaid", "write `FORMAT`: mermaid, or markdown with a chart for each cluster")
		offerChoices(flags, "format", "mermaid", "markdown")
		return func(c console, args []string) error {
			if *format != "mermaid" && *format != "markdown" {
				return usageError(fmt.Sprintf("unknown format %q; use mermaid or markdown", *format))
			}
			plans, err := in.plans(c, args)
			if err != nil {
				return err
			}
			if *format == "mermaid" {
				c.say("%s", draw(c, plans...))
				return nil
			}
			for i, p := range plans {
				if i > 0 {
					c.say("\n")
				}
				c.say("```mermaid\n%s```\n", draw(c, p))
			}
			return nil
		}
	},
}

func draw(c console, plans ...*plan.Plan) string {
	chart := graph.Draw(plans...)
	if chart.TooLarge {
		c.warn("kac graph: warning: the chart is beyond Mermaid's default limits; draw a fleet with --format markdown, or part of it with --cluster\n")
	}
	return chart.Text
}
