// Package shell runs programs, and puts what they said into the error when they fail.
package shell

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Output runs the command and returns its standard output.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = 5 * time.Second // a child that outlives the command may hold the pipes
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, Tail(stdout.String()+stderr.String(), 40))
	}
	return stdout.String(), nil
}

// Run is Output for a command whose output matters only if it fails.
func Run(cmd *exec.Cmd) error {
	_, err := Output(cmd)
	return err
}

// Tail returns the last lines of text.
func Tail(text string, lines int) string {
	all := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
