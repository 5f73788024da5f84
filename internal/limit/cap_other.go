//go:build !linux

package limit

import "os"

// UnderCap runs the program, and returns its exit code. Only on Linux does kac look for a cap on its address space.
func UnderCap(program func(stderr *os.File) int) (int, error) { return program(os.Stderr), nil }
