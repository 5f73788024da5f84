package node

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kac-project/kac/compiler/internal/objects"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

func pullsFromECR(r *role.Role) bool { return r.PullFromECR != nil && *r.PullFromECR }

// checkAddonsInECR only warns. To turn pullFromECR on would let a changed add-on replace machines.
func (b *Builder) checkAddonsInECR() {
	for _, addon := range b.plan.Addons {
		at, builtIn := addon.At, len(addon.At) > 1 && addon.At[0] == "addons"
		if builtIn {
			at = at[:2]
		}
		if r := addon.Release; r != nil && aws.IsECR(strings.TrimPrefix(r.Chart, "oci://")) && b.controllers != nil && !pullsFromECR(b.controllers) {
			b.report.Warnf(at, "the chart %s is in ECR, for which the controllers have no login", r.Chart).WithHint("set controllers.pullFromECR")
		}
		// A pod network has pods on every node. Where other pods go is not known, so one node that can pull is enough.
		nodes, everywhere := b.nodes, builtIn && at[1] == b.spec.Network.CNI
		if addon.Needed && !everywhere && b.controllers != nil {
			nodes = []*role.Role{b.controllers}
		}
		for _, registry := range ecrRegistriesOf(addon, builtIn) {
			if locked := lockedOut(nodes, registry); len(locked) > 0 && (everywhere || len(locked) == len(nodes)) {
				b.report.Warnf(at, "its images are in %s, and there is no login for that on %s", registry, strings.Join(sorted.Set(locked), ", ")).
					WithHint("set machines.pullFromECR")
			}
		}
	}
}

// ecrRegistriesOf takes a registry in a built-in chart's values for that of its images. Another chart may only speak of one,
// and pods with a pull secret bring their own login.
func ecrRegistriesOf(addon plan.Addon, builtIn bool) []string {
	if !strings.Contains(addon.Contents, ".dkr.ecr") || strings.Contains(strings.ToLower(addon.Contents), "pullsecret") {
		return nil
	}
	var names string
	if addon.Release == nil {
		names = strings.Join(objects.Images(objects.Of(addon)), " ")
	} else if builtIn {
		names = addon.Contents
	}
	hosts := strings.FieldsFunc(names, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`/"'`, r) })
	return sorted.Set(slices.DeleteFunc(hosts, func(host string) bool { return !aws.IsECR(host) }))
}

// lockedOut names the roles that have neither a credential provider, kac's or the user's, nor a mirror.
func lockedOut(nodes []*role.Role, registry string) (names []string) {
	for _, r := range nodes {
		if _, own := r.Kubelet.Flags["image-credential-provider-config"]; !own && !pullsFromECR(r) && len(software.MirrorsOf(r, registry)) == 0 {
			names = append(names, r.Name)
		}
	}
	return names
}
