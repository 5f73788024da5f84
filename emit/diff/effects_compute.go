package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/sorted"
)

// judgeCompute finds what EKS refuses of the things that run pods, and what ends pods without a rolling update.
func (c *comparison) judgeCompute(e edit, before, after object) {
	switch {
	case e.Type == nodeGroupType && after != nil:
		c.judgeNodeGroupVersion(e, before, after)
		// From UpdateNodegroupVersion in EKS's API reference: an update changes only the template's version.
		if was, is := at(before, "LaunchTemplate", "Id"), at(after, "LaunchTemplate", "Id"); e.Action == updated && !same(was, is) {
			c.find(hazard.LaunchTemplateSwapped, fmt.Sprintf("%s: %s -> %s", roleOf(e), show(was), show(is)))
		}
		for _, taint := range missing(listAt(after, "Taints"), listAt(before, "Taints")) {
			// EKS puts it on the running nodes.
			if e.Action == updated && textAt(taint, "Effect") == "NO_EXECUTE" {
				c.find(hazard.PodsEvicted, fmt.Sprintf("%s: all that do not tolerate the taint %s", roleOf(e), textAt(taint, "Key")))
			}
		}
	case e.Type == "AWS::EKS::FargateProfile" && (e.Action == removed || e.Action == replaced):
		// From DeleteFargateProfile in EKS's API reference.
		c.find(hazard.PodsEvicted, e.name+" is "+string(e.Action)+", and its pods are deleted")
	}
}

// judgeNodeGroupVersion follows CreateNodegroup and UpdateNodegroupVersion in EKS's API reference.
func (c *comparison) judgeNodeGroupVersion(e edit, before, after object) {
	if e.Action != updated {
		if own, cluster := textAt(after, "Version"), string(c.new.plan.KubernetesVersion); own != "" && own != cluster {
			c.find(hazard.NodeGroupBehind, fmt.Sprintf("%s is %s at %s, and the cluster has %s", e.name, e.Action, own, cluster))
		}
		return
	}
	for _, property := range []string{"Version", "ReleaseVersion"} {
		if was, is := textAt(before, property), textAt(after, property); is != "" && slices.Compare(releaseNumbers(is), releaseNumbers(was)) < 0 {
			c.findOnce(hazard.NodeGroupRollback, fmt.Sprintf("%s: %s -> %s", roleOf(e), was, is))
		}
	}
}

// releaseNumbers reads "1.36.2-20260801". Of Bottlerocket's "1.50.0-80378023" the commit counts only within one version.
func releaseNumbers(release string) (numbers []int) {
	for part := range strings.FieldsFuncSeq(release, func(r rune) bool { return r == '.' || r == '-' }) {
		number, _ := strconv.Atoi(part) // A commit with letters counts as zero.
		numbers = append(numbers, number)
	}
	return numbers
}

func (c *comparison) checkArchitectures() {
	compare := func(role string, before, after planfile.Group) {
		if before.Architecture != after.Architecture && after.Architecture != "" {
			c.find(hazard.ArchitectureChanged, fmt.Sprintf("%s: %s -> %s", role, before.Architecture, after.Architecture))
		}
	}
	before, after := c.old.plan, c.new.plan
	if before.Controllers != nil && after.Controllers != nil {
		compare("controllers", *before.Controllers, *after.Controllers)
	}
	for _, name := range sorted.Keys(before.NodePools) {
		compare("pool-"+name, before.NodePools[name], after.NodePools[name])
	}
}

func (c *comparison) checkHosts() {
	find := func(hosts []manifest.Host, host manifest.Host) int {
		return slices.IndexFunc(hosts, func(other manifest.Host) bool { return other.PrivateAddress == host.PrivateAddress })
	}
	before, after := c.old.manifest.Hosts, c.new.manifest.Hosts
	for _, host := range after {
		if detail := fmt.Sprintf("%s at %s", host.Name, host.PrivateAddress); find(before, host) < 0 {
			c.find(hazard.HostAdded, detail)
			c.checkMemberCredentials(host)
		} else if before[find(before, host)].OS != host.OS { // Two systems can have the same config.
			c.findOnce(hazard.HostChanged, detail)
		}
	}
	for _, host := range before {
		if find(after, host) < 0 {
			c.find(hazard.HostRemoved, fmt.Sprintf("%s at %s", host.Name, host.PrivateAddress))
		}
	}
}

// checkMemberCredentials finds the certificate of a new etcd member on a host. Those of members in a stack are in the manifest's uploads.
func (c *comparison) checkMemberCredentials(host manifest.Host) {
	for _, file := range host.Credentials {
		had := slices.ContainsFunc(c.old.manifest.Hosts, func(old manifest.Host) bool { return slices.Contains(old.Credentials, file) })
		if host.ControlPlane && !had && !c.old.stack(plan.EtcdStack).exists() {
			c.findOnce(hazard.NewCredentials, file)
		}
	}
}

// checkReservation is given a managed node group whose machines are replaced.
func (c *comparison) checkReservation(e edit) {
	target := func(s *stack) any {
		return at(s.resources["LaunchTemplate"], "Properties", "LaunchTemplateData", "CapacityReservationSpecification", "CapacityReservationTarget", "CapacityReservationId")
	}
	if was := target(e.old); was != nil && same(was, target(e.new)) {
		c.find(hazard.ReservationTooSmall, roleOf(e)+": "+show(was))
	}
}
