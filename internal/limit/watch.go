package limit

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"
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
