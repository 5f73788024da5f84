package acceptance

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/emit/diff"
	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/pipeline"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema"
)

const fuzzedCluster = `"name": "demo", "region": "us-west-2", "network": {"zones": ["us-west-2a", "us-west-2b"]}, "nodePools": {"a": {"count": 2}}`

// innerLanguages are the fields that kac takes apart further than the schema does. TEXT stands for a text, and JSON for any value.
var innerLanguages = []struct{ fields, seed string }{
	{`"kubernetes": {"version": "1.36.8"}, "machines": {"butane": TEXT}`,
		"storage:\n  files:\n    - {path: /etc/a, contents: {inline: &c a}}\n    - {path: /etc/b, contents: {inline: *c}}\nsystemd:\n  units:\n    - {name: a.service, contents: \"[Service]\\nExecStart=/bin/true\"}"},
	{`"kubernetes": {"version": "1.36.8", "coreDNS": {"corefile": TEXT}}`, ".:53 {\n  health\n  ready\n  kubernetes cluster.local\n  forward . /etc/resolv.conf\n}\n"},
	{`"kubernetes": {"version": "1.36.8", "apiServer": {"flags": JSON}}`, `{"event-ttl": "1h", "runtime-config": "api/all=true", "enable-admission-plugins": "AlwaysPullImages"}`},
	{`"kubernetes": {"version": "1.36.8", "audit": {"policy": JSON}}`, `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata", "resources": [{"group": ""}]}]}`},
	{`"kubernetes": {"version": "1.36.8"}, "machines": {"kubelet": JSON}`,
		`{"flags": {"v": "2"}, "config": {"reservedSystemCPUs": "0", "evictionHard": {"memory.available": "5%"}, "kubeReserved": {"memory": "1.5Gi"}}}`},
	{`"kubernetes": {"version": "1.36.8"}, "overrides": JSON`, `{"pool-a": {"Group": {"Properties": {"MaxInstanceLifetime": 2592000}, "Metadata": {"a": {"Ref": "AWS::Region"}}}}}`},
	{`"kubernetes": {"version": "1.36.8"}, "plugins": {"p": {"manifests": {"m": {"yaml": {"contents": TEXT}}}}}`,
		"---\napiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: a, labels: &l {a: b}}\nspec: {template: {spec: {nodeSelector: *l, containers: [{image: a, ports: [{hostPort: 80}]}]}}}"},
	{`"kubernetes": {"version": "1.36"}, "eks": {}, "addons": {"karpenter": JSON}`,
		`{"nodePools": {"default": {"template": {"spec": {"requirements": [{"key": "kubernetes.io/arch", "operator": "In", "values": ["arm64"]}]}}}}}`},
}

// checkOutcome wants a result or an error, and faults that can be shown.
func checkOutcome(t *testing.T, made bool, faults diag.List) {
	t.Helper()
	if made == faults.HasErrors() {
		t.Errorf("there is a result: %v, with\n%s", made, faults)
	}
	for _, d := range faults {
		if d.Message == "" || d.Position.File == "" || strings.Contains(d.Message, "cannot be evaluated: runtime error") {
			t.Errorf("a fault has no place or no words, or is a panic: %+v", d)
		}
	}
}

func withInnerText(field uint8, text string) []byte {
	fields := innerLanguages[int(field)%len(innerLanguages)].fields
	quoted, _ := json.Marshal(text)
	return []byte("{" + fuzzedCluster + ", " + strings.NewReplacer("TEXT", string(quoted), "JSON", text).Replace(fields) + "}")
}

func FuzzInnerLanguages(f *testing.F) {
	for i, language := range innerLanguages {
		if b, faults := clustertest.CompilePaths(clustertest.Save(f, "cluster.json", withInnerText(uint8(i), language.seed))); b == nil {
			f.Fatalf("a seed that is refused reaches little:\n%s", faults)
		}
		f.Add(uint8(i), language.seed)
	}
	f.Fuzz(func(t *testing.T, field uint8, text string) {
		b, faults := clustertest.CompilePaths(clustertest.Save(t, "cluster.json", withInnerText(field, text)))
		checkOutcome(t, b != nil, faults)
	})
}

func FuzzPolicy(f *testing.F) {
	f.Add("cluster: etcd: count: >=3\ncluster: tags?: owner!: string")
	f.Add(`stacks: [_]: Resources: [_]: {Type: string, if Type == "AWS::EC2::Volume" {Properties: Encrypted: true}}`)
	f.Add("import \"list\"\nlet zones = cluster.network.zones\n_a: true & list.Contains(zones, \"a\")\nfor name, p in cluster.nodePools {cluster: nodePools: (name): spot?: _|_}")
	input := schema.Input{Paths: []string{clustertest.Save(f, "cluster.json", withInnerText(2, "{}"))}}
	f.Fuzz(func(t *testing.T, policy string) {
		job := pipeline.Job{Input: input, Policies: []string{clustertest.Save(t, "policy.cue", []byte(policy))}}
		passed, faults, _ := pipeline.Run(job, func(pipeline.Cluster) bool { return true })
		// The cluster goes on past a broken policy, so a result may come with errors.
		checkOutcome(t, passed[0] && !faults.HasErrors(), faults)
	})
}

// FuzzDiff edits a file of a bundle and mends its hash, as a newer or an older kac might have written it.
func FuzzDiff(f *testing.F) {
	original, faults := clustertest.CompilePaths(clustertest.Save(f, "cluster.json", withInnerText(6, innerLanguages[6].seed)))
	if original == nil {
		f.Fatal(faults)
	}
	save := func(t testing.TB, files map[string][]byte) string {
		dir, b := t.TempDir(), bundle.New(original.Manifest, files)
		files["manifest.json"], _ = json.Marshal(b.Manifest)
		root, err := os.OpenRoot(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = root.Close() }()
		for name, contents := range files {
			if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, contents, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	names, before := sorted.Keys(original.Files), save(f, maps.Clone(original.Files))
	for i, name := range names {
		f.Add(uint8(i), uint32(len(original.Files[name])/2), uint8(1), []byte("0"))
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint32, cut uint8, added []byte) {
		name, files := names[int(file)%len(names)], maps.Clone(original.Files)
		old := files[name]
		start := int(at) % len(old)
		files[name] = slices.Concat(old[:start], added, old[min(start+int(cut), len(old)):])
		report, err := diff.Compare(before, save(t, files))
		if err != nil && !strings.Contains(err.Error(), "kac did not write this") || err == nil && (!json.Valid([]byte(report.JSON())) || report.Text(false) == "" || report.Markdown() == "") {
			t.Errorf("with %s edited there is no report, or the error %v", name, err)
		}
	})
}
