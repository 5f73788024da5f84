package limit

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
)

// stderrVariable marks the second process, and holds the descriptor of the user's standard error.
const stderrVariable = "KAC_CAPPED_STDERR"

// UnderCap runs the program, and returns its exit code. Go cannot recover from an allocation that `ulimit -v` refuses, and
// no sample foresees one. So under such a cap the program runs in a second process, and this one puts its crash in words.
func UnderCap(program func(stderr *os.File) int) (int, error) {
	var allowed syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &allowed); err != nil || allowed.Cur >= math.MaxInt64 {
		return program(os.Stderr), nil
	}
	if descriptor, err := strconv.Atoi(os.Getenv(stderrVariable)); err == nil {
		collectWithin(int64(allowed.Cur))
		return program(os.NewFile(uintptr(descriptor), os.Stderr.Name())), nil
	}
	var crash strings.Builder
	second, err := startAgain(&crash)
	if err != nil {
		return program(os.Stderr), nil // Only the words of a crash are lost.
	}
	if err := second.Wait(); second.ProcessState == nil {
		return 0, err
	}
	if crash.Len() > 0 && regexp.MustCompile("out of memory|cannot allocate memory|pthread_create failed").MatchString(crash.String()) {
		return 0, fmt.Errorf("the input needs more than the memory limit of %d MiB that `ulimit -v` sets; raise it, or make the input smaller", allowed.Cur>>20)
	}
	_, _ = os.Stderr.WriteString(crash.String())
	if status := second.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil // as a shell reports it
	}
	return second.ProcessState.ExitCode(), nil
}

// startAgain starts this program with the same arguments. Only Go's runtime writes to crash.
func startAgain(crash *strings.Builder) (*exec.Cmd, error) {
	stderr, err := syscall.Dup(syscall.Stderr) // A copy is inherited, and takes the place of none that the user passes on.
	if err != nil {
		return nil, err
	}
	defer func() { _ = syscall.Close(stderr) }()
	second := &exec.Cmd{
		Path: "/proc/self/exe", Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: crash,
		// In a build with cgo, glibc would reserve 64 MiB for each thread.
		Env:         append(os.Environ(), "MALLOC_ARENA_MAX=1", stderrVariable+"="+strconv.Itoa(stderr)),
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM},
	}
	return second, second.Start()
}

// collectWithin tells the collector what a cap leaves, as Go reserves over 1 GiB of addresses before it starts.
func collectWithin(allowed int64) {
	var pages int64
	statm, _ := os.ReadFile("/proc/self/statm") // Without it, nothing counts as reserved.
	_, _ = fmt.Sscan(string(statm), &pages)
	left := allowed - pages*int64(os.Getpagesize())
	// The other half is for the gaps that large buffers leave as they grow.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), left/2))
}
