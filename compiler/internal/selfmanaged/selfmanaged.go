// Package selfmanaged plans a cluster whose control plane kac builds: etcd, the controllers, their endpoints and the firewall.
package selfmanaged

import (
	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/compiler/internal/plugins"
	"github.com/kac-project/kac/compiler/internal/pools"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// cluster is a self-managed cluster that is being planned.
type cluster struct {
	report  *check.Report
	spec    *spec.Cluster
	plan    *plan.Plan
	subnets network.Subnets
	roles   *role.Inheritance
	groups  *group.Planner
	nodes   *node.Builder
}

// Plan completes p, and returns the roles of its machines.
func Plan(report *check.Report, s spec.Cluster, p *plan.Plan) *role.Inheritance {
	c := &cluster{report: report, spec: &s, plan: p, subnets: network.SubnetsOf(report, &p.Network)}
	c.checkVersion(diag.At("kubernetes", "version"), s.Kubernetes.Version)
	c.refuseEKSFields()

	p.Network = network.Plan(report, s.Network, network.Layout{PodRange: true, EtcdSubnets: true, NoVPC: c.needsNoVPC(), IPv6: spec.DualStack})
	c.checkHostsNeedNoIPv6()
	c.planEtcdMembers()
	c.planEndpoints()
	network.PlanNAT(report, &s, &p.Network, p.Etcd.Members)

	hooks := c.evaluatePlugins()
	s.Kubernetes.Components, p.Addons, p.Extensions = hooks.Components, hooks.Addons, hooks.Extensions
	p.ServiceAccountRoles = iam.ServiceAccountRoles(report, s.ServiceAccounts, hooks.ServiceAccounts, false)
	c.planIssuer()
	c.planHealthChecks()

	c.roles, c.groups = role.Inherit(&s, hooks.Roles), group.NewPlanner(report, &s)
	c.nodes = node.New(&s, p, hooks.ComponentsOrigins, c.roles.Workers(), &report.List)
	if !c.onHosts() {
		c.planEtcdGroups()
		c.planControllers()
	}
	p.Pools = pools.Planner{
		Roles: c.roles, Groups: c.groups, Subnets: c.subnets, Plugins: hooks,
		SecurityGroup: plan.Ref(plan.KindSecurityGroup, plan.WorkersGroup),
		CheckVersion:  c.checkVersion,
		Complete:      func(r *role.Role, pool *plan.Pool) { c.completeGroup(&pool.Group, r, c.nodes.Pool(r, pool.Disks)) },
	}.Plan(report, s.NodePools)
	c.planHosts()
	c.nodes.Finish()
	c.planJoining()

	c.planFirewall(hooks.Firewall)
	c.checkPodCapacity()
	c.checkPodsHaveNodes(hooks)
	return c.roles
}

// onHosts reports whether existing machines run etcd and the control plane.
func (c *cluster) onHosts() bool { return len(c.spec.Controllers.Hosts) > 0 }

// needsNoVPC reports whether the cluster has nothing to put in a VPC, and describes none.
func (c *cluster) needsNoVPC() bool {
	n := c.spec.Network
	return c.onHosts() && len(c.spec.NodePools) == 0 && n.VPCID == "" && len(n.Zones) == 0 && len(n.Subnets) == 0
}

// checkVersion is for versions that machines download, and so must name one release.
func (c *cluster) checkVersion(at diag.Path, version spec.Version) {
	if minor := version.Minor(); minor < spec.OldestMinor || minor > spec.NewestMinor {
		c.report.Errorf(at, "kac supports Kubernetes 1.%d to 1.%d, not %s", spec.OldestMinor, spec.NewestMinor, version).
			WithHint("try %q", spec.DefaultVersion)
	} else if _, ok := version.Patch(); !ok {
		c.report.Errorf(at, "%s does not name one release, so machines could differ", version).
			WithHint("add the patch number, as in %q", spec.DefaultVersion)
	}
}

func (c *cluster) refuseEKSFields() {
	for _, name := range sorted.Keys(c.spec.NodePools) {
		c.report.Refuse(diag.At("nodePools", name), "this is for a pool of an EKS cluster, and there is no eks block",
			"managed", "accelerator", "releaseVersion", "nodeRepair", "bootCommands", "bottlerocket", "nodegroupName", "launchTemplate", "volumeKeyID")
	}
}

func (c *cluster) evaluatePlugins() *plugins.Hooks {
	computed := plugins.Computed(c.plan, software.Proxy(c.spec, c.plan))
	computed.ExistingHosts, computed.VerifiedKubelets = c.onHosts(), c.spec.Kubernetes.VerifiesKubelets()
	var unavailable []plugins.Unavailable
	lacks := func(why string, hook ...string) {
		unavailable = append(unavailable, plugins.Unavailable{Hook: hook, Why: why, Condition: "existingHosts"})
	}
	offer := func(name string) {
		computed.SecurityGroupIDs[name] = plan.Ref(plan.KindSecurityGroup, name).Placeholder()
	}
	if c.onHosts() {
		lacks("existing hosts run etcd, so the cluster has no etcd stack", "stacks", "etcd")
		lacks("etcd runs on the existing hosts, which take roles.controllers", "roles", "etcd")
		lacks("kac makes no IAM role for existing hosts", "roles", "controllers", "iam")
	} else {
		offer(plan.EtcdGroup)
		offer(plan.ControllersGroup)
	}
	if c.needsNoVPC() {
		lacks("every machine exists already, so the cluster has no network stack", "stacks", "network")
	} else {
		offer(plan.WorkersGroup)
	}
	return plugins.Evaluate(c.report, c.spec, computed, unavailable)
}
