package main

import "runtime/debug"

// Collecting garbage seldom is quick, but near the limits of an input it would take gigabytes. From this size on the
// collector works harder. It is no cap: a run that needs more gets it.
func init() { debug.SetMemoryLimit(768 << 20) }
