package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kac-project/kac/internal/text"
)

// excerptWidth is how much of a long source line is shown on each side of the fault.
const excerptWidth = 100

// ANSI styles.
const (
	bold   = "1"
	red    = "1;31"
	yellow = "1;33"
	blue   = "1;34"
	cyan   = "1;36"
)

type painter bool

func (colour painter) paint(style, s string) string {
	if !colour {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Field is the path from the top of the input, which in a fleet includes the cluster.
func (d *Diagnostic) Field() string {
	if d.Cluster != "" {
		return At("clusters", d.Cluster).Field(d.Path...).String()
	}
	return d.Path.String()
}

// Summary is the field and the message.
func (d *Diagnostic) Summary() string { return labelled(d.Field(), d.Message) }

// summary is for a note that has no position, and so must name its field.
func (n Note) summary() string {
	if n.NamesPath {
		return n.Message
	}
	return labelled(n.Path.String(), n.Message)
}

func labelled(label, message string) string {
	if label == "" {
		return message
	}
	return label + ": " + message
}

func (colour painter) diagnostic(b *strings.Builder, d *Diagnostic) {
	style := red
	if d.Severity == Warning {
		style = yellow
	}
	line := colour.paint(style, string(d.Severity)+":") + " " + colour.paint(bold, printable(d.Summary()))
	b.WriteString(labelled(d.Position.String(), line) + "\n")
	colour.excerpt(b, d.Position, style, "^")
	for _, note := range d.Notes {
		if note.Position.Line == 0 {
			fmt.Fprintf(b, "    %s %s\n", colour.paint(cyan, "note:"), printable(note.summary()))
			continue
		}
		fmt.Fprintf(b, "    %s: %s %s\n", note.Position, colour.paint(cyan, "note:"), printable(note.Message))
		colour.excerpt(b, note.Position, cyan, "-")
	}
	if d.Hint != "" {
		fmt.Fprintf(b, "    %s %s\n", colour.paint(cyan, "hint:"), strings.ReplaceAll(printable(d.Hint), "\n", "\n          "))
	}
}

// excerpt shows the source line, and underlines the fault.
func (colour painter) excerpt(b *strings.Builder, at Position, style, mark string) {
	if at.Line == 0 || at.Text == "" {
		return
	}
	start := min(max(at.Column-1, 0), len(at.Text))
	end := min(start+max(at.Width, 1), len(at.Text), start+excerptWidth)
	before, fault, after := at.Text[:start], at.Text[start:end], at.Text[end:]
	if len(before) > excerptWidth {
		before = "..." + before[len(before)-excerptWidth:]
	}
	if len(after) > excerptWidth {
		after = after[:excerptWidth] + "..."
	}
	before, fault, after = printable(before), printable(fault), printable(after)
	number := strconv.Itoa(at.Line)
	fmt.Fprintf(b, "    %s %s\n", colour.paint(blue, number+" |"), before+fault+after)
	fmt.Fprintf(b, "    %s %s%s\n", colour.paint(blue, strings.Repeat(" ", len(number))+" |"),
		strings.Repeat(" ", utf8.RuneCountInString(before)), colour.paint(style, strings.Repeat(mark, max(1, utf8.RuneCountInString(fault)))))
}

// printable gives each character one column, so that an underline lines up.
func printable(s string) string {
	return text.Printable(strings.ReplaceAll(strings.ToValidUTF8(s, ""), "\t", "    "))
}

func (colour painter) text(l List) string {
	var b strings.Builder
	for _, d := range l {
		colour.diagnostic(&b, d)
	}
	return b.String()
}

// String is the list as plain text.
func (l List) String() string { return painter(false).text(l) }
