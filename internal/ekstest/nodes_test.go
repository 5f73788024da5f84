package ekstest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/clustertest"
)

func TestPrefixesRaiseMaxPods(t *testing.T) {
	prefixes := func(value string) string {
		return base + `eks: addons: "vpc-cni": configuration: env: ENABLE_PREFIX_DELEGATION: "` + value + "\"\n"
	}
	for pool, want := range map[string]string{
		`managed: false, instanceType: "m5.large"`:                      "110",
		`managed: false, instanceType: "m5.8xlarge"`:                    "250",
		`managed: false, instanceType: "t3.micro"`:                      "34", // two interfaces of two addresses
		`managed: false, instanceType: "m4.large"`:                      "20", // Xen takes no prefixes
		`managed: false, instanceTypes: ["m5.8xlarge", "m5.large"]`:     "110",
		`managed: false, kubelet: config: maxPods: 40`:                  "40",
		`imageID: "ami-0a1b2c3d4e5f60718", instanceType: "m5.12xlarge"`: "250",
		`managed: true`: "null", // EKS sets it
	} {
		input := prefixes("true") + `nodePools: a: {` + pool + "}\n"
		nodeConfig, _ := amazonLinux(t, clustertest.MustCompile(t, input), "a")
		nodeConfig.at("kubelet", "config", "maxPods").is(want)
		bottlerocket(t, clustertest.MustCompile(t, input+`machines: os: "bottlerocket"`), "a").at("kubernetes", "max-pods").is(want)
	}

	const own = `nodePools: [_]: managed: false, nodePools: {a: kubelet: flags: "max-pods": "40", b: {os: "bottlerocket", bottlerocket: kubernetes: "max-pods": 40}, c: {}}`
	b := clustertest.MustCompile(t, prefixes("true")+own)
	nodeConfig, _ := amazonLinux(t, b, "a")
	nodeConfig.holds("maxPods", false)
	bottlerocket(t, b, "b").at("kubernetes", "max-pods").is("40")
	nodeConfig, _ = amazonLinux(t, clustertest.MustCompile(t, prefixes("false")+own), "c")
	nodeConfig.holds("maxPods", false)
}

func TestEachKindOfNodeHasAStorageClass(t *testing.T) {
	const auto = `ebs.csi.eks.amazonaws.com [{"matchLabelExpressions":[{"key":"eks.amazonaws.com/compute-type","values":["auto"]}]}]`
	for input, want := range map[string][]string{
		`nodePools: a: {}`:  {"gp3 true ebs.csi.aws.com null"},
		`eks: autoMode: {}`: {"gp3 true " + auto, "gp3-auto false " + auto},
		`nodePools: a: {}, eks: autoMode: {}`: {
			`gp3 true ebs.csi.aws.com [{"matchLabelExpressions":[{"key":"topology.ebs.csi.aws.com/zone","values":["us-west-2a","us-west-2b"]}]}]`, "gp3-auto false " + auto,
		},
	} {
		var got []string
		classes := yaml.NewDecoder(strings.NewReader(string(mustCompile(t, base+"addons: ebsCSI: {}\n"+input).Files["addons/ebs-storage-class.yaml"])))
		for class := (doc{t: t}); classes.Decode(&class.value) == nil; class.value = nil {
			isDefault := class.at("metadata", "annotations", "storageclass.kubernetes.io/is-default-class").value
			got = append(got, fmt.Sprintf("%s %s %s %s", class.at("metadata", "name").value, isDefault, class.at("provisioner").value, class.at("allowedTopologies")))
		}
		doc{t, got}.is(doc{t, want}.String())
	}
}

// The forms are those that "Customize managed nodes with launch templates" in EKS's user guide lists as unsupported.
func TestTOMLThatEKSMerges(t *testing.T) {
	const own = `{
		"motd": "It's \"ours\".\nKeep out.\n",
		"kernel": {"sysctl": {"net.core.somaxconn": "4096"}, "modules": {"a.b": {"allowed": false, "c.d": {"e": ["'\"a"]}}}},
		"dns": {"search-list": ["\"a\"", "b"]},
		"ntp": {"a.b": [{"c.d": 1}]}
	}`
	const pool = `os: "bottlerocket", labels: "node.kubernetes.io/a": "b", kubelet: config: evictionHard: "memory.available": "5%", bottlerocket: ` + own
	b := mustCompile(t, base+`nodePools: {merged: {`+pool+`}, plain: {managed: false, `+pool+`}}`)
	for what, form := range map[string]string{"a quoted key in a header": `(?m)^\[.*['"]`, "an escaped quote": `\\"`, "a key in single quotes": `' = `} {
		if text := userData(t, b, "merged"); regexp.MustCompile(form).MatchString(text) {
			t.Errorf("there is %s in\n%s", what, text)
		}
	}
	merged, plain := bottlerocket(t, b, "merged"), bottlerocket(t, b, "plain")
	for _, path := range []string{"motd", "kernel", "dns", "ntp", "kubernetes node-labels", "kubernetes eviction-hard"} {
		merged.at(strings.Fields(path)...).is(plain.at(strings.Fields(path)...).String())
	}

	for setting, at := range map[string]string{
		`kernel: sysctl: "a\"b": "c"`: `kernel.sysctl."a\"b"`,
		`ntp: options: [1, 0.5]`:      "ntp.options",
		`ntp: options: ["a", {b: 1}]`: "ntp.options",
		`motd: "\"a\" 'b'"`:           "motd",
	} {
		input := base + `nodePools: p: {os: "bottlerocket", bottlerocket: ` + setting + "}\n"
		if _, faults := clustertest.Compile(t, input); len(faults) != 1 || !strings.HasPrefix(faults[0].Summary(), "nodePools.p.bottlerocket."+at+": EKS merges") {
			t.Errorf("%s gives %s", setting, faults)
		}
		mustCompile(t, input+"nodePools: p: managed: false")
	}
}
