package schema

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/spec"
)

func clusterWith(tb testing.TB, fields string) *spec.Cluster {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "cluster.cue")
	const base = "name: \"demo\", region: \"us-west-2\", kubernetes: version: \"1.36.8\"\nnetwork: zones: [\"us-west-2a\"]\n"
	if err := os.WriteFile(path, []byte(base+fields), 0o600); err != nil {
		tb.Fatal(err)
	}
	source, faults := Load(Input{Paths: []string{path}})
	if len(faults) > 0 {
		tb.Fatal(faults[0].Message)
	}
	cluster, faults := source.Cluster("")
	if len(faults) > 0 {
		tb.Fatal(faults[0].Path, faults[0].Message)
	}
	return cluster
}

func demoComputed() spec.Computed {
	return spec.Computed{
		Name: "demo", Region: "us-west-2", Partition: "aws", Version: "1.36.8", Minor: 36, VPCID: "vpc-0a1b2c3d", ExistingVPC: true,
		PodCIDR: netip.MustParsePrefix("10.2.0.0/16"), NodePrefixLength: 24, ProxyEnv: map[string]string{},
	}
}

// An add-on's faults would be reported at the user's line, so each must evaluate for every kind of cluster.
func TestEveryAddonEvaluates(t *testing.T) {
	kinds := map[string]func(*spec.Computed){
		"self-managed": func(*spec.Computed) {},
		"EKS":          func(c *spec.Computed) { c.EKS = true },
		"on hosts":     func(c *spec.Computed) { c.ExistingHosts = true },
		"unusual": func(c *spec.Computed) {
			c.Minor, c.NodePrefixLength, c.KMSKeyARN, c.ProxyEnv = 37, 28, "arn:aws:kms:us-west-2:111122223333:key/a", map[string]string{"NO_PROXY": "a"}
		},
	}
	pool := spec.ComputedPool{Name: "a", Max: 2, Labels: map[string]string{"a": "b"}, Taints: []spec.Taint{{Key: "k", Effect: "NoSchedule"}, {Key: "k", Effect: "NoExecute"}}}
	files, _ := addonFiles.ReadDir("addons")
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".cue")
		isCNI := slices.Contains([]string{"flannel", "cilium", "calico", "none"}, name)
		fields := "addons: " + name + ": {}"
		switch {
		case name == "common", name == "charts", name == "devices":
			continue
		case isCNI:
			fields = `network: cni: "` + name + `"`
		}
		for kind, change := range kinds {
			computed := demoComputed()
			change(&computed)
			plugins, faults := clusterWith(t, fields).Input.Plugins(computed)
			on := false
			for _, p := range plugins {
				on = on || p.Name == name
				if p.ForPool != nil {
					_, found := p.ForPool(pool)
					faults = append(faults, found...)
				}
			}
			for _, fault := range faults {
				t.Errorf("%s, %s: %s: %s", name, kind, fault.Path, fault.Message)
			}
			if want := !isCNI || !computed.EKS; on != want {
				t.Errorf("%s, %s: on is %t", name, kind, on)
			}
		}
	}
}

func TestEveryAddonFieldHasAFile(t *testing.T) {
	for _, name := range definitions()["#Addons"].Names() {
		if _, err := addonFiles.ReadFile("addons/" + name + ".cue"); err != nil {
			t.Error(err)
		}
	}
}

func TestPoolsShareAnEvaluationOnlyIfTheyLookAlike(t *testing.T) {
	for _, declared := range []string{"_", "{name: _, max: int}"} {
		cluster := clusterWith(t, `plugins: z: stacks: pools: {pool: `+declared+`, groupTags: id: "\(pool.name)-\(pool.max)"}`)
		plugins, _ := cluster.Input.Plugins(demoComputed())
		for i, name := range []string{"a", "b", "a", "a"} {
			pool := spec.ComputedPool{Name: name, Min: i, Max: i / 3, Labels: map[string]string{}, Taints: []spec.Taint{}}
			hooks, faults := plugins[len(plugins)-1].ForPool(pool)
			if want := fmt.Sprintf("%s-%d", name, pool.Max); len(faults) > 0 || hooks.GroupTags["id"] != want {
				t.Errorf("pool: %s: got %v and %v, want %s", declared, hooks.GroupTags, faults, want)
			}
		}
	}
}

func BenchmarkDefaultAddons(b *testing.B) {
	cluster := clusterWith(b, "")
	for b.Loop() {
		cluster.Input.Plugins(demoComputed())
	}
}

func BenchmarkPoolHooks(b *testing.B) {
	plugins, _ := clusterWith(b, "addons: clusterAutoscaler: {}").Input.Plugins(demoComputed())
	hooks := plugins[slices.IndexFunc(plugins, func(p spec.Plugin) bool { return p.ForPool != nil })].ForPool
	for size := 1; b.Loop(); size++ {
		hooks(spec.ComputedPool{Name: "a", Max: size, Labels: map[string]string{"a": "b"}, Taints: []spec.Taint{}})
	}
}
