package eks

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/eksnode"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/text"
)

// The limits of a managed node group, from EKS's API reference.
const (
	mostNodegroupTypes  = 20
	mostNodegroupTaints = 50
	longestNodegroupKey = 63
)

// completePool adds a pool's image, IAM and boot.
func (c *cluster) completePool(r *role.Role, pool *plan.Pool) {
	s := c.spec.NodePools[pool.Name]
	pool.EKS = &plan.EKSPool{Managed: isManaged(s)}
	pool.VolumeKey = s.VolumeKeyID
	c.report.CheckARN(r.Path().Field("volumeKeyID"), s.VolumeKeyID)
	software.NewChecker(&c.report.List).Check(r)
	c.checkTakesPrefixes(r, pool)
	n := c.node(r, pool)
	n.Pool, n.Labels = s.EKSPool, r.Labels
	if pool.EKS.Managed {
		c.planNodegroup(r, pool, s)
		// Into its own images EKS merges the cluster's address and the taints.
		n.EKSAddsCluster = r.ImageID == ""
		// EKS labels the nodes of any image. A label that was in the user data too could never change, since one
		// update cannot bring both new labels and a new launch template.
		n.Labels = map[string]string{}
		for key, value := range r.Labels {
			if _, held := pool.EKS.Labels[key]; !held {
				n.Labels[key] = value
			}
		}
	} else {
		c.report.Refuse(r.Path(), "this is for a managed node group", "releaseVersion", "nodeRepair", "nodegroupName", "launchTemplate")
		n.SignalMinutes = pool.SignalTimeoutMinutes
	}
	if s.EFA { // In the user data, it comes in one update with the adapters.
		n.Labels = spec.MapOver(n.Labels, map[string]string{efaLabel: "true"})
	}
	if pool.EKS.LaunchTemplate == nil {
		c.giveLogins(pool, &n)
	}
	c.checkPodsHaveSubnets(r, pool)
	n.MaxPods = c.maxPods(r, pool)
	c.planNodeRole(r, pool)
	c.warnOfSharedRole(r, pool)
	c.addPoolClient(r, pool)
	c.nodes = append(c.nodes, c.nodesOf(r, pool))

	if !c.runsOnEKS(r) {
		return
	}
	if pool.EKS.LaunchTemplate != nil {
		c.useLaunchTemplate(r, pool, n.Labels)
		return
	}
	c.planImage(r, pool, s)
	c.planDisks(r, pool)
	pool.EKS.Node = eksnode.Plan(n, &c.report.List)
	pool.Boot.Images = eksnode.Images(r, pool.EKS.Node)
}

// node returns what all of the cluster's nodes are told.
func (c *cluster) node(r *role.Role, pool *plan.Pool) eksnode.Node {
	services, dns := c.serviceAddresses()
	return eksnode.Node{
		Role: r, Disks: pool.Disks,
		Cluster: c.spec.Name, Region: c.spec.Region, ServiceCIDR: services, DNS: dns,
		Proxy: c.nodeProxy(), TrustedCAs: c.plan.TrustedCAs,
	}
}

// runsOnEKS refuses any other OS than EKS's.
func (c *cluster) runsOnEKS(r *role.Role) bool {
	if !distro.Of(r.OS).EKS {
		c.report.Errorf(r.At("os"), "EKS nodes run %s, not %s", text.Choices(distro.Names(true)), r.OS).
			WithHint("for an image of your own that is built on one of them, set imageID as well")
	}
	return distro.Of(r.OS).EKS
}

// nodeProxy returns the proxy with all that nodes reach directly.
func (c *cluster) nodeProxy() *plan.Proxy {
	proxy := software.Proxy(c.spec, c.plan)
	if proxy != nil && c.plan.EKS.PrivateAccess && c.plan.EKS.Existing == nil {
		endpoint := ".eks." + c.plan.Partition.DNSSuffix
		if c.isIPv6() {
			endpoint = ".eks-cluster." + c.plan.Region + "." + c.plan.Partition.DualStackSuffix()
		}
		proxy.Direct = append(proxy.Direct, endpoint)
	}
	return proxy
}

func (c *cluster) planNodegroup(r *role.Role, pool *plan.Pool, s spec.NodePool) {
	at := r.Path()
	pool.SignalTimeoutMinutes = 0
	pool.EKS.NodeRepair = s.NodeRepair
	pool.EKS.Name, pool.EKS.LaunchTemplate = s.NodegroupName, s.LaunchTemplate
	for _, other := range sorted.Keys(c.spec.NodePools) {
		if other < pool.Name && s.NodegroupName != "" && c.spec.NodePools[other].NodegroupName == s.NodegroupName {
			c.report.Errorf(at.Field("nodegroupName"), "the pool %s has this name too", other)
		}
	}
	c.refuseSelfManagedMachineFields(at)
	const otherwise = "; set managed: false for this"
	if s.Spot {
		c.report.Refuse(at, "a managed node group is all spot, at up to the on-demand price"+otherwise, "spotMaxPrice", "onDemandBase")
	}
	c.report.Refuse(at, "a managed node group registers with no target group"+otherwise, "targetGroupARNs")
	c.report.Refuse(at.Field("rollingUpdate"), "EKS starts new nodes before it drains old ones, and takes only maxBatchSize"+otherwise, "minInService")
	if pool.Max == 0 {
		field := "max"
		if s.Count != nil {
			field = "count"
		}
		c.report.Errorf(at.Field(field), "a managed node group must be able to grow to 1").WithHint("for an empty one, write min: 0, max: 1")
	} else if pool.MaxBatchSize > pool.Max {
		c.report.Errorf(at.Field("rollingUpdate", "maxBatchSize"), "EKS replaces at most %d of this group's nodes at a time", pool.Max)
	}
	if len(pool.InstanceTypes) > mostNodegroupTypes {
		c.report.Errorf(r.At("instanceTypes"), "a managed node group takes %d instance types, not %d", mostNodegroupTypes, len(pool.InstanceTypes))
	}

	if len(r.Taints) > mostNodegroupTaints {
		c.report.Errorf(r.At("taints"), "a managed node group takes %d taints, not %d", mostNodegroupTaints, len(r.Taints))
	}
	for i, taint := range r.Taints {
		if len(taint.Key) > longestNodegroupKey {
			c.report.Errorf(r.At("taints").Index(i), "a managed node group takes taint keys of %d characters, and this has %d", longestNodegroupKey, len(taint.Key))
		}
	}
	pool.EKS.Labels = map[string]string{}
	for _, key := range sorted.Keys(r.Labels) {
		switch {
		case strings.HasPrefix(key, "eks.amazonaws.com/"):
			c.report.Errorf(r.At("labels", key), "EKS sets the labels under eks.amazonaws.com itself")
		case r.Labels[key] != "" && len(key) <= longestNodegroupKey && !strings.Contains(key, "kubernetes.io/") && !strings.Contains(key, "k8s.io/"):
			pool.EKS.Labels[key] = r.Labels[key]
		}
	}
}

func (c *cluster) planNodeRole(r *role.Role, pool *plan.Pool) {
	identity := &pool.IAM
	if identity.ExistingProfile != nil && identity.ExistingRole == nil && !c.givenOnManagedPool(r, pool) {
		c.refuseProfileWithoutRole(r)
	}
	policies := []string{"AmazonEKSWorkerNodePolicy", imagePullPolicy}
	if c.nodesRunVPCCNI() && c.isIPv6() {
		identity.Statements = slices.Concat(c.ipv6CNIStatements(), identity.Statements)
	} else if c.nodesRunVPCCNI() {
		policies = append(policies, vpcCNIPolicy)
	}
	arns := slices.Clone(identity.ManagedPolicyARNs)
	for _, name := range policies {
		arns = append(arns, c.plan.Partition.ManagedPolicy(name))
	}
	arns = sorted.Set(arns)
	if len(arns) > iam.MostManagedPolicies && len(identity.ManagedPolicyARNs) <= iam.MostManagedPolicies {
		c.report.Errorf(r.At("iam", "managedPolicyARNs"), "a role takes %d managed policies, and with those that EKS needs this one would have %d", iam.MostManagedPolicies, len(arns)).
			WithMost(iam.ManagedPolicyShares(r.Origins, []string{"iam"}, arns))
	}
	identity.ManagedPolicyARNs = arns
	if !pool.EKS.Managed {
		identity.Statements = slices.Concat([]plan.Statement{{
			Reason:    "Tell CloudFormation that the node works",
			Actions:   []string{"cloudformation:SignalResource"},
			Resources: []plan.Value{plan.Ref(plan.KindStackID, "")},
		}}, identity.Statements)
	}
}

func (c *cluster) refuseProfileWithoutRole(r *role.Role) {
	c.report.Errorf(r.At("iam", "instanceProfileARN"), "EKS admits nodes by their role, and kac cannot look up which one the profile holds").
		WithHint("set iam.roleARN as well")
}

// givenOnManagedPool reports whether the instance profile has been refused already.
func (c *cluster) givenOnManagedPool(r *role.Role, pool *plan.Pool) bool {
	return pool.EKS.Managed && c.report.Given(r.Path().Field("iam", "instanceProfileARN"))
}
