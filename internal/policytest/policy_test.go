// Package policytest tests --policy through the pipeline.
package policytest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/pipeline"
	"github.com/kac-project/kac/schema"
)

const cluster = `name:   "demo"
region: "us-west-2"
kubernetes: version: "1.36.8"
network: zones: ["us-west-2a", "us-west-2b", "us-west-2c"]
tags: team: "platform"
machines: instanceType: "t3.large"
nodePools: a: count: 2
nodePools: b: count: 2
nodePools: c: {min: 1, max: 9, spot: true, instanceTypes: ["m6i.large", "c6i.large"]}
apiEndpoints: open: public: true
plugins: queue: stacks: controlPlane: resources: Queue: {
	Type: "AWS::SQS::Queue"
	Properties: DelaySeconds: 5
}
`

func judge(t testing.TB, input, policy string) diag.List {
	job := pipeline.Job{
		Input:    schema.Input{Paths: []string{clustertest.Save(t, "cluster.cue", []byte(input))}},
		Policies: []string{clustertest.Save(t, "policy.cue", []byte(policy))},
	}
	_, faults, _ := pipeline.Run(job, func(pipeline.Cluster) bool { return true })
	return slices.DeleteFunc(faults, func(d *diag.Diagnostic) bool { return d.Severity == diag.Warning })
}

// line spells a fault with its places, as in "cluster:6 policy:1 path: message (note) (hint)".
func line(d *diag.Diagnostic) string {
	place := func(at diag.Position) string {
		return fmt.Sprintf("%s:%d ", strings.TrimSuffix(filepath.Base(at.File), ".cue"), at.Line)
	}
	places, rest := place(d.Position), d.Summary()
	for _, note := range d.Notes {
		if note.Position.File != "" {
			places += place(note.Position)
		} else {
			rest += " (" + note.Message + ")"
		}
	}
	if d.Hint != "" {
		rest += " (" + d.Hint + ")"
	}
	return places + rest
}

var rawWords = regexp.MustCompile(`disjunction|conflicting values|out of bound|incomplete|_\|_ literal|\$(cluster|plan|stacks)`)

// expect wants one fault for each pattern, in which "..." stands for any text and ends each.
func expect(t *testing.T, faults diag.List, patterns []string) {
	t.Helper()
	var lines []string
	for _, d := range faults {
		lines = append(lines, line(d))
	}
	all := strings.Join(lines, "\n")
	ok := len(lines) == len(patterns) && !rawWords.MatchString(all)
	for _, pattern := range patterns {
		ok = ok && regexp.MustCompile("(?m)^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")).MatchString(all)
	}
	if !ok {
		t.Errorf("got\n%s\nwant\n%s", all, strings.Join(patterns, "\n"))
	}
}

// TestRules runs testdata/rules.txt. A case there is a title after "==", a policy, and a line after "!" for each fault.
func TestRules(t *testing.T) {
	for _, each := range strings.Split("\n"+read(t, "testdata/rules.txt"), "\n== ")[1:] {
		title, rest, _ := strings.Cut(each, "\n")
		parts := strings.Split(strings.TrimSpace(rest), "\n! ")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			expect(t, judge(t, cluster, parts[0]), parts[1:])
			if !strings.HasPrefix(title, "only") && title != "broken syntax" {
				// A cycle of references makes the survey give up and feed CUE everything, which must change no verdict.
				expect(t, judge(t, cluster, parts[0]+"\n_cycle: _cycle"), parts[1:])
			}
		})
	}
}

func read(t testing.TB, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func documented(t testing.TB, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(read(t, "../../docs/policies.md"), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestDocumentedPolicies(t *testing.T) {
	production, policies := read(t, "../../testdata/clusters/production/cluster.cue"), documented(t, "cue policy")
	for _, policy := range policies {
		expect(t, judge(t, production, policy), nil)
	}
	for _, c := range []struct {
		policy         int
		old, new, want string
	}{
		{0, "count:        5", "count:        1", "etcd.count: 1 breaks"},
		{0, "count: 3,", "count: 2,", "controllers.count: 2 breaks"},
		{0, `, "eu-central-1c"`, "", "network.zones: ...list.MinItems(3)"},
		{0, `team: "platform", `, "", "tags.team: the policy requires"},
		{0, `allowedCIDRs: ["203.0.113.0/24"]`, "", `apiEndpoints.default.allowedCIDRs[0]: "0.0.0.0/0" breaks`},
		{0, "machines: {", `machines: {ssh: {keyName: "k", allowedCIDRs: ["10.0.0.0/8"]}`, "allowedCIDRs: use Session Manager, not SSH"},
		{0, "general: {", "general: {spot: true", "nodePools.general.spot: true breaks"},
		{0, "max:  40", "max:  51", "plan.nodePools.batch.max: 51 breaks"},
		{0, "etcd: {", `plugins: p: stacks: etcd: resources: V: {Type: "AWS::EC2::Volume", Properties: {AvailabilityZone: "eu-central-1a", Size: 1}}` + "\netcd: {",
			"stacks.etcd.Resources.V.Properties.Encrypted: the policy asks for true"},
		{1, "c6i.2xlarge", "c5.2xlarge", "nodePools.batch.instanceTypes[1]: use a current instance family"},
		{1, "eu-central-1", "us-east-2", "region: "},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			expect(t, judge(t, strings.ReplaceAll(production, c.old, c.new), policies[c.policy]), []string{"cluster:... policy:..." + c.want})
		})
	}
}

func TestDocumentedMessage(t *testing.T) {
	input := strings.Replace(read(t, "../../testdata/clusters/production/cluster.cue"), "count:        5", "count:        1", 1)
	got := regexp.MustCompile(`\S*[/\\]`).ReplaceAllString(judge(t, input, documented(t, "cue policy")[0]).String(), "")
	if got = strings.ReplaceAll(got, "policy.cue", "production.cue"); got != documented(t, "text")[0] {
		t.Errorf("docs/policies.md should show\n%s", got)
	}
}

func BenchmarkPools300(b *testing.B) {
	input, _, _ := strings.Cut(cluster, "nodePools")
	input += "network: podCIDR: \"100.64.0.0/12\"\ncontrollers: count: 3\napiEndpoints: default: public: false\n"
	for i := range 300 {
		input += fmt.Sprintf("nodePools: p%d: {min: 1, max: %d}\n", i, 1+i%9)
	}
	job := pipeline.Job{Input: schema.Input{Paths: []string{clustertest.Save(b, "cluster.cue", []byte(input))}}}
	for _, policies := range [][]string{nil, {clustertest.Save(b, "policy.cue", []byte(documented(b, "cue policy")[0]))}} {
		b.Run(fmt.Sprintf("policies=%d", len(policies)), func(b *testing.B) {
			job.Policies = policies
			b.ReportAllocs()
			for b.Loop() {
				if _, faults, _ := pipeline.Run(job, func(pipeline.Cluster) bool { return true }); faults.HasErrors() {
					b.Fatal(faults)
				}
			}
		})
	}
}

func TestPoliciesAsPeopleSaveThem(t *testing.T) {
	const policy = "package company\n\nimport \"strings\"\n\n// A comment.\ncluster: name: strings.MinRunes(5) | error(\"\"\"\n\ttoo short\n\t\"\"\")\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(policy)
	for _, saved := range []string{policy, "\uFEFF" + policy, strings.ReplaceAll(policy, "\n", "\r\n"), strings.ReplaceAll(policy, "\n", "\r"), wide} {
		expect(t, judge(t, cluster, saved), []string{"cluster:1 policy:6 name: too short"})
	}
}

func TestPoliciesSeeOverrides(t *testing.T) {
	t.Parallel()
	const overridden = cluster + `overrides: "pool-a": Group: Properties: {
	MaxInstanceLifetime: 2592000
}`
	expect(t, judge(t, overridden, `stacks: "pool-a": Resources: Group: Properties: MaxInstanceLifetime!: >=86400`), nil)
	expect(t, judge(t, overridden, `stacks: "pool-a": Resources: Group: Properties: {MaxInstanceLifetime: <=86400, MaxSize: "1"}`), []string{
		"cluster:16 policy:1 stacks.pool-a.Resources.Group.Properties.MaxInstanceLifetime: 2592000 breaks",
		"cluster:7 policy:1 stacks.pool-a.Resources.Group.Properties.MaxSize",
	})
	expect(t, judge(t, overridden, `cluster: overrides?: _|_`), []string{"cluster:15 policy:1 overrides"})
	expect(t, judge(t, cluster, `cluster: overrides?: _|_`), nil)
}

func TestPolicyNamesAPluginsStack(t *testing.T) {
	const queue = cluster + `plugins: p: stacks: own: resources: Queue: {Type: "AWS::SQS::Queue", Properties: DelaySeconds: 5}` + "\n"
	for _, key := range []string{`"plugin-p"`, `[=~"^plugin-"]`} {
		rule := `stacks: ` + key + `: Resources: Queue: Properties: DelaySeconds: `
		expect(t, judge(t, queue, rule+`5`), nil)
		expect(t, judge(t, queue, rule+`<5`), []string{"...DelaySeconds"})
	}
}
