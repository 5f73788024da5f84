package files

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
)

func TestAnInputThatIsTooLargeNamesItsFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	var set Set
	var err error
	for i, name := range strings.Fields("a b c d e") {
		if err = errors.Join(err, os.WriteFile(name, bytes.Repeat([]byte("#"), (15-i)<<20), 0o600), set.Add(name)); err != nil {
			t.Fatal(err)
		}
		_, err = set.Text(set.Arguments[i].Path)
	}
	if want := "the input is over the limit of 64 MiB; its largest files are a (15 MiB), b (14 MiB), c (13 MiB) and 2 more"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
