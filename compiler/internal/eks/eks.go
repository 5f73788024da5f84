// Package eks plans a cluster whose control plane AWS runs: its settings, access, add-ons, Fargate, Auto Mode and node groups.
package eks

import (
	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/plugins"
	"github.com/kac-project/kac/compiler/internal/pools"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/schedule"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// cluster is an EKS cluster that is being planned.
type cluster struct {
	report  *check.Report
	spec    *spec.Cluster
	plan    *plan.Plan
	subnets network.Subnets
	nodes   []schedule.Nodes // of the pools
	// nvidiaTypes are the instance types that NVIDIA's device plugin runs on.
	nvidiaTypes []string
}

// Plan completes p, and returns the roles of its machines.
func Plan(report *check.Report, s spec.Cluster, p *plan.Plan) *role.Inheritance {
	c := &cluster{report: report, spec: &s, plan: p, subnets: network.SubnetsOf(report, &p.Network)}
	if !report.Given(diag.At("machines", "os")) {
		s.Machines.OS = distro.Names(true)[0]
	}
	p.Network = network.Plan(report, s.Network, network.Layout{IPv6: spec.IPv6})
	network.PlanNAT(report, &s, &p.Network, nil)

	hooks := c.evaluatePlugins()
	p.Addons, p.Extensions = hooks.Addons, hooks.Extensions
	p.ServiceAccountRoles = iam.ServiceAccountRoles(report, s.ServiceAccounts, hooks.ServiceAccounts, true)

	c.refuseSelfManagedFields()
	software.CheckProxy(s.Proxy, &report.List)
	if s.EKS.Existing != nil {
		c.planExisting()
	} else {
		c.planControlPlane()
		c.planAutoMode()
		c.planFargate()
	}
	c.planAccessEntries()
	c.checkLogin()
	c.planAddons()
	c.checkBoundaryUsed()

	roles := role.Inherit(&s, hooks.Roles)
	p.Pools = pools.Planner{
		Roles: roles, Groups: group.NewPlanner(report, &s), Subnets: c.subnets, Plugins: hooks,
		SecurityGroup: plan.EKSOutput(plan.EKSSecurityGroupOutput),
		CheckVersion:  c.checkVersion,
		Complete:      c.completePool,
	}.Plan(report, s.NodePools)
	c.planKarpenter(roles, hooks)
	c.checkNVIDIAPluginFits(roles)
	c.checkPodsHaveNodes(hooks.Pods)
	c.checkTrustReachesNodes()
	c.addClients()
	return roles
}

func field(fields ...string) diag.Path { return diag.At("eks").Field(fields...) }

func (c *cluster) evaluatePlugins() *plugins.Hooks {
	proxy := software.Proxy(c.spec, c.plan)
	if proxy != nil {
		proxy.Direct = append(proxy.Direct, c.podIdentityAgent()...)
	}
	computed := plugins.Computed(c.plan, proxy)
	computed.EKS, computed.AutoMode, computed.Briefings = true, c.spec.EKS.AutoMode != nil, c.briefDevicePlugins()
	computed.Briefings[karpenterAddon] = c.briefKarpenter()
	// An existing cluster may have a Karpenter of its owner's.
	computed.Briefings["nodeDrainer"] = spec.Briefing{Facts: spec.Document{"mayHaveKarpenter": c.spec.Addons.Karpenter.On() || c.spec.EKS.Existing != nil}}
	lacks := func(why string, hook ...string) plugins.Unavailable {
		return plugins.Unavailable{Hook: hook, Why: why, Condition: "eks"}
	}
	return plugins.Evaluate(c.report, c.spec, computed, []plugins.Unavailable{
		lacks("EKS runs etcd, so the cluster has no etcd machines", "roles", "etcd"),
		lacks("EKS runs etcd, so the cluster has no etcd stack", "stacks", "etcd"),
		lacks("EKS runs the control plane, so the cluster has no controllers", "roles", "controllers"),
		lacks("EKS runs the Kubernetes components, and takes no settings for them", "kubernetes"),
		lacks("on EKS the cluster's security group lets nodes and the control plane reach each other on all ports", "firewall"),
	})
}

func (c *cluster) refuseSelfManagedFields() {
	top, kubernetes := diag.At(), diag.At("kubernetes")
	c.report.Refuse(top, "EKS runs etcd itself", "etcd")
	c.report.Refuse(top, "EKS runs the control plane itself", "controllers")
	c.report.Refuse(top, "EKS has one endpoint of its own; see eks.publicAccess and eks.privateAccess", "apiEndpoints")
	c.report.Refuse(top, "EKS's images hold their software already, so its nodes download none", "downloads")
	c.report.Refuse(top, "existing hosts join with a bootstrap token, which EKS does not support", "staticWorkers")
	const keys = "EKS keeps the cluster's keys, and people sign in through IAM"
	if len(c.plan.Logins) > 0 {
		c.report.Refuse(diag.At("credentials"), keys, "caValidityDays", "certificateValidityDays")
	} else {
		c.report.Refuse(top, keys, "credentials")
	}

	c.report.Refuse(kubernetes, "EKS fixes its audit policy; add \"audit\" to eks.logs to get the log", "audit")
	c.report.Refuse(kubernetes, "EKS has a token issuer of its own", "serviceAccountIssuer", "publishIssuer")
	c.report.Refuse(kubernetes, "EKS fixes its control plane's feature gates; kubelet.featureGates sets those of the nodes", "featureGates")
	c.report.Refuse(kubernetes, "EKS runs this component and takes no settings for it", "apiServer", "controllerManager", "scheduler")
	c.report.Refuse(kubernetes, `on EKS kube-proxy is an add-on; set eks.addons."kube-proxy".configuration`, "kubeProxy")
	c.report.Refuse(kubernetes, "EKS's nodes always join by their IAM roles", "nodeJoin", "nodeJoinFrom")
	c.report.Refuse(kubernetes, "EKS does not use kubeadm", "kubeadm")
	c.report.Refuse(kubernetes, "on EKS CoreDNS is an add-on; set eks.addons.coredns.configuration", "coreDNS")
	const drained = "EKS drains a managed pool itself, and addons.nodeDrainer drains the others"
	c.report.Refuse(diag.At("machines"), drained, "drainTimeoutMinutes")
	for _, name := range sorted.Keys(c.spec.NodePools) {
		c.report.Refuse(diag.At("nodePools", name), drained, "drainTimeoutMinutes")
	}

	c.report.Refuse(network.Field(), "on EKS pods take their addresses from the subnets", "podCIDR", "nodePrefixLength")
	c.report.Refuse(network.Field(), `on EKS the VPC CNI is the pod network; set eks.addons."vpc-cni", or eks.preinstalledAddons to false for one of your own`, "cni")
	for _, name := range sorted.Keys(c.spec.Network.Subnets) {
		if c.spec.Network.Subnets[name].Kind == spec.EtcdSubnet {
			c.report.Errorf(network.Field("subnets", name, "kind"), "EKS runs etcd itself, so nothing would use this subnet")
		}
	}
	c.refuseUnusedMachineFields()
}

// refuseUnusedMachineFields lets `machines` hold what only self-managed pools use, as long as there is one.
func (c *cluster) refuseUnusedMachineFields() {
	if len(c.spec.NodePools) == 0 && c.spec.Addons.Karpenter.On() {
		c.refuseWhatKarpenterChooses()
	} else if len(c.spec.NodePools) == 0 {
		c.report.Refuse(diag.At(), "this is for the machines of nodePools, and there are none", "machines", "proxy")
		return
	}
	for _, pool := range c.spec.NodePools {
		if !isManaged(pool) {
			return
		}
	}
	c.refuseSelfManagedMachineFields(diag.At("machines"))
}

func (c *cluster) refuseSelfManagedMachineFields(at diag.Path) {
	c.report.Refuse(at, "EKS itself waits for the nodes of a managed node group; this is for a pool with managed: false", "signalTimeoutMinutes")
	c.report.Refuse(at.Field("iam"), "EKS makes the instance profile of a managed node group; give roleARN, or set managed: false", "instanceProfileARN")
}

func isManaged(pool spec.NodePool) bool { return pool.Managed == nil || *pool.Managed }
