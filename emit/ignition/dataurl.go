package ignition

import (
	"encoding/base64"
	"strings"
)

// unreserved marks the bytes that RFC 2396 lets stand for themselves.
var unreserved = func() (is [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.!~*'()" {
		is[c] = true
	}
	return is
}()

// dataURL spells a file as Butane does: with escapes, unless base64 is shorter. Butane writes both to see, which would take
// a tenth of a compile.
func dataURL(contents string) string {
	const plain, encoded, digits = "data:,", "data:;base64,", "0123456789ABCDEF"
	length := len(plain) + len(contents)
	for _, c := range []byte(contents) {
		if !unreserved[c] {
			length += 2
		}
	}
	if len(encoded)+base64.StdEncoding.EncodedLen(len(contents)) < length {
		return string(base64.StdEncoding.AppendEncode([]byte(encoded), []byte(contents)))
	}
	var url strings.Builder
	url.Grow(length)
	url.WriteString(plain)
	for _, c := range []byte(contents) {
		if unreserved[c] {
			url.WriteByte(c)
		} else {
			url.Write([]byte{'%', digits[c>>4], digits[c&15]})
		}
	}
	return url.String()
}
