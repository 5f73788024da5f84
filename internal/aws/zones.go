package aws

import (
	_ "embed"

	"github.com/kac-project/kac/internal/aws/table"
)

//go:embed data/zones.txt
var zoneTable table.Table

// Regions returns the known regions, sorted.
func Regions() []string { return zoneTable.Keys() }

// Zones returns a region's availability zones, sorted, or nil for an unknown region.
func Zones(region string) []string {
	zones := zoneTable.Row(region)
	for i, letter := range zones {
		zones[i] = region + letter
	}
	return zones
}
