package cfn

import (
	"regexp"
	"testing"
)

// Every name of up to seven of these characters, which hold all the ways in which two names can look alike.
func TestIDsDoNotCollide(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9]+$`)
	names, owners := []string{""}, map[string]string{}
	for range 7 {
		var longer []string
		for _, name := range names {
			for _, next := range "ax1-" {
				name := name + string(next)
				id := ID(name)
				if other, taken := owners[id]; taken || !valid.MatchString(id) {
					t.Fatalf("%q is %q, and so is %q", name, id, other)
				}
				owners[id], longer = name, append(longer, name)
			}
		}
		names = longer
	}
}
