package schema

import (
	"strings"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/schema/internal/check"
	"github.com/kac-project/kac/schema/internal/tree"
)

// checkTop checks what a fleet has around its clusters.
func (s *Source) checkTop() diag.List {
	if !s.Fleet() {
		return nil
	}
	at := diag.At("clusters")
	keys := *s.root.Child("clusters")
	keys.Fields = map[string]*tree.Node{}
	var faults diag.List
	folders := map[string]string{}
	for _, key := range s.Keys() {
		keys.Fields[key] = &tree.Node{Kind: tree.Deferred, Pos: s.clusters[key].written.Pos}
		if other, taken := folders[strings.ToLower(key)]; taken {
			faults.Errorf(at.Field(key), "shares a folder with %q where file names ignore case", other).
				WithNote(at.Field(other), "the other cluster is here")
		}
		folders[strings.ToLower(key)] = key
	}
	top := &tree.Node{Kind: cue.StructKind, Fields: map[string]*tree.Node{"clusters": &keys}}
	faults = append(faults, check.Value(s.files, top, fleetDefinition, nil, nil).Faults...)
	for name, field := range s.root.Fields {
		if name != "clusters" {
			faults.Errorf(diag.At(name), "a fleet has only `clusters` at the top").
				WithHint("in CUE, give every cluster a value with clusters: [_]: %s: ..., or hide a helper as _%[1]s", name).
				Position = s.files.Label(field.Pos, name)
		}
	}
	switch count := len(s.clusters); {
	case count == 0 && keys.Kind&(cue.StructKind|cue.NullKind) != 0:
		faults.Errorf(at, "the fleet has no clusters")
	case count > limit.Clusters:
		faults.Errorf(at, "%d clusters are over the limit of %d", count, limit.Clusters)
		s.clusters = nil
	}
	return faults
}
