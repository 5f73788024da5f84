package main

import (
	"runtime/debug"

	"github.com/spf13/pflag"
)

// version is set by the linker in `make install` and `make dist`.
var version string

var versionCommand = command{
	name:    "version",
	summary: "Print kac's version",
	setup: func(*pflag.FlagSet) action {
		return func(c console, args []string) error {
			if len(args) > 0 {
				return usageError("it takes no arguments")
			}
			v := version
			if info, ok := debug.ReadBuildInfo(); ok && v == "" {
				v = info.Main.Version
			}
			c.say("kac %s\n", v)
			return nil
		}
	},
}
