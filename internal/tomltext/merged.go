package tomltext

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/sorted"
)

// MarshalForMerge is Marshal for user data that EKS merges with its own. By "Customize managed nodes with launch
// templates" in its user guide, EKS reads no header with a quoted key and no escaped quote, and its example of a key
// that fails is one in single quotes. The library has no option for these, so it is given a bare word for each such
// key or value, and the word is then replaced.
func MarshalForMerge(document map[string]any) string {
	r := &rewriter{marker: fmt.Sprintf("kac%x", sha256.Sum256([]byte(Marshal(document))))}
	text := Marshal(r.rewrite(document).(map[string]any))
	// A later replacement may hold earlier words.
	for _, pair := range slices.Backward(r.replacements) {
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

type rewriter struct {
	marker       string
	replacements [][2]string
}

// word returns a stand-in for the text. The library writes the given quote around it.
func (r *rewriter) word(quote, text string) string {
	word := fmt.Sprintf("%s-%06d", r.marker, len(r.replacements))
	r.replacements = append(r.replacements, [2]string{quote + word + quote, text})
	return word
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (r *rewriter) rewrite(value any) any {
	switch value := value.(type) {
	case map[string]any:
		table := make(map[string]any, len(value))
		for _, key := range sorted.Keys(value) {
			if field := r.rewrite(value[key]); bareKey.MatchString(key) {
				table[key] = field
			} else {
				// A JSON string is one of TOML too, but for this character.
				quoted, _ := plainjson.Compact(key)
				table[r.word("", strings.ReplaceAll(quoted, "\x7f", `\u007F`))] = r.word("'", inline(field))
			}
		}
		return table
	case []any:
		return rewriteAll(r, value)
	case []string:
		return rewriteAll(r, value)
	case [][]string:
		return rewriteAll(r, value)
	case string:
		if text, ok := WithoutEscapedQuotes(value); ok && strings.Contains(value, `"`) {
			return r.word("'", text)
		}
	}
	return value
}

func rewriteAll[T any](r *rewriter, list []T) []any {
	rewritten := make([]any, len(list))
	for i, element := range list {
		rewritten[i] = r.rewrite(element)
	}
	return rewritten
}

// inline writes a value so that it needs no header.
func inline(value any) string {
	var text strings.Builder
	_ = toml.NewEncoder(&text).SetMarshalJSONNumbers(true).SetTablesInline(true).Encode(map[string]any{"v": value})
	return strings.TrimSpace(strings.TrimPrefix(text.String(), "v = "))
}

// WithoutEscapedQuotes writes a string, and reports whether TOML has a form for it with no backslash before a quote.
func WithoutEscapedQuotes(value string) (string, bool) {
	isControl := func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsControl(r) && r != '\n' && r != '\t' }
	switch {
	case !strings.Contains(value, `"`):
		return inline(value), true
	case strings.ContainsFunc(value, isControl), strings.Contains(value, "'''"), strings.HasSuffix(value, "'"):
		return "", false
	case strings.ContainsAny(value, "'\n"):
		return "'''\n" + value + "'''", true // TOML drops the first line end
	}
	return "'" + value + "'", true
}
