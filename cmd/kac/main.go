// Command kac compiles a description of a Kubernetes cluster on AWS into the files that deploy it.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/text"
)

// exitCode ends a command that has already said why.
type exitCode int

const (
	exitFailure     exitCode = 1
	exitUsage       exitCode = 2
	exitDifferences exitCode = 3
	exitDestructive exitCode = 4
	exitClosedPipe  exitCode = 141 // what a shell reports of a program that SIGPIPE has ended
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// usageError is a command line that makes no sense.
type usageError string

func (e usageError) Error() string { return string(e) }

// action runs a command on the arguments that are left once its flags are parsed.
type action func(c console, args []string) error

type command struct {
	name      string
	arguments string // for the usage line
	summary   string // one line
	details   string // paragraphs and examples for its own help
	// words are what its first argument can be, for shell completion; without them it takes files.
	words []string
	// setup declares the flags and returns what to do with them.
	setup func(flags *pflag.FlagSet) action
}

// commands are in the order in which a new user needs them.
var commands []command

// The completion command lists them all, so the table cannot be an initialiser.
func init() {
	commands = []command{
		initCommand, importCommand, validateCommand, resolveCommand, compileCommand, diffCommand, credentialsCommand, kubeconfigCommand,
		artifactsCommand, explainCommand, schemaCommand, graphCommand, completionCommand, versionCommand,
	}
}

func main() {
	collectSeldom()
	code, err := limit.UnderCap(func(stderr *os.File) int { return run(console{os.Stdout, stderr}, os.Args[1:]) })
	if err != nil {
		code = exitStatus(console{os.Stdout, os.Stderr}, "kac", err)
	}
	os.Exit(code)
}

func run(c console, args []string) int {
	// The signal would end a command between two of its steps, with a folder locked and files staged.
	signal.Ignore(syscall.SIGPIPE)
	output := &watchedOutput{to: c.stdout}
	name, err := dispatch(console{output, c.stderr}, args)
	code := exitStatus(c, name, err)
	if errors.Is(errors.Join(output.lost, err), syscall.EPIPE) {
		return int(exitClosedPipe)
	}
	if output.lost != nil {
		c.warn("%s: cannot write to standard output: %v\n", name, output.lost)
		return int(exitFailure)
	}
	return code
}

// exitStatus reports a command's error, unless the command has.
func exitStatus(c console, name string, err error) int {
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err == nil {
		return 0
	}
	c.warn("%s: %v\n", name, err)
	if _, ok := errors.AsType[usageError](err); ok {
		c.warn("Run '%s --help' for usage.\n", name)
		return int(exitUsage)
	}
	return int(exitFailure)
}

// dispatch runs the command that args name, and returns the name to report its error under.
func dispatch(c console, args []string) (string, error) {
	if len(args) == 0 {
		c.warn("%s", overview())
		return "kac", exitUsage
	}
	switch args[0] {
	case "help", "-h", "--help":
		if len(args) == 1 {
			c.say("%s", overview())
			return "kac", nil
		}
		args = []string{args[1], "--help"}
	case "--version":
		args = []string{"version"}
	case "__complete":
		c.say("%s\n", strings.Join(complete(args[1:]), "\n"))
		return "kac", nil
	}
	i := slices.IndexFunc(commands, func(cmd command) bool { return cmd.name == args[0] })
	if i < 0 {
		return "kac", unknownName("unknown command", args[0], commandNames())
	}
	cmd := commands[i]
	flags, act := cmd.flags()
	err := flags.Parse(args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		c.say("%s", cmd.help(flags))
		err = nil
	case err != nil:
		err = usageError(err.Error())
	default:
		err = act(c, flags.Args())
	}
	return "kac " + cmd.name, err
}

func (cmd command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags, cmd.setup(flags)
}

func unknownName(complaint, name string, known []string) error {
	message := fmt.Sprintf("%s %q", complaint, name)
	if nearest, ok := text.Nearest(name, known); ok {
		message += fmt.Sprintf("; did you mean %q?", nearest)
	}
	return usageError(message)
}

func commandNames() []string {
	var names []string
	for _, cmd := range commands {
		names = append(names, cmd.name)
	}
	return names
}

func overview() string {
	var b strings.Builder
	b.WriteString("kac compiles a Kubernetes cluster on AWS into the files that deploy it. It never touches AWS.\n\n")
	b.WriteString("Usage: kac COMMAND [ARGUMENTS]\n\nCommands:\n")
	for _, cmd := range commands {
		fmt.Fprintf(&b, "  %-12s %s\n", cmd.name, cmd.summary)
	}
	b.WriteString("\nExit codes: 0 success, 1 bad input or failure, 2 usage, 3 differences, 4 destructive differences.\n")
	b.WriteString("Run 'kac COMMAND --help' for a command's flags.\n")
	return b.String()
}

func (cmd command) help(flags *pflag.FlagSet) string {
	help := strings.TrimSpace("Usage: kac "+cmd.name+" "+cmd.arguments) + "\n\n" + cmd.summary + ".\n"
	if cmd.details != "" {
		help += "\n" + strings.Trim(cmd.details, "\n") + "\n"
	}
	if flags.HasFlags() {
		const switchValues = "[=true|false]" // pflag prints this after each switch, and it helps nobody, as none is on by default.
		help += "\nFlags:\n" + strings.ReplaceAll(flags.FlagUsages(), switchValues, strings.Repeat(" ", len(switchValues)))
	}
	return help
}
