package main

import (
	"fmt"
	"slices"

	"github.com/kac-project/kac/internal/sorted"
)

// capacityOffer is the part of EC2's DescribeInstanceTypes answer that says how a type can be wired, placed and reserved.
type capacityOffer struct {
	NetworkInfo struct {
		MaximumNetworkCards int
		EfaInfo             struct{ MaximumEfaInterfaces int }
	}
	PlacementGroupInfo    struct{ SupportedStrategies []string }
	SupportedUsageClasses []string
}

// capacityTable leaves out the usual type, which has no EFA and no Capacity Blocks, and goes in any placement group.
func capacityTable(packages *reader) []byte {
	var types map[string]capacityOffer
	packages.json(instanceTypesFile, &types)
	word := func(list []string, wanted string) string {
		if slices.Contains(list, wanted) {
			return wanted
		}
		return "-"
	}
	table := []byte("# name network-cards EFAs placement market\n")
	for _, name := range sorted.Keys(types) {
		t := types[name]
		efas, placement, market := t.NetworkInfo.EfaInfo.MaximumEfaInterfaces, word(t.PlacementGroupInfo.SupportedStrategies, "cluster"), word(t.SupportedUsageClasses, "capacity-block")
		if efas > 0 || placement == "-" || market != "-" {
			table = fmt.Appendf(table, "%s %d %d %s %s\n", name, t.NetworkInfo.MaximumNetworkCards, efas, placement, market)
		}
	}
	return table
}
