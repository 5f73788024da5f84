// Package scripts holds what runs on a machine. The files are static: they read their settings
// from data files under /etc/kac. A changed line of code replaces the machines that carry the file.
//
// Units start their programs through /usr/bin/env. On Fedora CoreOS /opt is /var/opt, which some
// SELinux policies label var_t, and systemd itself may not execute that.
package scripts

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

//go:embed addons bin eks lib units stub.sh
var files embed.FS

// shipped keeps Read's results, since every role asks for the same files.
var shipped sync.Map

// Read returns a file by its path in this folder, as machines get it: without its comments.
func Read(name string) string {
	if code, ok := shipped.Load(name); ok {
		return code.(string)
	}
	code := withoutComments(source(name))
	shipped.Store(name, code)
	return code
}

// applierFile ships as one file, which a pipeline can run by itself. It is written in parts, one for each of its jobs.
const applierFile = "addons/apply.sh"

// source returns a file as it is written.
func source(name string) string {
	parts := []string{name}
	if name == applierFile {
		parts, _ = fs.Glob(files, name+".d/*") // the pattern is well formed
	}
	for i, part := range parts {
		contents, err := files.ReadFile(part)
		if err != nil {
			panic(err) // the names are constants
		}
		parts[i] = string(contents)
	}
	return strings.Join(parts, "\n")
}

// withoutComments drops comment lines and blank lines, so that editing them replaces no machine.
// Tests hold that every comment has a line of its own, and that bash reads the same program afterwards.
func withoutComments(source string) string {
	var code strings.Builder
	code.Grow(len(source))
	for line := range strings.Lines(source) {
		text := strings.TrimSpace(line)
		if text != "" && text[0] != '#' || code.Len() == 0 && strings.HasPrefix(line, "#!/") {
			code.WriteString(line)
		}
	}
	return code.String()
}

// GuestApplier is addons/apply.sh for a cluster that another tool owns.
func GuestApplier() string {
	_, guest, _ := strings.Cut(Read("addons/guest.sh"), "\n")
	return strings.Replace(Read(applierFile), Read(applierFile+".d/8-hooks.sh"), guest, 1)
}

// Assign returns a line that sets a variable to exactly the value, in bash.
func Assign(name, value string) string {
	return name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'\n"
}
