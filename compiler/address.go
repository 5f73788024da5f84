package compiler

import (
	"encoding/binary"
	"net/netip"
	"slices"
)

// AWS keeps the first four addresses of a subnet, and the last.
const (
	reservedFirst = 4
	reservedLast  = 1
)

func size(p netip.Prefix) int64 { return 1 << (32 - p.Bits()) }

// address returns address number n of a range.
func address(p netip.Prefix, n int64) netip.Addr {
	base := p.Masked().Addr().As4()
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], binary.BigEndian.Uint32(base[:])+uint32(n))
	return netip.AddrFrom4(sum)
}

// part returns piece number n of a range cut into pieces with the given prefix length.
func part(p netip.Prefix, bits, n int) netip.Prefix {
	return netip.PrefixFrom(address(p, int64(n)<<(32-bits)), bits)
}

func within(inner netip.Prefix, outers ...netip.Prefix) bool {
	return slices.ContainsFunc(outers, func(outer netip.Prefix) bool {
		return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
	})
}

func usableAddresses(subnet netip.Prefix) int64 { return size(subnet) - reservedFirst - reservedLast }

func firstUsable(subnet netip.Prefix) netip.Addr { return address(subnet, reservedFirst) }

func lastUsable(subnet netip.Prefix) netip.Addr { return address(subnet, size(subnet)-1-reservedLast) }
