package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// This file words the report. text.go and markdown.go lay the words out.

// passage is a heading and its lines, which start with a sign as a unified diff's do.
type passage struct {
	heading string
	lines   []string
}

var signs = map[action]string{added: "+", removed: "-", updated: "~", replaced: "!"}

// mostLineRunes keeps a whole IAM statement, and cuts a minified file.
const mostLineRunes = 400

// printable spells out whatever could move a terminal's cursor or hide text, and cuts a long line.
func printable(line string) string {
	var spelt strings.Builder
	for i, r := range []rune(line) {
		switch {
		case i == mostLineRunes:
			return fmt.Sprintf("%s... (%d more characters)", spelt.String(), utf8.RuneCountInString(line)-i)
		case r == '\t' || unicode.IsPrint(r):
			spelt.WriteRune(r)
		default:
			spelt.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return spelt.String()
}

// firstFew lists the first few names, and counts the rest.
func firstFew(names []string) string {
	const most = 6
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}

// crowd is firstFew for the names of roles and stacks, with a word for all of a kind.
func (c *cluster) crowd(names []string) string {
	names = sorted.Set(names)
	var stacks, members, pools []string
	for _, s := range c.stacks {
		stacks = append(stacks, s.base)
	}
	for _, member := range c.plan.Etcd.Members {
		members = append(members, member.Name)
	}
	for name := range c.plan.NodePools {
		pools = append(pools, "pool-"+name)
	}
	for i, all := range [][]string{stacks, members, pools} {
		rest := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(all, name) })
		if len(all) > 1 && len(names)-len(rest) == len(all) {
			names = sorted.Set(append(rest, []string{"every stack", "etcd", "every pool"}[i]))
		}
	}
	return firstFew(names)
}

// title adds the folder where that differs, since clusters in different accounts can share their name and region.
func (c *clusterReport) title() string {
	if c.Folder == "" || c.Folder == c.Name {
		return c.Name + " in " + c.Region
	}
	return c.Name + " in " + c.Region + " (" + c.Folder + ")"
}

// totals is one line, with nothing from a bundle in it.
func (c *clusterReport) totals() string {
	if c.Verdict == Unchanged {
		return "no changes"
	}
	stacks, resources := map[action]int{}, map[action]int{}
	for _, s := range c.Stacks {
		stacks[s.Action]++
		for _, r := range s.Resources {
			resources[r.Action]++
		}
	}
	var parts []string
	for _, tally := range []struct {
		noun   string
		counts map[action]int
	}{{"stack", stacks}, {"resource", resources}} {
		var counted []string
		for _, what := range []action{added, updated, replaced, removed} {
			if n := tally.counts[what]; n > 0 && counted == nil {
				counted = append(counted, text.Count(n, tally.noun)+" "+string(what))
			} else if n > 0 {
				counted = append(counted, fmt.Sprintf("%d %s", n, what))
			}
		}
		if counted != nil {
			parts = append(parts, strings.Join(counted, ", "))
		}
	}
	if parts == nil {
		parts = []string{"no stack changes"}
	}
	switch len(c.Rolls) {
	case 0:
		if c.sparesMachines() {
			parts = append(parts, "no machine is replaced")
		}
	case 1:
		parts = append(parts, "1 group rolls")
	default:
		parts = append(parts, fmt.Sprintf("%d groups roll", len(c.Rolls)))
	}
	return strings.Join(parts, "; ")
}

// tally counts a fleet's clusters by verdict.
func (r *Report) tally() string {
	counts := map[Verdict]int{}
	for _, c := range r.clusters {
		counts[c.Verdict]++
	}
	return fmt.Sprintf("%s: %d destructive, %d changed, %d unchanged",
		text.Count(len(r.clusters), "cluster"), counts[Destructive], counts[Changed], counts[Unchanged])
}

// alike is a group of stacks or rolls that would get the same text, so that the report prints it once.
type alike[T any] struct {
	first T
	names []string
}

// gatherAlike groups things by their description, so that one edit to 300 pools takes no more lines than an edit to one.
func gatherAlike[T any](things []T, describe func(T) (name, rest string)) []*alike[T] {
	var groups []*alike[T]
	index := map[string]*alike[T]{}
	for _, thing := range things {
		name, rest := describe(thing)
		if index[rest] == nil {
			index[rest] = &alike[T]{first: thing}
			groups = append(groups, index[rest])
		}
		index[rest].names = append(index[rest].names, name)
	}
	return groups
}

// rollLine describes groups whose machines are replaced at the same pace and for the same causes.
type rollLine struct {
	roles, pace string
	causes      []string
}

func (c *clusterReport) rollLines() (lines []rollLine) {
	for _, group := range gatherAlike(c.Rolls, func(r roll) (string, string) {
		return r.Role, r.pace() + anyRole(r.Role, r.Causes)
	}) {
		line := rollLine{firstFew(group.names), group.first.pace(), group.first.Causes}
		if len(group.names) > 1 {
			line.pace, line.causes = "each "+line.pace, strings.Split(anyRole(group.first.Role, line.causes), "\x00")
		}
		lines = append(lines, line)
	}
	return lines
}

// anyRole joins lines with NUL and puts <role> in place of the role's name, so that two roles' lines can be compared.
func anyRole(role string, lines []string) string {
	general := strings.NewReplacer("userdata/"+role+".", "userdata/<role>.", "/"+role+"/", "/<role>/", "-"+role+`"`, `-<role>"`, "-"+role+"-", "-<role>-")
	return general.Replace(strings.Join(lines, "\x00"))
}

func (c *clusterReport) stackPassages() (passages []passage) {
	role := func(s stackChange) string { return strings.TrimPrefix(s.Name, c.Name+"-") }
	for _, group := range gatherAlike(c.Stacks, func(s stackChange) (string, string) {
		return s.Name, string(s.Action) + anyRole(role(s), s.lines())
	}) {
		s := group.first
		p := passage{fmt.Sprintf("%s %s: %s", signs[s.Action], firstFew(group.names), s.Action), s.lines()}
		if len(group.names) > 1 && len(p.lines) > 0 {
			p.lines = strings.Split(anyRole(role(s), p.lines), "\x00")
		}
		passages = append(passages, p)
	}
	return passages
}

func (s stackChange) lines() (lines []string) {
	for _, change := range s.Changes {
		lines = append(lines, "  "+change.String())
	}
	for _, r := range s.Resources {
		line := fmt.Sprintf("%s %s (%s)", signs[r.Action], r.ID, strings.TrimPrefix(r.Type, "AWS::"))
		if r.Action == replaced {
			line += " is replaced"
		}
		if r.Retained {
			line += "; the old one stays in the account"
		}
		lines = append(lines, line)
		for _, change := range r.Changes {
			if line = "      " + change.String(); change.Replaces {
				line += " (forces replacement)"
			} else if change.MayReplace {
				line += " (may force replacement)"
			}
			lines = append(lines, line)
		}
		if r.Properties != nil {
			var properties object
			_ = decode(r.Properties, &properties) // propertiesOf wrote it
			for _, property := range outline("", properties) {
				lines = append(lines, "      "+property)
			}
		}
	}
	return lines
}

func (c *clusterReport) filePassages() (passages []passage) {
	if len(c.Plan) > 0 {
		p := passage{heading: signs[updated] + " plan.json"}
		for _, change := range c.Plan {
			p.lines = append(p.lines, "  "+change.String())
		}
		passages = append(passages, p)
	}
	for _, file := range c.Files {
		p := passage{heading: signs[file.Action] + " " + file.Name}
		if len(file.In) > 0 {
			p.heading += ", in " + firstFew(file.In)
		}
		for line := range strings.Lines(file.Diff) {
			p.lines = append(p.lines, strings.TrimSuffix(line, "\n"))
		}
		passages = append(passages, p)
	}
	return passages
}
