package systemd

import (
	_ "embed"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
)

//go:embed settings.txt
var settingsTable string

// valueKinds holds the kind of each setting's value, by section and key.
var valueKinds = sync.OnceValue(func() map[string]map[string]string {
	kinds := map[string]map[string]string{}
	for line := range strings.Lines(settingsTable) {
		cells := strings.Fields(line)
		if cells[0] == "#" {
			continue
		}
		for section := range strings.SplitSeq(cells[0], ",") {
			if kinds[section] == nil {
				kinds[section] = map[string]string{}
			}
			for _, key := range cells[2:] {
				kinds[section][key] = cells[1]
			}
		}
	}
	return kinds
})

// setting is one assignment that systemd takes.
type setting struct {
	file                *File
	line                int
	section, key, value string
}

// ownSection returns "Service" for "service".
func ownSection(kind string) string { return strings.ToUpper(kind[:1]) + kind[1:] }

// lines yields each line by its number, with those that continue it, as config_parse in src/shared/conf-parser.c does.
// go-systemd's reader, which Ignition uses, tells no numbers and drops what stands before the first section.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		first := 0
		for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff")+"\n", "\n") {
			if start := strings.TrimSpace(line); strings.HasPrefix(start, "#") || strings.HasPrefix(start, ";") {
				continue
			}
			if joined.Len() == 0 {
				first = i + 1
			}
			line = strings.TrimSuffix(line, "\r")
			if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
				joined.WriteString(line[:len(line)-1] + " ")
				continue
			}
			line = strings.TrimSpace(joined.String() + line)
			if joined.Reset(); line != "" && !yield(first, line) {
				return
			}
		}
	}
}

// read keeps the settings that systemd would take from a file, and reports the lines that it would not.
func (m *Machine) read(file *File, kind string) {
	if file.Unread {
		return
	}
	sections := []string{"Unit", ownSection(kind), "Install"}
	s := setting{file: file}
	for number, line := range lines(file.Text) {
		s.line = number
		key, value, assigns := strings.Cut(line, "=")
		s.key, s.value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case line[0] == '[' && !strings.HasSuffix(line, "]"):
			m.fault(diag.Error, s, "a section's name stands alone on its line, and systemd reads no further")
			file.Unread = true
			return
		case line[0] == '[':
			if s.section = line[1 : len(line)-1]; !slices.Contains(sections, s.section) && !strings.HasPrefix(s.section, "X-") {
				m.fault(diag.Warning, s, fmt.Sprintf("systemd ignores %s in a %s unit", line, kind)).Suggest(s.section, sections)
			}
		case s.section == "":
			m.fault(diag.Warning, s, "systemd ignores what stands before the first section")
		case !slices.Contains(sections, s.section) || strings.HasPrefix(s.key, "X-"):
		case !assigns:
			m.fault(diag.Warning, s, "systemd ignores a line without =").WithHint(`to continue a line, end it with \ and no space`)
		case file.At == nil || m.checkKey(s, sections) && m.checkValue(s):
			file.settings = append(file.settings, s)
		}
	}
}

// checkKey only warns, since each release of systemd adds settings.
func (m *Machine) checkKey(s setting, sections []string) bool {
	known := valueKinds()
	if known[s.section][s.key] != "" {
		return true
	}
	for _, section := range sections {
		if known[section][s.key] != "" {
			m.fault(diag.Warning, s, fmt.Sprintf("systemd ignores %s= in [%s]", s.key, s.section)).WithHint("move it to [%s]", section)
			return false
		}
	}
	m.fault(diag.Warning, s, fmt.Sprintf("kac knows no %s= in [%s], and systemd ignores a setting that it does not know", s.key, s.section)).
		Suggest(s.key, sorted.Keys(known[s.section]))
	return false
}
