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

// RefusedByEKS returns the ID of a zone that EKS's control plane cannot use, if most accounts know one by this name.
// The IDs are among those that eksctl avoids.
func RefusedByEKS(zone string) string {
	return map[string]string{"us-east-1e": "use1-az3", "cn-north-1d": "cnn1-az4"}[zone]
}
