package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/text"
)

// This file words the summary that a report opens with: the verdict, and a few rows that fit on a screen.

const (
	mostRowItems   = 4
	mostItemRunes  = 120
	mostFullBriefs = 8
)

// class is the part of the report that a finding belongs in. The worst comes first.
type class int

const (
	blocking class = iota
	acknowledged
	widens
	caution
)

var classes = [...]struct{ title, colour string }{
	blocking: {"Destructive", red}, acknowledged: {"Acknowledged", red}, widens: {"Widens access", magenta}, caution: {"Warnings", yellow},
}

func (f *finding) class() class {
	switch {
	case f.Acknowledged:
		return acknowledged
	case f.Destructive:
		return blocking
	case f.Widens:
		return widens
	}
	return caution
}

func (c *clusterReport) findings(of class) []*finding {
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f *finding) bool { return f.class() != of })
}

// headline is the verdict on some clusters, in words.
func headline(clusters ...*clusterReport) string {
	has := map[class]bool{}
	changed := false
	for _, c := range clusters {
		changed = changed || c.Verdict != Unchanged
		for _, f := range c.Findings {
			has[f.class()] = true
		}
	}
	words := "changes"
	switch {
	case !changed:
		return "no changes"
	case has[blocking]:
		words = "destructive changes"
	case has[acknowledged]:
		words = "acknowledged destructive changes"
	}
	if has[widens] {
		words += " that widen access"
	}
	return words
}

// row is one topic of a summary.
type row struct {
	label, colour string
	items         []item
}

// item is kac's own words, followed by text that comes from a bundle. Either can be empty.
type item struct{ words, quote string }

func (c *clusterReport) rows() (rows []row) {
	add := func(label, colour string, items []item) {
		if len(items) > 0 {
			rows = append(rows, row{label, colour, items})
		}
	}
	for _, of := range []class{blocking, acknowledged, widens} {
		add(classes[of].title, classes[of].colour, c.findingItems(of))
	}
	var changes []item
	for _, line := range c.Highlights {
		changes = append(changes, item{quote: cut(line, mostItemRunes)})
	}
	if len(changes) > mostRowItems+1 {
		changes = append(changes[:mostRowItems], item{words: fmt.Sprintf("and %d more", len(changes)-mostRowItems)})
	}
	add("Changes", ordinary, changes)
	if len(c.Rolls) > 0 {
		add("Machines", ordinary, []item{c.rolled()})
	} else if c.sparesMachines() {
		add("Machines", ordinary, []item{{words: "none is replaced"}})
	}
	add(classes[caution].title, classes[caution].colour, c.findingItems(caution))
	return rows
}

// findingItems names every code, and gives the first few their first detail.
func (c *clusterReport) findingItems(of class) (items []item) {
	findings := c.findings(of)
	for i, f := range findings {
		if i == mostRowItems {
			var codes []string
			for _, rest := range findings[i:] {
				codes = append(codes, rest.Code)
			}
			return append(items, item{words: "and " + strings.Join(codes, ", ")})
		}
		words := f.Code
		if len(f.Details) > 1 {
			words += fmt.Sprintf(" (%d)", len(f.Details))
		}
		// Without the cluster's name, the clusters of a fleet that change alike read alike.
		items = append(items, item{words + ":", cut(strings.TrimPrefix(f.Details[0], c.Name+"-"), mostItemRunes)})
	}
	return items
}

// sparesMachines is false if machines end, so that a report does not soothe with "none is replaced".
func (c *clusterReport) sparesMachines() bool {
	return c.Action == updated && !slices.ContainsFunc(c.Findings, func(f *finding) bool {
		return f.Destructive || slices.Contains([]hazard.Hazard{hazard.StackRemoved, hazard.GroupRemoved, hazard.ScaledIn, hazard.KarpenterDrift}, f.Hazard)
	})
}

func (c *clusterReport) rolled() item {
	var roles []string
	least, most := 0, 0
	for _, r := range c.Rolls {
		role := r.Role
		if strings.HasPrefix(role, "etcd-") {
			role = "etcd"
		}
		if roles, most = append(roles, role), most+r.Max; r.Certain {
			least += r.Min
		}
	}
	return item{machineCount(least, most) + " replaced:", firstFew(slices.Compact(roles))}
}

func machineCount(least, most int) string {
	if least == most {
		return text.Count(most, "machine")
	}
	return fmt.Sprintf("%d to %s", least, text.Count(most, "machine"))
}

func cut(line string, most int) string {
	if runes := []rune(line); len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return line
}

// briefing is the summary of one cluster, or of several that change alike.
type briefing struct {
	title, headline string
	worst           class
	rows            []row
}

// briefings puts the worst first. In a large fleet of unlike changes, the milder ones keep only their headlines.
func (r *Report) briefings() (briefings []briefing) {
	changed := slices.DeleteFunc(slices.Clone(r.clusters), func(c *clusterReport) bool { return c.Verdict == Unchanged })
	slices.SortStableFunc(changed, func(a, b *clusterReport) int { return int(a.worst() - b.worst()) })
	for i, group := range gatherAlike(changed, func(c *clusterReport) (string, string) { return c.title(), fmt.Sprint(c.rows()) }) {
		b := briefing{title: firstFew(group.names), headline: headline(group.first), worst: group.first.worst()}
		if i < mostFullBriefs {
			b.rows = group.first.rows()
		}
		briefings = append(briefings, b)
	}
	return briefings
}

func (c *clusterReport) worst() class {
	if len(c.Findings) == 0 {
		return caution
	}
	return c.Findings[0].class()
}

func (r *Report) unchanged() (titles []string) {
	for _, c := range r.clusters {
		if c.Verdict == Unchanged {
			titles = append(titles, c.title())
		}
	}
	return titles
}
