package supply

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kac-project/kac/testdata/lab/internal/shell"
)

// programs are built from Go modules. `go install` refuses modules with replace lines, so a
// throwaway module requires them.
type programs struct {
	name     string
	modules  []string          // with their versions
	packages map[string]string // by the name of the program
	main     string            // the source of the package "."
	without  []string          // makes that source the first module's main.go, less the lines that hold these
	ldflags  string
	cgo      bool
}

var etcdPrograms = programs{
	name:    "etcd",
	modules: []string{"go.etcd.io/etcd/server/v3@v" + Etcd, "go.etcd.io/etcd/etcdctl/v3@v" + Etcd, "go.etcd.io/etcd/etcdutl/v3@v" + Etcd},
	packages: map[string]string{
		"etcd":    "go.etcd.io/etcd/server/v3",
		"etcdctl": "go.etcd.io/etcd/etcdctl/v3",
		"etcdutl": "go.etcd.io/etcd/etcdutl/v3",
	},
}

const containerdModule = "github.com/containerd/containerd/v2"

var containerdPrograms = programs{
	name:    "containerd",
	modules: []string{containerdModule + "@v" + Containerd},
	packages: map[string]string{
		"containerd":              containerdModule + "/cmd/containerd",
		"containerd-shim-runc-v2": containerdModule + "/cmd/containerd-shim-runc-v2",
		"ctr":                     containerdModule + "/cmd/ctr",
	},
}

// The backends that are left out need another cloud's SDK and cgo. kac uses VXLAN.
var flannelPrograms = programs{
	name:     "flannel",
	modules:  []string{"github.com/flannel-io/flannel@v" + flannel},
	packages: map[string]string{"flanneld": "."},
	without:  []string{"pkg/backend/tencentvpc", "pkg/backend/udp"},
}

// The whole of CoreDNS would link three clouds' SDKs. These are the plugins of kubeadm's Corefile.
var coreDNSPrograms = programs{
	name:     "coredns",
	modules:  []string{"github.com/coredns/coredns@v" + coreDNS},
	packages: map[string]string{"coredns": "."},
	main: `package main

import (
	"github.com/coredns/coredns/coremain"
	_ "github.com/coredns/coredns/plugin/cache"
	_ "github.com/coredns/coredns/plugin/errors"
	_ "github.com/coredns/coredns/plugin/forward"
	_ "github.com/coredns/coredns/plugin/health"
	_ "github.com/coredns/coredns/plugin/kubernetes"
	_ "github.com/coredns/coredns/plugin/loadbalance"
	_ "github.com/coredns/coredns/plugin/loop"
	_ "github.com/coredns/coredns/plugin/metrics"
	_ "github.com/coredns/coredns/plugin/ready"
	_ "github.com/coredns/coredns/plugin/reload"
)

func main() { coremain.Run() }
`,
}

const ignitionModule = "github.com/coreos/ignition/v2"

var ignitionPrograms = programs{
	name:     "ignition",
	modules:  []string{ignitionModule + "@v" + ignition},
	packages: map[string]string{"ignition": ignitionModule + "/internal"},
	ldflags:  "-X " + ignitionModule + "/internal/distro.selinuxRelabel=false -X " + ignitionModule + "/internal/version.Raw=v" + ignition,
	cgo:      true,
}

func (c cache) ignition() (string, error) {
	blkid, err := c.unpacked("libblkid-dev")
	if err != nil {
		return "", err
	}
	// The package's link to the shared library dangles here, so the linker takes the static one.
	return c.build(ignitionPrograms, "CGO_CFLAGS=-O2 -I"+blkid+"/usr/include", "CGO_LDFLAGS=-L"+blkid+"/usr/lib/x86_64-linux-gnu")
}

func (c cache) build(p programs, env ...string) (string, error) {
	env = append(env, "GOWORK=off", "CGO_ENABLED=0")
	if p.cgo {
		env = append(env, "CGO_ENABLED=1")
	}
	return c.entry(p.name, p, func(dir string) error {
		module := filepath.Join(dir, "module")
		run := func(args ...string) (string, error) {
			cmd := exec.Command("go", args...)
			cmd.Dir, cmd.Env = module, append(os.Environ(), env...)
			return shell.Output(cmd)
		}
		goMod := "module lab\ngo 1.26.0\n"
		for _, m := range p.modules {
			goMod += "require " + strings.Replace(m, "@", " ", 1) + "\n"
		}
		if err := errors.Join(os.Mkdir(module, 0o755), os.WriteFile(module+"/go.mod", []byte(goMod), 0o644)); err != nil {
			return err
		}
		main := p.main
		if p.without != nil {
			download, err := run("mod", "download", "-json", p.modules[0])
			if err != nil {
				return err
			}
			if main, err = mainWithout(download, p.without); err != nil {
				return err
			}
		}
		if err := os.WriteFile(module+"/main.go", []byte(main), 0o644); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(p.packages)) {
			if _, err := run("build", "-mod=mod", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w "+p.ldflags, "-o", filepath.Join(dir, name), p.packages[name]); err != nil {
				return err
			}
		}
		return os.RemoveAll(module)
	})
}

// mainWithout takes what `go mod download -json` printed.
func mainWithout(download string, imports []string) (string, error) {
	var module struct{ Dir string }
	if err := json.Unmarshal([]byte(download), &module); err != nil {
		return "", err
	}
	source, err := os.ReadFile(filepath.Join(module.Dir, "main.go"))
	lines := slices.DeleteFunc(strings.Split(string(source), "\n"), func(line string) bool {
		return slices.ContainsFunc(imports, func(path string) bool { return strings.Contains(line, path) })
	})
	return strings.Join(lines, "\n"), err
}
