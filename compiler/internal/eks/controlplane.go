package eks

import (
	"net/netip"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/firewall"
	"github.com/kac-project/kac/compiler/internal/iam"
	"github.com/kac-project/kac/compiler/internal/network"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	// EKS's calendar of December 2026. Source: endoflife-date/endoflife.date, products/amazon-eks.md.
	oldestStandardMinor = 35
	newestMinor         = 36

	smallestServicePrefix = 24
	mostPublicAccessCIDRs = 40
	apiPort               = 443
)

func (c *cluster) planControlPlane() {
	s := c.spec.EKS
	c.checkVersion(diag.At("kubernetes", "version"), c.spec.Kubernetes.Version)
	c.checkServiceRange()
	c.plan.EKS = &plan.EKS{
		Subnets:            c.controlPlaneSubnets(),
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
	if s.Logs != nil && len(s.Logs) == 0 {
		c.plan.EKS.Logs = []string{} // Only this turns logs off again: an update may not leave the property out.
	}
	check.Distinct(c.report, field("logs"), s.Logs)
	if len(s.Logs) == 0 {
		c.report.Refuse(field(), "there are no logs to keep: set eks.logs", "logRetentionDays")
	}
	if version := c.spec.Kubernetes.Version; s.Support == "standard" && version.Minor() < oldestStandardMinor {
		c.report.Errorf(field("support"), "%s has left standard support", version).WithNote(diag.At("kubernetes", "version"), "the version is set here")
	}
	c.report.CheckARN(field("secretsKMSKeyARN"), s.SecretsKMSKeyARN)
	c.report.CheckOwnARN(field("permissionsBoundaryARN"), s.PermissionsBoundaryARN)

	c.planClusterRole()
	c.planEndpoint()
}

func (c *cluster) checkVersion(at diag.Path, version spec.Version) {
	minor := version.Minor()
	_, patched := version.Patch()
	switch {
	case minor < spec.OldestEKSMinor || minor > spec.NewestMinor:
		c.report.Errorf(at, "EKS runs Kubernetes 1.%d to 1.%d, not %s", spec.OldestEKSMinor, newestMinor, version).WithHint("try %q", spec.DefaultEKSVersion)
	case patched:
		c.report.Errorf(at, "EKS chooses the patch release itself").WithHint(`write "1.%d"`, minor)
	case minor > newestMinor:
		c.report.Warnf(at, "kac does not know that EKS offers %s; the newest that it knows of is 1.%d", version, newestMinor)
	}
}

func isPrivateRange(cidr netip.Prefix) bool {
	if cidr.Addr().Is6() {
		return network.Within(cidr, netip.MustParsePrefix("fc00::/7"))
	}
	return cidr.Addr().IsPrivate() && network.Address(cidr, network.Size(cidr)-1).IsPrivate()
}

func (c *cluster) checkServiceRange() {
	if c.isIPv6() { // EKS chooses that range.
		return
	}
	n := c.plan.Network
	if bits := n.ServiceCIDR.Bits(); bits > smallestServicePrefix && bits <= network.SmallestServicePrefix {
		c.report.Errorf(network.Field("serviceCIDR"), "EKS takes a service range from /%d to /%d, and this is a /%d", network.LargestServicePrefix, smallestServicePrefix, bits)
	}
	if !isPrivateRange(n.ServiceCIDR) {
		c.report.Errorf(network.Field("serviceCIDR"), "EKS takes a service range within 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16")
	}
	if usual := network.Address(n.ServiceCIDR, network.DNSServiceOffset); n.DNSServiceIP != usual {
		c.report.Errorf(network.Field("dnsServiceIP"), "EKS gives its DNS service address %d of the service range, %s", network.DNSServiceOffset, usual).
			WithHint("to point kubelets at a DNS server of your own, set kubelet.config.clusterDNS")
	}
}

// controlPlaneSubnets returns the subnets of the control plane's interfaces.
func (c *cluster) controlPlaneSubnets() []string {
	at, named := field("subnets"), c.spec.EKS.Subnets
	chosen := c.subnets.ForMachines(at, named)
	if named == nil {
		if len(network.OnePerZone(chosen)) < 2 {
			chosen = slices.Concat(c.subnets.OfKind(spec.PrivateSubnet), c.subnets.OfKind(spec.PublicSubnet))
		}
		at = network.Field("zones")
		if len(c.spec.Network.Subnets) > 0 {
			at = network.Field("subnets")
		}
	}
	for _, subnet := range chosen {
		switch {
		case aws.IsEdgeZone(subnet.Zone):
			c.report.Errorf(at, "%s is in %s, and EKS's control plane cannot use a Local or Wavelength Zone", subnet.Name, subnet.Zone).
				WithHint("name other subnets in eks.subnets")
		case aws.RefusedByEKS(subnet.Zone) != "":
			c.report.Warnf(at, "in most accounts %s is the zone %s, which EKS refuses", subnet.Zone, aws.RefusedByEKS(subnet.Zone)).
				WithHint("name other subnets than %s in eks.subnets", subnet.Name)
		}
	}
	if len(network.OnePerZone(chosen)) == 1 {
		c.report.Errorf(at, "EKS needs subnets in at least two zones, and these are all in %s", chosen[0].Zone)
	}
	return sorted.Copy(network.Names(chosen))
}

func (c *cluster) planEndpoint() {
	s, e := c.spec.EKS, c.plan.EKS
	e.PublicAccess, e.PrivateAccess = s.PublicAccess, s.PrivateAccess
	if !s.PublicAccess && !s.PrivateAccess {
		c.report.Errorf(field("privateAccess"), "with publicAccess off as well, nothing could reach the API server")
	}
	if s.PublicAccess {
		c.planPublicRanges()
	} else if s.PublicAccessCIDRs != nil && len(s.PublicAccessCIDRs) == 0 {
		e.PublicCIDRs = []netip.Prefix{} // for a cluster that had ranges: an update may not leave the property out
	} else {
		c.report.Refuse(field(), "there is no public endpoint: publicAccess is false", "publicAccessCIDRs")
	}

	e.Firewall = plan.SecurityGroup{Name: "control-plane", Description: "Clients of the private Kubernetes API endpoint"}
	if s.PrivateAccess {
		allowed := c.plan.Network.CIDRs
		if s.PrivateAccessCIDRs != nil {
			allowed = c.report.CheckRanges(field("privateAccessCIDRs"), s.PrivateAccessCIDRs)
		}
		firewall.Add(&e.Firewall, firewall.FromRanges(allowed, apiPort, "People reach the API")...)
		firewall.CheckRuleCount(c.report, field("privateAccessCIDRs"), &e.Firewall)
	} else {
		c.report.Refuse(field(), "there is no private endpoint: privateAccess is false", "privateAccessCIDRs")
	}

	// EKS's own group and kac's take two of an interface's places.
	if room := firewall.MostGroups - 2; len(s.SecurityGroupIDs) > room {
		c.report.Errorf(field("securityGroupIDs"), "a network interface can be in %d security groups, which leaves room for %d of yours, not %d",
			firewall.MostGroups, room, len(s.SecurityGroupIDs))
	}
	check.Distinct(c.report, field("securityGroupIDs"), s.SecurityGroupIDs)
	for _, id := range s.SecurityGroupIDs {
		e.SecurityGroups = append(e.SecurityGroups, plan.Existing(id))
	}
}

func (c *cluster) planPublicRanges() {
	s, at := c.spec.EKS, field("publicAccessCIDRs")
	if s.PublicAccessCIDRs == nil {
		return
	}
	ranges := c.report.CheckRanges(at, s.PublicAccessCIDRs)
	c.plan.EKS.PublicCIDRs = ranges
	if len(ranges) == 0 || len(ranges) > mostPublicAccessCIDRs {
		c.report.Errorf(at, "list from 1 to %d ranges, not %d", mostPublicAccessCIDRs, len(ranges)).WithHint("to admit no one, set publicAccess to false")
	}
	check.Distinct(c.report, at, ranges)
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

// serviceRole is the role that the field at `at` names, or else a new one with some of AWS's policies.
func (c *cluster) serviceRole(at diag.Path, existing spec.ID, policies ...string) plan.EKSRole {
	c.report.CheckOwnARN(at, string(existing))
	policy := plan.Policy{PermissionsBoundary: c.spec.EKS.PermissionsBoundaryARN}
	for _, name := range policies {
		policy.ManagedPolicyARNs = append(policy.ManagedPolicyARNs, c.plan.Partition.ManagedPolicy(name))
	}
	return plan.EKSRole{Policy: policy, Existing: plan.Existing(existing)}
}

func (c *cluster) planClusterRole() {
	s := c.spec.EKS
	policies := []string{"AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"}
	if s.AutoMode != nil {
		policies = append(policies, "AmazonEKSBlockStoragePolicy", "AmazonEKSComputePolicy", "AmazonEKSLoadBalancingPolicy", "AmazonEKSNetworkingPolicy")
	}
	role := c.serviceRole(field("roleARN"), s.RoleARN, policies...)
	if s.SecretsKMSKeyARN != "" {
		role.Statements = []plan.Statement{{
			Reason:    "Encrypt the cluster's secrets",
			Actions:   []string{"kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:ListGrants"},
			Resources: []plan.Value{plan.Text(s.SecretsKMSKeyARN)},
		}}
	}
	if s.AutoMode != nil { // It makes and attaches volumes with this role.
		role.Statements = append(role.Statements, iam.VolumeKey(c.plan)...)
	}
	c.plan.EKS.Role = role
}

func (c *cluster) checkBoundaryUsed() {
	e := c.plan.EKS
	autoModeRole := e.AutoMode != nil && len(e.AutoMode.NodePools) > 0 && e.AutoMode.NodeRole.Existing == nil
	addonRole := slices.ContainsFunc(e.Addons, func(a plan.EKSAddon) bool { return a.Identity != nil && a.IdentityRole == nil })
	if (e.Existing != nil || e.Role.Existing != nil) && e.FargateRole == nil && !autoModeRole && !addonRole {
		c.report.Refuse(field(), "kac makes no role here for the policy to bound", "permissionsBoundaryARN")
	}
}
