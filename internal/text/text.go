// Package text decodes users' files, and has helpers for writing messages.
package text

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding reports a file whose encoding Decode would have to guess.
var ErrEncoding = errors.New("the file is not UTF-8 text, and has no byte order mark that says what it is; save it as UTF-8")

// Decode returns a file's text with \n line ends. A byte order mark selects UTF-8 or UTF-16.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(decoded) || bytes.IndexByte(decoded, 0) >= 0 {
		return "", ErrEncoding
	}
	lines := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	// The first line tells whether CR alone ends lines. In any other file a CR may be part of a text.
	if first, _, _ := strings.Cut(lines, "\n"); strings.Contains(strings.TrimRight(first, "\r"), "\r") {
		lines = strings.ReplaceAll(lines, "\r", "\n")
	}
	return lines, nil
}

// Nearest returns the known name that name is most likely a misspelling of.
func Nearest(name string, known []string) (string, bool) {
	const longest = 200 // the distance takes quadratic time
	if len(name) > longest {
		return "", false
	}
	best, least := "", len(name)/4+2
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}
