package main

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func colourful(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// progress counts a fleet's clusters on a terminal, and is silent elsewhere.
type progress struct {
	console     console
	shown       bool
	lock        sync.Mutex
	done, total int
}

// quickFleet is how many clusters compile before anyone waits for them.
const quickFleet = 10

func newProgress(c console, total int) *progress {
	return &progress{console: c, total: total, shown: total > quickFleet && isTerminal(c.stderr)}
}

func (p *progress) step() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.done++; p.shown {
		p.console.warn("\rcompiled %d of %d clusters", p.done, p.total)
	}
}

func (p *progress) clear() {
	if p.shown {
		p.console.warn("\r\x1b[K")
	}
}
