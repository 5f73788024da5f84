//go:build linux

// Command bench measures kac and AWS CDK as whole processes, and prints the tables of docs/performance.md.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	kac  = flag.String("kac", "bin/kac", "the program to measure")
	cdk  = flag.String("cdk", "", "the folder of the CDK app, with its packages installed")
	runs = flag.Int("runs", 7, "runs of each case, of which the median counts")
)

type cost struct {
	cpu, wall time.Duration
	mebibytes int64
}

func (c cost) String() string {
	return fmt.Sprintf("%.3f | %.3f | %d", c.cpu.Seconds(), c.wall.Seconds(), c.mebibytes)
}

func main() {
	flag.Parse()
	scratch, err := os.MkdirTemp("", "kac-bench")
	check(err)
	defer func() { check(os.RemoveAll(scratch)) }()

	fmt.Println("| Pools | kac CPU s | wall s | MiB | CDK CPU s | wall s | MiB | CDK ÷ kac, CPU |\n|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, pools := range []int{3, 30, 300} {
		// The two take turns, as a virtual machine's speed drifts.
		costs := measure(scratch, *runs, 0, compiler(scratch, cluster(pools)), func(out string) *exec.Cmd {
			cmd := exec.Command("node", filepath.Join(*cdk, "app.js"))
			cmd.Env = append(os.Environ(), fmt.Sprint("N=", pools), "OUT="+out, "LEAN=1", "CDK_VALIDATION=false")
			return cmd
		})
		own, peer := costs[0], costs[1]
		fmt.Printf("| %d | %s | %s | %.1f |\n", pools, own, peer, peer.cpu.Seconds()/own.cpu.Seconds())
	}

	fmt.Println("\n| Input | CPU s | wall s | MiB |\n|---|--:|--:|--:|")
	for _, pools := range []int{100, 1000} {
		fmt.Printf("| %d pools | %s |\n", pools, compile(scratch, cluster(pools), 3))
	}
	for _, kibibytes := range []int{100, 1000} {
		save(scratch, "file", strings.Repeat("fifteen letters\n", kibibytes*64))
		fmt.Printf("| 3 pools and a file of %d KiB | %s |\n", kibibytes, compile(scratch, cluster(3)+`machines: files: "/etc/large": source: "file"`, *runs))
	}
	withPolicy := []string{"--policy", save(scratch, "policy.cue", policy)}
	fmt.Printf("| 30 pools, every add-on and a policy | %s |\n", compile(scratch, everyAddon(30), *runs, withPolicy...))
	fmt.Printf("| The same on EKS, with Karpenter and the device plugins | %s |\n", compile(scratch, everyAddonOnEKS(30), *runs, withPolicy...))
	for _, clusters := range []int{100, 1000} {
		fmt.Printf("| A fleet of %d three-pool clusters | %s |\n", clusters, compile(scratch, fleet(clusters), 3))
	}

	fmt.Println("\n| `kac diff` of | CPU s | wall s | MiB |\n|---|--:|--:|--:|")
	for _, pools := range []int{3, 300} {
		before, after := bundles(scratch, cluster(pools))
		fmt.Printf("| %d pools, upgraded | %s |\n", pools, diff(scratch, before, after, *runs))
	}
	for _, clusters := range []int{30, 300} {
		before, after := bundles(scratch, fleet(clusters))
		fmt.Printf("| A fleet of %d, unchanged | %s |\n", clusters, diff(scratch, before, before, 3))
		fmt.Printf("| A fleet of %d, all upgraded | %s |\n", clusters, diff(scratch, before, after, 3))
	}
}

func save(scratch, name, contents string) string {
	file := filepath.Join(scratch, name)
	check(os.WriteFile(file, []byte(contents), 0o644))
	return file
}

// command starts a program that writes to the folder.
type command func(out string) *exec.Cmd

func compiler(scratch, input string, flags ...string) command {
	file := save(scratch, "cluster.cue", input)
	return func(out string) *exec.Cmd {
		return exec.Command(*kac, append([]string{"compile", file, "-o", out}, flags...)...)
	}
}

func compile(scratch, input string, runs int, flags ...string) cost {
	return measure(scratch, runs, 0, compiler(scratch, input, flags...))[0]
}

// bundles compiles an input and its upgrade, and returns the two folders.
func bundles(scratch, input string) (before, after string) {
	before, after = filepath.Join(scratch, "before"), filepath.Join(scratch, "after")
	for out, input := range map[string]string{before: input, after: upgraded(input)} {
		check(os.RemoveAll(out))
		run(exec.Command(*kac, "compile", save(scratch, "cluster.cue", input), "-o", out), 0)
	}
	return before, after
}

func diff(scratch, before, after string, runs int) cost {
	exit := 3
	if before == after {
		exit = 0
	}
	return measure(scratch, runs, exit, func(string) *exec.Cmd { return exec.Command(*kac, "diff", before, after) })[0]
}

// run ends the benchmark unless the command has that exit code.
func run(cmd *exec.Cmd, exit int) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exit {
		log.Fatalf("%s: %v, want exit code %d\n%s", cmd, err, exit, &complaints)
	}
}

// measure runs the commands in turn, each time with a new output folder, and returns each one's run of median CPU time.
func measure(scratch string, runs, exit int, commands ...command) (medians []cost) {
	costs, out := make([][]cost, len(commands)), filepath.Join(scratch, "out")
	for range runs {
		for i, command := range commands {
			cmd, start := command(out), time.Now()
			run(cmd, exit)
			state := cmd.ProcessState
			costs[i] = append(costs[i], cost{state.UserTime() + state.SystemTime(), time.Since(start), state.SysUsage().(*syscall.Rusage).Maxrss >> 10})
			check(os.RemoveAll(out))
		}
	}
	for _, all := range costs {
		slices.SortFunc(all, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
		medians = append(medians, all[len(all)/2])
	}
	return medians
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
