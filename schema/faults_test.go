package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/limit"
)

func TestFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	brackets := strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)
	fleet := "clusters: [_]: {\n" + leastCUE + "}\n"
	for name, test := range map[string][]string{ // the file, its text, and the faults
		"conflict beside other faults": {"c.cue", leastCUE + "etcd: count: 3\netcd: count: 5\netcd: subnet: []",
			"c.cue:6:14: error: etcd.count: conflicting ... c.cue:5:14: note", `c.cue:7:7 ... did you mean "subnets"`},
		"misspelt required field": {"c.cue", strings.Replace(leastCUE, "region", "regoin", 1), `c.cue:2:1 ... did you mean "region"`},
		"missing nested field":    {"c.cue", leastCUE + `nodePools: a: taints: [{key: "k"}]`, "c.cue:5:24: error: nodePools.a.taints[0].effect: required"},
		"wrong level":             {"c.cue", leastCUE + "podCIDR: \"10.9.0.0/16\"\netcd: region: \"x\"", "belongs under network", "belongs at the top"},
		"bad key":                 {"c.cue", leastCUE + `nodePools: My_Pool: {}`, `c.cue:5:12 ... did you mean "my-pool"`},
		"one for a list":          {"c.cue", leastCUE + `etcd: subnets: "a"`, "put it in a list"},
		"quoted number":           {"c.cue", leastCUE + `etcd: count: "3"`, "write 3, without quotes"},
		"octal mode":              {"c.cue", leastCUE + `machines: files: "/a": {contents: "", mode: 0o755}`, `as "0755"`},
		"leading zero":            {"c.cue", leastCUE + `machines: files: "/a": mode: 0644`, `c.cue:5: ... "0644"`},
		"account's leading zero":  {"c.cue", leastCUE + `account: 012345678901`, "c.cue:5: ... account IDs go in quotes"},
		"account with hyphens":    {"c.cue", leastCUE + `account: "1111-2222-3333"`, `did you mean "111122223333"`},
		"contents and source":     {"c.cue", leastCUE + `machines: files: {"/a": {}, "/b": {contents: "", source: "x"}}`, "needs `contents` or `source`", "cannot be used with"},
		"shared value":            {"c.cue", leastCUE + "_p: count: -1\nnodePools: {a: _p, b: _p}", "c.cue:5:12: error: nodePools.a.count ... same goes for nodePools.b.count"},
		"user's bound":            {"c.cue", leastCUE + "#P: count: <5\nnodePools: a: #P & {count: 7}", "c.cue:6:28 ... c.cue:5: ... out of bound"},
		"user's choices":          {"c.cue", leastCUE + "_e: \"a\" | \"b\"\n_e: \"c\"\netcd: count: 0", "c.cue:6:5: error: _e: the value fits none", "etcd.count"},
		"misspelt helper":         {"c.cue", leastCUE + "_team: \"a\"\ntags: a: _taem", "c.cue:6:10 ... did you mean _team"},
		"unset tag":               {"c.cue", leastCUE + "_env: string @tag(env)\nif _env == \"a\" {tags: a: \"b\"}", "c.cue:6:4 ... pass -t env=VALUE"},
		"unset tag for a default": {"c.cue", leastCUE + "network: cidr: string @tag(vpc)", "network.cidr ... pass -t vpc=VALUE"},
		"reference cycle":         {"c.cue", leastCUE + "etcd: count: etcd.count + 1", "c.cue:5: ... cycle"},
		"structural cycle":        {"c.cue", leastCUE + "_a: b: _a", "c.cue:5:1 ... cycle"},
		"syntax":                  {"c.cue", leastCUE + "etcd: {", "c.cue:5:"},
		"hyphen in a name":        {"c.cue", leastCUE + "nodePools: my-pool: count: 2", `c.cue:5: ... in quotes, as "my-pool"`},
		"hash comment":            {"c.cue", leastCUE + "# a comment", "c.cue:5: ... starts with //"},
		"equals sign":             {"c.cue", leastCUE + "etcd: count = 2", "c.cue:5: ... with a colon"},
		"missing import":          {"c.cue", leastCUE + `tags: a: strings.ToUpper("a")`, `add import "strings"`},
		"own label":               {"c.cue", leastCUE + "tags: region: region", `c.cue:5:15 ... "region": region`},
		"helper in texts":         {"c.cue", leastCUE + "_e: \"a\" | \"b\"\n_e: \"c\"\ntags: {a: \"x\\(_e)\", b: \"y\\(_e)\"}", "c.cue:6:5: error: _e: the value fits none"},
		"unset tag in a text":     {"c.cue", leastCUE + "_env: string @tag(env)\ntags: a: \"x\\(_env)\"", "tags.a ... pass -t env=VALUE"},
		"unset tag used twice":    {"c.cue", leastCUE + "_env: string @tag(env)\ntags: {a: \"x\\(_env)\", b: \"y\\(_env)\"}", "tags.a ... same goes for tags.b ... pass -t env=VALUE"},
		"conflict in a text":      {"c.cue", leastCUE + "etcd: count: 1\netcd: count: 3\ntags: a: \"\\(etcd.count)\"", "c.cue:6:14: error: etcd.count: conflicting"},
		"address for a range":     {"c.cue", leastCUE + `apiEndpoints: a: allowedCIDRs: ["203.0.113.7"]`, `did you mean "203.0.113.7/32"`},
		"text for a struct":       {"c.cue", leastCUE + `nodePools: a: taints: ["a=b:NoSchedule"]`, "its fields are key, value, effect"},
		"true for an add-on":      {"c.cue", leastCUE + "addons: ebsCSI: true", "write {enabled: true}"},
		"eksctl's file":           {"c.yaml", "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a}", "c.yaml:1:1 ... eksctl ... kac import"},
		"kube-aws's file":         {"c.yaml", "clusterName: a\nexternalDNSName: a.example.com\nworkerCount: 2", "c.yaml:1:1 ... kube-aws ... kac import"},
		"not a struct":            {"c.yaml", "- a", "c.yaml:1:1 ... expected a struct, found a list"},
		"empty":                   {"c.yaml", "# nothing\n", "c.yaml:1:1 ... kubernetes.version", "name: required", "region: required"},
		"unknown format":          {"c.toml", "", "c.toml: error: the name must end in"},
		"Latin-1":                 {"c.yaml", "name: caf\xe9", "save it as UTF-8"},

		"YAML version":        {"c.yaml", strings.Replace(leastYAML, "1.36.8", "1.40", 1), `c.yaml:3:23 ... as "1.40"`},
		"YAML yes":            {"c.yaml", leastYAML + "nodePools: {a: {spot: yes}}", "write true"},
		"YAML zero":           {"c.yaml", leastYAML + "etcd: {count: 03}", "leading zero"},
		"YAML account":        {"c.yaml", leastYAML + "account: 111122223333", `c.yaml:5:10 ... as "111122223333"`},
		"YAML lost zero":      {"c.yaml", leastYAML + "account: 12345678901", `as "012345678901"`},
		"YAML untyped":        {"c.yaml", leastYAML + "machines: {kubelet: {config: {a: off, b: 0644, c: 'off', d: ['0644', no]}}}", `write false or "off"`, "octal in YAML 1.1", "config.d[1]"},
		"YAML no value":       {"c.yaml", leastYAML + "kmsKeyARN:", "c.yaml:5: ... found no value"},
		"YAML column":         {"c.yaml", leastYAML + "tags: {é: é, b: 1}", `c.yaml:5:19 ... as "1"`},
		"YAML duplicate":      {"c.yaml", leastYAML + "name: demo", `c.yaml:5:1 ... duplicate key "name", first set on line 1`},
		"YAML documents":      {"c.yaml", leastYAML + "---\nname: b", "c.yaml:6:1 ... second YAML document"},
		"YAML tabs":           {"c.yaml", leastYAML + "etcd:\n\tcount: 3", "c.yaml:6:1 ... not tabs"},
		"YAML too far in":     {"c.yaml", leastYAML + "etcd:\n  count: 3\n   os: fcos", "c.yaml:7:1 ... indented too far"},
		"YAML not far enough": {"c.yaml", leastYAML + "etcd:\n  ssh:\n    keyName: a\n   os: fcos", "c.yaml:6:1 ... indented unlike"},
		"YAML bracket":        {"c.yaml", leastYAML + "etcd: {subnets: [}", "c.yaml:5:1 ... not valid YAML"},
		"YAML tag":            {"c.yaml", leastYAML + "tags: {a: !Ref B}", "!Ref"},
		"YAML alias cycle":    {"c.yaml", "a: &a [*a]", "cycle"},
		"JSON duplicate":      {"c.json", "{\"a\": 1,\n\"a\": 1}", "c.json:2:1 ... duplicate key"},
		"JSON comma":          {"c.json", "{\"a\": 1,\n}", "c.json:2:1 ... not valid JSON"},

		"fleet keys":    {"c.cue", fleet + `clusters: {"../x": {}, "nul": {}, "A": {}, "a": {}}`, `clusters."../x" ... folder name`, "clusters.nul", "ignore case"},
		"fleet top":     {"c.cue", fleet + "clusters: a: etcd: count: 0\nregion: \"x\"", "clusters.a.etcd.count", "c.cue:8:1 ... only `clusters`"},
		"fleet empty":   {"c.cue", "clusters: {}", "no clusters"},
		"fleet of list": {"c.yaml", "clusters: [{}]", "c.yaml:1:1 ... under its name"},

		"alias bomb":    {"c.yaml", bomb, "limit of 1000000 values through YAML aliases"},
		"CUE brackets":  {"c.cue", "a: " + brackets, "c.cue:1: ... limit of 100 levels"},
		"YAML brackets": {"c.yaml", "a: " + brackets, "c.yaml:1: ... limit of 100 levels"},
		"JSON brackets": {"c.json", brackets, "c.json:1: ... limit of 100 levels"},
		"large file":    {"c.yaml", strings.Repeat("#", limit.FileBytes+1), "limit of 16 MiB"},
		"pools":         {"c.cue", "import \"list\"\n" + leastCUE + `nodePools: {for i in list.Range(0, 5001, 1) {"p\(i)": {}}}`, "5001 pools are over the limit"},
		"clusters":      {"c.cue", "import \"list\"\n" + `clusters: {for i in list.Range(0, 5001, 1) {"c\(i)": {}}}`, "5001 clusters are over the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, "")
			save(t, test[0], test[1])
			_, faults := loadAll(test[0])
			wantFaults(t, faults, test[2:]...)
		})
	}
}

func TestFaultsOfArguments(t *testing.T) {
	enter(t, "-- a.cue --\n"+leastCUE+"-- b.yaml --\nregion: eu-west-1\n-- t.cue --\n_e: *\"a\" | \"b\" @tag(e)\ntags: e: \"x\\(_e)\"\n-- empty/readme.txt --\n")
	for args, want := range map[string]string{
		"a.cue b.yaml":    "b.yaml:1:9: error: region: conflicting ... a.cue:2:9: note",
		"a.cue env=x":     "no field has the attribute @tag(env)",
		"a.cue t.cue e=c": "t.cue:1: ... _e: the value fits none ... it is set by -t e=c",
		"b.yaml env=x":    "the input has no CUE file",
		"a.cue nothing":   "nothing: error: file does not exist",
		"empty":           "empty: error: the folder has no .cue files",
	} {
		t.Run(args, func(t *testing.T) {
			_, faults := loadAll(strings.Fields(args)...)
			wantFaults(t, faults, want)
		})
	}
}
