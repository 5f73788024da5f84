package systemd

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kac-project/kac/internal/diag"
)

// word is one of a command line. Quotes and backslashes take a word's special meaning away.
type word struct {
	text  string
	plain bool
}

func texts(words []word) (all []string) {
	for _, w := range words {
		all = append(all, w.text)
	}
	return all
}

// split follows "Quoting" in systemd.syntax(7), and reports whether every quote is closed.
func split(line string) (words []word, closed bool) {
	var quote rune
	var text strings.Builder // of the last word
	inWord, escaped := false, false
	for _, r := range line {
		if quote == 0 && !escaped && (r == ' ' || r == '\t') {
			inWord = false
			continue
		}
		if !inWord {
			words, inWord = append(words, word{plain: true}), true
			text.Reset()
		}
		last := &words[len(words)-1]
		switch {
		case escaped:
			text.WriteRune(r)
			escaped = false
		case r == '\\':
			last.plain, escaped = false, true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			last.plain, quote = false, r
		default:
			text.WriteRune(r)
		}
		last.text = text.String()
	}
	return words, quote == 0
}

// command is one program with its arguments.
type command struct {
	setting
	prefixes, program string
	arguments         []word
}

// commandsOf follows config_parse_exec in src/core/load-fragment.c, where a lone semicolon starts another command.
func commandsOf(settings ...setting) (all []command) {
	for _, s := range settings {
		words, _ := split(s.value)
		starts := true
		for _, w := range words {
			switch {
			case w == word{";", true}:
				starts = true
			case starts:
				program := strings.TrimLeft(w.text, "-@:+!|")
				all, starts = append(all, command{s, strings.TrimSuffix(w.text, program), program, nil}), false
			default:
				all[len(all)-1].arguments = append(all[len(all)-1].arguments, w)
			}
		}
	}
	return all
}

var (
	// These letters and digits are not in the table of specifiers in systemd.unit(5).
	unknownSpecifier = pattern(`%[eFkKOQxXzZ0-9]`)
	dateFormat       = pattern(`\bdate [^|;)]*\+["']?%\w`)
)

func (m *Machine) checkCommandLine(s setting) bool {
	commands := commandsOf(s)
	// From version 258 on, | hands the line to a shell.
	if len(commands) == 0 || strings.Contains(commands[0].prefixes, "|") {
		return true
	}
	if why := commandLineFault(s.value, commands); why != "" && strings.Contains(commands[0].prefixes, "-") {
		m.fault(diag.Warning, s, why+", so systemd ignores the command")
		return false
	} else if why != "" {
		return m.stop(s, why)
	}
	if dateFormat().MatchString(strings.ReplaceAll(s.value, "%%", "\x00")) {
		m.fault(diag.Warning, s, "systemd fills in its own specifiers before date sees the format").WithHint("write %%%% for each %%")
	}
	for _, c := range commands {
		if i := slices.IndexFunc(c.arguments, isShellOperator); i >= 0 {
			m.fault(diag.Warning, s, fmt.Sprintf("systemd runs no shell, so %s gets %q as an argument", c.program, c.arguments[i].text)).
				WithHint("wrap the command in /bin/sh -c '...'")
		}
	}
	return true
}

func commandLineFault(line string, commands []command) string {
	if _, closed := split(line); !closed {
		return "a quote is never closed"
	}
	if specifier := unknownSpecifier().FindString(strings.ReplaceAll(line, "%%", "\x00")); specifier != "" {
		return fmt.Sprintf("%s is no specifier (write %%%[1]s for the text)", specifier)
	}
	for _, c := range commands {
		relative := strings.Contains(c.program, "/") && strings.IndexAny(c.program, "/%") != 0
		if c.program == "" || relative || strings.HasSuffix(c.program, "/") {
			return fmt.Sprintf("%q is neither a program's name nor its absolute path", c.program)
		}
	}
	return ""
}

func isShellOperator(w word) bool {
	return w.plain && (slices.Contains([]string{"|", "||", "&&", "&", "<", "#"}, w.text) || strings.HasPrefix(strings.TrimLeft(w.text, "12&"), ">") && !strings.Contains(w.text, "="))
}

// checkPrograms looks at the user's files that a service runs. systemd calls execve(2), with no shell to fall back on.
func (u *loaded) checkPrograms() {
	for _, key := range []string{"ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecReload", "ExecStop", "ExecStopPost"} {
		for _, c := range commandsOf(u.list("Service", key)...) {
			severity := diag.Error
			if strings.Contains(c.prefixes, "-") || !strings.HasPrefix(key, "ExecStart") || u.Enabled == nil && u.file == u.blamed {
				severity = diag.Warning // the unit does without the command, or may never be started
			}
			if why := u.machine.programFault(c.program); why != "" && !strings.Contains(c.prefixes, "|") {
				d := u.fault(severity, fmt.Sprintf("systemd cannot run %s: %s", c.program, why), c.setting)
				if file := u.machine.Files[c.program]; file != nil {
					d.WithNote(file.At, "the file is here")
				}
			}
		}
	}
}

func (m *Machine) programFault(program string) string {
	if strings.HasPrefix(program, "$") {
		return "it fills in variables only in arguments"
	}
	file := m.Files[program]
	if file == nil {
		return ""
	}
	first, _, _ := strings.Cut(file.Text, "\n")
	switch {
	case !file.Executable && !m.Mentions("chmod"):
		return "the file's mode lacks the right to execute, as 0755 has it"
	case file.Unread || !utf8.ValidString(file.Text) || strings.HasPrefix(file.Text, "\x7fELF"):
	case !strings.HasPrefix(first, "#!"):
		return "the file does not start with #!"
	case strings.HasSuffix(first, "\r"):
		return "the file's lines end in CRLF, which spoils its #! line"
	}
	return ""
}
