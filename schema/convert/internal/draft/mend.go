package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// index finds a draft's values by the paths that kac's diagnostics name.
type index map[string]*Value

func (v *Value) index() index {
	values := index{}
	v.walk(nil, func(path diag.Path, value *Value) { values[path.String()] = value })
	return values
}

// nearest returns the deepest value on the way to path that fits, and its own path.
func (values index) nearest(path diag.Path, fits func(*Value) bool) (*Value, diag.Path) {
	for depth := len(path); depth >= 0; depth-- {
		if v := values[path[:depth].String()]; v != nil && fits(v) {
			return v, path[:depth]
		}
	}
	return nil, nil
}

// origin is the place in the source to show for a fault. A default of the other tool has none, so the fault's other fields are tried too.
func (values index) origin(fault *diag.Diagnostic) *source.Node {
	nearest, _ := values.nearest(fault.Path, func(v *Value) bool { return v.from != nil })
	origin := nearest.from
	for _, note := range fault.Notes {
		if other := values[note.Path.String()]; !origin.Written() && other != nil && other.from != nil && other.from.Written() {
			origin = other.from
		}
	}
	return origin
}

func (v *Value) mendable() bool { return v.missing == "" && (v.optional || v.standIn != "") }

// Mend answers the errors that compiling the Trial gave, by leaving out optional fields and
// marking those that have a stand-in. It reports whether the draft changed.
func (v *Value) Mend(faults diag.List) bool {
	values, mended := v.index(), map[*Value]bool{}
	for _, fault := range faults {
		target, path := values.nearest(fault.Path, (*Value).mendable)
		if fault.Severity != diag.Error || target == nil || mended[target] {
			continue
		}
		mended[target] = true
		switch origin := values.origin(fault); {
		case target.instead != "":
			origin.Warnf("%s becomes %s: %s", path, target.instead, fault.Message)
		case target.optional:
			origin.Warnf("%s is left out: %s", path, reason(path, fault))
		default:
			expected, _, _ := strings.Cut(fault.Message, ", found ") // the value is named once
			target.missing = strings.TrimSuffix(fmt.Sprintf("a value in place of %s: %s; %s", target.literal, expected, fault.Hint), "; ")
		}
	}
	for target := range mended {
		if target.optional {
			*target = Value{label: target.label, literal: target.instead, from: target.from}
		}
	}
	return len(mended) > 0
}

// reason is a fault's message, after the part of its path that is below the given one.
func reason(path diag.Path, fault *diag.Diagnostic) string {
	below := *fault
	below.Path = fault.Path[len(path):]
	return below.Summary()
}

// Report shows the remarks, and the faults of the compiled draft, at their places in the source.
func (v *Value) Report(faults diag.List) {
	values := v.index()
	missing := func(path diag.Path) bool {
		marked, _ := values.nearest(path, func(v *Value) bool { return v.missing != "" })
		return marked != nil
	}
	for _, value := range values {
		if value.remark != "" {
			value.from.Warnf("%s", value.remark)
		}
	}
	for _, fault := range faults {
		if missing(fault.Path) || slices.ContainsFunc(fault.Notes, func(note diag.Note) bool { return missing(note.Path) }) {
			continue // it is about a stand-in
		}
		origin := values.origin(fault)
		report := origin.Warnf
		if fault.Severity == diag.Error {
			report = origin.Errorf
		}
		d := report("%s (in kac: %s)", fault.Message, fault.Path)
		d.Hint = fault.Hint
		for _, note := range fault.Notes {
			if other := values[note.Path.String()]; other != nil && other.from != nil && other.from != origin && other.from.Written() {
				d.Notes = append(d.Notes, diag.Note{Position: other.from.Position(), Message: note.Message})
			}
		}
	}
}

// ReportMissing says what the user must add, and returns how many values that is.
func (v *Value) ReportMissing() int {
	count := 0
	v.walk(nil, func(path diag.Path, value *Value) {
		if value.missing != "" {
			count++
			value.from.Warnf("%s is marked %s: add %s", path, Mark, value.missing)
		}
	})
	return count
}
