package table

import (
	"slices"
	"testing"
)

func TestTable(t *testing.T) {
	const table Table = "# key value\na 1 2\na.b 3\nab 4\nz 5\n"
	for key, want := range map[string][]string{
		"a": {"1", "2"}, "a.b": {"3"}, "ab": {"4"}, "z": {"5"},
		"": nil, "#": nil, "a 1": nil, "a.": nil, "b": nil, "zz": nil, "ab 4\nz": nil,
	} {
		if got := table.Row(key); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", key, got, want)
		}
	}
	if got := table.First("a."); !slices.Equal(got, []string{"a.b", "3"}) {
		t.Errorf("got the row %q", got)
	}
	if got := table.Keys(); !slices.Equal(got, []string{"a", "a.b", "ab", "z"}) {
		t.Errorf("got the keys %q", got)
	}
}
