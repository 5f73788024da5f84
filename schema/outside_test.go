package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "testdata", "outputs", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// loadWith loads c.cue with the outputs in tf.json and stacks.json, in a folder of its own.
func loadWith(t *testing.T, cluster, terraform, stacks string) ([]*spec.Cluster, diag.List) {
	t.Helper()
	t.Chdir(t.TempDir())
	save(t, "c.cue", cluster)
	save(t, "tf.json", terraform)
	in := Input{Paths: []string{"c.cue"}, Terraform: []string{"tf.json"}}
	if stacks != "" {
		save(t, "stacks.json", stacks)
		in.Outputs = []string{"stacks.json"}
	}
	return loadInput(in)
}

func TestReferences(t *testing.T) {
	terraform, stacks := fixture(t, "terraform.json"), fixture(t, "stacks.json")
	for expression, want := range map[string]string{
		`terraform.owner`:             "Zoë",
		`terraform["subnets"].b.kind`: "public",
		`"\(terraform.workers)"`:      "4",
		`terraform.kms_key`:           "",
		`terraform.subnets.a.kind`:    "",
		`*terraform.absent | "none"`:  "none",
		`network.cidr`:                "10.0.0.0/16",
		`outputs.Team`:                "platform",
		`outputs.Bucket`:              "prod-assets",
		`outputs["dev-net"].VPC`:      "vpc-0de00000",
		`"\(len(terraform))"`:         "6",
	} {
		clusters, faults := loadWith(t, leastCUE+"tags: T: "+expression, terraform, stacks)
		if len(faults) > 0 || clusters[0].Tags["T"] != want {
			t.Errorf("%s: want %q, got %v\n%s", expression, want, clusters, faults)
		}
	}
}

func TestBadReferences(t *testing.T) {
	terraform, stacks := fixture(t, "terraform.json"), fixture(t, "stacks.json")
	for line, want := range map[string]string{
		`tags: T: "x\(terraform.subnets.a.idd)"`:            "c.cue:5:34 ... tags.T: terraform.subnets.a.idd is not among ... did you mean terraform.subnets.a.id?",
		`tags: T: terraform.zip`:                            "there are kms_key, owner, subnets, vpc_cidr, vpc_id, workers",
		`tags: T: outputs["\(name)-net"].VPC`:               `outputs["demo-net"] is not among ... outputs["dev-net"]`,
		`tags: {for k, v in terraform.subnet {(k): v.id}}`:  "c.cue:5: ... did you mean terraform.subnets?",
		`if terraform.worker > 1 {tags: T: "many"}`:         "c.cue:5: ... did you mean terraform.workers?",
		`tags: T: outputs.VPC`:                              `several stacks ... outputs["dev-net"].VPC or outputs["prod-net"].VPC`,
		`tags: T: outputs.Bucket & int`:                     "c.cue:5: ... conflicting values",
		`tags: T: terraform.workers`:                        "c.cue:5:10 ... expected text ... tf.json:48:14: note: terraform.workers is set here",
		`tags: T: null`:                                     "found no value",
		`tags: T: terraform.db_password`:                    "c.cue:5:20 ... terraform.db_password is marked sensitive",
		`tags: T: *terraform.db_password | "hides nothing"`: "is marked sensitive",
		`_tf: terraform, tags: T: _tf.db_password`:          "is marked sensitive",
		`tags: T: terraform["db_\("password")"]`:            "is marked sensitive",
	} {
		_, faults := loadWith(t, leastCUE+line, terraform, stacks)
		wantFaults(t, faults, want)
	}
}

func TestOutputsReachImportedPackages(t *testing.T) {
	terraform := fixture(t, "terraform.json")
	enter(t, `
-- cue.mod/module.cue --
module: "example.com/infra"
language: version: "v0.17.0"
-- base/base.cue --
package base
owner: terraform.owner
-- dev/a.cue --
package dev
import "example.com/infra/base"
tags: Owner: base.owner
-- dev/b.cue --
package dev
tags: VPC: terraform.vpc_id
`+leastCUE)
	save(t, "tf.json", terraform)
	clusters, faults := loadInput(Input{Paths: []string{"dev"}, Terraform: []string{"tf.json"}})
	if len(faults) > 0 || fmt.Sprint(clusters[0].Tags) != "map[Owner:Zoë VPC:vpc-0a1b2c3d]" {
		t.Errorf("got %v\n%s", clusters, faults)
	}
}

func TestSeveralTerraformFiles(t *testing.T) {
	enter(t, `
-- a.json --
{"same": {"value": {"k": "v"}}, "differs": {"value": "a"}}
-- b.json --
{"same": {"value": {
  "k": "v"}}, "differs": {"value": "b"}, "own": {"value": "o"}}
`)
	in := Input{Paths: []string{"c.cue"}, Terraform: []string{"a.json", "b.json"}}
	save(t, "c.cue", leastCUE+"tags: {A: terraform.same.k, B: terraform.own}")
	if clusters, faults := loadInput(in); len(faults) > 0 || fmt.Sprint(clusters[0].Tags) != "map[A:v B:o]" {
		t.Errorf("got %v\n%s", clusters, faults)
	}
	save(t, "c.cue", leastCUE+"tags: A: terraform.differs")
	_, faults := loadInput(in)
	wantFaults(t, faults, "terraform.differs has one value in a.json and another in b.json")
}

func TestStacksOfOneName(t *testing.T) {
	stack := func(region, vpc string) string {
		return fmt.Sprintf(`{"StackName": "net", "StackId": "arn:aws:cloudformation:%s:1:stack/net/1", "Outputs": [{"OutputKey": "VPC", "OutputValue": %q}]}`, region, vpc)
	}
	for expression, stacks := range map[string]string{
		`outputs.VPC`:             stack("us-west-2", "old") + stack("us-west-2", "right"),
		`outputs.net[region].VPC`: stack("us-west-2", "right") + stack("eu-west-1", "far"),
	} {
		if clusters, faults := loadWith(t, leastCUE+"tags: T: "+expression, "{}", stacks); len(faults) > 0 || clusters[0].Tags["T"] != "right" {
			t.Errorf("%s: got %v\n%s", expression, clusters, faults)
		}
	}
}

func TestOutputsAsWindowsSavesThem(t *testing.T) {
	terraform, stacks := fixture(t, "terraform.json"), fixture(t, "stacks.json")
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8 with a mark": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16":            unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		saved := func(text string) string {
			encoded, _ := encode(strings.ReplaceAll(text, "\n", "\r\n"))
			return encoded
		}
		clusters, faults := loadWith(t, leastCUE+"tags: T: terraform.owner + outputs.Team", saved(terraform), saved(stacks))
		if len(faults) > 0 || clusters[0].Tags["T"] != "Zoëplatform" {
			t.Errorf("%s: got %v\n%s", name, clusters, faults)
		}
	}
}

// No message quotes a secret, even where it shares its line with the fault.
func TestBadTerraformFiles(t *testing.T) {
	const secret = `"pw": {"value": {"k": "hunter2"}, "sensitive": true}`
	for file, want := range map[string]string{
		"":                      "the file is empty",
		`pw = "hunter2"`:        "without -json",
		`"hunter2"`:             "a single value",
		`["hunter2"]`:           "a single value",
		"PK\x03\x04\x00hunter2": "saved Terraform plan",
		`{"version": 4, "terraform_version": "1.9.0", "outputs": {` + secret + `}}`:                   "a Terraform state",
		`{"format_version": "1.0", "values": {"outputs": {` + secret + `}}}`:                          "a Terraform state",
		`{"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {` + secret + `}}`: "a Terraform plan",
		`{"pw": "hunter2"}`: "tf.json:1:8 ... not one of Terraform's outputs",
		`{"pw": {"value": "hunter2", "sensitive": "true"}}`:                   "must be true or false",
		`{"pw": {"value": "hunter2", "Sensitive": true}}`:                     "only the keys",
		`{"pw": {"sensitive": true, "value": "hunter2", "sensitive": false}}`: "duplicate key",
		"{\n" + secret + `,}`:                 "tf.json:2:54 ... not valid JSON",
		`{` + secret + `, ` + secret + `}`:    "duplicate key",
		`{` + secret + `, "n": {"value": 1}}`: "note: terraform.n is set here",
		`{` + secret + `, "kubeone_hosts": {"sensitive": true, "value": "hunter2"}}`: "kubeone_hosts is marked sensitive",
	} {
		_, faults := loadWith(t, leastCUE+"tags: T: terraform.n", file, "")
		if wantFaults(t, faults, want); strings.Contains(faults.String(), "hunter2") {
			t.Errorf("the secret is in:\n%s", faults)
		}
	}
}

func FuzzTerraform(f *testing.F) {
	f.Add(fixture(f, "kubeone.json"))
	f.Add(fixture(f, "terraform.json"))
	f.Add(`{"kubeone_hosts": {"value": {"control_plane": {"private_address": ["", 1], "kubelet": {"kube_reserved": "a"}}}}}`)
	f.Add(`{"kubeone_workers": {"value": {"a": {"providerSpec": {"taints": [1], "cloudProviderSpec": {"subnetId": []}}}, "A": 1}}}`)
	f.Fuzz(func(t *testing.T, outputs string) {
		const secret = "\U0001F511 not for the fuzzer to guess"
		if rest, ok := strings.CutPrefix(outputs, "{"); ok {
			outputs = `{"key": {"sensitive": true, "value": "` + secret + `"},` + rest
		}
		folder := t.TempDir()
		in := Input{Paths: []string{filepath.Join(folder, "c.cue")}, Terraform: []string{filepath.Join(folder, "tf.json")}}
		save(t, in.Paths[0], `kubernetes: version: "1.36.8"`)
		save(t, in.Terraform[0], outputs)
		_, faults := loadInput(in)
		for _, d := range faults {
			if d.Position.File == "" || strings.Contains(diag.List{d}.String(), secret) || strings.Contains(d.Message, "cannot be evaluated") {
				t.Errorf("%s", diag.List{d})
			}
		}
	})
}
