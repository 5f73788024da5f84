// Package check holds the list of faults, and the checks that fields of any kind need.
package check

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// Report gathers the faults of one cluster.
type Report struct {
	diag.List
	// Input tells what the user wrote from what is a default.
	spec.Input
	// The rest says where the cluster is, since names, zones and ARNs are checked against that.
	Cluster, Region string
	Partition       aws.Partition
	IPFamily        spec.IPFamily
	// Refusals holds the fields that mean nothing in this cluster, written or not.
	Refusals []Refusal

	// account is the cluster's `account`, or else that of the first ARN which must be in the cluster's own.
	account   string
	accountAt diag.Path
}

// Refusal is some fields of one struct.
type Refusal struct {
	At     diag.Path
	Fields []string
}

// NewReport returns an empty report.
func NewReport(cluster *spec.Cluster) *Report {
	r := &Report{Input: cluster.Input, Cluster: cluster.Name, Region: cluster.Region, Partition: aws.PartitionOf(cluster.Region), IPFamily: cluster.Network.IPFamily}
	if cluster.Account != "" {
		r.account, r.accountAt = cluster.Account, diag.At("account")
	}
	return r
}

// Refuse reports each of the fields below at that the user wrote, so that none is silently ignored.
func (r *Report) Refuse(at diag.Path, why string, fields ...string) {
	r.Refusals = append(r.Refusals, Refusal{at, fields})
	for _, field := range fields {
		if r.Given(at.Field(field)) {
			r.Errorf(at.Field(field), "%s", why)
		}
	}
}

// Repeats reports element i of a list if it stands earlier in the list too.
func Repeats[T comparable](report *Report, at diag.Path, list []T, i int) bool {
	first := slices.Index(list, list[i])
	if first < i {
		report.Errorf(at.Index(i), "%v is listed twice", list[i]).WithNote(at.Index(first), "it is first listed here")
	}
	return first < i
}

// Distinct reports every repeat in a list.
func Distinct[T comparable](report *Report, at diag.Path, list []T) {
	for i := range list {
		Repeats(report, at, list, i)
	}
}

// CheckText refuses text that would not stay text in a template.
func (r *Report) CheckText(at diag.Path, text string) {
	if strings.Contains(text, aws.DynamicReference) {
		r.RefuseDynamicReference(at)
	}
}

// RefuseDynamicReference is for a caller that has found one.
func (r *Report) RefuseDynamicReference(at diag.Path) {
	r.Errorf(at, "CloudFormation would expand %q as a dynamic reference, and it has no escape for that", aws.DynamicReference)
}

// CheckRange returns the range without host bits, which AWS and Kubernetes would drop or refuse.
func (r *Report) CheckRange(at diag.Path, cidr netip.Prefix) netip.Prefix {
	if cidr != cidr.Masked() {
		r.Errorf(at, "%s has host bits set", cidr).WithHint("did you mean %s?", cidr.Masked())
	}
	return cidr.Masked()
}

// CheckRanges is CheckRange for a list, which may hold only the families that the cluster has.
func (r *Report) CheckRanges(at diag.Path, cidrs []netip.Prefix) []netip.Prefix {
	masked := make([]netip.Prefix, len(cidrs))
	for i, cidr := range cidrs {
		masked[i] = r.CheckRange(at.Index(i), cidr)
		if cidr.Addr().Is6() && !r.IPFamily.HasIPv6() {
			r.Errorf(at.Index(i), "%s is an IPv6 range, and the cluster has only IPv4", cidr).WithHint("leave it out, or set network.ipFamily")
		}
	}
	return masked
}

// CheckRegion only warns: AWS opens regions faster than kac's table is refreshed.
func (r *Report) CheckRegion() {
	if slices.Contains(aws.Regions(), r.Region) {
		return
	}
	r.Warnf(diag.At("region"), "kac does not know the region %s", r.Region).Suggest(r.Region, aws.Regions())
}

// CheckZone reports whether the zone can be one of the region.
func (r *Report) CheckZone(at diag.Path, zone string) bool {
	suffix, inRegion := strings.CutPrefix(zone, r.Region)
	if !inRegion || suffix == "" || '0' <= suffix[0] && suffix[0] <= '9' {
		r.Errorf(at, "%s is not a zone of %s", zone, r.Region).WithNote(diag.At("region"), "the region is set here")
		return false
	}
	if known := aws.Zones(r.Region); len(suffix) == 1 && len(known) > 0 && !slices.Contains(known, zone) {
		r.Warnf(at, "kac does not know the zone %s", zone).WithHint("%s has %s", r.Region, strings.Join(known, ", "))
	}
	return true
}
