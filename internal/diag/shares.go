package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// mostNamed is how many fields a fault names as its causes, and how many entries of each.
const mostNamed = 3

// Share is what one thing adds to a sum that has a limit.
type Share struct {
	Of   Path   // the field that holds it; nil if the user has written none
	Name string // may be empty, if it is that whole field
	Size int
}

// ShareAt returns the share of the thing at a path, as an entry of the field above it.
func ShareAt(at Path, size int) Share {
	if len(at) < 2 {
		return Share{Of: at, Size: size}
	}
	return Share{Of: at[:len(at)-1], Name: at[len(at)-1:].String(), Size: size}
}

// WithLargest adds a note for each of the fields that add most to a size in bytes, with its largest entries.
func (d *Diagnostic) WithLargest(shares []Share) *Diagnostic { return d.withShares(shares, Bytes) }

// WithMost is WithLargest for a count.
func (d *Diagnostic) WithMost(shares []Share) *Diagnostic { return d.withShares(shares, strconv.Itoa) }

func (d *Diagnostic) withShares(shares []Share, amount func(int) string) *Diagnostic {
	shares = slices.DeleteFunc(slices.Clone(shares), func(s Share) bool { return s.Size <= 0 })
	fields, entries := summed(shares, func(s Share) string { return s.Of.String() })
	fields = slices.DeleteFunc(fields, func(field Share) bool { return field.Size < fields[0].Size/100 }) // Mending these would not help.
	for _, field := range fields[:min(len(fields), mostNamed)] {
		note, list := amount(field.Size), largestOf(entries[field.Name], amount)
		switch {
		case field.Name == "":
			note += " for " + list
		case list == "":
			note += " from " + field.Name
		default:
			note += " from " + field.Name + ": " + list
		}
		d.Notes = append(d.Notes, Note{Path: field.Of, Message: note, NamesPath: true})
	}
	if len(fields) > mostNamed {
		rest := 0
		for _, field := range fields[mostNamed:] {
			rest += field.Size
		}
		d.WithNote(nil, "%s from elsewhere", amount(rest))
	}
	return d
}

// summed adds up the shares that have one key, and returns the sums with the key as their Name, the largest first.
func summed(shares []Share, key func(Share) string) (sums []Share, parts map[string][]Share) {
	parts = map[string][]Share{}
	for _, s := range shares {
		name := key(s)
		parts[name] = append(parts[name], s)
	}
	for name, all := range parts {
		sum := Share{Of: all[0].Of, Name: name}
		for _, s := range all {
			sum.Size += s.Size
		}
		sums = append(sums, sum)
	}
	slices.SortFunc(sums, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(a.Name, b.Name)) })
	return sums, parts
}

// Largest names the largest of some sizes in bytes, as in "a (3 MiB), b (2 MiB), c (1 MiB) and 7 more".
func Largest(shares []Share) string { return largestOf(shares, Bytes) }

func largestOf(shares []Share, amount func(int) string) string {
	entries, _ := summed(shares, func(s Share) string { return s.Name })
	entries = slices.DeleteFunc(entries, func(s Share) bool { return s.Name == "" })
	var names []string
	for _, entry := range entries[:min(len(entries), mostNamed)] {
		name := entry.Name
		if len(name) > excerptWidth {
			name = strings.ToValidUTF8(name[:excerptWidth], "") + "..."
		}
		if entries[0].Size > 1 && len(entries) > 1 {
			name += " (" + amount(entry.Size) + ")"
		}
		names = append(names, name)
	}
	list := strings.Join(names, ", ")
	if more := len(entries) - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

// Bytes words a size. One that AWS's small limits could be about is exact.
func Bytes(n int) string {
	switch {
	case n < 100_000:
		return strconv.Itoa(n) + " bytes"
	case n < 10<<20:
		return strconv.Itoa((n+1<<9)>>10) + " KiB"
	}
	return strconv.Itoa((n+1<<19)>>20) + " MiB"
}
