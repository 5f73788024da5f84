package diff

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/itchyny/gojq"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/sorted"
)

// unguarded says why the manifest has no guard for each of these destructive codes.
var unguarded = map[string]string{
	"another-cluster":              "the new bundle does not know the old cluster, and leaves it running",
	"cluster-removed":              "no bundle is deployed",
	"addon-data-deleted":           "no template shows it, so the script compares the add-ons' lists",
	"export-in-use":                refusedByAWS,
	"still-taken":                  refusedByAWS,
	"type-changed":                 refusedByAWS,
	"load-balancer-subnet-swapped": refusedByAWS,
	"eks-zones-changed":            refusedByAWS,
	"eks-vpc-changed":              refusedByAWS,
	"eks-setting-dropped":          refusedByAWS,
	"auto-mode-role-changed":       refusedByAWS,
	"node-group-mixed-update":      refusedByAWS,
	"launch-template-swapped":      refusedByAWS,
	"used-role-deleted":            "a guard compares one place in two templates, and the role's ARN may stand anywhere in any stack",
	"node-pool-kind-changed":       "the API server refuses it, and the NodePool stays as it is",
	"node-group-behind":            refusedByAWS,
}

const refusedByAWS = "AWS refuses it, and the stack rolls back"

func TestEveryDestructiveCodeHasAGuardOrAReason(t *testing.T) {
	guarded := map[string]bool{}
	for _, guard := range slices.Concat(render(t).Manifest.Guards, render(t, onEKS).Manifest.Guards, render(t, onEKS, withKarpenter).Manifest.Guards) {
		guarded[guard.Code] = true
	}
	for _, code := range hazard.DestructiveCodes() {
		if _, excused := unguarded[code]; excused == guarded[code] {
			t.Errorf("%s: guarded is %t, and listed as unguarded is %t", code, guarded[code], excused)
		}
	}
}

// The flags that satisfy kac diff must satisfy deploy.sh, and what kac diff refuses, deploy.sh must refuse without it.
func TestGuardsAgreeWithTheDiff(t *testing.T) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			edited := append(slices.Clip(e.from), e.edit)
			var want []string
			for _, f := range mustCompare(t, compile(t, e.from...), compile(t, edited...)).clusters[0].Findings {
				if _, excused := unguarded[f.Code]; f.Destructive && !excused {
					want = append(want, f.Code)
				}
			}
			if got := tripped(t, render(t, e.from...), render(t, edited...)); !slices.Equal(got, sorted.Set(want)) {
				t.Errorf("deploy.sh refuses %q, and kac diff %q", got, sorted.Set(want))
			}
		})
	}
}

func TestGuardOfTheNetworkOnEKS(t *testing.T) {
	for addons, want := range map[string][]string{
		"vpc-cni: {preserveOnDelete: false}": {hazard.EssentialAddonDeleted.Code},
		"coredns: {preserveOnDelete: false}": {hazard.EssentialAddonDeleted.Code},
		"vpc-cni: {}, metrics-server: {}":    nil,
	} {
		before := render(t, onEKS, "eks: {addons: {"+addons+"}}")
		if got := tripped(t, before, render(t, onEKS)); !slices.Equal(got, want) || tripped(t, before, before) != nil {
			t.Errorf("removing %s trips %q, want %q, and keeping it nothing", addons, got, want)
		}
	}
}

// tripped applies the new bundle's guards to the old one's stacks, with the script's own jq program, as with --prune.
func tripped(t *testing.T, old, next *bundle.Bundle) []string {
	if old.Manifest.Cluster != next.Manifest.Cluster || old.Manifest.Region != next.Manifest.Region {
		return nil
	}
	query, err := gojq.Parse(string(regexp.MustCompile(`guard_rules='([^']*)'`).FindSubmatch(next.Files["deploy.sh"])[1]))
	check(t, err)
	rules, err := gojq.Compile(query, gojq.WithVariables([]string{"$stack", "$new", "$guards"}))
	check(t, err)
	parse := func(text []byte) (value any) {
		check(t, json.Unmarshal(text, &value))
		return value
	}
	guards, codes := parse([]byte(indented(next.Manifest.Guards))), map[string]bool{}
	for _, s := range old.Manifest.Stacks {
		template := []byte("{}")
		if slices.ContainsFunc(next.Manifest.Stacks, func(other manifest.Stack) bool { return other.Name == s.Name }) {
			template = next.Files[s.Template]
		}
		findings := rules.Run(parse(old.Files[s.Template]), s.Name, []any{parse(template)}, guards)
		for finding, more := findings.Next(); more; finding, more = findings.Next() {
			if err, failed := finding.(error); failed {
				t.Fatal(err)
			}
			codes[textAt(finding, "code")] = true
		}
	}
	return slices.Sorted(maps.Keys(codes))
}
