package acceptance

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue/cuecontext"
	"pgregory.net/rapid"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

func changedFiles(a, b *bundle.Bundle) (changed []string) {
	all := maps.Clone(a.Files)
	maps.Copy(all, b.Files)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !bytes.Equal(a.Files[name], b.Files[name]) {
			changed = append(changed, name)
		}
	}
	return changed
}

// shuffled writes data as JSON, which CUE and YAML read too, with its fields in any order.
func shuffled(t *rapid.T, data any) string {
	var parts []string
	switch data := data.(type) {
	case object:
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(data))).Draw(t, "order") {
			parts = append(parts, asJSON(name)+": "+shuffled(t, data[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, element := range data {
			parts = append(parts, shuffled(t, element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return asJSON(data)
}

func TestFieldOrderAndFormatDoNotMatter(t *testing.T) {
	t.Parallel()
	folder := newInputFolder(t)
	names := []string{"production", "mixed", "addons", "eks", "eks-existing-vpc", "eks-karpenter", "existing-vpc"}
	inputs, bundles := map[string]object{}, map[string]*bundle.Bundle{}
	for _, name := range names {
		text, err := os.ReadFile(root + "/testdata/clusters/" + name + "/cluster.cue")
		var input object
		if err == nil {
			err = cuecontext.New().CompileBytes(text).Decode(&input)
		}
		if err != nil {
			t.Fatal(err)
		}
		inputs[name], bundles[name] = input, clustertest.MustCompile(t, string(text))
	}
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom(names).Draw(r, "cluster")
		b, faults := clustertest.CompilePaths(folder.save(rapid.SampledFrom([]string{"*.cue", "*.yaml", "*.json"}).Draw(r, "format"), shuffled(r, inputs[name])))
		if b == nil {
			r.Fatal(faults)
		}
		if changed := changedFiles(bundles[name], b); changed != nil || asJSON(b.Manifest) != asJSON(bundles[name].Manifest) {
			r.Fatalf("the manifest differs, or %v", changed)
		}
	})
}

// A changed byte of user data replaces machines, so adding, editing or removing a pool must leave all others alone.
func TestPoolEditsAreLocal(t *testing.T) {
	const addons = `addons: {clusterAutoscaler: {}, ebsCSI: {}, efsCSI: {}, loadBalancerController: {}, metricsServer: {}, nodeDrainer: {}}`
	for _, m := range allModes() {
		if !m.first {
			continue
		}
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			folder := newInputFolder(t)
			cluster := overlay(m.cluster, parseObject(`{machines: {files: {/etc/kackey: {contents: shared}}}, nodePools: {a: {min: 1, max: 2}, z: {}}}`))
			if m.cluster["etcd"] != nil || m.onEKS() {
				cluster = overlay(overlay(cluster, object{"addons": nil, "network": object{"cni": nil}}), parseObject(addons))
			}
			without, faults := folder.compile(overlay(cluster, object{"nodePools": object{"x": nil}}))
			if without == nil {
				t.Fatal(faults)
			}
			// The first pool of an OS brings the config that such pools share.
			own := func(name string) bool {
				return name == "plan.json" || strings.Contains(name, "/pool-x.") || strings.HasPrefix(name, "userdata/workers-") && without.Files[name] == nil
			}
			edits := slices.DeleteFunc(allLeaves(t), func(l leaf) bool {
				return l.at[0] != "nodePools" || slices.ContainsFunc(l.steps, func(s sample) bool { return s.Given != nil })
			})
			compiled := 0
			rapid.Check(t, func(r *rapid.T) {
				input := cluster
				for range rapid.IntRange(1, 4).Draw(r, "edits") {
					l := edits[rapid.IntRange(0, 1<<20).Draw(r, "field")%len(edits)]
					input = l.input(input, rapid.SampledFrom(l.values(m.onEKS())).Draw(r, l.name), true)
				}
				pool := asJSON(input["nodePools"].(object)["x"])
				if strings.Contains(pool, `"managed":false`) && strings.Contains(pool, `"roleARN":`) {
					return // An existing role may serve many pools, so its access entry stands beside the cluster.
				}
				if with, _ := folder.compile(input); with != nil {
					compiled++
					if strays := slices.DeleteFunc(changedFiles(without, with), own); len(strays) > 0 {
						r.Fatalf("%v change with the pool %s", strays, pool)
					}
					for _, stack := range without.Manifest.Stacks {
						if !strings.Contains(asJSON(with.Manifest.Stacks), asJSON(stack)) {
							r.Fatalf("the stack %s changes in the manifest", stack.Name)
						}
					}
				}
			})
			if compiled < 5 {
				t.Errorf("only %d edits compile", compiled)
			}
		})
	}
}
