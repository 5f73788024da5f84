package weight

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/text"
	"github.com/kac-project/kac/schema/internal/tree"
)

func (s *Scales) verdict() (faults diag.List) {
	switch {
	case s.over:
		return nil
	case s.size > limit.ClusterBytes:
		at, shares := s.heaviest()
		faults.Errorf(at, "the cluster expands to at least %s, over the limit of %s", diag.Bytes(s.size), diag.Bytes(limit.ClusterBytes)).
			WithLargest(shares).WithHint("a text or a file counts each time that it is used; " + limit.LargeFilesHint)
	case s.Total() > limit.RepeatedBytes:
		most := slices.MaxFunc(s.copies, func(a, b copies) int { return cmp.Or(cmp.Compare(a.total, b.total), slices.Compare(b.at, a.at)) })
		faults.Errorf(most.at, "with a copy for each pool and host, the cluster expands past the limit of %s", diag.Bytes(limit.RepeatedBytes)).
			WithNote(nil, "%s of it is this, %s over", diag.Bytes(most.total), text.Count(most.count, "time")).
			WithLargest(s.entriesAt(most.at)).WithHint("set it only for the pools and hosts that need it")
	default:
		return nil
	}
	s.over = true
	return faults
}

// heaviest returns the innermost field that holds most of the cluster, and the sizes of what is in it.
func (s *Scales) heaviest() (at diag.Path, shares []diag.Share) {
	for _, p := range s.parts {
		if p.size > s.size/2 {
			return s.descend(p.at, p.node, s.size/2)
		}
		if p.at == nil {
			shares = append(shares, s.entries(nil, p.node)...)
		} else {
			shares = append(shares, diag.ShareAt(p.at, p.size))
		}
	}
	return diag.At("plugins"), shares
}

func (s *Scales) descend(at diag.Path, n *tree.Node, least int) (diag.Path, []diag.Share) {
	var shares []diag.Share
	for step, size := range s.children(at, n) {
		if size > least {
			return s.descend(at.Field(step), n.Child(step), least)
		}
		shares = append(shares, diag.ShareAt(at.Field(step), size))
	}
	return at, shares
}

// entriesAt returns the sizes of what makes one copy of a field large.
func (s *Scales) entriesAt(at diag.Path) []diag.Share {
	for _, p := range slices.Backward(s.parts) {
		if len(at) >= len(p.at) && slices.Equal(at[:len(p.at)], p.at) {
			n := p.node.At(at[len(p.at):])
			if n == nil {
				return nil
			}
			inner, shares := s.descend(at, n, s.Measure(n)/2)
			if shares == nil && len(inner) > len(at) {
				return []diag.Share{{Of: inner, Size: s.Measure(n)}}
			}
			return shares
		}
	}
	return nil
}

func (s *Scales) entries(at diag.Path, n *tree.Node) (shares []diag.Share) {
	for step, size := range s.children(at, n) {
		shares = append(shares, diag.ShareAt(at.Field(step), size))
	}
	return shares
}

// children returns the size of each field or element of the node at a path, by its step in a path.
func (s *Scales) children(at diag.Path, n *tree.Node) map[string]int {
	steps, sizes := diag.At("", "").Field(at...), map[string]int{}
	s.scanned = 0
	for key, field := range n.Fields {
		sizes[key] = s.field(field, steps[len(steps)-2], steps[len(steps)-1], key).all
	}
	for i, item := range n.Items {
		sizes[diag.Path{}.Index(i)[0]] = s.Measure(item)
	}
	return sizes
}
