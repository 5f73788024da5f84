package diff

import (
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/hazard"
)

const withKarpenter = "addons: {karpenter: {nodePools: {a: {}}}}"

func nodeClass(entry string) string {
	return "addons: {karpenter: {nodePools: {a: {}}, nodeClasses: {" + entry + "}}}"
}

const onGPUClass = "addons: {karpenter: {nodePools: {a: {template: {spec: {nodeClassRef: {name: gpu}}}}}}}"

// The add-on's own fields have their verdicts. These are the effects of other fields on machines that no stack holds.
func TestWhatBecomesOfKarpentersMachines(t *testing.T) {
	before := compile(t, onEKS, withKarpenter)
	for edit, drifts := range map[string]bool{
		"proxy: {https: 'http://a.example.com'}":             true,
		"machines: {labels: {a: b}}":                         true,
		"tags: {a: b}":                                       true,
		"addons: {karpenter: {nodePools: {a: {weight: 3}}}}": false,
		"addons: {karpenter: {nodePools: {b: {}}}}":          false,
		"nodePools: {general: {rootVolume: {sizeGiB: 77}}}":  false,
	} {
		if found := codesFound(t, before, compile(t, onEKS, withKarpenter, edit)); slices.Contains(found, hazard.KarpenterDrift.Code) != drifts {
			t.Errorf("%s: found %q", edit, found)
		}
	}

	want := []string{hazard.KarpenterRemoved.Code}
	if got := tripped(t, render(t, onEKS, withKarpenter), render(t, onEKS)); !slices.Equal(got, want) {
		t.Errorf("turning it off trips %q, want %q", got, want)
	}
	if found := codesFound(t, before, compile(t, onEKS)); slices.Contains(found, hazard.DataLost.Code) || slices.Contains(found, hazard.RoleGoesFirst.Code) {
		t.Errorf("its queue holds no data, and its objects go before its role, but found %q", found)
	}
}

// Each identity differs from each other one, so only some changes of the profile alone leave the machines theirs.
func TestKarpentersMachinesKeepTheirIdentity(t *testing.T) {
	const arn = "'arn:aws:iam::111122223333:"
	nodes := func(iam string) string { return "addons: {karpenter: {nodes: {iam: {" + iam + "}}}}" }
	var (
		own, roleA           = nodes(""), nodes("roleARN: " + arn + "role/a'")
		profileA, profileB   = nodes("roleARN: " + arn + "role/a', instanceProfileARN: " + arn + "instance-profile/a'"), nodes("roleARN: " + arn + "role/a', instanceProfileARN: " + arn + "instance-profile/b'")
		roleB, elsewhere     = nodes("roleARN: " + arn + "role/b'"), nodes("path: /other/")
		roleBInA, morePolicy = nodes("roleARN: " + arn + "role/b', instanceProfileARN: " + arn + "instance-profile/a'"), nodes("managedPolicyARNs: [" + arn + "policy/a']")
	)
	for _, c := range []struct {
		from, to string
		lost     bool
	}{
		{own, roleA, true}, {roleA, own, true}, {roleA, roleB, true}, {profileA, roleBInA, true}, {roleA, profileA, true},
		{own, elsewhere, true}, {elsewhere, own, true}, {own, nodes("roleName: named"), true}, {roleA, nodes("roleARN: 'export:a'"), true},
		{own, morePolicy, false}, {profileA, profileB, false}, {profileA, roleA, false}, {elsewhere, elsewhere, false}, {"tags: {}", elsewhere, false},
	} {
		t.Run(c.from+" to "+c.to, func(t *testing.T) {
			t.Parallel()
			found := codesFound(t, compile(t, onEKS, c.from), compile(t, onEKS, c.to))
			refused := tripped(t, render(t, onEKS, c.from), render(t, onEKS, c.to))
			if code := hazard.KarpenterRoleLost.Code; slices.Contains(found, code) != c.lost || slices.Contains(refused, code) != c.lost {
				t.Errorf("kac diff finds %q, and deploy.sh refuses %q", found, refused)
			}
		})
	}
}

func TestRollInAReservation(t *testing.T) {
	const reserved = "nodePools: {reserved: {subnets: [private-a], capacityReservation: {id: cr-0a1b2c3d}}}"
	found := codesFound(t, compile(t, onEKS, reserved), compile(t, onEKS, reserved, "nodePools: {reserved: {rootVolume: {sizeGiB: 77}}}"))
	if !slices.Equal(found, []string{hazard.ReservationTooSmall.Code}) {
		t.Errorf("found %q", found)
	}
}

func codesFound(t *testing.T, oldDir, newDir string) (codes []string) {
	for _, f := range mustCompare(t, oldDir, newDir).clusters[0].Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestDriftIsNotCalledHarmless(t *testing.T) {
	report := mustCompare(t, compile(t, onEKS, withKarpenter), compile(t, onEKS, withKarpenter, nodeClass("default: {detailedMonitoring: true}"))).Text(false)
	if strings.Contains(report, "is replaced") || !strings.Contains(report, hazard.KarpenterDrift.Code) {
		t.Errorf("Karpenter replaces its machines, and the report is:\n%s", report)
	}
}
