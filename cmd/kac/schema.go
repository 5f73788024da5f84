package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/schema"
)

var schemaCommand = command{
	name:    "schema",
	summary: "Print the schema, as a CUE package or as JSON Schema",
	details: `  kac schema > kac/schema.cue                         a package to import in a CUE module
  kac schema --format jsonschema > kac.schema.json    for an editor of YAML or JSON`,
	setup: func(flags *pflag.FlagSet) action {
		format := flags.String("format", "cue", "write the schema as `FORMAT`: cue or jsonschema")
		offerChoices(flags, "format", "cue", "jsonschema")
		return func(c console, args []string) error {
			if len(args) > 0 {
				return usageError("it takes no arguments; `kac explain FIELD` describes one field")
			}
			render := map[string]func() string{"cue": schema.Package, "jsonschema": schema.JSONSchema}[*format]
			if render == nil {
				return usageError(fmt.Sprintf("unknown format %q: use cue or jsonschema", *format))
			}
			c.say("%s", render())
			return nil
		}
	},
}
