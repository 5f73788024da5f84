package main

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	if watched, ok := w.(*watchedOutput); ok {
		w = watched.to
	}
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func colourful(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// progress counts a fleet's clusters on a terminal, and is silent elsewhere.
type progress struct {
	console console
	lock    sync.Mutex
	done    int
	shown   bool
}

// quickFleet is the largest fleet that compiles too quickly to need a counter.
const quickFleet = 10

func (p *progress) step(total int) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.done++
	if p.shown = total > quickFleet && isTerminal(p.console.stderr); p.shown {
		p.console.warn("\rcompiled %d of %d clusters", p.done, total)
	}
}

func (p *progress) clear() {
	if p.shown {
		p.console.warn("\r\x1b[K")
	}
}
