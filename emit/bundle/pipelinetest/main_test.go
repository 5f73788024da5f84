//go:build pipeline && linux

// Package pipelinetest runs deploy.sh, unedited, with the real AWS CLI against moto. It needs aws,
// moto_server, jq, curl, openssl, kubectl and ip on the PATH, and root or user namespaces.
package pipelinetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// kacVariable names the binary under test. It is set only inside the namespaces.
const kacVariable = "KAC_PIPELINE_BINARY"

func TestMain(m *testing.M) {
	var err error
	if os.Getenv(kacVariable) == "" {
		err = isolate()
	} else if err = exec.Command("ip", "link", "set", "lo", "up").Run(); err == nil {
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// isolate runs the tests again where there is no network but loopback, and where every process ends with them.
func isolate() error {
	for _, tool := range []string{"aws", "moto_server", "jq", "curl", "openssl", "kubectl", "ip"} {
		if _, err := exec.LookPath(tool); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "kac-pipeline")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	kac := filepath.Join(dir, "kac")
	if output, err := exec.Command("go", "build", "-o", kac, "github.com/kac-project/kac/cmd/kac").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), kacVariable+"="+kac), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		tests.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		tests.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		tests.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return tests.Run()
}

// project is a user's folder, with an AWS account of its own.
type project struct {
	*testing.T
	dir string
	env []string
	aws *account
}

func newProject(t *testing.T) *project {
	// The space is for deploy.sh's quoting.
	p := &project{T: t, dir: filepath.Join(t.TempDir(), "my project"), aws: newAccount(t)}
	p.write("home/.curlrc", fmt.Sprintf("insecure\nconnect-to = \"::%s\"\n", p.aws.publisher.Listener.Addr()))
	p.env = []string{
		"PATH=" + strings.Join([]string{p.path("bin"), filepath.Dir(os.Getenv(kacVariable)), os.Getenv("PATH")}, ":"),
		"HOME=" + p.path("home"), "BASH_COMPAT=32",
		"AWS_ENDPOINT_URL=" + p.aws.front.URL, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing",
		// deploy.sh must depend on neither.
		"AWS_DEFAULT_REGION=eu-north-1", "AWS_DEFAULT_OUTPUT=table",
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, contents string) {
	p.Helper()
	check(p.T, errors.Join(os.MkdirAll(filepath.Dir(p.path(name)), 0o777), os.WriteFile(p.path(name), []byte(contents), 0o700)))
}

func (p *project) read(name string) string {
	p.Helper()
	contents, err := os.ReadFile(p.path(name))
	check(p.T, err)
	return string(contents)
}

// run returns what the command printed, and stops the test unless it exits with that code and prints all of want.
func (p *project) run(code int, command string, want ...string) string {
	p.Helper()
	p.aws.forget()
	shell := exec.Command("sh", "-ec", command)
	shell.Dir, shell.Env = p.dir, p.env
	output, _ := shell.CombinedOutput()
	if got := shell.ProcessState.ExitCode(); got != code {
		p.Fatalf("%s\nexited %d, want %d:\n%s", command, got, code, output)
	}
	for _, text := range want {
		if !strings.Contains(string(output), text) {
			p.Fatalf("%s\ndid not print %q:\n%s", command, text, output)
		}
	}
	p.Logf("$ %s\n%s", command, output)
	return string(output)
}

func (p *project) compile(input string) {
	p.Helper()
	p.write("cluster.cue", input)
	p.run(0, "kac compile cluster.cue -o out")
}

// changed holds the stack operations of the last command against want.
func (p *project) changed(want ...string) {
	p.Helper()
	if got := p.aws.changes(); strings.Join(got, "\n") != strings.Join(want, "\n") {
		p.Fatalf("the stack operations were %q, want %q", got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
