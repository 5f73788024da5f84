package diag

import (
	"slices"
	"strings"
)

// onceAcrossClusters keeps the first of the faults that one line causes in many clusters, with a note of the others.
func (l List) onceAcrossClusters() List {
	type fault struct {
		position            Position
		path, message, hint string
	}
	var kept List
	first := map[fault]*Diagnostic{}
	others := map[*Diagnostic][]string{}
	for _, d := range l {
		key := fault{d.Position, d.Path.String(), d.Message, d.Hint}
		if earlier := first[key]; earlier != nil && earlier.Cluster != d.Cluster {
			others[earlier] = append(others[earlier], At("clusters", d.Cluster).String())
			continue
		}
		own := *d
		own.Notes = slices.Clip(d.Notes)
		first[key], kept = &own, append(kept, &own)
	}
	for d, clusters := range others {
		d.WithOthers(clusters)
	}
	return kept
}

// WithOthers names the other fields that have the same fault, if there are any.
func (d *Diagnostic) WithOthers(others []string) {
	switch {
	case len(others) > 2:
		d.WithNote(nil, "the same goes for %s and %d more", others[0], len(others)-1)
	case len(others) > 0:
		d.WithNote(nil, "the same goes for %s", strings.Join(others, " and "))
	}
}
