package diag

import (
	"strings"
	"testing"
)

func TestANoteWithoutAPositionNamesItsFieldOnce(t *testing.T) {
	var faults List
	faults.Errorf(nil, "too many").WithMost([]Share{{Of: At("tags"), Name: "a", Size: 2}}).WithNote(At("here"), "it comes from here")
	for _, format := range []Format{Text, SARIF, GitHub} {
		var written strings.Builder
		if err := Write(&written, faults, format, false); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"note: 2 from tags: a", "note: here: it comes from here"} {
			if !strings.Contains(written.String(), want) {
				t.Errorf("%s lacks %q:\n%s", format, want, &written)
			}
		}
	}
}
