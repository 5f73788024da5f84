package cfncheck

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
)

// newStack parses a stack of the cluster "c". It always has the bucket B and the parameter Image.
// The resource R is the user's, written at the field r.
func newStack(t testing.TB, base, resources string, dependsOn ...string) *cfn.Stack {
	t.Helper()
	s := &cfn.Stack{Name: "c-" + base, Base: base, At: diag.At(base), DependsOn: dependsOn, Template: cfn.Template{
		Resources:  map[string]*cfn.Resource{"B": {Type: "AWS::S3::Bucket"}},
		Parameters: map[string]cfn.Parameter{"Image": {}},
		Outputs:    map[string]cfn.Output{"Out": {Value: cfn.Ref("B"), Export: &cfn.Export{Name: "c-" + base + ":Out"}}},
	}}
	decoder := json.NewDecoder(strings.NewReader("{" + resources + "}"))
	decoder.UseNumber()
	if err := decoder.Decode(&s.Template.Resources); err != nil {
		t.Fatal(err)
	}
	if r := s.Template.Resources["R"]; r != nil {
		r.At, r.Verbatim = diag.At("r"), true
	}
	return s
}

// using is the resource R with a value at r.Metadata.V.
func using(value string) string {
	return `"R": {"Type": "AWS::SNS::Topic", "Metadata": {"V": ` + value + `}}`
}

func expect(t *testing.T, stacks []*cfn.Stack, want ...string) {
	t.Helper()
	var got []string
	for _, d := range Check(stacks) {
		line := fmt.Sprintf("%s: %s: %s", d.Severity, d.Path, d.Message)
		if d.Hint != "" {
			line += " (" + d.Hint + ")"
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		t.Errorf("got:\n%s\n%s", strings.Join(got, "\n"), diff)
	}
}

func one(s *cfn.Stack) []*cfn.Stack { return []*cfn.Stack{s} }

func TestGoodFunctions(t *testing.T) {
	expect(t, one(newStack(t, "a", `"C": {"Type": "Custom::Thing", "Properties": {"ServiceToken": "t", "Any": true}},`+using(`[
		{"Ref": "B"}, {"Ref": "Image"}, {"Ref": "AWS::Region"}, {"Ref": "plain data", "Other": 1},
		{"Fn::GetAtt": ["B", "Arn"]}, {"Fn::GetAtt": "B.Arn"}, {"Fn::GetAtt": ["C", "Any"]}, {"Fn::GetAtt": ["B", {"Ref": "Image"}]},
		{"Fn::Sub": "${B} ${ B.Arn } ${AWS::Region} ${!HOME} $PATH ${!x:-${B}} ${"},
		{"Fn::Base64": {"Fn::Sub": ["${a.b}", {"a.b": {"Ref": "B"}}]}},
		{"Fn::Join": ["", {"Fn::GetAZs": ""}]}, {"Fn::Select": [1, {"Fn::Split": ["/", {"Ref": "B"}]}]},
		{"Fn::ImportValue": "other:Thing"}, {"Fn::ImportValue": {"Fn::Sub": "c-mine:${Image}"}}]`))))
}

func TestBadFunctions(t *testing.T) {
	for value, want := range map[string]string{
		`{"Ref": "Imag"}`:                               `: the stack c-a has no resource or parameter "Imag" (did you mean "Image"?)`,
		`{"Ref": ["B"]}`:                                `: Ref takes the name of a resource or a parameter`,
		`{"Fn::GetAtt": ["B", "ARN"]}`:                  `: B (AWS::S3::Bucket) has no attribute "ARN" (did you mean "Arn"?)`,
		`{"Fn::GetAtt": "Image.Arn"}`:                   `: the stack c-a has no resource "Image"`,
		`{"Fn::GetAtt": ["B"]}`:                         `: Fn::GetAtt takes [resource, attribute]`,
		`{"Fn::Sub": "${HOME}"}`:                        `: the stack c-a has no resource or parameter "HOME" (write ${!HOME} to keep ${HOME} as text)`,
		`{"Fn::Sub": ["${nme}", {"name": "x"}]}`:        `: the stack c-a has no resource or parameter "nme" (did you mean "name"?)`,
		`{"Fn::Sub": "${B.Arm}"}`:                       `: B (AWS::S3::Bucket) has no attribute "Arm" (did you mean "Arn"?)`,
		`{"Fn::Sub": ["a"]}`:                            `: Fn::Sub takes text, or [text, {variable: value}]`,
		`{"Fn::Join": ["", ["a", {"Ref": "Nothing"}]]}`: `.Fn::Join[1][1]: the stack c-a has no resource or parameter "Nothing"`,
		`{"Fn::Join": ["a", "b"]}`:                      `: Fn::Join takes [separator, list]`,
		`{"Fn::Jion": []}`:                              `: kac does not know the function Fn::Jion (did you mean "Fn::Join"?)`,
		`{"Fn::Sub": "a", "Other": 1}`:                  `: Fn::Sub must be the only field of its object`,
		`{"Fn::If": ["C", 1, 2]}`:                       `: Fn::If needs a condition, and kac's templates have none (decide in CUE, with if)`,
		`{"Fn::ImportValue": {"Ref": "B"}}`:             `.Fn::ImportValue: the name of an import cannot depend on the resource B`,
		`[null]`:                                        `[0]: CloudFormation does not take null (leave it out)`,
	} {
		expect(t, one(newStack(t, "a", using(value))), "error: r.Metadata.V"+want)
	}
}

func TestFaultsPointAtTheUsersField(t *testing.T) {
	const queue = `{"Type": "AWS::SQS::Queue", "Properties": {"QueueNam": "q"}}`
	const fault = `unknown property (did you mean "QueueName"?)`
	s := newStack(t, "a", `"R": `+queue+`, "Derived": `+queue+`, "Plain": `+queue)
	s.Template.Resources["Derived"].At = diag.At("pool")
	s.Template.Resources["B"].Properties = cfn.Object{"Tags": cfn.List(nil)}
	s.Template.Outputs["Bad"] = cfn.Output{Value: cfn.Ref("Nothing"), At: diag.At("out")}
	expect(t, []*cfn.Stack{s, newStack(t, "b", `"R": `+queue)},
		"error: a: resource B.Properties.Tags of c-a: CloudFormation does not take null (leave it out)",
		"error: pool: resource Derived.Properties.QueueNam of c-a: "+fault,
		"error: a: resource Plain.Properties.QueueNam of c-a: "+fault,
		"error: r.Properties.QueueNam: "+fault, // once for both stacks
		`error: out: output Bad.Value of c-a: the stack c-a has no resource or parameter "Nothing"`)
}

func TestResourceFields(t *testing.T) {
	for resource, want := range map[string]string{
		`"Type": "AWS::SQS::Queu"`:                               `warning: r.Type: kac does not know the resource type AWS::SQS::Queu, and cannot check its properties (did you mean "AWS::SQS::Queue"?)`,
		`"Type": "queue"`:                                        `error: r.Type: "queue" is not a resource type, which is written like AWS::S3::Bucket`,
		`"Type": "Custom::Thing"`:                                `error: r.Properties: needs the property ServiceToken`,
		`"Type": "AWS::SQS::Queue", "DependsOn": ["Image"]`:      `error: r.DependsOn: the stack c-a has no resource "Image"`,
		`"Type": "AWS::SQS::Queue", "UpdateReplacePolicy": "No"`: `error: r.UpdateReplacePolicy: "No" is not one of Delete, Retain, Snapshot`,
	} {
		expect(t, one(newStack(t, "a", `"R": {`+resource+`}`)), want)
	}
}

func TestResourceCycles(t *testing.T) {
	expect(t, one(newStack(t, "a", using(`{"Ref": "R"}`))), "error: r: waits for itself: R -> R")
	expect(t, one(newStack(t, "a", using(`{"Fn::Sub": "${B.Arn}"}`)+`, "B": {"Type": "AWS::S3::Bucket", "DependsOn": ["R"]}`)),
		"error: r: waits for itself: R -> B -> R")

	edges := map[string][]string{"a": {"b", "c", "e"}, "b": {"d"}, "c": {"d"}, "e": {"f"}, "f": {"e", "a"}, "g": {"g"}}
	if diff := cmp.Diff([][]string{{"e", "f"}, {"g"}}, cycles(sorted.Keys(edges), edges)); diff != "" {
		t.Error(diff)
	}
}

func TestImports(t *testing.T) {
	for name, want := range map[string]string{
		"c-b:Out":     "",
		"c-a:Out":     "", // through c-b
		"c-mine:Out":  "",
		"c-apart:Out": "imports c-apart:Out, but c-z does not depend on c-apart",
		"c-z:Out":     "the stack c-z cannot import its own export c-z:Out",
		"c-a:Outt":    `the stack c-a has no export c-a:Outt (did you mean "c-a:Out"?)`,
		"c-etcd:Out":  `imports c-etcd:Out, but the cluster has no stack c-etcd (if that is a stack of your own, write the name as {"Fn::Sub": "c-etcd:Out"})`,
	} {
		last := newStack(t, "z", using(`{"Fn::ImportValue": "`+name+`"}`), "c-b")
		last.ForeignImports = []string{"c-mine:Out"}
		if want != "" {
			want = "error: r.Metadata.V: " + want
		}
		expect(t, []*cfn.Stack{newStack(t, "a", ""), newStack(t, "b", "", "c-a"), newStack(t, "apart", ""), last}, want)
	}
}

func TestStackOrder(t *testing.T) {
	expect(t, []*cfn.Stack{newStack(t, "a", "", "c-b"), newStack(t, "b", "", "c-a")},
		"error: a: the stacks wait for each other: c-a -> c-b -> c-a (a stack can import only from those that are deployed before it)")
	expect(t, []*cfn.Stack{newStack(t, "a", "", "c-b"), newStack(t, "b", "", "c-gone")},
		"error: a: the stack c-a depends on c-b, which is deployed after it",
		"error: b: the stack c-b depends on c-gone, which is not one of the cluster's")
}

func TestDuplicates(t *testing.T) {
	a, b := newStack(t, "a", ""), newStack(t, "b", `"Image": {"Type": "AWS::SNS::Topic"}`)
	b.Template.Outputs["Out"].Export.Name = "c-a:Out"
	expect(t, []*cfn.Stack{a, b, a},
		"error: b: output Out of c-b: the export c-a:Out is declared twice",
		"error: a: two stacks would be named c-a",
		"error: b: resource Image of c-b: a parameter of the stack has the same logical ID")
}

func TestLimits(t *testing.T) {
	s := newStack(t, strings.Repeat("a", longestStackName-len("c-")), "")
	s.At = diag.At("a")
	grow := func(extra int) {
		for i := len(s.Template.Resources); i < mostResources+extra; i++ {
			s.Template.Resources[fmt.Sprintf("R%0254d", i)] = &cfn.Resource{Type: "AWS::SNS::Topic"}
		}
		for i := len(s.Template.Outputs); i < mostOutputs+extra; i++ {
			s.Template.Outputs[fmt.Sprint("O", i)] = cfn.Output{Value: "v"}
			s.Template.Parameters[fmt.Sprint("P", i)] = cfn.Parameter{}
		}
	}
	grow(0)
	expect(t, one(s))
	grow(1)
	s.Name += "a"
	expect(t, one(s),
		`error: a: a stack's name is a letter, then letters, digits and hyphens, 128 at most; "`+s.Name+`" is not`,
		"error: a: CloudFormation takes 500 resources in a stack, and "+s.Name+" would have 501",
		"error: a: CloudFormation takes 200 outputs in a stack, and "+s.Name+" would have 201",
		"error: a: CloudFormation takes 200 parameters in a stack, and "+s.Name+" would have 201")

	for _, id := range []string{"my-topic", strings.Repeat("A", longestName+1)} {
		expect(t, one(newStack(t, "a", `"`+id+`": {"Type": "AWS::SNS::Topic"}`)),
			"error: a: resource "+id+" of c-a: a logical ID is 1 to 255 letters and digits")
	}
}

func BenchmarkCheck300Pools(b *testing.B) {
	statements := strings.Join(slices.Repeat([]string{`{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": [{"Fn::Join": ["", ["arn:", {"Fn::ImportValue": "c-network:Out"}]]}]}`}, 6), ",")
	stacks := one(newStack(b, "network", ""))
	for i := range 300 {
		stacks = append(stacks, newStack(b, fmt.Sprint("pool-", i), `
			"Role": {"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": {}, "Policies": [{"PolicyName": "kac", "PolicyDocument": {"Statement": [`+statements+`]}}]}},
			"Profile": {"Type": "AWS::IAM::InstanceProfile", "Properties": {"Roles": [{"Ref": "Role"}]}},
			"Template": {"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": {
				"ImageId": {"Ref": "Image"}, "InstanceType": "m7g.large", "IamInstanceProfile": {"Arn": {"Fn::GetAtt": ["Profile", "Arn"]}},
				"BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeType": "gp3", "VolumeSize": 50, "Encrypted": true}}],
				"UserData": {"Fn::Base64": {"Fn::Sub": "`+strings.Repeat("text ", 400)+`${AWS::StackName}"}}}}},
			"Group": {"Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": {"MinSize": "1", "MaxSize": "2",
				"VPCZoneIdentifier": [{"Fn::ImportValue": "c-network:Out"}], "Tags": [{"Key": "Name", "Value": "pool", "PropagateAtLaunch": true}],
				"LaunchTemplate": {"LaunchTemplateId": {"Ref": "Template"}, "Version": {"Fn::GetAtt": ["Template", "LatestVersionNumber"]}}}}`, "c-network"))
	}
	for b.Loop() {
		if faults := Check(stacks); len(faults) > 0 {
			b.Fatal(faults[0].Message)
		}
	}
}
