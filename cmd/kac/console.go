package main

import (
	"fmt"
	"io"
)

// console is where a command writes. A command need not check its writes to stdout: run does that for all of them.
type console struct{ stdout, stderr io.Writer }

func (c console) say(format string, args ...any)  { _, _ = fmt.Fprintf(c.stdout, format, args...) }
func (c console) warn(format string, args ...any) { _, _ = fmt.Fprintf(c.stderr, format, args...) }

// watchedOutput remembers the first write that failed, as on a full disk. It drops all later ones, so that
// what has been written has no hole.
type watchedOutput struct {
	to   io.Writer
	lost error
}

func (w *watchedOutput) Write(text []byte) (int, error) {
	if w.lost == nil && len(text) > 0 {
		_, w.lost = w.to.Write(text)
	}
	return len(text), nil
}
