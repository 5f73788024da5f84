package settings

import (
	"math"
	"strconv"
	"testing"
)

func FuzzForms(f *testing.F) {
	for _, seed := range []string{"1.5Gi", "100m", "-1e3", "0,2-3", "0x320", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, isQuantity := parseQuantity(text)
		if isQuantity && math.IsNaN(q.amount) {
			t.Errorf("the quantity %q is no number", text)
		}
		if count, highest, ok := parseCPUs(text); ok && count > highest+1 {
			t.Errorf("%q has %d CPUs, and the highest is %d", text, count, highest)
		}
		if decimal, want := parseInteger("int32", text, 10); want == "" {
			if number, _ := strconv.ParseFloat(decimal, 64); !isQuantity || q.amount != number {
				t.Errorf("%q is the whole number %s, and the quantity %v", text, decimal, q.amount)
			}
		}
	})
}
