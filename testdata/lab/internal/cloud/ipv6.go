package cloud

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// vpcIPv6Range is what Amazon gives every VPC. It is of a range that is kept for documentation.
const vpcIPv6Range = "2001:db8:0:ab00::/56"

// ipv6RangesAttribute is the one attribute that is a list. A VPC has it only once it has been given a range.
const ipv6RangesAttribute = "Ipv6CidrBlocks"

// cutRange is Fn::Cidr, for the /64s of an IPv6 range.
func cutRange(s scope, whole string, count, hostBits int) ([]string, error) {
	if _, onlyNames := s.(*references); onlyNames {
		return make([]string, count), nil
	}
	block, err := netip.ParsePrefix(whole)
	if err != nil || !block.Addr().Is6() || hostBits != 64 || count > 256 || block.Bits() > 64 || count > 1<<(64-block.Bits()) {
		return nil, fmt.Errorf("cannot cut %d ranges of %d bits from %s", count, hostBits, whole)
	}
	parts := make([]string, count)
	for n := range parts {
		address := block.Addr().As16()
		binary.BigEndian.PutUint64(address[:], binary.BigEndian.Uint64(address[:])+uint64(n))
		parts[n] = netip.PrefixFrom(netip.AddrFrom16(address), 64).String()
	}
	return parts, nil
}

// assignIPv6 gives a new instance's interface an address of its subnet. It ends in the IPv4 one, so it is free.
func (c *Cloud) assignIPv6(i *Instance) error {
	block := read[subnet](c.resources[i.subnetID]).IPv6CidrBlock
	if !block.IsValid() {
		return fmt.Errorf("%s asks for an IPv6 address, and its subnet has no range", i.Name)
	}
	address := block.Addr().As16()
	copy(address[12:], i.IP.AsSlice())
	i.IPv6 = netip.AddrFrom16(address)
	c.ipv6[i.IP] = i.IPv6
	return nil
}
