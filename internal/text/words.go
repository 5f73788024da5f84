package text

import (
	"strconv"
	"strings"
	"unicode"
)

// Count returns "1 pool" or "2 pools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Printable keeps a user's text from steering the terminal. Tabs and line ends stay.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
