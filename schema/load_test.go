package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

func dataOf(c *spec.Cluster) map[string]any { return c.Input.(*cluster).data }

func wantGiven(t *testing.T, c *spec.Cluster, want map[string]bool) {
	t.Helper()
	for path, given := range want {
		if c.Input.Given(strings.Fields(path)) != given {
			t.Errorf("Given(%s) = %t", path, !given)
		}
	}
}

func TestDefaultsAndGiven(t *testing.T) {
	enter(t, "-- c.cue --\n"+leastCUE+`
controllers: count: *5 | int
nodePools: a: {taints: [], kubelet: config: {big: 9007199254740993, ratio: 0.50, none: null}}`)
	c := loadSound(t, "c.cue")
	if c.Etcd.Count != 3 || c.Controllers.Count != 5 || c.Network.CIDR.String() != "10.0.0.0/16" || c.Machines.RootVolume.Type != "gp3" {
		t.Errorf("defaults: %+v", c)
	}
	pool := c.NodePools["a"]
	if pool.Taints == nil || pool.Subnets != nil || pool.InstanceType != "" {
		t.Errorf("an empty list is not a missing one, and a pool has no machine defaults: %+v", pool)
	}
	want := spec.Document{"big": json.Number("9007199254740993"), "ratio": json.Number("0.50"), "none": nil}
	if diff := cmp.Diff(want, pool.Kubelet.Config); diff != "" {
		t.Error(diff)
	}
	wantGiven(t, c, map[string]bool{"etcd": false, "controllers count": true, "network zones [0]": true, "network zones [1]": false, "network cidr": false})
}

func TestReferencesSeeDefaults(t *testing.T) {
	body := leastCUE + `
tags: vpc: network.cidr
if network.nat == "perZone" {etcd: count: 5}
`
	enter(t, "-- c.cue --\n"+body+"-- fleet.cue --\nclusters: a: {\n"+body+"}")
	for _, name := range []string{"c.cue", "fleet.cue"} {
		c := loadSound(t, name)
		if c.Tags["vpc"] != "10.0.0.0/16" || c.Etcd.Count != 5 {
			t.Errorf("%s: tags %v, %d members", name, c.Tags, c.Etcd.Count)
		}
		wantGiven(t, c, map[string]bool{"etcd count": true, "etcd dataVolume": false, "controllers": false, "network cidr": false, "machines": false})
	}
}

func TestFormatsAgreeHoweverSaved(t *testing.T) {
	inputs := map[string]string{
		"c.cue": leastCUE + "tags: note: \"é😀/\"\nmachines: files: \"/a\": {mode: \"0600\", contents: \"\"\"\n\tx\n\ty\n\n\t\"\"\"}\nnodePools: {a: {}, b: {min: 1, max: 3}, c: {min: 1, max: 4}}\n",
		"c.yaml": "---\n" + leastYAML + `tags: {note: é😀/}
etcd:
machines:
  securityGroupIDs:
  files:
    /a:
      mode: 0600
      contents: |
        x
        y
nodePools:
  a:
  b: &b {min: 1, max: 3}
  c: {max: 4, <<: *b}
---
`,
		"c.json": `{"$schema": "kac.schema.json", "name": "demo", "region": "us-west-2", "kubernetes": {"version": "1.36.8"},
	"network": {"zones": ["us-west-2a"]}, "tags": {"note": "\u00e9\ud83d\ude00\/"},
	"machines": {"files": {"/a": {"mode": "0600", "contents": "x\ny\n"}}},
	"nodePools": {"a": {}, "b": {"min": 1, "max": 3}, "c": {"min": 1, "max": 4}}}`,
	}
	enter(t, "-- want.cue --\n"+inputs["c.cue"])
	want := dataOf(loadSound(t, "want.cue"))
	for name, text := range inputs {
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for way, saved := range map[string]string{"plain": text, "CRLF": windows, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\ufeff" + text, "UTF-16": wide} {
			save(t, name, saved)
			if diff := cmp.Diff(want, dataOf(loadSound(t, name))); diff != "" {
				t.Errorf("%s, %s: %s", name, way, diff)
			}
		}
	}
}

func TestArgumentsUnify(t *testing.T) {
	enter(t, "-- base.yaml --\n"+leastYAML+`etcd:
-- etcd.json --
{"etcd": {"count": 5}}
-- env/tags.cue --
name: string
_env: string @tag(env)
_size: *1 | int @tag(size,type=int)
tags: env: "\(name)-\(_env)"
controllers: count: _size
-- more.cue --
tags: more: "yes"
-- package/a.cue --
package a
tags: packaged: "a"
-- loose/a.cue --
tags: loose: "a"
-- loose/b.cue --
machines: os: "ubuntu"
`)
	c := loadSound(t, "base.yaml", "etcd.json", "env/tags.cue", "more.cue", "package", "loose", "env=prod", "size=3")
	if c.Etcd.Count != 5 || c.Controllers.Count != 3 || c.Tags["env"] != "demo-prod" || len(c.Tags) != 4 || c.Machines.OS != "ubuntu" {
		t.Errorf("%+v", c)
	}
}

const moduleFile = "-- cue.mod/module.cue --\nmodule: \"example.com/infra\"\nlanguage: version: \"v0.15.0\"\n"

func TestPackageInModule(t *testing.T) {
	enter(t, moduleFile+"-- kac/schema.cue --\n"+Package()+`-- shared/shared.cue --
@extern(embed)
package shared

import "example.com/infra/kac"

motd: _ @embed(file=motd.txt)
#Pool: kac.#NodePool & {spot: true}
-- shared/motd.txt --
welcome
-- prod/a.cue --
package prod

import (
	"example.com/infra/kac"
	"example.com/infra/shared"
)

kac.#Cluster
`+leastCUE+`
machines: files: "/etc/motd": contents: shared.motd
machines: files: "/etc/blob": source: "../shared/blob"
nodePools: a: shared.#Pool & {count: _count}
-- prod/b.cue --
package prod

_count: 4
`)
	const blob = "\xef\xbb\xbfa\r\n\x00\xff"
	save(t, "shared/blob", blob)
	c := loadSound(t, "prod")
	files, pool := c.Machines.Files, c.NodePools["a"]
	if files["/etc/motd"].Contents != "welcome\n" || files["/etc/blob"].Contents != blob || *pool.Count != 4 || !pool.Spot {
		t.Errorf("%q, %+v", files, pool)
	}
	wantGiven(t, c, map[string]bool{"etcd": false, "machines os": false})
}

func TestFilesStayInsideTheRoot(t *testing.T) {
	enter(t, "-- secret.txt --\nsecret\n-- in/c.cue --\n"+leastCUE+`machines: files: {
	"/a": source: "../secret.txt"
	"/b": source: "link.txt"
	"/c": source: "/secret.txt"
	"/d": source: "up/secret.txt"
}
-- in/cue.mod/module.cue --
module: "example.com/in"
language: version: "v0.15.0"
-- in/embed.cue --
@extern(embed)
package p
`+leastCUE+`tags: a: _ @embed(file=link.txt)`)
	for link, target := range map[string]string{"in/link.txt": "../secret.txt", "in/up": ".."} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	_, faults := loadAll("in/c.cue")
	wantFaults(t, faults, "in/c.cue:6:16 ... outside", "in/c.cue:7:16 ... outside", "relative path", "outside")
	_, faults = loadAll("in/embed.cue")
	wantFaults(t, faults, "in/embed.cue:7: ... outside")
}

func TestNoRegistry(t *testing.T) {
	t.Setenv("CUE_REGISTRY", "not a registry")
	enter(t, moduleFile+`deps: "example.com/other@v0": v: "v0.1.0"
-- c.cue --
package p

import "example.com/other"

other
`)
	_, faults := loadAll("c.cue")
	wantFaults(t, faults, "c.cue:3:8 ... kac reads no CUE registry")
}

func TestFleetInParallel(t *testing.T) {
	enter(t, "-- c.cue --\nimport \"list\"\nfor i in list.Range(0, 50, 1) {clusters: \"c\\(i)\": {\n"+leastCUE+`tags: key: "c\(i)"
machines: files: "/a": source: "c.cue"}}`)
	source, faults := Load(Input{Paths: []string{"c.cue"}})
	wantFaults(t, faults)
	if keys := source.Keys(); !source.Fleet() || len(keys) != 50 || !slices.IsSorted(keys) {
		t.Fatal(keys)
	}
	var group sync.WaitGroup
	for _, key := range source.Keys() {
		group.Go(func() {
			c, faults := source.Cluster(key)
			faults.Warnf(diag.At("network", "cidr"), "a default")
			located := source.Locate(key, faults)
			if c.Tags["key"] != key || c.FleetKey != key || !strings.HasPrefix(located.String(), "c.cue:6:1: warning: clusters."+key+".network.cidr") {
				t.Errorf("%s: %v, %s", key, c.Tags, located)
			}
		})
	}
	group.Wait()
}

// shuffled writes data as JSON, which is CUE and YAML too, with its fields in a drawn order.
func shuffled(t *rapid.T, data any) string {
	fields, ok := data.(map[string]any)
	if !ok {
		encoded, _ := json.Marshal(data)
		return string(encoded)
	}
	var parts []string
	for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(fields))).Draw(t, "order") {
		parts = append(parts, fmt.Sprintf("%q: %s", name, shuffled(t, fields[name])))
	}
	return "{" + strings.Join(parts, ",\n ") + "}"
}

func TestFieldOrderDoesNotMatter(t *testing.T) {
	enter(t, "-- want.cue --\n"+leastCUE+`
tags: {a: "1", b: "2", c: "3"}
machines: {files: {"/a": contents: "a", "/b": contents: "b"}, kubelet: config: {x: {p: 1, q: 2}, y: [2, 1]}}
nodePools: {a: {min: 1, max: 2, labels: {k: "v", l: "w"}}, b: {os: "ubuntu", spot: true}}`)
	want := dataOf(loadSound(t, "want.cue"))
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"c.cue", "c.yaml", "c.json"}).Draw(r, "file")
		save(t, name, shuffled(r, want))
		if diff := cmp.Diff(want, dataOf(loadSound(t, name))); diff != "" {
			r.Fatal(diff)
		}
	})
}
