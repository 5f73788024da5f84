package aws

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// LogicalID turns a name into the end of a logical ID: "private-a" into "PrivateA". Running stacks depend
// on the result, so it never changes. A name that this would not tell from another ("a-1" from
// "a1") gets a digest of itself as well.
func LogicalID(name string) string {
	var id strings.Builder
	plain := true
	for word := range strings.SplitSeq(name, "-") {
		plain = plain && word != "" && 'a' <= word[0] && word[0] <= 'z'
		for i, r := range word {
			switch {
			case 'a' <= r && r <= 'z' && i == 0:
				id.WriteRune(r - 'a' + 'A')
			case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
				id.WriteRune(r)
			case 'A' <= r && r <= 'Z':
				id.WriteRune(r)
				plain = false
			default:
				plain = false
			}
		}
	}
	if !plain {
		digest := sha256.Sum256([]byte(name))
		fmt.Fprintf(&id, "X%x", digest[:3])
	}
	return id.String()
}
