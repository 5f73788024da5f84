package diff

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestClustersOfOneNameInTwoAccounts(t *testing.T) {
	const live, test = `account: "111122223333"`, `account: "444455556666"`
	fleet := func(clusters map[string][]string) string {
		dir := t.TempDir()
		for folder, layers := range clusters {
			b := *render(t, layers...)
			b.Manifest.FleetKey = folder
			save(t, filepath.Join(dir, folder), &b, nil)
		}
		return dir
	}
	type clusters = map[string][]string
	for name, edit := range map[string]struct {
		before, after clusters
		want          string // each cluster's folder, action and findings
	}{
		"folders swapped":    {clusters{"a": {live}, "b": {test}}, clusters{"a": {test}, "b": {live}}, "a unchanged, b unchanged"},
		"a second account":   {clusters{"b": nil}, clusters{"a": {test}, "b": {live}}, "a added, b updated"},
		"pinned and moved":   {clusters{"a": nil}, clusters{"b": {live}}, "b updated"},
		"another account":    {clusters{"a": {live}}, clusters{"a": {test}}, "a replaced another-cluster"},
		"one account leaves": {clusters{"a": {live}, "b": {test}}, clusters{"b": {test}}, "b unchanged, a removed cluster-removed"},
		// The other account's stacks import an export of the same name.
		"zone dropped in one": {
			clusters{"a": {live, fourZones, zoneDUnused}, "b": {test, fourZones}}, clusters{"a": {live, zoneDUnused}, "b": {test, fourZones}},
			"a updated address-released subnet-removed, b unchanged",
		},
	} {
		var got []string
		for _, c := range mustCompare(t, fleet(edit.before), fleet(edit.after)).clusters {
			words := c.Folder + " " + string(c.Action)
			for _, f := range c.Findings {
				if c.Action != added {
					words += " " + f.Code
				}
			}
			got = append(got, words)
		}
		if strings.Join(got, ", ") != edit.want {
			t.Errorf("%s: %q, want %q", name, got, edit.want)
		}
	}
}

func TestAClusterThatIsNotChosenStillCounts(t *testing.T) {
	fleet := func(second map[string]string, first ...string) string {
		dir := t.TempDir()
		save(t, filepath.Join(dir, "a"), render(t, first...), nil)
		save(t, filepath.Join(dir, "b"), render(t, "name: guest"), second)
		return dir
	}
	imports := map[string]string{"cloudformation/pool-batch.json": `{"Resources": {"R": {"Type": "Custom::R", "Properties": {"S": {"Fn::ImportValue": "dev-network:SubnetPrivateD"}}}}}`}
	report, err := Compare(fleet(imports, fourZones, zoneDUnused), fleet(imports, zoneDUnused), "dev")
	check(t, err)
	if text := report.Text(false); len(report.clusters) != 1 || !strings.Contains(text, "imported by guest-pool-batch") {
		t.Errorf("the other cluster's import is not found:\n%s", text)
	}

	broken := fleet(map[string]string{"cloudformation/pool-batch.json": "{}"})
	if _, err := Compare(fleet(nil), broken, "dev"); err == nil || !strings.Contains(err.Error(), "it has no Resources") {
		t.Errorf("a broken cluster gives %v", err)
	}
}
