// Package tags decides machines' tags, and holds all tags to AWS's rules.
package tags

import (
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	Most            = 50
	longestTagKey   = 127
	longestTagValue = 256
	// Reserved is the most that kac puts on one resource besides the user's.
	Reserved = 3
)

// OfCluster is the key that marks what the cloud controller may treat as the cluster's.
func OfCluster(name string) string { return "kubernetes.io/cluster/" + name }

// OfMachines returns the tags of the group with the given name, and of its machines.
func OfMachines(cluster *spec.Cluster, r *role.Role, name string) map[string]string {
	tags := map[string]string{"Name": cluster.Name + "-" + name}
	maps.Copy(tags, cluster.Tags)
	maps.Copy(tags, r.Tags)
	if r.Kind != role.Etcd {
		tags[OfCluster(cluster.Name)] = "owned"
	}
	return tags
}

// OfLaunch returns the tags of what comes with such a machine, if the role asks for them. They lack the cluster's
// mark, by which add-ons know the volumes that they may change.
func OfLaunch(cluster *spec.Cluster, r *role.Role, name string) map[string]string {
	if r.TagAtLaunch == nil || !*r.TagAtLaunch {
		return nil
	}
	tags := OfMachines(cluster, r, name)
	delete(tags, OfCluster(cluster.Name))
	return tags
}

// CheckForStack is stricter than EC2 is: CloudFormation copies these to IAM roles and load balancers too.
func CheckForStack(report *check.Report, at diag.Path, tags map[string]string) {
	if len(tags) > Most-Reserved {
		report.Errorf(at, "AWS takes %d tags and kac needs %d, which leaves %d, not %d", Most, Reserved, Most-Reserved, len(tags))
	}
	folded := map[string]string{}
	for _, key := range sorted.Keys(tags) {
		tagAt := at.Field(key)
		other, clash := folded[strings.ToLower(key)]
		folded[strings.ToLower(key)] = key
		bad := strings.IndexFunc(key+tags[key], func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.N, unicode.Z) && !strings.ContainsRune("_.:/=+-@", r)
		})
		switch {
		case !Check(report, func() diag.Path { return tagAt }, key, tags[key]):
		case clash:
			report.Errorf(tagAt, "IAM does not tell %q from %q", key, other).WithNote(at.Field(other), "the other tag is here")
		case tags[key] == "":
			report.Errorf(tagAt, "a stack's tag needs a value")
		case bad >= 0:
			r, _ := utf8.DecodeRuneInString((key + tags[key])[bad:])
			report.Errorf(tagAt, "IAM and load balancers take only letters, digits, spaces and _.:/=+-@ in tags, not %q", r).
				WithHint("machines.tags, which go to machines alone, may hold any text")
		}
	}
}

func CheckForMachines(report *check.Report, r *role.Role) {
	for _, key := range sorted.Keys(r.Tags) {
		Check(report, func() diag.Path { return r.At("tags", key) }, key, r.Tags[key])
	}
}

// Check reports whether EC2 takes the tag.
func Check(report *check.Report, at func() diag.Path, key, value string) bool {
	switch {
	case key == "" || utf8.RuneCountInString(key) > longestTagKey:
		report.Errorf(at(), "a tag's key has from 1 to %d characters", longestTagKey)
	case utf8.RuneCountInString(value) > longestTagValue:
		report.Errorf(at(), "a tag's value has at most %d characters", longestTagValue)
	case strings.HasPrefix(strings.ToLower(key), "aws:"):
		report.Errorf(at(), `AWS reserves keys that start with "aws:"`)
	case strings.ContainsFunc(key+value, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }):
		report.Errorf(at(), "Auto Scaling takes no control characters in a tag")
	case key == OfCluster(report.Cluster):
		report.Errorf(at(), "kac sets this tag itself, on just the resources that the cloud controller must find")
	case strings.Contains(key, aws.DynamicReference), strings.Contains(value, aws.DynamicReference):
		report.RefuseDynamicReference(at())
	default:
		return true
	}
	return false
}

func CheckCount(report *check.Report, r *role.Role, group *plan.Group) {
	if count := len(group.InstanceTags) + len(group.GroupTags); count > Most {
		shares := []diag.Share{{Name: "add-ons and plugins", Size: len(group.GroupTags)}}
		for key := range group.InstanceTags {
			share := diag.Share{Name: "kac's own", Size: 1}
			if r.Given("tags", key) {
				share = diag.ShareAt(r.At("tags", key), 1)
			} else if report.Given(diag.At("tags", key)) {
				share = diag.ShareAt(diag.At("tags", key), 1)
			}
			shares = append(shares, share)
		}
		report.Errorf(r.At("tags"), "AWS takes %d tags on a group, and %s would have %d, of which add-ons and plugins set %d",
			Most, r.Name, count, len(group.GroupTags)).WithMost(shares)
	}
}
