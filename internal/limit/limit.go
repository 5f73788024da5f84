// Package limit states how large an input may be. Every limit is far above real use.
package limit

import (
	"fmt"
	"time"
)

const (
	InputBytes  = 64 << 20 // CUE, YAML and JSON files together
	FileBytes   = 16 << 20 // one file, be it input, embedded, a `source`, a key or another tool's
	Nesting     = 100
	Values      = 1_000_000 // after aliases, references and comprehensions are expanded
	Pools       = 5000      // in a cluster
	Clusters    = 5000
	MemoryBytes = 256 << 20 // of one evaluation
	Time        = 20 * time.Second
)

// These bound a size after expansion, in which each value counts as its text and ValueBytes.
const (
	ValueBytes    = 64
	ClusterBytes  = 64 << 20  // with its plugins and the files that it names
	RepeatedBytes = 256 << 20 // the same, with a copy for each pool or host of what it inherits
	FleetBytes    = 1 << 30   // the RepeatedBytes of all clusters
	ResolvedBytes = 256 << 20 // what `kac resolve` prints
)

// LargeFilesHint says what to do about an input, or user data, that is too large.
const LargeFilesHint = "put large files in an image of your own, or fetch them at boot"

var (
	ErrInputBytes = fmt.Errorf("the input is over the limit of %d MiB", InputBytes>>20)
	ErrFileBytes  = fmt.Errorf("the file is over the limit of %d MiB", FileBytes>>20)
	ErrNesting    = fmt.Errorf("nesting is over the limit of %d levels", Nesting)
	ErrValues     = fmt.Errorf("the input expands past the limit of %d values", Values)
	ErrMemory     = fmt.Errorf("evaluating the input went over the memory limit of %d MiB", MemoryBytes>>20)
	ErrTime       = fmt.Errorf("evaluating the input went over the time limit of %s", Time)
)
