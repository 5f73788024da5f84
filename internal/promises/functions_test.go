package promises

import (
	"strconv"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
	"github.com/kac-project/kac/internal/diag"
)

// holding is a cluster with the value twice in a manifest, beside a stack value, and once in a release's values.
func holding(value string) string {
	return `name: "demo", region: "us-west-2", kubernetes: version: "1.36.8", network: zones: ["us-west-2a", "us-west-2b"]
plugins: p: {
	computed: _
	_value: ` + value + `
	manifests: m: objects: [{apiVersion: "example.com/v1", kind: "Thing", metadata: name: "a", spec: {a: _value, b: [1, _value], c: Ref: "AWS::Region"}}]
	helmReleases: r: {namespace: "n", repository: "https://charts.example.com", chart: "c", version: "1.0.0", values: a: _value}
}`
}

// The released kac wrote every function into the file as it stood.
func TestFunctionsThatAreNoStackValuesStayAsData(t *testing.T) {
	for _, function := range []string{
		`{Ref: "Theirs"}`,
		`{Ref: "AWS::NoValue"}`,
		`{"Fn::GetAtt": ["Theirs", "Arn"]}`,
		`{"Fn::Sub": "${AWS::Region} ${Theirs} ${Ours}"}`,
		`{"Fn::If": ["Big", {Ref: "AWS::Region"}, 1]}`,
		`{"Fn::ImportValue": "demo-network:VCP"}`,
		`{"Fn::GetAZs": ""}`,
		`{"Fn::Join": 1}`,
		`{"Fn::Transform": {Name: "Macro"}}`,
		`{"Fn::Invoke": {Function: "aws:getRegion"}}`,
	} {
		t.Run(function, func(t *testing.T) {
			t.Parallel()
			b, faults := clustertest.Compile(t, holding(function))
			for _, d := range faults {
				if d.Severity != diag.Warning || d.Position.Line == 0 || !strings.Contains(d.Hint, "Kac::Literal") {
					t.Errorf("%+v", *d)
				}
			}
			if b == nil || len(faults) != 3 {
				t.Fatalf("there are %d diagnostics, want a warning for each of the 3 places", len(faults))
			}
			wrapped := clustertest.MustCompile(t, holding(`{"Kac::Literal": `+function+`}`))
			for name, contents := range wrapped.Files {
				if string(b.Files[name]) != string(contents) {
					t.Errorf("%s is not what Kac::Literal gives:\n%s", name, b.Files[name])
				}
			}
			if values := b.Manifest.AddonSet.Values; len(values) != 1 {
				t.Errorf("the stack values are %v, want only the region", values)
			}
		})
	}
}

// The released kac refused computed references in add-ons, so no promise covers these.
func TestAFunctionWithAComputedReferenceMustBeAStackValue(t *testing.T) {
	b, faults := clustertest.Compile(t, holding(`{"Fn::Join": ["", [computed.vpcID, {Ref: "Theirs"}]]}`))
	if b != nil || len(faults) != 1 || faults[0].Position.Line == 0 || !strings.Contains(faults[0].Hint, "Kac::Literal") {
		t.Errorf("the diagnostics are %+v", faults)
	}
}

// The released kac wrote an EKS add-on's configuration as the JSON that it is.
func TestFunctionsThatGiveNoTextStayInAConfiguration(t *testing.T) {
	const cluster = `name: "demo", region: "us-west-2", kubernetes: version: "1.36", network: zones: ["us-west-2a", "us-west-2b"]
		nodePools: a: {}, eks: addons: "kube-proxy": configuration: `
	for configuration, warnings := range map[string]int{
		`{"a":{"Ref":"Theirs"}}`:                              1,
		`{"a":[1,{"Ref":"main"}],"b":{"Ref":"AWS::NoValue"}}`: 2,
		`{"a":{"Fn::Sub":"${One} ${Two}"}}`:                   1,
		`{"a":{"Fn::Split":[",","a,b"]}}`:                     1,
		`{"a":{"Fn::ImportValue":"demo-network:VCP"}}`:        1,
		`{"a":{"Fn::Invoke":{"Ref":"AWS::Region"}}}`:          1,
		`{"Fn::Sub":"{}"}`:                                    0,
	} {
		b, faults := clustertest.Compile(t, cluster+configuration)
		if b == nil || len(faults) != warnings || warnings > 0 && (faults[0].Position.Line != 2 || !strings.Contains(faults[0].Hint, "Kac::Literal")) {
			t.Errorf("%s gives %s, want %d warnings", configuration, faults, warnings)
		} else if template := string(b.Files["cloudformation/control-plane.json"]); !strings.Contains(template, strconv.Quote(configuration)) {
			t.Errorf("%s is not in\n%s", configuration, template)
		}
	}
	b, faults := clustertest.Compile(t, cluster+`a: "Kac::Literal": Ref: "AWS::Region"`)
	if len(faults) > 0 || !strings.Contains(string(b.Files["cloudformation/control-plane.json"]), strconv.Quote(`{"a":{"Ref":"AWS::Region"}}`)) {
		t.Errorf("Kac::Literal gives %s, or does not keep the function", faults)
	}
}
