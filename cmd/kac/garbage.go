package main

import (
	"runtime"
	"runtime/debug"
)

// collectSeldom trades a few MiB for a fifth of a run's time. The first collection waits for a heap of 32 MiB, which most
// compiles never reach. After that the heap may grow to four times what is in use.
func collectSeldom() {
	// Near the limits of an input that would take gigabytes, so from this size on the collector works harder. It is no cap.
	debug.SetMemoryLimit(768 << 20)
	debug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 300)
}
