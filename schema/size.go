package schema

import (
	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/schema/internal/tree"
	"github.com/kac-project/kac/schema/internal/weight"
)

// Size implements spec.Input.
func (c *cluster) Size() int { return c.scales.Total() }

// checkFleetSize has the whole fleet weighed if this cluster is larger than an equal share of the limit. Few are, and
// a fleet without any is within the limit.
func (c *cluster) checkFleetSize() (faults diag.List) {
	s := c.source
	if c.scales.Over() || c.Size() <= limit.FleetBytes/len(s.clusters) {
		return nil
	}
	s.weighOnce.Do(s.weighFleet)
	if s.fleetSize > limit.FleetBytes {
		faults.Errorf(nil, "the fleet expands to %s, over the limit of %s", diag.Bytes(s.fleetSize), diag.Bytes(limit.FleetBytes)).
			WithNote(nil, "the largest clusters are %s", s.largest).WithHint("split the fleet, or " + limit.LargeFilesHint).
			Position = s.files.Label(s.root.Child("clusters").Pos, "clusters")
	}
	return faults
}

// weighFleet takes plugins as far as they can be evaluated before their cluster is planned.
func (s *Source) weighFleet() {
	var sizes []diag.Share
	for key, c := range s.clusters {
		written := s.root.At(diag.At("clusters", key))
		scales, _ := weight.Of(s.files, written) // Each cluster reports its own faults.
		if plugins := written.Child("plugins"); plugins != nil && c.weighPlugins(scales, plugins) != nil {
			return
		}
		if !scales.Over() {
			sizes, s.fleetSize = append(sizes, diag.Share{Name: key, Size: scales.Total()}), s.fleetSize+scales.Total()
		}
	}
	s.largest = diag.Largest(sizes)
}

// weighPlugins fails only if the evaluation has been abandoned.
func (c *cluster) weighPlugins(scales *weight.Scales, declared *tree.Node) diag.List {
	return c.evaluate(func(v cue.Value) diag.List {
		for name := range declared.Fields {
			plugin, _ := tree.Copy(v.LookupPath(cue.MakePath(cue.Str("plugins"), cue.Str(name))), nil)
			scales.AddPlugin(diag.At("plugins", name), plugin)
		}
		return nil
	})
}
