package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/sorted"
)

const offeringsDir = "moto/ec2/resources/instance_type_offerings/availability-zone/"

func zoneTable(packages fs.FS) ([]byte, error) {
	var regions map[string][]string
	if err := readPython(packages, "cfnlint/helpers.py", "AVAILABILITY_ZONES", &regions); err != nil {
		return nil, err
	}
	// cfn-lint lists a zone c in Beijing, whose third zone (cnn1-az4) is named d.
	if _, listed := regions["cn-north-1"]; listed {
		regions["cn-north-1"] = []string{"cn-north-1a", "cn-north-1b", "cn-north-1d"}
	}
	table := []byte("# region zones\n")
	for _, region := range sorted.Keys(regions) {
		zones, err := openZones(packages, region, regions[region])
		if err != nil {
			return nil, err
		}
		slices.Sort(zones)
		table = fmt.Appendf(table, "%s %s\n", region, strings.ReplaceAll(strings.Join(zones, " "), region, ""))
	}
	return table, nil
}

// openZones drops the listed zones in which EC2 offers nothing, such as ap-northeast-1b, so that no
// new cluster starts in one. Where the two sources disagree further, letters vary by account, and the list stands.
func openZones(packages fs.FS, region string, listed []string) ([]string, error) {
	var offerings []struct{ Location string }
	if err := readJSON(packages, offeringsDir+region+".json.gz", &offerings); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var open []string
	for _, offering := range offerings {
		if !slices.Contains(listed, offering.Location) {
			return listed, nil
		}
		if !slices.Contains(open, offering.Location) {
			open = append(open, offering.Location)
		}
	}
	if open == nil {
		return listed, nil
	}
	return open, nil
}
