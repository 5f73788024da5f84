package keyring

import (
	"reflect"
	"testing"
)

// FuzzHistory wants a history that is taken to take a further line, and to mean the same with it.
func FuzzHistory(f *testing.F) {
	f.Add("2030-01-01T00:00:00Z abc init\r\n2030-01-02T00:00:00Z abd ca 1 trust\r\n2030-01-03T00:00:00Z abe ca 0 back")
	f.Add("2030-01-01T00:00:00Z abc encryption-key 0 recall\n2030-01-02T00:00:00Z abd encryption-key 0 retire\n")
	f.Add("2030-01-01T00:00:00Z abc sa 1 trust " + keyID(nil))
	f.Fuzz(func(t *testing.T, text string) {
		h, err := parseHistory(text)
		if err != nil {
			return
		}
		longer, err := parseHistory(string(h.with(birth, "renew")))
		if err != nil || !reflect.DeepEqual(h.rotations, longer.rotations) {
			t.Errorf("with one more line, %v became %v: %v", h.rotations, longer.rotations, err)
		}
		for _, r := range h.rotations {
			if r.Position < 0 || r.Next() == "" {
				t.Errorf("a rotation cannot go on: %+v", r)
			}
		}
	})
}
