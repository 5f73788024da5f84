//go:build judges

package acceptance

import (
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

// judge runs an outside checker, which must exit 0. A missing one fails the test.
func judge(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

// saved writes the bundle's files that match a pattern, and returns their paths.
func saved(t *testing.T, b *bundle.Bundle, pattern string) []string {
	var files []string
	for name, contents := range b.Files {
		if ok, _ := path.Match(pattern, name); ok {
			files = append(files, clustertest.Save(t, path.Base(name), contents))
		}
	}
	return files
}

// onMachines returns, by config, a file that machines get.
func onMachines(t *testing.T, b *bundle.Bundle, file string) map[string]string {
	found := map[string]string{}
	for name := range b.Files {
		if config, ok := strings.CutPrefix(name, "userdata/"); ok && b.Manifest.EKS == nil {
			if contents, has := clustertest.Machine(t, b, config)[file]; has {
				found[config] = contents
			}
		}
	}
	return found
}

// cfn-lint exits non-zero on warnings too.
func TestJudgeCfnLint(t *testing.T) {
	lint := func(t *testing.T, b *bundle.Bundle) {
		judge(t, "cfn-lint", append([]string{"--regions", b.Manifest.Region, "--template"}, saved(t, b, "cloudformation/*")...)...)
	}
	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) { lint(t, b) })
	for _, region := range []string{"cn-north-1", "us-gov-west-1"} {
		lint(t, clustertest.MustCompile(t, `name: "far", region: "`+region+`", kubernetes: version: "1.36.8"
			network: zones: [region + "a", region + "b"], machines: os: "ubuntu", nodePools: general: count: 2`))
	}
}

// The validator only warns of unknown keys, so it must say nothing at all.
func TestJudgeIgnition(t *testing.T) {
	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) {
		files := saved(t, b, "userdata/*.ign")
		for _, stub := range stubs(t, b) {
			if strings.HasPrefix(stub, "{") {
				files = append(files, clustertest.Save(t, "stub.ign", []byte(stub)))
			}
		}
		for _, file := range files {
			if said := judge(t, "ignition-validate", file); said != "" {
				t.Errorf("%s: %s", filepath.Base(file), said)
			}
		}
	})
}

func TestJudgeCloudInit(t *testing.T) {
	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) {
		for name, contents := range b.Files {
			if !strings.HasPrefix(string(contents), "#cloud-config") {
				continue
			}
			if said := judge(t, "cloud-init", "schema", "--config-file", clustertest.Save(t, "config.yaml", contents)); !strings.Contains(said, "Valid") {
				t.Errorf("%s: %s", name, said)
			}
			// cloud-init passes a misspelt key at the top.
			for line := range strings.Lines(string(contents)) {
				key, _, _ := strings.Cut(line, ":")
				if !strings.ContainsAny(line[:1], " #\n") && !slices.Contains([]string{"merge_how", "ssh_authorized_keys", "write_files", "runcmd"}, key) {
					t.Errorf("%s has the key %s", name, key)
				}
			}
		}
	})
}

// This kubeadm is 1.34, and refuses a later version by number. Later ones judge in compiler/internal/settings.
func TestJudgeKubeadm(t *testing.T) {
	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) {
		for config, kubeadm := range onMachines(t, b, "/etc/kac/kubeadm.yaml") {
			whole := kubeadm + "---\n" + onMachines(t, b, "/etc/kac/kubelet.yaml")[config]
			said := judge(t, "unshare", "--net", "--map-root-user", "sh", "-ec",
				// kubeadm asks the routing table for the machine's address.
				`ip link add own type veth; ip address add 192.0.2.2/24 dev own; ip link set own up; ip link set veth0 up; ip route add default via 192.0.2.1
				kubeadm config validate --config "$0"`, clustertest.Save(t, "kubeadm.yaml", []byte(whole)))
			if !strings.HasSuffix(said, "ok\n") || strings.Contains(said, "unknown field") {
				t.Errorf("%s: %s", config, said)
			}
		}
	})
}

func TestJudgeShellcheck(t *testing.T) {
	scripts := strings.Fields(judge(t, "git", "-C", root, "grep", "-lE", "^#!/(usr/bin/env |bin/)(ba)?sh$|^# shellcheck shell=", "--", ":!*.go", ":!*.md", ":!*.txtar", ":!*.cue", ":!*.yaml",
		":!emit/bundle/deploy/", ":!*.sh.d/*")) // the golden bundles hold those parts as a whole
	if len(scripts) < 20 {
		t.Fatalf("found only %v", scripts)
	}
	for i := range scripts {
		scripts[i] = filepath.Join(root, scripts[i])
	}
	judge(t, "shellcheck", scripts...)

	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) {
		for _, stub := range stubs(t, b) {
			if script, ok := strings.CutPrefix(stub, "#cloud-boothook\n"); ok {
				// Its settings come from a file, and its libraries' headers follow code.
				judge(t, "shellcheck", "--exclude", "SC1091,SC2034,SC2153", clustertest.Save(t, "stub.sh", []byte(script)))
			}
		}
	})
}

func TestJudgeKubectlLoadsTheKubeconfig(t *testing.T) {
	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) {
		server := judge(t, "kubectl", "config", "view", "--kubeconfig", saved(t, b, "kubeconfig")[0], "--output", "jsonpath={.clusters[0].cluster.server}")
		if !strings.HasPrefix(server, "https://") {
			t.Errorf("the server is %q", server)
		}
	})
}
