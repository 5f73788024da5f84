//go:build judges

package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kac-project/kac/internal/spec"
)

const probeSource = "../../../testdata/upstream"

// upstream is one release of a program, which testdata/upstream is built against.
type upstream struct {
	product, module string
	version         spec.Version
	// gatesOnly is for the minors that only EKS runs.
	gatesOnly bool
}

func kubernetesAt(version spec.Version) upstream {
	return upstream{"kubernetes", "k8s.io/kubernetes", version, version.Minor() < spec.OldestMinor}
}

func etcdAt(version spec.Version) upstream {
	return upstream{product: "etcd", module: "go.etcd.io/etcd/server/v3", version: version}
}

// upstreams are the default releases. The lab builds them too, so that most of the work is in Go's cache.
// The build tag everyrelease adds the rest.
var upstreams = []upstream{
	kubernetesAt(spec.DefaultVersion),
	etcdAt("3.6.17"),
	{product: "containerd", module: "github.com/containerd/containerd/v2", version: "2.3.8"},
}

func (u upstream) String() string { return u.product + "-" + string(u.version) }

func eachUpstream(t *testing.T, judge func(*testing.T, upstream)) {
	for _, u := range upstreams {
		t.Run(u.String(), func(t *testing.T) { judge(t, u) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func output(t *testing.T, folder string, input []byte, command ...string) string {
	t.Helper()
	var said bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = folder, bytes.NewReader(input), &said, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, said.Bytes()[max(0, said.Len()-4000):])
	}
	return string(printed)
}

var built sync.Map

// build returns the program's path. Its folder is kept, so that Go need not link it again.
func (u upstream) build(t *testing.T) string {
	folder := filepath.Join(must(os.UserCacheDir()), "kac", "upstream", u.String())
	if _, done := built.Load(u); done {
		return filepath.Join(folder, "upstream")
	}
	write := func(name, contents string) {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(contents), 0o644))
	}
	must(0, os.RemoveAll(folder+"/source"))
	must(0, os.MkdirAll(folder+"/source", 0o755))
	for _, file := range append(must(filepath.Glob(probeSource+"/*.go")), must(filepath.Glob(probeSource+"/"+u.product+"/*.go"))...) {
		write("source/"+filepath.Base(file), string(must(os.ReadFile(file))))
	}

	// The source is a module of its own. In the main one, its imports would make Go raise other modules' versions above
	// those of the lab's build, and compile everything again. Its name lets it import the program's internal packages.
	name := u.module + "/upstream"
	write("source/go.mod", "module "+name+"\ngo 1.26.0\n")
	goMod := fmt.Sprintf("module judge\ngo 1.26.0\nrequire %s v%s\nrequire %s v0.0.0\nreplace %[3]s => ./source\n", u.module, u.version, name)
	var source struct{ Dir, GoMod string }
	must(0, json.Unmarshal([]byte(output(t, t.TempDir(), nil, "go", "mod", "download", "-json", u.module+"@v"+string(u.version))), &source))
	// Kubernetes names its own modules by folder; they are published as v0.
	for _, match := range regexp.MustCompile(`(\S+) => \./staging`).FindAllStringSubmatch(string(must(os.ReadFile(source.GoMod))), -1) {
		goMod += fmt.Sprintf("replace %s => %[1]s v0%s\n", match[1], u.version[1:])
	}
	write("go.mod", goMod)
	if u.product == "etcd" {
		for _, file := range []string{"config.go", "help.go"} {
			write("source/"+file, strings.Replace(string(must(os.ReadFile(source.Dir+"/etcdmain/"+file))), "package etcdmain", "package main", 1))
		}
	}

	tags := "upstream"
	if u.gatesOnly {
		tags += ",gatesonly"
	}
	// Go's cache is shared with the lab only while the compiler's flags are those of testdata/lab/internal/supply.
	output(t, folder, nil, "go", "build", "-mod=mod", "-gcflags=all=-dwarf=false", "-trimpath", "-buildvcs=false", "-tags", tags,
		"-ldflags", "-s -w -X k8s.io/component-base/version.gitVersion=v"+string(u.version), "-o", "upstream", name)
	built.Store(u, true)
	return filepath.Join(folder, "upstream")
}

// run gives the program a folder and a network of its own.
func (u upstream) run(t *testing.T, verb string, input []byte) []string {
	printed := output(t, t.TempDir(), input, "unshare", "--net", "--map-root-user", u.build(t), verb)
	return strings.Split(strings.TrimSuffix(printed, "\n"), "\n")
}

// question is one start of a program: see testdata/upstream/main.go.
type question struct {
	Program string
	Args    []string
	Config  string
}

// ask returns, for each question, why the program would exit.
func (u upstream) ask(t *testing.T, questions []question) []string {
	var input bytes.Buffer
	for _, q := range questions {
		must(0, json.NewEncoder(&input).Encode(q))
	}
	answers := u.run(t, "judge", input.Bytes())
	if len(answers) != len(questions) {
		t.Fatalf("%d answers to %d questions", len(answers), len(questions))
	}
	return answers
}
