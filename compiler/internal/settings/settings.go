// Package settings refuses the flags and configs that a program would exit on after its machine has started.
//
// The tables in data/ say which names each release knows, and of what type. A file for each program holds the rules of
// that program's own validation. The judges in this folder hold both against the programs' code: see docs/settings.md.
package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kac-project/kac/internal/diag"
)

// Place finds where the user or a plugin wrote a field, given its path below some known one.
type Place func(fields ...string) diag.Path

// Below returns the place of the fields below the given ones.
func (p Place) Below(outer ...string) Place {
	return func(fields ...string) diag.Path { return p(slices.Concat(outer, fields)...) }
}

// setting is a flag or a field of a config, as the program sees it. Rules thus need not know which of the
// two was written. A nil setting is one that nobody gave, and every method bears with that.
type setting struct {
	key   string     // in the setting that holds it
	name  string     // for messages
	text  string     // of a single value
	parts []*setting // fields, entries or elements
	raw   any        // as it was written
	at    diag.Path  // nil if the value is kac's or the image's own
	// malformed is set once a fault of the value itself is reported, so that no other rule repeats it.
	malformed bool
}

func (s *setting) all() []*setting {
	if s == nil {
		return nil
	}
	return s.parts
}

// part returns the part with exactly this key.
func (s *setting) part(key string) *setting {
	for _, part := range s.all() {
		if part.key == key {
			return part
		}
	}
	return nil
}

// get follows a path of fields with dots between them.
func (s *setting) get(path string) *setting {
	for key := range strings.SplitSeq(path, ".") {
		s = s.part(key)
	}
	return s
}

// put replaces the field at a path.
func (s *setting) put(path string, field *setting) {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		field.key = key
		s.parts = append(slices.DeleteFunc(s.parts, func(part *setting) bool { return part.key == key }), field)
		return
	}
	if s.part(key) == nil {
		s.parts = append(s.parts, &setting{key: key})
	}
	s.part(key).put(rest, field)
}

func (s *setting) or(usual string) string {
	if s == nil || s.malformed {
		return usual
	}
	return s.text
}

func (s *setting) filled() bool { return s != nil && (s.text != "" || len(s.parts) > 0 || s.malformed) }

func (s *setting) isFlag() bool { return strings.HasPrefix(s.name, "--") }

func (s *setting) on(usual bool) bool { return s.or(strconv.FormatBool(usual)) == "true" }

func (s *setting) number(usual float64) float64 {
	if number, err := strconv.ParseFloat(s.or(""), 64); err == nil {
		return number
	}
	return usual
}

func (s *setting) duration(usual time.Duration) time.Duration {
	if duration, err := time.ParseDuration(s.or("")); err == nil {
		return duration
	}
	return usual
}

// element returns the element of a list that has this text.
func (s *setting) element(text string) *setting {
	for _, part := range s.all() {
		if part.text == text {
			return part
		}
	}
	return nil
}

// program is one program's settings, which are being checked.
type program struct {
	*setting
	report  *diag.List
	title   string // "the kubelet"
	release release
	gates   *setting
	// earlier is the faults from before this check. A field that one of them refuses gets no second message.
	earlier diag.List
	// hasDropins says that the program merges in files that kac does not read, and which may settle a conflict.
	hasDropins bool
}

func newProgram(report *diag.List, title string, r release) *program {
	return &program{setting: &setting{}, report: report, title: title, release: r, earlier: *report}
}

// conflict is settings that do not go together, the likeliest culprit first.
type conflict []*setting

// refuse reports an error at the first setting that somebody wrote, with a note at each of the others.
func (p *program) refuse(c conflict, format string, args ...any) *diag.Diagnostic {
	d := &diag.Diagnostic{Severity: diag.Error, Message: fmt.Sprintf(format, args...)}
	if slices.ContainsFunc(c, func(s *setting) bool { return s != nil && s.malformed }) {
		return d
	}
	// Flags win over drop-ins.
	if p.hasDropins && len(c) > 1 && slices.ContainsFunc(c, func(s *setting) bool { return s == nil || !s.isFlag() }) {
		d.Severity = diag.Warning
	}
	for _, s := range c {
		switch {
		case s == nil || s.at == nil:
		case d.Path == nil:
			d.Path = s.at
			if !slices.ContainsFunc(p.earlier, func(e *diag.Diagnostic) bool { return e.Severity == diag.Error && slices.Equal(e.Path, s.at) }) {
				*p.report = append(*p.report, d)
			}
		case !slices.Equal(s.at, d.Path):
			d.WithNote(s.at, "%s is set here", s.name)
		}
	}
	return d
}

func (p *program) warn(c conflict, format string, args ...any) *diag.Diagnostic {
	d := p.refuse(c, format, args...)
	d.Severity = diag.Warning
	return d
}

// want checks the form of the settings at the given paths. Of a list or a map, it checks each value.
func (p *program) want(f form, paths ...string) {
	for _, path := range paths {
		if s := p.get(path); s != nil && s.parts == nil {
			p.check(f, s)
		} else {
			p.check(f, s.all()...)
		}
	}
}

// wantKeys checks the form of maps' keys.
func (p *program) wantKeys(f form, paths ...string) {
	for _, path := range paths {
		for _, entry := range p.get(path).all() {
			p.checkText(f, entry, entry.key)
		}
	}
}

func (p *program) check(f form, settings ...*setting) {
	for _, s := range settings {
		p.checkText(f, s, s.or(""))
	}
}

func (p *program) checkText(f form, s *setting, text string) {
	if s != nil && !s.malformed && !f.fits(text) {
		p.refuse(conflict{s}, "%s takes %s here, not %q", p.title, f.wanted, text).Suggest(text, f.choices)
		s.malformed = true
	}
}

// needs reports a setting that is given without another.
func (p *program) needs(s *setting, path string) {
	if other := p.get(path); s.filled() && !other.filled() {
		p.refuse(conflict{s, other}, "%s exits on this unless %s is set too", p.title, path)
	}
}

// excludes reports two settings of which the program takes one at most.
func (p *program) excludes(a, b *setting) *diag.Diagnostic {
	if !a.filled() || !b.filled() {
		return &diag.Diagnostic{}
	}
	return p.refuse(conflict{a, b}, "%s takes %s or %s, not both", p.title, a.name, b.name)
}

// distinct reports the repeats in a list.
func (p *program) distinct(list *setting) {
	for _, element := range list.all() {
		if list.element(element.text) != element {
			p.refuse(conflict{element}, "%s exits on a list that has %s twice", p.title, element.text)
		}
	}
}
