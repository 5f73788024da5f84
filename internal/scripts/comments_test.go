package scripts

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

// sources returns every embedded file as it is written, with its comments.
func sources() map[string]string {
	all := map[string]string{}
	names, _ := fs.Glob(files, "*/*")
	for _, name := range append(names, "stub.sh") {
		name = strings.TrimSuffix(name, ".d")
		all[name] = source(name)
	}
	return all
}

func TestEditingACommentChangesNothingThatShips(t *testing.T) {
	comment := regexp.MustCompile(`(?m)^[ \t]*# .*\n`)
	for name, source := range sources() {
		for edit, edited := range map[string]string{
			"adding":    strings.ReplaceAll(source, "\n", "\n\n  # It's \"new\".\n#\n\n"),
			"rewording": comment.ReplaceAllString(source, "# Other words.\n"),
			"removing":  strings.ReplaceAll(comment.ReplaceAllString(source, ""), "\n\n", "\n"),
		} {
			if withoutComments(edited) != Read(name) {
				t.Errorf("%s: %s comments changes what machines get", name, edit)
			}
		}
		if strings.HasPrefix(source, "#!") != strings.HasPrefix(Read(name), "#!/bin/bash\n") {
			t.Errorf("%s lost its #! line", name)
		}
	}
}

// A comment after code would ship. In a unit, a line that starts with a semicolon is a comment too.
func TestEveryCommentHasItsOwnLine(t *testing.T) {
	comment := regexp.MustCompile(`(^|[\s;&|()])#|^;[^;]`)
	eachLine(t, func(name, line string) {
		if line != "#!/bin/bash" && comment.MatchString(line) {
			t.Errorf("%s: move the comment to a line of its own that starts with #: %s", name, line)
		}
	})
}
