package draft

import (
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/literal"
)

const (
	// Mark stands for a missing value. Unlike `string` or `_`, it cannot fall back on a default.
	Mark = "TODO"
	// inlineWidth is the longest struct or list that stays on one line.
	inlineWidth = 88
)

// CUE returns the formatted file, under a comment of one line.
func (v *Value) CUE(comment string) ([]byte, error) { return writer{}.file(v, "// "+comment) }

// Trial returns the file with a stand-in for each missing value, so that the rest can be compiled.
func (v *Value) Trial() ([]byte, error) { return writer{standIns: true}.file(v, "") }

type writer struct{ standIns bool }

func (w writer) file(cluster *Value, heading string) ([]byte, error) {
	var b strings.Builder
	b.WriteString(heading)
	apart := true
	for _, field := range cluster.written() {
		text := w.field(field)
		block := strings.Contains(text, "\n")
		if apart || block {
			b.WriteString("\n")
		}
		b.WriteString(text + "\n")
		apart = block
	}
	return format.Source([]byte(b.String()))
}

var identifier = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)

func label(name string) string {
	if identifier.MatchString(name) && !slices.Contains(strings.Fields("package import for in if let else try fallback otherwise func true false null"), name) {
		return name
	}
	return literal.Label.Quote(name)
}

func (w writer) field(v *Value) string {
	return w.comment(v) + label(v.label) + ": " + w.value(v, true)
}

func (w writer) comment(v *Value) string {
	switch {
	case w.standIns || v.missing == "" && v.comment == "":
		return ""
	case v.missing == "":
		return "// " + strings.ReplaceAll(v.comment, "\n", "\n// ") + "\n"
	}
	return "// " + Mark + ": " + strings.Join(strings.Fields(strings.Map(commentable, v.missing)), " ") + "\n"
}

func commentable(r rune) rune {
	if r < ' ' || r == '\uFEFF' {
		return ' '
	}
	return r
}

// value writes v; after a label, a struct of one field needs no braces.
func (w writer) value(v *Value, afterLabel bool) string {
	children := v.written()
	switch {
	case v.missing != "" && w.standIns:
		return v.standIn
	case v.missing != "":
		return cue(Mark)
	case len(children) == 0:
		return v.literal
	case len(children) == 1 && afterLabel && !v.list && w.comment(children[0]) == "":
		return w.field(children[0])
	}
	open, shut, separator := "{", "}", "\n"
	if v.list {
		open, shut, separator = "[", "]", ",\n"
	}
	parts, flat := make([]string, len(children)), true
	for i, child := range children {
		if v.list {
			parts[i] = w.comment(child) + w.value(child, false)
		} else {
			parts[i] = w.field(child)
		}
		flat = flat && (v.list || child.list || len(child.written()) == 0)
	}
	if line := strings.Join(parts, ", "); flat && len(line) <= inlineWidth && !strings.Contains(line, "\n") {
		return open + line + shut
	}
	return open + "\n" + strings.Join(parts, separator) + separator + shut
}
