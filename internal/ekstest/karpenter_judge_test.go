//go:build judges && everyrelease

package ekstest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestJudgeKarpentersTypesTakeEveryObject(t *testing.T) {
	judge := filepath.Join(t.TempDir(), "karpenter")
	// The types bring all of client-go along. It is never run, so it needs no optimising.
	build := []string{"build", "-C", "../../testdata/karpenter", "-ldflags=-s -w", "-o", judge}
	for _, packages := range []string{"k8s.io/...", "sigs.k8s.io/...", "github.com/...", "google.golang.org/..."} {
		build = append(build, "-gcflags="+packages+"=-N -l -dwarf=false")
	}
	run(t, "go", build...)
	verdict := func(objects string) (string, error) {
		command := exec.Command(judge)
		command.Stdin = strings.NewReader(objects)
		output, err := command.CombinedOutput()
		return strings.Join(strings.Fields(string(output)), " "), err
	}
	objectsOf := func(input string) string { return string(mustCompile(t, input).Files["addons/karpenter-nodes.yaml"]) }

	const twoOfEach = "EC2NodeClass EC2NodeClass NodePool NodePool"
	for input, want := range map[string]string{
		example(t, "eks-karpenter"): "EC2NodeClass NodePool",
		base + demanding:            twoOfEach,
		base + demanding + `addons: karpenter: nodes: os: "bottlerocket"`:                                                               twoOfEach,
		base + demanding + `logins: ["a.example.com"], machines: {imageID: "ami-0a1b2c3d", volumes: a: {sizeGiB: 10, mountPath: "/a"}}`: twoOfEach,
	} {
		if got, err := verdict(objectsOf(input)); err != nil || got != want {
			t.Errorf("%v: %s\nwant %s of\n%s", err, got, want, input)
		}
	}
	sound := objectsOf(base + demanding)
	for right, wrong := range map[string]string{"kmsKeyID:": "kmsKeyId:", "nodeClassRef:": "nodeClass:", "iops: 4000": `iops: "4000"`, "operator: Gt": "operator: Greater"} {
		if _, err := verdict(strings.Replace(sound, right, wrong, 1)); err == nil {
			t.Errorf("the judge takes %s", wrong)
		}
	}
}
