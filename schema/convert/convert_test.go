package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/kac-project/kac/internal/diag"
)

// These tests are about reading and writing. Those that compile the result are in cmd/kac.

const (
	kubeAWSBase = "clusterName: a\nexternalDNSName: a.example.com\nregion: us-west-2\navailabilityZone: us-west-2a\n"
	eksctlBase  = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a, region: us-west-2}\n\n"
)

func importText(text string) (*Result, diag.List) {
	return Import(Input{Name: "in.yaml", Data: []byte(text), Compile: func([]byte) diag.List { return nil }})
}

func lookup(result *Result, path string) cue.Value {
	return cuecontext.New().CompileBytes(result.CUE).LookupPath(cue.ParsePath(path))
}

func fixtures(t testing.TB) map[string]string {
	names, _ := filepath.Glob("../../testdata/import/*")
	texts := map[string]string{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(name)] = string(data)
	}
	if len(texts) == 0 {
		t.Fatal("no fixtures")
	}
	return texts
}

func TestYAMLAsTheToolsReadIt(t *testing.T) {
	const file = "controller:\n  customFiles:\n  - {path: /x, content: x, permissions: %s}\n"
	for _, c := range []struct{ name, text, path, want, says string }{
		{"yes is true", kubeAWSBase + "useCalico: Yes\n", "network.cni", `"calico"`, ""},
		{"off is false", kubeAWSBase + "mapPublicIPs: off\n", `network.subnets."private-a".kind`, `"private"`, ""},
		{"kube-aws keeps text", kubeAWSBase + "stackTags: {a: no, b: 010, c: 1.10, d: 2016-12-01}\n", "tags", `{"a":"no","b":"010","c":"1.10","d":"2016-12-01"}`, ""},
		{"eksctl types text", eksctlBase + "nodeGroups: [{name: a, tags: {a: no, b: 010}}]\n", "nodePools.a.tags", `{"a":"false","b":"8"}`, `eksctl reads 010 without quotes as "8"`},
		{"a version is as written", strings.Replace(eksctlBase, "}", ", version: 1.40}", 1), "kubernetes.version", `"1.40"`, ""},
		{"eksctl ignores case", eksctlBase + "nodegroups: [{Name: a, instancetype: c5.large}]\n", "nodePools.a.instanceType", `"c5.large"`, ""},
		{"octal mode", kubeAWSBase + fmt.Sprintf(file, "0640"), `controllers.files."/x".mode`, `"0640"`, ""},
		{"decimal mode", kubeAWSBase + fmt.Sprintf(file, "493"), `controllers.files."/x".mode`, `"0755"`, ""},
		{"decimal mode that looks octal", kubeAWSBase + fmt.Sprintf(file, "420"), `controllers.files."/x".mode`, `"0644"`, "this is decimal"},
		{"mode without its zero", kubeAWSBase + fmt.Sprintf(file, "644"), `controllers.files."/x".mode`, `"0644"`, "which is the mode 01204"},
		{"null sections", kubeAWSBase + "worker:\nexperimental: ~\nsubnets:\nworkerCount: null\n", "nodePools.workers.count", "1", ""},
		{"the later key wins", kubeAWSBase + "workerCount: 2\nworkerCount: 3\n", "nodePools.workers.count", "3", "in.yaml:6:1: warning: workerCount: the key is set twice"},
		{"repeated mappings merge", kubeAWSBase + "stackTags: {a: b}\nstackTags: {c: d}\n", "tags", `{"a":"b","c":"d"}`, "set twice"},
		{"own keys beat merged ones", eksctlBase + "nodeGroups:\n- &a {name: a, volumeSize: 30}\n- {name: b, <<: *a}\n", "nodePools.b.rootVolume.sizeGiB", "30", ""},
		{"the first merge wins", kubeAWSBase + "x: [&a {k: a}, &b {k: b, l: b}]\nstackTags: {<<: [*a, *b]}\n", "tags", `{"k":"a","l":"b"}`, ""},
		{"empty documents", "---\n# none\n---\n" + kubeAWSBase + "...\n---\n", "name", `"a"`, ""},
		{"another kind of document", "kind: Namespace\n---\n" + eksctlBase, "name", `"a"`, "in.yaml:1:1: warning: this document describes no cluster"},
		{"a second cluster", kubeAWSBase + "---\n" + eksctlBase, "etcd.count", "1", "import it with --cluster 2"},
		{"a misspelt key", kubeAWSBase + "workerCont: 3\n", "nodePools.workers.count", "1", `did you mean "workerCount"?`},
		{"a key too high", kubeAWSBase + "nodeDrainer: {enabled: true}\n", "name", `"a"`, "did you mean experimental.nodeDrainer?"},
		{"a key too deep", eksctlBase + "nodeGroups: [{name: a, ssh: {volumeSize: 9}}]\n", "name", `"a"`, "did you mean nodeGroups[0].volumeSize?"},
		{"JSON's escapes", `{"clusterName": "a", "externalDNSName": "a", "region": "us-west-2", "stackTags": {"a": "\ud83d\ude00 \/ \\/"}}`, "tags.a", `"😀 / \\/"`, ""},
		{"labels that CUE reserves", kubeAWSBase + "stackTags: {if: a, _b: b, '#c': c, 1: d}\n", "tags", `{"if":"a","_b":"b","#c":"c","1":"d"}`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, report := importText(c.text)
			if result == nil {
				t.Fatal(report)
			}
			if got, err := lookup(result, c.path).MarshalJSON(); string(got) != c.want {
				t.Errorf("%s is %s (%v), want %s", c.path, got, err, c.want)
			}
			if !strings.Contains(report.String(), c.says) {
				t.Errorf("no %q in:\n%s", c.says, report)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	bomb, mergeBomb := kubeAWSBase+"a0: &a0 [x, x]\n", kubeAWSBase+"a0: &a0 {}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		mergeBomb += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                                  "nothing but comments",
		"clusterName:\u00a0a\nregion: b\n":  "line 1 has a no-break space",
		"```yaml\n" + kubeAWSBase + "```\n": "Markdown fence",
		"- a\n":                             "neither a kube-aws",
		"apiVersion: kops.k8s.io/v1alpha2":  `"kops.k8s.io/v1alpha2"`,
		"clusterName: \xe9":                 "not UTF-8",
		"clusterName: a\nworker:\n\tx: 1":   "spaces, not tabs",
		"clusterName: {{.ClusterName}}":     "in.yaml:1:1: error: clusterName: this is a {{ template }}",
		bomb:                                "aliases expanded",
		mergeBomb:                           "aliases expanded",
		kubeAWSBase + "a: &a [*a]":          "aliases expanded",
		kubeAWSBase + "keyName: !Ref Key":   "the tag !Ref",
		kubeAWSBase + `workerCount: "3"`:    "in.yaml:5:1: error: workerCount: kube-aws takes a whole number",
		kubeAWSBase + "worker: [a]":         "takes a mapping",
		eksctlBase + "kind: ClusterConfig":  "set twice, which eksctl refuses",

		strings.Replace(eksctlBase, "alpha5", "alpha4", 1):             "kac reads eksctl files with apiVersion",
		strings.Replace(kubeAWSBase, "region", "regoin", 1):            `did you mean "region"?`,
		eksctlBase + "vpc:\n  id: ${VPC_ID}":                           "in.yaml:6:3: error: vpc.id: ${VPC_ID} was never filled in",
		eksctlBase + "availabilityZones: [${A}, ${B}]":                 "${A} was never filled in",
		eksctlBase + "nodeGroups:\n- minSize: ${LEAST:-1}":             "${LEAST:-1} was never filled in",
		eksctlBase + "nodeGroups:\n- name: $POOL":                      "$POOL was never filled in",
		eksctlBase + "vpc:\n subnets:\n  public:\n   ${AZ}: {id: s}":   "${AZ} was never filled in",
		eksctlBase + "nodeGroups: [{name: a, taints: {a: 'b:Never'}}]": `not "Never"`,
	} {
		if result, report := importText(text); result != nil || !strings.Contains(report.String(), want) {
			t.Errorf("%.200q: want a refusal with %q, got:\n%.600s", text, want, report)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, text := range fixtures(t) {
		want, _ := importText(text)
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for i, variant := range []string{crlf, strings.ReplaceAll(text, "\n", "\r"), "\uFEFF" + text, little, big, "---\n" + text + "---\n", strings.TrimSpace(text)} {
			if got, report := importText(variant); got == nil || string(got.CUE) != string(want.CUE) {
				t.Errorf("%s, variant %d gives another result:\n%s", name, i, report)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	pieces := []string{"\n", "\t", " ", `"`, `"""`, `\`, `\(x)`, "#", "\r", "%p", "$(a)", "${A}", "{{.Name}}", "é", "\uFEFF", "\x01", "// x"}
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "text"), "")
		result, report := importText(kubeAWSBase + fmt.Sprintf("etcd: {customFiles: [{path: /x, content: %+q}]}", want))
		if result == nil {
			t.Fatal(report)
		}
		if got, err := lookup(result, `etcd.files."/x".contents`).String(); got != want || err != nil {
			t.Fatalf("got %q (%v) from:\n%s", got, err, result.CUE)
		}
	})
}

// TestNothingVanishes changes each value of each fixture in turn. That must change the CUE, or a diagnostic must name the key.
func TestNothingVanishes(t *testing.T) {
	for name, text := range fixtures(t) {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		before, said := importText(text)
		eachScalar(document.Content[0], nil, func(path diag.Path, scalar *yaml.Node) {
			old := scalar.Value
			defer func() { scalar.Value = old }()
			scalar.Value = changed(old)
			edited, err := yaml.Marshal(&document)
			if err != nil {
				t.Fatal(err)
			}
			after, report := importText(string(edited))
			for _, d := range slices.Concat(said, report) {
				if len(d.Path) > 0 && strings.HasPrefix(path.String(), d.Path.String()) {
					return
				}
			}
			// A policy's Version is that of its language.
			if after != nil && string(after.CUE) == string(before.CUE) && path[len(path)-1] != "Version" {
				t.Errorf("%s: %s can change from %q to %q unnoticed", name, path, old, scalar.Value)
			}
		})
	}
}

func changed(value string) string {
	if opposite, ok := map[string]string{"true": "false", "false": "true", "yes": "no", "on": "off"}[value]; ok {
		return opposite
	}
	return strings.Replace(value, ".", "1.", 1) + "1"
}

func eachScalar(n *yaml.Node, path diag.Path, visit func(diag.Path, *yaml.Node)) {
	for i, child := range n.Content {
		if n.Kind == yaml.SequenceNode {
			eachScalar(child, path.Index(i), visit)
		} else if i%2 == 1 {
			eachScalar(child, path.Field(n.Content[i-1].Value), visit)
		}
	}
	if n.Kind == yaml.ScalarNode && n.Value != "" {
		visit(path, n)
	}
}

func FuzzImport(f *testing.F) {
	for _, text := range fixtures(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		result, report := importText(text)
		if (result == nil) != report.HasErrors() {
			t.Fatalf("a result and errors must exclude each other:\n%s", report)
		}
		for _, d := range report {
			if d.Position.File == "" || strings.Contains(d.Message, "%!") && !strings.Contains(text, "%") {
				t.Fatalf("a malformed diagnostic: %+v", d)
			}
		}
		if result == nil {
			return
		}
		if err := cuecontext.New().CompileBytes(result.CUE).Validate(cue.Concrete(true)); err != nil {
			t.Fatalf("%v in:\n%s", err, result.CUE)
		}
		if formatted, _ := format.Source(result.CUE); string(formatted) != string(result.CUE) {
			t.Fatalf("not formatted:\n%s", result.CUE)
		}
	})
}

func TestDenseFilesAreRefusedUnread(t *testing.T) {
	dense := []byte("[" + strings.Repeat("{},", 1_000_001) + "{}]")
	for name, in := range map[string]Input{
		"in.yaml":      {Name: "in.yaml", Data: dense},
		"stack.json":   {Name: "in.yaml", Data: []byte(eksctlBase), Outputs: map[string][]byte{"stack.json": dense}},
		"subnets.json": {Name: "in.yaml", Data: []byte(eksctlBase), Outputs: map[string][]byte{"subnets.json": []byte(`{"Subnets": ` + string(dense) + "}")}},
	} {
		if _, report := Import(in); !strings.Contains(report.String(), name+": error: its lines and commas are over the limit") {
			t.Errorf("%s gives:\n%.300s", name, report)
		}
	}
}

func FuzzSavedOutputs(f *testing.F) {
	f.Add(`{"Subnets": [{"SubnetId": "subnet-0a1b2c3d", "AvailabilityZone": "us-west-2a", "CidrBlock": "10.0.0.0/24"}]}`)
	f.Add(`{"StackName": "eksctl-a-cluster", "Outputs": [{"OutputKey": "VPC", "OutputValue": "vpc-0a1b2c3d"}, {"OutputKey": "SubnetsPrivate", "OutputValue": "subnet-0a1b2c3d,subnet-1a1b2c3d"}]}`)
	f.Fuzz(func(t *testing.T, saved string) {
		result, report := Import(Input{
			Name: "in.yaml", Data: []byte(eksctlBase), Compile: func([]byte) diag.List { return nil },
			Outputs: map[string][]byte{"a.json": []byte(`{"StackName": "eksctl-a-cluster", "Outputs": []}`), "b.json": []byte(saved)},
		})
		if (result == nil) != report.HasErrors() {
			t.Fatalf("a result and errors must exclude each other:\n%s", report)
		}
	})
}
