package selfmanaged

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const mostEtcdMembers = 9

func etcdField(fields ...string) diag.Path { return diag.At("etcd").Field(fields...) }

// planEtcdMembers gives each member its address. The answers are frozen: a member that moves loses its place in the cluster.
func (c *cluster) planEtcdMembers() {
	switch {
	case c.onHosts():
		c.placeEtcdOnHosts()
	case c.spec.Etcd.Members != nil:
		c.pinEtcdMembers()
	default:
		c.spreadEtcdMembers()
	}
}

func (c *cluster) spreadEtcdMembers() {
	s := c.spec.Etcd
	c.warnOfEvenCount(etcdField("count"), s.Count)
	subnets := c.subnets.Choose(etcdField("subnets"), s.Subnets, spec.EtcdSubnet, spec.PrivateSubnet, spec.PublicSubnet)
	if len(subnets) == 0 {
		return
	}
	for i := range s.Count {
		subnet := subnets[i%len(subnets)]
		if !subnet.Create {
			c.report.Errorf(etcdField("members"), "the subnet %s exists already, so kac cannot know which addresses are free for etcd", subnet.Name).
				WithNote(network.Field("subnets", subnet.Name, "id"), "its ID is set here").
				WithHint(`pin every member: etcd: members: [{subnet: %q, ip: "%s"}, ...]`, subnet.Name, network.LastUsable(subnet.CIDR))
			return
		}
		c.addEtcdMember(subnet, network.Address(subnet.CIDR, int64(network.ReservedFirst+i/len(subnets))))
	}
}

func (c *cluster) pinEtcdMembers() {
	s, at := c.spec.Etcd, etcdField("members")
	c.report.Refuse(etcdField(), "etcd.members names each member's subnet already", "subnets")
	if c.report.Given(etcdField("count")) && s.Count != len(s.Members) {
		c.report.Errorf(etcdField("count"), "the count is %d, and etcd.members lists %d", s.Count, len(s.Members)).WithNote(at, "the members are listed here")
	}
	if len(s.Members) < 1 || len(s.Members) > mostEtcdMembers {
		c.report.Errorf(at, "etcd needs from 1 to %d members, not %d", mostEtcdMembers, len(s.Members))
		return
	}
	c.warnOfEvenCount(at, len(s.Members))
	holders := map[netip.Addr]diag.Path{}
	for i, member := range s.Members {
		subnet := c.subnets.Find(at.Index(i).Field("subnet"), member.Subnet)
		if subnet == nil {
			continue
		}
		ipAt := at.Index(i).Field("ip")
		switch first, last := network.FirstUsable(subnet.CIDR), network.LastUsable(subnet.CIDR); {
		case !subnet.CIDR.Contains(member.IP):
			c.report.Errorf(ipAt, "%s is not in the subnet %s, %s", member.IP, subnet.Name, subnet.CIDR)
		case member.IP.Less(first) || last.Less(member.IP):
			c.report.Errorf(ipAt, "%s is reserved: AWS keeps the first four addresses of a subnet, and the last", member.IP).
				WithHint("choose from %s to %s", first, last)
		case holders[member.IP] != nil:
			c.report.Errorf(ipAt, "two members have the address %s", member.IP).WithNote(holders[member.IP], "the other is here")
		}
		holders[member.IP] = ipAt
		c.addEtcdMember(subnet, member.IP)
	}
}

func (c *cluster) warnOfEvenCount(at diag.Path, count int) {
	if count%2 == 0 {
		c.report.Warnf(at, "%d members tolerate no more faults than %d would", count, count-1).WithHint("use %d or %d", count-1, count+1)
	}
}

func (c *cluster) privateDNSName(ip netip.Addr) string {
	domain := c.spec.Region + ".compute.internal"
	if c.spec.Region == "us-east-1" {
		domain = "ec2.internal"
	}
	return "ip-" + dashed(ip) + "." + domain
}

func dashed(ip netip.Addr) string { return strings.ReplaceAll(ip.String(), ".", "-") }

// addEtcdMember adds the next member. The subnet is nil on an existing host.
func (c *cluster) addEtcdMember(subnet *plan.Subnet, ip netip.Addr) {
	etcd := &c.plan.Etcd
	member := plan.EtcdMember{
		Name:     fmt.Sprintf("etcd-%d", len(etcd.Members)),
		IP:       ip,
		Hostname: c.privateDNSName(ip),
	}
	if subnet != nil {
		member.Subnet, member.Zone, member.DataVolume = subnet.Name, subnet.Zone, c.spec.Etcd.DataVolume
	}
	if len(etcd.Members) > 0 {
		etcd.InitialCluster += ","
	}
	etcd.InitialCluster += fmt.Sprintf("%s=https://%s:%d", member.Name, ip, plan.EtcdPeerPort)
	etcd.Endpoints = append(etcd.Endpoints, fmt.Sprintf("https://%s:%d", ip, plan.EtcdClientPort))
	etcd.Members = append(etcd.Members, member)
}

// planEtcdGroups gives each member a group of one machine.
func (c *cluster) planEtcdGroups() {
	c.report.Refuse(etcdField(), "etcd's machines are not Kubernetes nodes", "labels", "taints", "kubelet", "registryMirrors", "containerd", "pullFromECR", "drainTimeoutMinutes")
	c.report.Refuse(etcdField(), "an etcd member has one instance type: use instanceType", "instanceTypes")
	group.CheckVolume(c.report, role.Origins{Input: c.spec.Input, Places: []diag.Path{etcdField()}}, c.spec.Etcd.DataVolume, "dataVolume")

	r := c.roles.Role(role.Etcd, "etcd", etcdField(), c.spec.Etcd.Machine)
	template := c.groups.Group(r, plan.Ref(plan.KindSecurityGroup, plan.EtcdGroup))
	tags.CheckCount(c.report, r, &template)
	// The interface can be on one machine only, so the old one goes before the new one comes.
	template.Min, template.Max, template.MaxBatchSize = 1, 1, 1
	template.InstanceTypes = template.InstanceTypes[:1]
	c.plan.Etcd.Version = spec.Version(c.spec.Downloads.Versions.Etcd)
	// A member is its address and its data. A machine can be replaced, but these two cannot.
	c.plan.Etcd.Irreplaceable = []string{"AWS::EC2::NetworkInterface", "AWS::EC2::Volume"}
	for i := range c.plan.Etcd.Members {
		member, g := &c.plan.Etcd.Members[i], template
		g.Role, g.Subnets = member.Name, []string{member.Subnet}
		g.InstanceTags, g.LaunchTags = tags.OfMachines(c.spec, r, member.Name), tags.OfLaunch(c.spec, r, member.Name)
		if g.IAM.RoleName.Text != "" {
			g.IAM.RoleName.Text += fmt.Sprintf("-%d", i)
		}
		c.completeGroup(&g, r, c.nodes.Etcd(r, *member, g.Disks))
		member.Group = &g
	}
}
