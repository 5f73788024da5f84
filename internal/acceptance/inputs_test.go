package acceptance

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
)

// Property tests are seeded and short, unless the command line says otherwise.
func init() {
	debug.SetGCPercent(800) // thousands of compiles keep almost nothing
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// object is an input, or a part of one, as data.
type object = map[string]any

func parseObject(text string) (o object) {
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		panic(err)
	}
	return o
}

// overlay returns base with more merged over it at every depth. A nil takes a field away.
func overlay(base, more object) object {
	merged := object{}
	maps.Copy(merged, base)
	for name, value := range more {
		switch value := value.(type) {
		case nil:
			delete(merged, name)
		case object:
			below, _ := merged[name].(object)
			merged[name] = overlay(below, value)
		default:
			merged[name] = value
		}
	}
	return merged
}

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// inputFolder is where inputs are saved, beside a file for their `source` fields.
type inputFolder string

func newInputFolder(t testing.TB) inputFolder {
	return inputFolder(filepath.Dir(clustertest.Save(t, "source.yaml", []byte("{apiVersion: v1, kind: Namespace, metadata: {name: c}}\n"))))
}

// save takes a pattern as os.CreateTemp does.
func (f inputFolder) save(pattern, text string) string {
	file, err := os.CreateTemp(string(f), pattern)
	if err == nil {
		_, err = file.WriteString(text)
	}
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		panic(err)
	}
	return file.Name()
}

func (f inputFolder) compile(input object) (*bundle.Bundle, diag.List) {
	return clustertest.CompilePaths(f.save("*.json", asJSON(input)))
}

// mode is a kind of cluster with one operating system.
type mode struct {
	name    string
	cluster object
	// first marks one mode of each kind of control plane. The others differ from it only in their machines.
	first bool
}

func (m mode) onEKS() bool { return m.cluster["eks"] != nil }

// clusterFor leaves on the add-on that a field is about, and gives the mode's OS to just the role that it is about.
func (m mode) clusterFor(field diag.Path) object {
	if field[0] == "addons" && field[1] == "cloudController" {
		return overlay(m.cluster, object{"addons": nil})
	}
	system := m.cluster["machines"]
	own := map[string]object{"etcd": {"etcd": system}, "controllers": {"controllers": system}, "nodePools": {"nodePools": object{"x": system}}}
	role := field[0]
	if role == "plugins" && field[2] == "roles" {
		role = strings.Replace(field[3], "workers", "nodePools", 1)
	}
	if own[role] == nil || m.first || m.onEKS() || role == "etcd" && m.cluster["etcd"] == nil {
		return m.cluster
	}
	return overlay(overlay(m.cluster, object{"machines": object{"os": "ubuntu"}}), own[role])
}

func allModes() []mode {
	base := parseObject(`{name: demo, region: us-west-2, kubernetes: {version: 1.36.8}, network: {zones: [us-west-2a, us-west-2b]}, nodePools: {x: {}}}`)
	// What is not under test is the quickest to compile: no add-ons, one etcd member, and first a system without Butane.
	const bare = `network: {cni: none}, addons: {cloudController: {enabled: false}}`
	selfManaged, eks := []string{"ubuntu", "debian", "flatcar", "fcos"}, []string{"al2023", "bottlerocket"}
	var modes []mode
	for _, kind := range []struct {
		name, fields string
		systems      []string
	}{
		{"self-managed", `{etcd: {count: 1}, ` + bare + `}`, selfManaged},
		{"hosts", `{controllers: {hosts: [{privateAddress: 10.0.0.9}]}, apiEndpoints: {x: {existing: {address: lb.example.com}}}, ` + bare + `}`, selfManaged},
		{"eks-managed", `{kubernetes: {version: "1.36"}, eks: {}}`, eks},
		{"eks-self-managed", `{kubernetes: {version: "1.36"}, eks: {}, nodePools: {x: {managed: false}}}`, eks},
		{"eks-existing", `{kubernetes: {version: "1.36"}, eks: {existing: {}}, network: {zones: null, vpcID: vpc-0c0c0c0c, cidr: 10.0.0.0/16, serviceCIDR: 10.3.0.0/16, subnets: {
			private-a: {id: subnet-0c0c0c0a, zone: us-west-2a, cidr: 10.0.64.0/19}, private-b: {id: subnet-0c0c0c0b, zone: us-west-2b, cidr: 10.0.96.0/19},
			public-a: {id: subnet-0c0c0c0c, zone: us-west-2a, cidr: 10.0.128.0/19, kind: public}, public-b: {id: subnet-0c0c0c0d, zone: us-west-2b, cidr: 10.0.160.0/19, kind: public}}}}`, eks[:1]},
	} {
		for i, os := range kind.systems {
			cluster := overlay(overlay(base, parseObject(kind.fields)), object{"machines": object{"os": os}})
			modes = append(modes, mode{kind.name + "-" + os, cluster, i == 0})
		}
	}
	return modes
}

// blames reports whether an error, or a note of one, points at the field, into it, or at a struct that holds it.
func blames(faults diag.List, field diag.Path) bool {
	touches := func(at diag.Path) bool {
		shared := min(len(at), len(field))
		return shared > 0 && slices.Equal(at[:shared], field[:shared])
	}
	return slices.ContainsFunc(faults, func(d *diag.Diagnostic) bool {
		return d.Severity == diag.Error && (touches(d.Path) || slices.ContainsFunc(d.Notes, func(n diag.Note) bool { return touches(n.Path) }))
	})
}
