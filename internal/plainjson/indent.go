package plainjson

import (
	"bytes"
	"slices"
	"sync"
)

// drafts hold a text while it grows, so that the result takes only the memory that it needs.
var drafts = sync.Pool{New: func() any { return new([]byte) }}

// largestDraft keeps a machine's config with large files from being in memory twice.
const largestDraft = 1 << 20

// Indent lays out what an encoder has written, as json.Indent does with two spaces. That one parses each byte to find
// faults, which an encoder does not make, and so takes longer than the encoding. A test holds the two equal.
func Indent(compact []byte) []byte {
	draft := drafts.Get().(*[]byte)
	text, margin := slices.Grow((*draft)[:0], len(compact)+len(compact)/16), append(make([]byte, 0, 64), '\n')
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; c {
		case '"':
			start := i
			for i++; compact[i] != '"'; i++ {
				if compact[i] == '\\' {
					i++
				}
			}
			text = append(text, compact[start:i+1]...)
		case '{', '[':
			if next := compact[i+1]; next == '}' || next == ']' {
				text, i = append(text, c, next), i+1
			} else {
				margin = append(margin, "  "...)
				text = append(append(text, c), margin...)
			}
		case '}', ']':
			margin = margin[:len(margin)-2]
			text = append(append(text, margin...), c)
		case ',':
			text = append(append(text, c), margin...)
		case ':':
			text = append(text, ": "...)
		default:
			text = append(text, c)
		}
	}
	if len(text) > largestDraft {
		return text
	}
	*draft = text
	defer drafts.Put(draft)
	return bytes.Clone(text)
}
