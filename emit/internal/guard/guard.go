// Package guard writes down, as data for a pipeline, which deployed stacks a bundle may not simply be deployed over.
//
// It is the part of kac diff that needs no old bundle, only the templates that CloudFormation holds. What AWS refuses
// by itself, without harm, has no guard. A test of package diff holds the two together.
package guard

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	eksCluster = "Resources.Cluster."
	// Only the stack of an existing cluster is told the endpoint.
	existingCluster = "Parameters." + plan.EKSEndpointOutput + ".Type"
)

type builder struct {
	plan   *plan.Plan
	checks map[string][]manifest.Check // by code
}

// Guards returns the guards of a bundle, in the order of their codes.
func Guards(p *plan.Plan, stacks []*cfn.Stack) (guards []manifest.Guard) {
	b := builder{plan: p, checks: map[string][]manifest.Check{}}
	b.losses(stacks)
	b.controlPlane()
	if p.Network.IPFamily.HasIPv6() {
		b.add(hazard.RangeChanged, manifest.Check{Types: []string{"AWS::EC2::Subnet"}, Rule: manifest.Same, Paths: []string{"Properties.Ipv6CidrBlock"}})
	}
	if p.EKS == nil {
		b.etcd()
	} else {
		b.karpenter()
		b.essentialAddons()
		b.nodeEntries()
	}
	forbiddenByPolicy := []hazard.Hazard{hazard.EtcdMoved, hazard.EtcdShrunk, hazard.InterfaceLost, hazard.VolumeLost}
	for _, h := range hazard.All() {
		guard := manifest.Guard{Checks: b.checks[h.Code], Code: h.Code, Hint: h.Hint, Message: h.Message}
		if b.hasEtcdStack() && slices.Contains(forbiddenByPolicy, h) {
			guard.OverriddenWith = cfn.StackName(p.Name, plan.EtcdStack)
		}
		if guard.Checks != nil {
			guards = append(guards, guard)
		}
	}
	return guards
}

func (b builder) add(h hazard.Hazard, check manifest.Check) {
	b.checks[h.Code] = append(b.checks[h.Code], check)
}

func check(p *plan.Plan, base string, rule manifest.Rule, limit string, paths ...string) manifest.Check {
	return manifest.Check{Stack: cfn.StackName(p.Name, base), Rule: rule, Limit: limit, Paths: paths}
}

func versionPath(p *plan.Plan) string {
	if p.EKS != nil {
		return eksCluster + "Properties.Version"
	}
	return facts + "kubernetesVersion"
}

func minor(major, minor int) string { return fmt.Sprintf("%d.%d", major, minor) }

func (b builder) controlPlane() {
	p := b.plan
	add := func(h hazard.Hazard, rule manifest.Rule, limit string, paths ...string) {
		b.add(h, check(p, plan.ControlPlaneStack, rule, limit, paths...))
	}
	add(hazard.ModeChanged, manifest.Same, "", eksCluster+"Type", existingCluster)
	add(hazard.MinorSkipped, manifest.AtLeast, minor(1, p.Version.Minor()-1), versionPath(p))
	add(hazard.Downgraded, manifest.AtMost, minor(1, p.Version.Minor()), versionPath(p))
	switch {
	case p.HasExistingEKS(): // A pipeline holds the bundle against the cluster itself.
	case p.EKS != nil:
		add(hazard.RangeChanged, manifest.Kept, "", eksCluster+"Properties.KubernetesNetworkConfig.ServiceIpv4Cidr")
		if p.EKS.Role.Existing == nil { // The cluster names its role by a function, which reads the same for a new role.
			for _, property := range replacingPaths("AWS::IAM::Role") {
				add(hazard.EKSClusterLost, manifest.Same, "", "Resources.ClusterRole."+property)
			}
		}
		if p.EKS.AutoMode == nil {
			add(hazard.AutoModeOff, manifest.Kept, "", eksCluster+"Properties.ComputeConfig.Enabled")
		}
	case p.Controllers != nil:
		add(hazard.RangeChanged, manifest.Kept, "", facts+"podCIDR", facts+"serviceCIDR", facts+"dnsServiceIP")
		add(hazard.CNIChanged, manifest.Kept, "", facts+"cni")
		add(hazard.IssuerChanged, manifest.Kept, "", facts+"issuer")
		if p.IdleIssuer == nil { // The tokens of an idle issuer stay good.
			add(hazard.IssuerChanged, manifest.Kept, "", facts+"issuerBucket")
		}
	}
}

func (b builder) essentialAddons() {
	removal := manifest.Check{Types: []string{"AWS::EKS::Addon"}, Rule: manifest.Kept, Paths: []string{"Type"}, Unless: "Properties.PreserveOnDelete"}
	for _, name := range plan.EssentialAddons {
		removal.Only = append(removal.Only, cfn.EKSAddonID(name))
	}
	b.add(hazard.EssentialAddonDeleted, removal)
}

func (b builder) hasEtcdStack() bool {
	return len(b.plan.Etcd.Members) > 0 && b.plan.Etcd.Members[0].Group != nil
}

// mostMembers is the largest etcd that can shrink to the plan's by itself: those that stay must be a majority.
func (b builder) mostMembers() int {
	if b.hasEtcdStack() {
		return 2*len(b.plan.Etcd.Members) - 1
	}
	return len(b.plan.Etcd.Members)
}

func memberID(i int, kind string) string { return cfn.GroupPrefix("etcd-"+strconv.Itoa(i)) + kind }

func (b builder) etcd() {
	p, most := b.plan, strconv.Itoa(b.mostMembers())
	var addresses, places []string
	for i, member := range p.Etcd.Members {
		addresses = append(addresses, facts+"etcdAddresses."+member.Name)
		places = append(places, "Resources."+memberID(i, "Interface")+".Properties.PrivateIpAddress", "Resources."+memberID(i, "Volume")+".Properties.AvailabilityZone")
	}
	if p.Controllers != nil {
		b.add(hazard.EtcdMoved, check(p, plan.ControlPlaneStack, manifest.Kept, "", addresses...))
		b.add(hazard.EtcdShrunk, check(p, plan.ControlPlaneStack, manifest.AtMost, most, facts+"etcdCount"))
	}
	if !b.hasEtcdStack() {
		return
	}
	b.add(hazard.EtcdMoved, check(p, plan.EtcdStack, manifest.Kept, "", places...))
	b.add(hazard.EtcdShrunk, check(p, plan.EtcdStack, manifest.AtMost, most, facts+"etcdCount"))

	version := p.Etcd.Version
	oldest, listed := hazard.OldestEtcdBefore[version.Minor()]
	if !listed {
		oldest = spec.Version(minor(3, version.Minor()-1))
	}
	b.add(hazard.EtcdStepSkipped, check(p, plan.EtcdStack, manifest.AtLeast, string(oldest), facts+"etcdVersion"))
	b.add(hazard.EtcdDowngraded, check(p, plan.EtcdStack, manifest.AtMost, minor(3, version.Minor()), facts+"etcdVersion"))
	// All members' volumes have one size.
	size := strconv.Itoa(p.Etcd.Members[0].DataVolume.SizeGiB)
	b.add(hazard.VolumeShrunk, check(p, plan.EtcdStack, manifest.AtMost, size, "Resources."+memberID(0, "Volume")+".Properties.Size"))
	b.add(hazard.BucketChanged, check(p, plan.EtcdStack, manifest.Kept, "", facts+"bucket"))
}

// Prerequisites keep a pool that is deployed by itself from getting a kubelet that is newer than the API server.
func Prerequisites(p *plan.Plan) (prerequisites []manifest.Prerequisite) {
	pools := map[string][]string{}
	for _, pool := range p.Pools {
		version := minor(1, pool.Version.Minor())
		pools[version] = append(pools[version], cfn.StackName(p.Name, pool.Role))
	}
	for _, version := range sorted.Keys(pools) {
		prerequisites = append(prerequisites, manifest.Prerequisite{
			Checks:  []manifest.Check{check(p, plan.ControlPlaneStack, manifest.AtLeast, version, versionPath(p))},
			Message: "A kubelet may not be newer than the API server.",
			Of:      pools[version],
		})
	}
	return prerequisites
}

// Founding returns the guard against founding etcd over an earlier one, for the stack that has it.
func Founding(p *plan.Plan, s *cfn.Stack) *manifest.Founding {
	if s.Base != plan.EtcdStack {
		return nil
	}
	prefix := p.Name + "/etcd/"
	return &manifest.Founding{Prefix: prefix, Unless: prefix + "restore"}
}
