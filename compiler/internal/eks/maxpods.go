package eks

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// The limits that EKS gives its managed nodes, from "Assign more IP addresses to Amazon EKS nodes with prefixes" in its user guide.
const (
	addressesInPrefix = 16
	hostNetworkPods   = 2 // aws-node and kube-proxy take no address
	mostPodsOfSmall   = 110
	mostPodsOfLarge   = 250
	largeVCPUs        = 30
)

// delegatesPrefixes reports whether the VPC CNI gives nodes whole prefixes in place of single addresses.
func (c *cluster) delegatesPrefixes() bool {
	cni := c.addonNamed(vpcCNIAddon)
	if c.isIPv6() {
		return true
	} else if cni == nil {
		return false
	}
	on, _ := strconv.ParseBool(fmt.Sprint(spec.ValueAt(cni.Configuration, diag.At("env", "ENABLE_PREFIX_DELEGATION"))))
	return on
}

// setsMaxPods reports whether the user has given the pool's nodes a limit.
func (c *cluster) setsMaxPods(r *role.Role, pool *plan.Pool) bool {
	return r.Kubelet.Config["maxPods"] != nil || r.Kubelet.Flags["max-pods"] != "" ||
		spec.ValueAt(c.spec.NodePools[pool.Name].Bottlerocket, diag.At("kubernetes", "max-pods")) != nil
}

// maxPods is the limit that kac must tell the nodes, or zero. An image counts the single addresses of all interfaces.
func (c *cluster) maxPods(r *role.Role, pool *plan.Pool) int {
	prefixes := c.delegatesPrefixes()
	// EKS corrects that for prefixes, but only where it writes into the user data itself.
	corrected := prefixes && pool.EKS.Managed && r.ImageID == ""
	if !prefixes && !c.usesPodSubnets() || corrected || c.setsMaxPods(r, pool) || pool.EKS.LaunchTemplate != nil || len(pool.InstanceTypes) == 0 {
		return 0
	}
	var limits []int
	for i, name := range pool.InstanceTypes {
		hardware, known := aws.InstanceTypeOf(name)
		if !known && !prefixes {
			c.report.Warnf(group.InstanceTypeField(r, i), "kac does not know how many pods %s has addresses for in pod subnets", name).
				WithHint("set kubelet.config.maxPods")
			return 0
		}
		limits = append(limits, c.podsOf(hardware))
	}
	return slices.Min(limits)
}

// podsOf follows max-pods-calculator.sh of awslabs/amazon-eks-ami.
func (c *cluster) podsOf(hardware aws.InstanceType) int {
	most := mostPodsOfSmall
	if hardware.VCPUs >= largeVCPUs {
		most = mostPodsOfLarge
	}
	if hardware.Pods == 0 { // A type that is newer than kac's table is on Nitro.
		return most
	}
	addresses := hardware.Pods - hostNetworkPods
	if c.usesPodSubnets() { // The first interface stays in the node's subnet.
		addresses -= addresses / max(1, hardware.Interfaces)
	}
	if c.delegatesPrefixes() && hardware.Nitro { // Only these take prefixes.
		addresses *= addressesInPrefix
	}
	return min(addresses+hostNetworkPods, most)
}
