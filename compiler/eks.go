package compiler

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	// EKS's calendar of December 2026. Source: endoflife-date/endoflife.date, products/amazon-eks.md.
	oldestStandardEKSMinor = 35
	newestEKSMinor         = 36

	smallestEKSServicePrefix = 24
	mostPublicAccessCIDRs    = 40
	eksAPIPort               = 443
)

func eksField(fields ...string) diag.Path { return diag.At("eks").Field(fields...) }

// planEKS plans the control plane that AWS runs, and refuses the fields of the mode that is not in use.
func (c *compilation) planEKS() {
	if c.selfManaged() {
		c.refuseEKSFields()
		return
	}
	s := c.spec.EKS
	c.refuseSelfManagedFields()
	c.checkEKSVersion(diag.At("kubernetes", "version"), c.spec.Kubernetes.Version)
	c.checkEKSServiceRange()
	c.plan.EKS = &plan.EKS{
		Subnets:            c.eksSubnets(),
		Logs:               sorted.Copy(s.Logs),
		LogRetentionDays:   s.LogRetentionDays,
		SecretsKeyARN:      s.SecretsKMSKeyARN,
		Support:            s.Support,
		DeletionProtection: s.DeletionProtection,
		ZonalShift:         s.ZonalShift,
		CreatorIsAdmin:     s.CreatorIsAdmin,
		PreinstalledAddons: s.AutoMode == nil,
		OIDCProvider:       s.OIDCProvider,
	}
	if s.PreinstalledAddons != nil {
		c.plan.EKS.PreinstalledAddons = *s.PreinstalledAddons
	}
	checkDistinct(c, eksField("logs"), s.Logs)
	if len(s.Logs) == 0 {
		c.refuse(eksField(), "there are no logs to keep: set eks.logs", "logRetentionDays")
	}
	if version := c.spec.Kubernetes.Version; s.Support == "standard" && version.Minor() < oldestStandardEKSMinor {
		c.report.Errorf(eksField("support"), "%s has left standard support", version).WithNote(diag.At("kubernetes", "version"), "the version is set here")
	}
	c.checkARN(eksField("secretsKMSKeyARN"), s.SecretsKMSKeyARN)
	c.checkARN(eksField("permissionsBoundaryARN"), s.PermissionsBoundaryARN)

	node.CheckProxy(c.spec.Proxy, &c.report)

	c.planEKSClusterRole()
	c.planEKSEndpoint()
	c.planAutoMode()
	c.planFargate()
	c.planAccessEntries()
	c.checkEKSLogin()
	c.planEKSAddons()
	c.checkBoundaryUsed()
}

func (c *compilation) checkEKSVersion(at diag.Path, version spec.Version) {
	minor := version.Minor()
	_, patched := version.Patch()
	switch {
	case minor < spec.OldestEKSMinor || minor > newestMinor:
		c.report.Errorf(at, "EKS runs Kubernetes 1.%d to 1.%d, not %s", spec.OldestEKSMinor, newestEKSMinor, version).WithHint("try %q", spec.DefaultEKSVersion)
	case patched:
		c.report.Errorf(at, "EKS chooses the patch release itself").WithHint(`write "1.%d"`, minor)
	case minor > newestEKSMinor:
		c.report.Warnf(at, "kac does not know that EKS offers %s; the newest that it knows of is 1.%d", version, newestEKSMinor)
	}
}

func isPrivateRange(cidr netip.Prefix) bool {
	return cidr.Addr().IsPrivate() && address(cidr, size(cidr)-1).IsPrivate()
}

func (c *compilation) checkEKSServiceRange() {
	n := c.plan.Network
	if bits := n.ServiceCIDR.Bits(); bits > smallestEKSServicePrefix && bits <= smallestServicePrefix {
		c.report.Errorf(networkField("serviceCIDR"), "EKS takes a service range from /%d to /%d, and this is a /%d", largestServicePrefix, smallestEKSServicePrefix, bits)
	}
	if !isPrivateRange(n.ServiceCIDR) {
		c.report.Errorf(networkField("serviceCIDR"), "EKS takes a service range within 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16")
	}
	if usual := address(n.ServiceCIDR, dnsServiceOffset); n.DNSServiceIP != usual {
		c.report.Errorf(networkField("dnsServiceIP"), "EKS gives its DNS service address %d of the service range, %s", dnsServiceOffset, usual).
			WithHint("to point kubelets at a DNS server of your own, set kubelet.config.clusterDNS")
	}
}

// eksSubnets returns the subnets of the control plane's interfaces.
func (c *compilation) eksSubnets() []string {
	at, named := eksField("subnets"), c.spec.EKS.Subnets
	chosen := c.machineSubnets(at, named)
	if named == nil {
		if len(onePerZone(chosen)) < 2 {
			chosen = slices.Concat(c.subnetsOfKind(spec.PrivateSubnet), c.subnetsOfKind(spec.PublicSubnet))
		}
		at = networkField("zones")
		if len(c.spec.Network.Subnets) > 0 {
			at = networkField("subnets")
		}
	}
	for _, subnet := range chosen {
		switch {
		case len(subnet.Zone) > len(c.spec.Region)+1 && strings.HasPrefix(subnet.Zone, c.spec.Region+"-"):
			c.report.Errorf(at, "%s is in %s, and EKS's control plane cannot use a Local or Wavelength Zone", subnet.Name, subnet.Zone).
				WithHint("name other subnets in eks.subnets")
		case aws.RefusedByEKS(subnet.Zone) != "":
			c.report.Warnf(at, "in most accounts %s is the zone %s, which EKS refuses", subnet.Zone, aws.RefusedByEKS(subnet.Zone)).
				WithHint("name other subnets than %s in eks.subnets", subnet.Name)
		}
	}
	if len(onePerZone(chosen)) == 1 {
		c.report.Errorf(at, "EKS needs subnets in at least two zones, and these are all in %s", chosen[0].Zone)
	}
	return sorted.Copy(subnetNames(chosen))
}

func (c *compilation) planEKSEndpoint() {
	s, e := c.spec.EKS, c.plan.EKS
	e.PublicAccess, e.PrivateAccess = s.PublicAccess, s.PrivateAccess
	if !s.PublicAccess && !s.PrivateAccess {
		c.report.Errorf(eksField("privateAccess"), "with publicAccess off as well, nothing could reach the API server")
	}
	if s.PublicAccess {
		c.planPublicRanges()
	} else {
		c.refuse(eksField(), "there is no public endpoint: publicAccess is false", "publicAccessCIDRs")
	}

	e.Firewall = plan.SecurityGroup{Name: "control-plane", Description: "Clients of the private Kubernetes API endpoint"}
	if s.PrivateAccess {
		allowed := c.plan.Network.CIDRs
		if s.PrivateAccessCIDRs != nil {
			allowed = c.networks(eksField("privateAccessCIDRs"), s.PrivateAccessCIDRs)
		}
		addRules(&e.Firewall, fromRanges(allowed, eksAPIPort, "People reach the API")...)
		c.checkRuleCount(eksField("privateAccessCIDRs"), &e.Firewall)
	} else {
		c.refuse(eksField(), "there is no private endpoint: privateAccess is false", "privateAccessCIDRs")
	}

	// EKS's own group and kac's take two of an interface's places.
	if room := mostSecurityGroups - 2; len(s.SecurityGroupIDs) > room {
		c.report.Errorf(eksField("securityGroupIDs"), "a network interface can be in %d security groups, which leaves room for %d of yours, not %d",
			mostSecurityGroups, room, len(s.SecurityGroupIDs))
	}
	checkDistinct(c, eksField("securityGroupIDs"), s.SecurityGroupIDs)
	for _, id := range s.SecurityGroupIDs {
		e.SecurityGroups = append(e.SecurityGroups, plan.Existing(id))
	}
}

func (c *compilation) planPublicRanges() {
	s, at := c.spec.EKS, eksField("publicAccessCIDRs")
	if s.PublicAccessCIDRs == nil {
		return
	}
	ranges := c.networks(at, s.PublicAccessCIDRs)
	c.plan.EKS.PublicCIDRs = ranges
	if len(ranges) == 0 || len(ranges) > mostPublicAccessCIDRs {
		c.report.Errorf(at, "list from 1 to %d ranges, not %d", mostPublicAccessCIDRs, len(ranges)).WithHint("to admit no one, set publicAccess to false")
	}
	checkDistinct(c, at, ranges)
	for i, cidr := range ranges {
		if isPrivateRange(cidr) {
			c.report.Errorf(at.Index(i), "%s is a private range, and EKS takes only public ones here", cidr).WithHint("move it to eks.privateAccessCIDRs")
		}
	}
	if s.PrivateAccess || slices.ContainsFunc(ranges, func(cidr netip.Prefix) bool { return cidr.Bits() == 0 }) {
		return
	}
	const fault = "without privateAccess nodes use the public endpoint, and join only if these ranges hold the addresses that they leave the VPC by"
	if len(c.plan.Network.NATGateways) > 0 {
		c.report.Errorf(at, "%s, which AWS has yet to choose", fault).WithHint("set privateAccess to true")
	} else {
		c.report.Warnf(at, fault)
	}
}

// eksRole is the role that the field at `at` names, or else a new one with some of AWS's policies.
func (c *compilation) eksRole(at diag.Path, existing spec.ID, policies ...string) plan.EKSRole {
	c.checkARN(at, string(existing))
	policy := plan.Policy{PermissionsBoundary: c.spec.EKS.PermissionsBoundaryARN}
	for _, name := range policies {
		policy.ManagedPolicyARNs = append(policy.ManagedPolicyARNs, c.plan.Partition.ManagedPolicy(name))
	}
	return plan.EKSRole{Policy: policy, Existing: plan.Existing(existing)}
}

func (c *compilation) planEKSClusterRole() {
	s := c.spec.EKS
	policies := []string{"AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"}
	if s.AutoMode != nil {
		policies = append(policies, "AmazonEKSBlockStoragePolicy", "AmazonEKSComputePolicy", "AmazonEKSLoadBalancingPolicy", "AmazonEKSNetworkingPolicy")
	}
	role := c.eksRole(eksField("roleARN"), s.RoleARN, policies...)
	if s.SecretsKMSKeyARN != "" {
		role.Statements = []plan.Statement{{
			Reason:    "Encrypt the cluster's secrets",
			Actions:   []string{"kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:ListGrants"},
			Resources: []plan.Value{plan.Text(s.SecretsKMSKeyARN)},
		}}
	}
	c.plan.EKS.Role = role
}

func (c *compilation) checkBoundaryUsed() {
	e := c.plan.EKS
	autoModeRole := e.AutoMode != nil && len(e.AutoMode.NodePools) > 0 && e.AutoMode.NodeRole.Existing == nil
	addonRole := slices.ContainsFunc(e.Addons, func(a plan.EKSAddon) bool { return a.Identity != nil && a.IdentityRole == nil })
	if e.Role.Existing != nil && e.FargateRole == nil && !autoModeRole && !addonRole {
		c.refuse(eksField(), "kac makes no role here for the policy to bound", "permissionsBoundaryARN")
	}
}
