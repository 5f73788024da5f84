package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/pipeline"
)

const (
	// limitsHead has six lines. Beside it is the file "large", of 15 MiB.
	limitsHead = `@extern(embed)
package limits
import ("list", "strings")
_s: "x" * 100000
_n: {for n in [30, 150, 300, 700] {"\(n)": list.Range(0, n, 1)}}
_base: {name: *"demo" | _, region: "us-west-2", kubernetes: version: *"1.36.8" | _, network: zones: ["us-west-2a", strings.ToLower("us-west-2b")], ...}
`
	oneCluster = "\n_base"
	eksCluster = oneCluster + "\neks: {}, kubernetes: version: \"1.36\", nodePools: general: count: 2"
	manyFiles  = `files: {for i in _n."700" {"/etc/f\(i)": contents: _s}}`
	largeFile  = `files: "/etc/large": source: "large"`
	manyPools  = "\n" + `nodePools: {for i in _n."30" {"p\(i)": count: 1}}`
)

func saveBesideLargeFile(t testing.TB, input string) string {
	name := clustertest.Save(t, "cluster.cue", []byte(limitsHead+input))
	large := filepath.Join(filepath.Dir(name), "large")
	for name, size := range map[string]int{large: 0, large + ".txt": 100000} {
		if err := os.WriteFile(name, []byte(strings.Repeat("x", size)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(large, 15<<20); err != nil {
		t.Fatal(err)
	}
	return name
}

// wantRefusal wants all the parts that " ... " separates, in their order.
func wantRefusal(t *testing.T, name, want string) {
	t.Helper()
	_, faults := clustertest.CompilePaths(name)
	rest := faults.String()
	for part := range strings.SplitSeq(want, " ... ") {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found || !faults.HasErrors() {
			t.Fatalf("want an error with %q in:\n%.3000s", part, faults)
		}
	}
}

func TestWhatExpandsIsRefusedByName(t *testing.T) {
	const (
		size   = "the cluster expands to at least 67 MiB, over the limit of 64 MiB"
		copies = "with a copy for each pool and host, the cluster expands past the limit of 256 MiB"
		spelt  = "cluster.cue:7: ... this expands past the memory limit of 256 MiB"
	)
	aliased := func(head, line string) string {
		return `"` + head + `\n" + strings.Join([for i in _n."700" {"` + line + `\n"}], "")`
	}
	fleet := func(body string) string {
		return `clusters: {for i in _n."30" {"c\(i)": _base & {name: "c\(i)", ` + body + `}}}`
	}
	const threeFiles = `files: {for name in ["a", "b", "c"] {"/etc/\(name)": source: "large"}}`
	for name, test := range map[string][2]string{
		"references": {"machines: " + manyFiles + oneCluster, `cluster.cue:7:11: error: machines.files: ` + size + ` ... "/etc/f100" (98 KiB) ... and 697 more`},
		"base64":     {"machines: " + strings.Replace(manyFiles, "contents", "base64", 1) + oneCluster, "machines.files: " + size},
		"embedded":   {"machines: " + strings.Replace(manyFiles, "_s", "_e", 1) + "\n_e: _ @embed(file=large.txt, type=text)" + oneCluster, "machines.files: " + size},
		"sources":    {`etcd: files: {for i in _n."30" {"/etc/f\(i)": source: "large"}}` + oneCluster, `etcd.files: the cluster expands to at least 450 MiB ... (15 MiB)`},
		"keys":       {`machines: kubelet: config: a: [for i in _n."700" {(_s): 1}]` + oneCluster, "machines.kubelet.config.a: " + size},
		"override":   {`overrides: assets: Bucket: Metadata: a: [for i in _n."700" {_s}]` + oneCluster, "overrides.assets.Bucket.Metadata.a: " + size},
		"plugin":     {"plugins: p: roles: etcd: " + manyFiles + oneCluster, "cluster.cue:7:26: error: plugins.p.roles.etcd.files: " + size},
		"plugins": {`plugins: {for i in _n."30" {"p\(i)": settings: {for j in _n."30" {"s\(j)": _s}}}}` + oneCluster,
			"error: plugins: the cluster expands ... from plugins: p0 (2932 KiB)"},
		"aliases in Butane": {"machines: butane: " + aliased(`storage:\n files:\n - {path: /a, contents: {inline: &c \(_s)}}`, ` - {path: /a\(i), contents: {inline: *c}}`) + oneCluster,
			"machines.butane: " + size},
		"aliases in a manifest": {"plugins: p: manifests: m: yaml: contents: " + aliased(`a: &c \(_s)`, `a\(i): *c`) + oneCluster,
			"aliases expand the manifest past the limit of 16 MiB; most of that is *c, first on its line 2"},
		"a dense manifest": {`plugins: p: manifests: m: yaml: contents: "a: [" + "1,1," * 500001 + "]"` + oneCluster, "lines and commas are over the limit of 1000000"},

		"pools on EKS":       {"machines: " + largeFile + manyPools + eksCluster, "cluster.cue:7:1: error: machines: " + copies + ` ... 31 times ... 15 MiB from machines.files."/etc/large".source`},
		"pools":              {`machines: kubelet: config: a: [for i in _n."150" {_s}]` + manyPools + oneCluster, "machines: " + copies + " ... from machines.kubelet.config.a"},
		"hosts":              {`staticWorkers: w: {hosts: [for i in _n."30" {privateAddress: "10.0.0.\(i+9)"}], ` + largeFile + "}" + oneCluster, "staticWorkers.w: " + copies},
		"a plugin's workers": {"plugins: p: roles: workers: " + largeFile + manyPools + eksCluster, "plugins.p.roles.workers: " + copies},
		"a plugin's pools": {`plugins: p: stacks: pools: resources: Q: {Type: "AWS::SQS::Queue", Metadata: a: [for i in _n."150" {_s}]}` + manyPools + oneCluster,
			"plugins.p.stacks.pools: " + copies},

		"a fleet":            {fleet("machines: " + threeFiles), "cluster.cue:7:1: ... the fleet expands to 1350 MiB, over the limit of 1024 MiB ... (45 MiB) and 27 more"},
		"a fleet's plugins":  {fleet("plugins: p: roles: workers: " + threeFiles), "the fleet expands to 1350 MiB"},
		"a fleet's clusters": {fleet("machines: " + manyFiles), "clusters.c0.machines.files: " + size},

		"a product":      {`tags: a: ("x" * 100000) * 100000` + oneCluster, spelt},
		"a repeat":       {`tags: a: strings.Repeat(_s + _s, 100_000)` + oneCluster, spelt},
		"a list":         {`_l: list.Repeat(list.Repeat([1], 100000), 100000)` + oneCluster, spelt},
		"a range":        {`_l: list.Range(0, 1000 * 1000000, 1)` + oneCluster, spelt},
		"a text's cycle": {`_a: _b + "a", _b: _a * 2, tags: a: _a` + oneCluster, "error"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, saveBesideLargeFile(t, test[0]), test[1]) })
	}

	t.Run("aliases in YAML", func(t *testing.T) {
		input := "machines:\n  files:\n    /a: &f {contents: " + strings.Repeat("x", 100000) + "}\n"
		for i := range 1000 {
			input += fmt.Sprintf("    /f%d: *f\n", i)
		}
		wantRefusal(t, clustertest.Save(t, "cluster.yaml", []byte(input)), "cluster.yaml:4:10: ... past the limit of 64 MiB ... *f, which is used 1000 times")
	})
}

func TestWhatIsLargeButWithinTheLimitsIsTaken(t *testing.T) {
	for name, input := range map[string]string{
		"nearly all that a cluster may have": `machines: files: {for i in list.Range(0, 660, 1) {"/etc/f\(i)": contents: _s}}` + oneCluster,
		"pools that share a file":            "machines: " + largeFile + manyPools + oneCluster,
		"one large cluster in a fleet":       `clusters: {for i in _n."150" {"c\(i)": _base & {name: "c\(i)"}}}, clusters: c0: machines: ` + largeFile,
		"a range that starts late":           `_from: len(_s) * 100000, _l: list.Range(_from, 10000000002, 1), tags: a: "\(len(_l))"` + oneCluster,
	} {
		if _, faults := clustertest.Run(pipeline.Resolved, saveBesideLargeFile(t, input)); faults.HasErrors() {
			t.Errorf("%s:\n%s", name, faults)
		}
	}
}

// An open struct constrains nothing, so what the roles inherit need not go through CUE, and its limit.
func TestLargeFilesInAnOpenStructAreTaken(t *testing.T) {
	input := `machines: files: {for name in ["a", "b", "c", "d"] {"/etc/\(name)": source: "large"}}` + oneCluster
	if _, faults := clustertest.Run(pipeline.Planned, saveBesideLargeFile(t, input)); faults.HasErrors() {
		t.Error(faults)
	}
}

func BenchmarkLargeFiles(b *testing.B) {
	for _, system := range []string{"flatcar", "ubuntu"} {
		b.Run(system, func(b *testing.B) {
			name := saveBesideLargeFile(b, `machines: {os: "`+system+`", files: {for i in _n."150" {"/etc/f\(i)": contents: _s}}}`+oneCluster)
			b.ReportAllocs()
			for b.Loop() {
				if _, faults := clustertest.CompilePaths(name); faults.HasErrors() {
					b.Fatal(faults)
				}
			}
		})
	}
}

func TestALimitThatManyThingsPassNamesThem(t *testing.T) {
	const (
		accounts  = `serviceAccounts: {for i in _n."700" {"a\(i)": {namespace: "n", statements: s: {actions: ["s3:GetObject"], resources: ["*"]}}}}`
		statement = `{actions: ["s3:GetObject"], resources: ["arn:aws:s3:::" + "b" * (i+1)]}`
		policies  = `iam: managedPolicyARNs: [for i in list.Range(0, %d, 1) {"arn:aws:iam::aws:policy/%s\(i)"}]`
	)
	for name, test := range map[string][2]string{
		"service accounts": {accounts + oneCluster, "200 outputs ... cluster.cue:7:1: note: 700 from serviceAccounts: a0, a1, a10 and 697 more ... " +
			"500 resources ... 700 from serviceAccounts: ... templates of 1000000 bytes ... KiB from serviceAccounts: a100 ("},
		"service accounts on EKS": {accounts + eksCluster, "500 resources ... 1400 from serviceAccounts: a0 (2)"},
		"a plugin's outputs":      {`plugins: p: stacks: network: outputs: {for i in _n."300" {"O\(i)": value: "a"}}` + oneCluster, "200 outputs ... 300 from plugins.p.stacks.network.outputs: O0, O1"},
		"an override":             {`overrides: assets: Bucket: Metadata: a: _s * 11` + oneCluster, "templates of 1000000 bytes ... 1074 KiB from overrides.assets: Bucket"},
		"user data":               {`proxy: {http: "http://p:3128", noProxy: [for i in _n."700" {"a-host-\(i).example.com"}]}` + oneCluster, "controllers: EC2 takes 16384 bytes ... bytes from proxy.noProxy"},
		"user data on EKS": {`machines: files: {for i in _n."30" {"/f\(i)": contents: "x" * (300+i)}}, nodePools: general: bootCommands: ["x" * 5000]` + eksCluster,
			`EC2 takes 16384 bytes ... from machines.files: "/f29" (333 bytes) ... and 27 more ... 5000 bytes from nodePools.general.bootCommands: [0]`},
		"statements": {`controllers: iam: statements: {for i in _n."150" {"s\(i)": ` + statement + "}}" + oneCluster,
			"IAM takes 10240 ... from controllers.iam.statements: s149 ( ... and 147 more ... from addons.cloudController"},
		"overridden statements": {`overrides: "control-plane": ControllerRole: Properties: Policies: [{PolicyName: "p", PolicyDocument: Statement: [for i in _n."150" {Sid: "S\(i)", Effect: "Allow", Action: "s3:*", Resource: "arn:aws:s3:::" + "b" * (i+1)}]}]` + oneCluster,
			"IAM takes 10240 ... bytes for S149 ("},
		"managed policies": {"controllers: " + fmt.Sprintf(policies, 6, "P") + "\nplugins: p: roles: controllers: " + fmt.Sprintf(policies, 5, "Q") + oneCluster,
			"10 managed policies ... 6 from controllers.iam.managedPolicyARNs: P0 ... 5 from plugins.p.roles.controllers.iam.managedPolicyARNs: Q0"},
		"managed policies on EKS": {"nodePools: general: " + fmt.Sprintf(policies, 5, "P") + "\nplugins: p: roles: workers: " + fmt.Sprintf(policies, 4, "Q") + eksCluster,
			"with those that EKS needs this one would have 12 ... 5 from nodePools.general.iam.managedPolicyARNs: P0 ... " +
				"4 from plugins.p.roles.workers.iam.managedPolicyARNs: Q0 ... 3 for AmazonEC2ContainerRegistry ... AmazonEKSWorkerNodePolicy"},
		"large files on EKS": {"machines: " + largeFile + eksCluster, `EC2 takes 16384 bytes ... has at least 15 MiB ... 15 MiB from machines.files: "/etc/large"`},
		"rules": {`controllers: ingress: {for name, n in {web: 40, dns: 25} {(name): {port: n, cidrs: [for i in list.Range(0, n, 1) {"10.\(i).0.0/16"}]}}}` + oneCluster,
			`takes 60 rules ... 65 for "web" (40), "dns" (25)`},
		"tags": {`tags: {for i in _n."30" {"t\(i)": "a"}}, nodePools: a: tags: {for i in _n."30" if i < 25 {"u\(i)": "a"}}` + oneCluster,
			"50 tags on a group ... 30 from tags: t0 ... 25 from nodePools.a.tags: u0"},
		"a stack's tags": {`tags: {for i in _n."30" {"t\(i)": "a"}}, plugins: p: stacks: network: tags: {for i in _n."30" if i < 25 {"u\(i)": "a"}}` + oneCluster,
			"with those of plugins ... 30 from tags: t0 ... 25 from plugins.p.stacks.network.tags: u0"},
		"volumes": {`_v: {for i in _n."30" if i < 6 {"v\(i)": {sizeGiB: 1, mountPath: "/var/v\(i)"}}}, machines: volumes: _v, controllers: volumes: {for k, v in _v {"c\(k)": v}}` + oneCluster,
			"extra volumes ... 6 from controllers.volumes: cv0 ... 6 from machines.volumes: v0"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, saveBesideLargeFile(t, test[0]), test[1]) })
	}
}
