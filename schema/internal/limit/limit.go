// Package limit states how large an input may be. Every limit is far above real use.
package limit

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	InputBytes  = 64 << 20 // CUE, YAML and JSON files together
	FileBytes   = 16 << 20 // one file, be it input, embedded or a `source`
	Nesting     = 100
	Values      = 1_000_000 // after aliases, references and comprehensions are expanded
	Pools       = 5000      // in a cluster
	Clusters    = 5000
	MemoryBytes = 256 << 20 // of one evaluation
	Time        = 20 * time.Second
)

var (
	ErrInputBytes = fmt.Errorf("the input is over the limit of %d MiB", InputBytes>>20)
	ErrFileBytes  = fmt.Errorf("the file is over the limit of %d MiB", FileBytes>>20)
	ErrNesting    = fmt.Errorf("nesting is over the limit of %d levels", Nesting)
	ErrValues     = fmt.Errorf("the input expands past the limit of %d values", Values)
	ErrMemory     = fmt.Errorf("evaluating the input went over the memory limit of %d MiB", MemoryBytes>>20)
	ErrTime       = fmt.Errorf("evaluating the input went over the time limit of %s", Time)
)

// Watch runs an evaluation, and gives up on it if it passes the limit of time or memory. CUE cannot
// be interrupted, so evaluate then runs on: leave what it touches alone, and end the program soon.
func Watch(evaluate func()) error {
	done := make(chan error, 1)
	ceiling := memoryInUse() + MemoryBytes
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the input cannot be evaluated: %v", cause)
			}
		}()
		evaluate()
		done <- nil
	}()
	deadline := time.After(Time)
	poll := time.Tick(2 * time.Millisecond)
	squeezed := false
	for {
		select {
		case err := <-done:
			return err
		case <-deadline:
			return ErrTime
		case <-poll:
			switch used := memoryInUse(); {
			case used > ceiling:
				return ErrMemory
			case used > ceiling-MemoryBytes/2 && !squeezed:
				// Garbage must not count, so have it collected before the ceiling.
				squeezed = true
				defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(ceiling)))
			}
		}
	}
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	// A stack grows by doubling, so runaway recursion must be caught well before its last step.
	return samples[0].Value.Uint64() + 4*samples[1].Value.Uint64()
}
