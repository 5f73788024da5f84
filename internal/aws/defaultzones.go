package aws

// DefaultZones returns the zones that a new cluster in the region starts with: the first three.
func DefaultZones(region string) []string {
	zones := Zones(region)
	if len(zones) == 0 {
		return []string{region + "a", region + "b", region + "c"}
	}
	return zones[:min(3, len(zones))]
}
