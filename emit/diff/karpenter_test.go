package diff

import (
	"slices"
	"testing"

	"github.com/kac-project/kac/internal/hazard"
)

// The add-on's own fields have their verdicts. These are the effects of other fields on machines that no stack holds.
func TestWhatBecomesOfKarpentersMachines(t *testing.T) {
	const karpenter = "addons: {karpenter: {nodePools: {a: {}}}}"
	before := compile(t, onEKS, karpenter)
	for edit, drifts := range map[string]bool{
		"proxy: {https: 'http://a.example.com'}":             true,
		"machines: {labels: {a: b}}":                         true,
		"tags: {a: b}":                                       true,
		"addons: {karpenter: {nodePools: {a: {weight: 3}}}}": false,
		"addons: {karpenter: {nodePools: {b: {}}}}":          false,
		"nodePools: {general: {rootVolume: {sizeGiB: 77}}}":  false,
	} {
		if found := codesFound(t, before, compile(t, onEKS, karpenter, edit)); slices.Contains(found, hazard.KarpenterDrift.Code) != drifts {
			t.Errorf("%s: found %q", edit, found)
		}
	}

	want := []string{hazard.KarpenterRemoved.Code}
	if got := tripped(t, render(t, onEKS, karpenter), render(t, onEKS)); !slices.Equal(got, want) {
		t.Errorf("turning it off trips %q, want %q", got, want)
	}
	if found := codesFound(t, before, compile(t, onEKS)); slices.Contains(found, hazard.DataLost.Code) || slices.Contains(found, hazard.RoleGoesFirst.Code) {
		t.Errorf("its queue holds no data, and its objects go before its role, but found %q", found)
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
