// Package sorted puts maps and lists in the one order that keeps a compile's bytes the same.
package sorted

import "slices"

// Keys returns a map's keys.
func Keys[T any](m map[string]T) []string {
	keys := slices.Grow([]string(nil), len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// Copy returns a sorted copy, and leaves the list as it is.
func Copy(list []string) []string { return slices.Sorted(slices.Values(list)) }

// Set returns a sorted copy without repeats.
func Set(list []string) []string { return slices.Compact(Copy(list)) }
