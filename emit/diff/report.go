package diff

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/kac-project/kac/internal/hazard"
)

// Verdict is the worst that a change does.
type Verdict string

const (
	Unchanged   Verdict = "unchanged"
	Changed     Verdict = "changed"
	Destructive Verdict = "destructive" // it loses data or identity, or cannot be deployed
)

// Report is what deploying the new bundles over the old ones does.
type Report struct {
	Verdict  Verdict
	clusters []*clusterReport
}

// action is what happens to a cluster, a stack, a resource or a file.
type action string

const (
	kept     action = "unchanged"
	added    action = "added"
	removed  action = "removed"
	updated  action = "updated"
	replaced action = "replaced"
)

// The types below are the JSON format, which docs/diff.md describes.

type clusterReport struct {
	Name    string  `json:"name"`
	Region  string  `json:"region"`
	Folder  string  `json:"folder,omitempty"` // in a fleet
	Action  action  `json:"action"`
	Verdict Verdict `json:"verdict"`
	// Highlights say what changes, in the words of the input.
	Highlights []string      `json:"highlights,omitempty"`
	Findings   []*finding    `json:"findings"`
	Rolls      []roll        `json:"rolls"`
	Stacks     []stackChange `json:"stacks"`
	Plan       []change      `json:"plan"`
	Files      []*fileChange `json:"files"`
}

// finding is a hazard, and each place where it occurs.
type finding struct {
	hazard.Hazard
	Details      []string `json:"details"`
	Acknowledged bool     `json:"acknowledged,omitempty"`
}

// roll is a group whose machines are replaced.
type roll struct {
	Stack    string `json:"stack"`
	Resource string `json:"resource"`
	Role     string `json:"role"`
	Min      int    `json:"min"`
	Max      int    `json:"max"`
	// Batch is zero if a whole new group comes up before the old one goes.
	Batch        int      `json:"batch"`
	BatchPercent int      `json:"batchPercent,omitempty"` // EKS's other way to size a batch
	MinInService int      `json:"minInService"`
	Drained      bool     `json:"drained,omitempty"` // a lifecycle hook holds each machine
	Certain      bool     `json:"certain"`
	Causes       []string `json:"causes"`
}

type stackChange struct {
	Name      string           `json:"name"`
	Action    action           `json:"action"`
	Changes   []change         `json:"changes,omitempty"` // to all but its resources
	Resources []resourceChange `json:"resources,omitempty"`
}

type resourceChange struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Action   action   `json:"action"`
	Retained bool     `json:"retained,omitempty"` // the old one stays in the account
	Changes  []change `json:"changes,omitempty"`
	// Properties are those of one that is added. They are most of a new fleet's report, and text takes less memory than maps.
	Properties json.RawMessage `json:"properties,omitempty"`
}

// change is a value that differs. Old or New is nil where there is none.
type change struct {
	Path       string `json:"path"`
	Old        any    `json:"old,omitempty"`
	New        any    `json:"new,omitempty"`
	Note       string `json:"note,omitempty"` // stands in for values that are shown as files
	Replaces   bool   `json:"replaces,omitempty"`
	MayReplace bool   `json:"mayReplace,omitempty"`

	fields []string // Path without the places in lists
}

// fileChange is a file of the bundle, or a file or unit in machines' configs.
type fileChange struct {
	Name   string   `json:"name"`
	In     []string `json:"in,omitempty"` // the configs that have this very change
	Action action   `json:"action"`
	Diff   string   `json:"diff,omitempty"` // unified, without the two header lines
}

func (c *clusterReport) find(h hazard.Hazard, detail string) {
	i := slices.IndexFunc(c.Findings, func(f *finding) bool { return f.Hazard == h })
	if i < 0 {
		i, c.Findings = len(c.Findings), append(c.Findings, &finding{Hazard: h})
	}
	c.Findings[i].Details = append(c.Findings[i].Details, detail)
}

// findOnce is for what many configs of a bundle show alike.
func (c *clusterReport) findOnce(h hazard.Hazard, detail string) {
	if !slices.ContainsFunc(c.Findings, func(f *finding) bool { return f.Hazard == h && slices.Contains(f.Details, detail) }) {
		c.find(h, detail)
	}
}

// conclude puts the worst findings first, and gives the verdict.
func (c *clusterReport) conclude() {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(c.Findings, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(a.class(), b.class()), cmp.Compare(rank[a.Final()], rank[b.Final()]))
	})
	if slices.ContainsFunc(c.Findings, func(f *finding) bool { return f.Final() }) {
		for _, f := range c.Findings {
			if f.Destructive && !f.Final() {
				f.Hint = "" // Its steps would lead nowhere.
			}
		}
	}
	for _, file := range c.Files {
		slices.Sort(file.In)
		file.In = slices.Compact(file.In)
	}
	switch {
	case c.worst() == blocking:
		c.Verdict = Destructive
	case len(c.Findings)+len(c.Stacks)+len(c.Plan)+len(c.Files) > 0:
		c.Verdict = Changed
	default:
		c.Verdict, c.Action = Unchanged, kept
	}
}

func (r *Report) conclude() {
	r.Verdict = Unchanged
	for _, c := range r.clusters {
		if c.Verdict != Unchanged && r.Verdict != Destructive {
			r.Verdict = c.Verdict
		}
	}
}

// JSON is the whole report, for other programs.
func (r *Report) JSON() string {
	return indented(struct {
		FormatVersion int              `json:"formatVersion"`
		Verdict       Verdict          `json:"verdict"`
		Clusters      []*clusterReport `json:"clusters"`
	}{1, r.Verdict, r.clusters})
}
