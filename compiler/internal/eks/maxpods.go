package eks

import (
	"fmt"
	"slices"
	"strconv"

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
	if cni == nil {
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

// maxPods is the limit that kac must tell the nodes, or zero. An image counts single addresses, and EKS corrects
// that only where it writes into the user data itself.
func (c *cluster) maxPods(r *role.Role, pool *plan.Pool) int {
	if !c.delegatesPrefixes() || c.setsMaxPods(r, pool) || pool.EKS.Managed && r.ImageID == "" || len(pool.InstanceTypes) == 0 {
		return 0
	}
	var limits []int
	for _, name := range pool.InstanceTypes {
		limits = append(limits, podsWithPrefixes(name))
	}
	return slices.Min(limits)
}

func podsWithPrefixes(instanceType string) int {
	hardware, _ := aws.InstanceTypeOf(instanceType)
	pods, most := hardware.Pods, mostPodsOfSmall
	if hardware.VCPUs >= largeVCPUs {
		most = mostPodsOfLarge
	}
	switch {
	case pods == 0: // A type that is newer than kac's table is on Nitro.
		return most
	case hardware.Nitro: // Only these take prefixes.
		pods = (pods-hostNetworkPods)*addressesInPrefix + hostNetworkPods
	}
	return min(pods, most)
}
