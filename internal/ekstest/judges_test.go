//go:build judges

package ekstest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func save(t *testing.T, name string, contents []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, contents, 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestJudgeCfnLintInEveryPartition(t *testing.T) {
	for region, partition := range map[string]string{"us-west-2": "aws", "cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov"} {
		args := []string{"--regions", region, "--template"}
		for i, input := range []string{example(t, "eks"), example(t, "eks-existing-vpc"), everyKind, base + demanding, base + everyCapacity, example(t, "eks-existing") + everyGuestPart} {
			input = strings.NewReplacer("us-west-2", region, "us-east-2", region, "arn:aws:", "arn:"+partition+":").Replace(input)
			if partition == "aws-us-gov" {
				input, _, _ = strings.Cut(input, "eks: fargateProfiles:")
			}
			for name, contents := range mustCompile(t, input).Files {
				if file, ok := strings.CutPrefix(name, "cloudformation/"); ok {
					args = append(args, save(t, fmt.Sprint(i, "-", file), contents))
				}
			}
		}
		run(t, "cfn-lint", args...)
	}
}

func TestJudgeNodeadmsTypesTakeEveryNodeConfig(t *testing.T) {
	judge := filepath.Join(t.TempDir(), "nodeadm")
	run(t, "go", "build", "-C", "../../testdata/nodeadm", "-o", judge)
	var config []byte
	for input, pools := range map[string][]string{
		example(t, "eks"):              {"system", "custom"},
		example(t, "eks-existing-vpc"): {"hardened", "cache"},
		everyKind:                      {"managed", "image", "self"},
	} {
		b := mustCompile(t, input)
		for _, pool := range pools {
			config = mimeParts(t, userData(t, b, pool))[nodeConfigType]
			run(t, judge, save(t, pool+".yaml", config))
		}
	}
	for right, wrong := range map[string]string{"kubelet:": "kublet:", "clusterDNS:": "clusterDns:"} {
		if exec.Command(judge, save(t, "wrong.yaml", []byte(strings.Replace(string(config), right, wrong, 1)))).Run() == nil {
			t.Errorf("the judge takes %s", wrong)
		}
	}
}
