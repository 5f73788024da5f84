package compiler

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
)

// checkRegion only warns: AWS opens regions faster than kac's table is refreshed.
func (c *compilation) checkRegion() {
	if slices.Contains(aws.Regions(), c.spec.Region) {
		return
	}
	c.report.Warnf(diag.At("region"), "kac does not know the region %s", c.spec.Region).Suggest(c.spec.Region, aws.Regions())
}

func (c *compilation) checkZone(at diag.Path, zone string) bool {
	suffix, inRegion := strings.CutPrefix(zone, c.spec.Region)
	if !inRegion || suffix == "" || '0' <= suffix[0] && suffix[0] <= '9' {
		c.report.Errorf(at, "%s is not a zone of %s", zone, c.spec.Region).WithNote(diag.At("region"), "the region is set here")
		return false
	}
	if known := aws.Zones(c.spec.Region); len(suffix) == 1 && len(known) > 0 && !slices.Contains(known, zone) {
		c.report.Warnf(at, "kac does not know the zone %s", zone).WithHint("%s has %s", c.spec.Region, strings.Join(known, ", "))
	}
	return true
}

// checkARN refuses an ARN from another partition or region, which the cluster could not use.
func (c *compilation) checkARN(at diag.Path, arn string) {
	fields := strings.SplitN(arn, ":", 5)
	if len(fields) < 5 || fields[0] != "arn" {
		return
	}
	partition, region := fields[1], fields[3]
	switch {
	case partition != c.plan.Partition.Name:
		c.report.Errorf(at, "the ARN is in the partition %s, and %s is in %s", partition, c.spec.Region, c.plan.Partition.Name).
			WithHint("start it with arn:%s:", c.plan.Partition.Name)
	case region != "" && region != c.spec.Region:
		c.report.Errorf(at, "the ARN is in %s, and the cluster in %s", region, c.spec.Region).
			WithNote(diag.At("region"), "the region is set here")
	}
}
