package selfmanaged

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// launchFields describe a machine that kac starts, and mean nothing for one that exists.
var launchFields = []string{
	"imageID", "instanceType", "instanceTypes", "rootVolume", "volumes", "instanceStorage", "tenancy", "metadataHopLimit",
	"signalTimeoutMinutes", "drainTimeoutMinutes", "securityGroupIDs", "ingress", "sessionManager", "iam", "tags", "tagAtLaunch", "count", "subnets",
}

func controllersField(fields ...string) diag.Path { return diag.At("controllers").Field(fields...) }

// placeEtcdOnHosts runs a member on each existing control-plane host.
func (c *cluster) placeEtcdOnHosts() {
	hosts := c.spec.Controllers.Hosts
	if len(hosts) > mostEtcdMembers {
		c.report.Errorf(controllersField("hosts"), "each host runs an etcd member, and etcd takes at most %d, not %d", mostEtcdMembers, len(hosts))
	}
	c.warnOfEvenCount(controllersField("hosts"), len(hosts))
	for _, host := range hosts {
		c.addEtcdMember(nil, host.PrivateAddress)
	}
}

// planHosts gives each existing machine its config: the control plane's in their order, then workers by group and address.
func (c *cluster) planHosts() {
	seen := map[hostIdentity]diag.Path{}
	if c.onHosts() {
		c.planControlPlaneHosts(seen)
	} else {
		c.report.Refuse(controllersField(), "this needs at least one machine in controllers.hosts", "hosts", "access")
	}
	for _, group := range sorted.Keys(c.spec.StaticWorkers) {
		s, at := c.spec.StaticWorkers[group], diag.At("staticWorkers", group)
		if len(s.Hosts) == 0 {
			c.report.Errorf(at.Field("hosts"), "the group has no hosts")
		}
		r := c.hostRole(role.Worker, at, spec.Machine{MachineSoftware: s.MachineSoftware, OS: s.OS, Architecture: s.Architecture})
		first := len(c.plan.Hosts)
		for i, existing := range s.Hosts {
			host := c.addHost(r, at.Field("hosts").Index(i), existing, "static-"+group, seen)
			host.Group, host.Access = group, s.Access
			host.Boot = c.nodes.StaticWorker(r, host.Role, host.ExistingHost)
		}
		slices.SortFunc(c.plan.Hosts[first:], func(a, b *plan.Host) int { return a.PrivateAddress.Compare(b.PrivateAddress) })
	}
}

func (c *cluster) planControlPlaneHosts(seen map[hostIdentity]diag.Path) {
	s := c.spec.Controllers
	const why = "the control plane runs on controllers.hosts, which exist already"
	c.report.Refuse(controllersField(), why, append(slices.Clip(launchFields), "rollingUpdate")...)
	c.report.Refuse(controllersField("ssh"), why, "keyName", "allowedCIDRs")
	c.report.Refuse(etcdField(), why, append(slices.Clip(launchFields), "members", "dataVolume")...)
	c.report.Refuse(etcdField(), "etcd runs on controllers.hosts: set this under controllers",
		"os", "architecture", "ssh", "files", "units", "butane", "labels", "taints", "kubelet", "registryMirrors", "containerd", "pullFromECR")
	if len(c.spec.NodePools) == 0 {
		const unused = "this is for machines that kac starts, and with controllers.hosts and no nodePools it starts none"
		c.report.Refuse(diag.At("machines"), unused, launchFields...)
		c.report.Refuse(diag.At("machines", "ssh"), unused, "keyName", "allowedCIDRs")
	}
	if len(c.spec.APIEndpoints) == 0 {
		c.report.Errorf(controllersField("hosts"), "nodes need one address for the API servers on these hosts").
			WithHint(`add apiEndpoints: default: existing: {address: "...", port: 6443}`)
	}
	for _, name := range sorted.Keys(c.spec.APIEndpoints) {
		if c.spec.APIEndpoints[name].Existing == nil {
			c.report.Errorf(endpointField(name), "kac's load balancers serve only its own controllers: set existing.address")
		}
		c.report.Refuse(endpointField(name, "existing"), why, "targetGroupARN")
	}

	r := c.hostRole(role.Controller, controllersField(), s.Machine)
	for i, existing := range s.Hosts {
		host := c.addHost(r, controllersField("hosts").Index(i), existing, "controller", seen)
		host.ControlPlane, host.Access = true, s.Access
		host.Boot = c.nodes.ControlPlaneHost(r, host.Role, host.ExistingHost, c.plan.Etcd.Members[i])
	}
}

// hostRole inherits the software of `machines`, and none of its hardware.
func (c *cluster) hostRole(kind role.Kind, at diag.Path, own spec.Machine) *role.Role {
	r := c.roles.Role(kind, at.String(), at, own)
	r.Machine = spec.Machine{
		MachineSoftware: r.MachineSoftware,
		OS:              r.OS,
		Architecture:    cmp.Or(r.Architecture, spec.AMD64),
		SSH:             spec.SSH{AuthorizedKeys: r.SSH.AuthorizedKeys},
	}
	c.checkOS(r)
	return r
}

// hostIdentity is what no two hosts can share.
type hostIdentity struct{ field, value string }

// addHost names a host after its address, so that a change to the list renames no other.
func (c *cluster) addHost(r *role.Role, at diag.Path, s spec.ExistingHost, prefix string, seen map[hostIdentity]diag.Path) *plan.Host {
	ip, ipAt, n := s.PrivateAddress, at.Field("privateAddress"), c.plan.Network
	s.Hostname = cmp.Or(s.Hostname, c.privateDNSName(ip))
	for _, id := range []hostIdentity{{"privateAddress", ip.String()}, {"hostname", s.Hostname}} {
		if other := seen[id]; other != nil {
			c.report.Errorf(at.Field(id.field), "two hosts have %s", id.value).WithNote(other, "the other is here")
			break
		}
		seen[id] = at.Field(id.field)
	}
	switch {
	case !ip.IsGlobalUnicast():
		c.report.Errorf(ipAt, "no other node can reach a host at %s", ip)
	case n.PodCIDR.Contains(ip) || n.ServiceCIDR.Contains(ip):
		c.report.Errorf(ipAt, "%s is in the range of pods, %s, or of services, %s", ip, n.PodCIDR, n.ServiceCIDR).
			WithHint("move network.podCIDR or network.serviceCIDR")
	case slices.ContainsFunc(c.plan.Etcd.Members, func(m plan.EtcdMember) bool { return m.Group != nil && m.IP == ip }):
		c.report.Errorf(ipAt, "%s is the address of an etcd member", ip)
	case (c.plan.Controllers != nil || len(c.plan.Pools) > 0) && !network.Within(netip.PrefixFrom(ip, ip.BitLen()), n.CIDRs...):
		c.report.Warnf(ipAt, "%s is outside the VPC, %s, and kac makes no route to it", ip, n.CIDRs[0])
	case r.Kind == role.Worker && c.report.Given(diag.At("proxy")) && !network.Within(netip.PrefixFrom(ip, ip.BitLen()), n.CIDRs...):
		c.report.Warnf(ipAt, "%s is outside network.cidr, %s, so the API servers may call its kubelet through the proxy", ip, n.CIDRs[0]).
			WithHint("set network.cidr to the hosts' range")
	}
	host := &plan.Host{ExistingHost: s, Role: prefix + "-" + dashed(ip), OS: r.OS, Architecture: r.Architecture}
	c.plan.Hosts = append(c.plan.Hosts, host)
	return host
}

// checkHostsNeedNoIPv6 refuses a node that the pod network could not reach: the firewall admits a host by its one address.
func (c *cluster) checkHostsNeedNoIPv6() {
	if !c.plan.Network.IPFamily.HasIPv6() {
		return
	}
	refuse := func(at diag.Path) {
		c.report.Errorf(at, "every node of a dual-stack cluster needs an IPv6 address, and kac knows only the IPv4 one of an existing host").
			WithNote(network.Field("ipFamily"), "the family is set here")
	}
	if c.onHosts() {
		refuse(controllersField("hosts"))
	}
	for _, name := range sorted.Keys(c.spec.StaticWorkers) {
		refuse(diag.At("staticWorkers", name))
	}
}
