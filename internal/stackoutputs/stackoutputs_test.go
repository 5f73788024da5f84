package stackoutputs

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	outputs = `[{"OutputKey": "ARN", "OutputValue": "arn"}, {"OutputKey": "Endpoint", "OutputValue": "https://right", "Description": "é"}]`
	stack   = `{"StackName": "dev", "StackId": "arn:aws:cloudformation:us-west-2:111122223333:stack/dev/1", "Outputs": ` + outputs + `}`
	decoy   = `{"StackName": "dev", "StackId": "arn:aws:cloudformation:eu-west-1:111122223333:stack/dev/1", "Outputs": [{"OutputKey": "Endpoint", "OutputValue": "wrong"}]}`
	answer  = "{\n\"Stacks\": [\n{\"StackName\": \"bare\"},\n" + stack + ",\n" + decoy + "]}\n"
)

func TestEveryFormGivesTheSameValue(t *testing.T) {
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(answer, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"the whole answer": answer,
		"a list of stacks": "[" + decoy + "," + stack + "]",
		"one stack":        stack,
		"only the outputs": outputs,
		"appended answers": `{"Stacks": []}` + strings.ReplaceAll(answer, "right", "outdated") + answer,
		"byte order mark":  "\ufeff" + answer,
		"PowerShell":       powerShell,
	} {
		stacks, err := Parse([]byte(file))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := Find(stacks, "", "us-west-2", "dev", "Endpoint"); got != "https://right" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		" \n":                          "empty",
		"Stacks:\n- StackName: dev":    "line 1: not JSON",
		"{\n\"Stacks\": [\n,]}":        "line 3: not JSON",
		"{\r\"Stacks\": [\r,]}":        "line 3: not JSON",
		"null":                         "has no Stacks",
		`"text"`:                       "describes no stack",
		`{"vpc_id": {"value": "vpc"}}`: "has no Stacks",
		`{"StackName": "dev", "Outputs": [{"OutputKey": "A"}]}`:                   "lacks its OutputKey or OutputValue",
		`{"StackName": "dev", "Outputs": [{"OutputKey": "A", "OutputValue": 1}]}`: "cannot be a JSON number",
		`{"StackName": "dev"}`:   "has no output Endpoint",
		`{"StackName": "other"}`: "no stack dev in us-west-2",
		decoy:                    "no stack dev in us-west-2",
	} {
		stacks, err := Parse([]byte(file))
		if err == nil {
			_, err = Find(stacks, "", "us-west-2", "dev", "Endpoint")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{answer, stack, outputs, "[[]]", "[null]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		stacks, err := Parse(data)
		if err != nil && stacks != nil {
			t.Error("both stacks and an error")
		}
		for _, s := range stacks {
			if _, unnamed := s.Outputs[""]; unnamed {
				t.Error("an output without a name")
			}
		}
	})
}
