package source

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// MarkHandled records that the converter has translated the node and all below it, or has said why not.
func (n *Node) MarkHandled() { n.settled = true }

// Drop warns that the node has no equivalent in kac, unless it is empty.
func (n *Node) Drop(why string) {
	if n.Given() && !n.settled {
		n.Warnf("no equivalent: %s", why)
	}
	n.MarkHandled()
}

// Refuse is like Drop, but gives an error, for a setting that cannot be left out without harm.
func (n *Node) Refuse(why string) {
	if n.Given() {
		n.Errorf("no equivalent: %s", why).WithHint("remove it to import the rest")
	}
}

// DropIfOn is like Drop, but stays silent if the feature is switched off.
func (n *Node) DropIfOn(why string) {
	if n.IsMapping() && n.Get("enabled").Written() && !n.Enabled() || n.zero() {
		n.MarkHandled()
	}
	n.Drop(why)
}

// Always handles a switch, or a section with `enabled`, for something that in kac is always on or always off.
func (n *Node) Always(position bool, why string) {
	toggle := n
	if n.IsMapping() {
		toggle = n.Get("enabled")
	}
	if toggle.Bool(position) != position {
		n.Drop(why)
	}
}

// Enabled reports whether a section has `enabled: true`. If not, it accounts for the section.
func (n *Node) Enabled() bool {
	toggle := n.Get("enabled")
	if toggle.Bool(false) {
		return true
	}
	if !n.settled && slices.ContainsFunc(n.children, func(child *Node) bool { return child != toggle && !child.zero() }) {
		n.Warnf("without `enabled: true` these settings had no effect, so they are left out")
	}
	n.MarkHandled()
	return false
}

// DropKeys is DropIfOn for several keys below n. Spaces separate the keys, and dots their parts.
func (n *Node) DropKeys(keys, why string) {
	for key := range strings.FieldsSeq(keys) {
		n.Get(strings.Split(key, ".")...).DropIfOn(why)
	}
}

// DropUnless is like Drop, but stays silent if the text says what kac does anyway.
func (n *Node) DropUnless(usual, why string) {
	if n.Text() != usual {
		n.Drop(why)
	}
}

// Know declares keys, separated by spaces, that the converter reads in some files only, so that ReportUnhandled does not call them unknown.
func (n *Node) Know(keys string) {
	for key := range strings.FieldsSeq(keys) {
		n.Get(key)
	}
}

// ReportUnhandled names every key below n that the converter has not accounted for.
func (n *Node) ReportUnhandled() {
	if n.settled {
		return
	}
	if n.isScalar() && !n.read && n.Given() || n.known && !n.isScalar() && n.Given() && !n.touched() {
		n.Warnf("this is left out: another setting overrides it, or it has nothing to apply to")
		return
	}
	for _, child := range n.children {
		switch {
		case child.known:
			child.ReportUnhandled()
		case child.settled || !n.IsMapping():
		case child.isAlias || !child.holdsAnchors() || child.meant() != "":
			child.reportUnknown()
		}
	}
}

// touched reports whether the converter looked inside a list or mapping.
func (n *Node) touched() bool {
	if n.IsList() {
		return n.children[0].known
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(n.byKey)), func(child *Node) bool { return child.known })
}

// holdsAnchors reports whether all of the node is accounted for where its aliases stand.
func (n *Node) holdsAnchors() bool {
	return n.document.aliased[n.value] ||
		len(n.children) > 0 && !slices.ContainsFunc(n.children, func(child *Node) bool { return !child.holdsAnchors() })
}

const unknownKey = "kac knows no such key here, so it is left out"

// IsUnknownKey picks the warnings that can explain an error: a required key may just be misspelt.
func IsUnknownKey(d *diag.Diagnostic) bool { return d.Message == unknownKey }

func (n *Node) reportUnknown() {
	if d, meant := n.Warnf(unknownKey), n.meant(); meant != "" {
		d.WithHint("did you mean %s?", meant)
	}
}

// meant returns the known key that an unknown one is likely a slip for, or its right place, or "".
func (n *Node) meant() string {
	siblings := slices.DeleteFunc(sorted.Keys(n.parent.byKey), func(key string) bool { return !n.parent.byKey[key].known })
	nearest, near := text.Nearest(n.key, siblings)
	home := n.nearestHome()
	switch {
	case near && (home == nil || strings.EqualFold(nearest, n.key)):
		return strconv.Quote(nearest)
	case home != nil:
		return home.Path().Field(n.key).String()
	}
	return ""
}

// nearestHome returns the mapping that takes n's key and shares most of its path, the shallowest first.
func (n *Node) nearestHome() *Node {
	var best *Node
	bestScore, path := 0, n.Path()
	homes := n.document.homes[n.key]
	for _, home := range homes[:min(len(homes), deepest)] {
		other, shared := home.Path(), 0
		for shared < min(len(path), len(other)) && path[shared] == other[shared] {
			shared++
		}
		if score := 2*shared - len(other); best == nil || score > bestScore {
			best, bestScore = home, score
		}
	}
	return best
}
