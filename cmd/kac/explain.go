package main

import (
	"github.com/spf13/pflag"

	"github.com/kac-project/kac/schema"
)

var explainCommand = command{
	name:      "explain",
	arguments: "[FIELD]",
	summary:   "Print a field's meaning, type and default",
	details: `Without a field it lists those at the top of a cluster. The name of a pool or another entry may be left out.

  kac explain etcd.dataVolume
  kac explain nodePools.spot`,
	setup: func(*pflag.FlagSet) action {
		return func(c console, args []string) error {
			if len(args) > 1 {
				return usageError("name one field, with dots: etcd.dataVolume")
			}
			page, err := schema.Explain(append(args, "")[0])
			c.say("%s", page)
			return err
		}
	},
}
