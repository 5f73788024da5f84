//go:build judges

package bundle

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestJudgeTheWorkflowInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/pipelines.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## GitHub Actions\n")
	_, block, _ := strings.Cut(section, "```yaml\n")
	workflow, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatal("the page has no workflow")
	}
	actionlint := exec.Command("actionlint", "-")
	actionlint.Stdin = strings.NewReader(workflow)
	if output, err := actionlint.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
