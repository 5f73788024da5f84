package aws

import (
	_ "embed"
	"strings"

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

// DefaultZones returns the zones that a new cluster in the region starts with: the first three.
func DefaultZones(region string) []string {
	zones := Zones(region)
	if len(zones) == 0 {
		return []string{region + "a", region + "b", region + "c"}
	}
	return zones[:min(3, len(zones))]
}

// IsEdgeZone tells a Local or Wavelength Zone, such as us-west-2-lax-1a, by the hyphen after its region's number.
func IsEdgeZone(zone string) bool {
	number := strings.IndexAny(zone, "0123456789")
	return number >= 0 && strings.Contains(zone[number:], "-")
}

// RefusedByEKS returns the ID of a zone that EKS's control plane cannot use, if most accounts know one by this name.
// The IDs are among those that eksctl avoids.
func RefusedByEKS(zone string) string {
	return map[string]string{"us-east-1e": "use1-az3", "cn-north-1d": "cnn1-az4"}[zone]
}
