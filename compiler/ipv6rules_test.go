package compiler_test

import "testing"

const (
	dualStack = `network: ipFamily: "dual"` + "\n"
	ipv6OnEKS = `network: ipFamily: "ipv6", eks: {}, kubernetes: version: "1.36"` + "\n"
)

func TestIPFamilies(t *testing.T) {
	checkRules(t,
		rule{dualStack},
		rule{ipv6OnEKS + `nodePools: a: {}`},
		rule{`network: ipFamily: "ipv6"`, "network.ipFamily: pods have IPv6 alone on EKS"},
		rule{dualStack + `eks: {}, kubernetes: version: "1.36", nodePools: a: {}`, "network.ipFamily: pods have IPv6 alone on EKS"},
		rule{dualStack + `staticWorkers: a: hosts: _hosts`, "staticWorkers.a: every node of a dual-stack cluster needs an IPv6 address"},
		rule{dualStack + `controllers: hosts: _hosts, apiEndpoints: _lb`, "controllers.hosts: every node"},
		rule{dualStack + `kubernetes: controllerManager: flags: "node-cidr-mask-size-ipv6": "80"`, "kubernetes.controllerManager.flags.node-cidr-mask-size-ipv6: kac sets"},
		rule{ipv6OnEKS + `nodePools: a: instanceType: "m4.large"`, "nodePools.a.instanceType: with IPv6, EKS needs instance types on the Nitro system"},
		rule{ipv6OnEKS + `nodePools: a: instanceTypes: ["m5.large", "m4.large"]`, "nodePools.a.instanceTypes[1]: with IPv6"},
	)
}

func TestIPv6Ranges(t *testing.T) {
	checkRules(t,
		rule{dualStack + `network: {podIPv6CIDR: "2001:DB8::/56", serviceIPv6CIDR: "fd00::/108"}`},
		rule{dualStack + `network: {podCIDR: "10.2.0.0/25", nodePrefixLength: 28}`}, // kubeadm measures against a /24 only in an IPv4 cluster
		rule{`network: podIPv6CIDR: "fd00::/48"`, `network.podIPv6CIDR: this is for a self-managed cluster with network.ipFamily "dual"`},
		rule{dualStack + `network: podIPv6CIDR: "fd00:::/48"`, "network.podIPv6CIDR: "},
		rule{dualStack + `network: podIPv6CIDR: "fd01::/40"`, "network.podIPv6CIDR: this must be from /48 to /64, not a /40"},
		rule{dualStack + `network: podIPv6CIDR: "fd00::1/48"`, "network.podIPv6CIDR: fd00::1/48 has host bits set"},
		rule{dualStack + `network: podIPv6CIDR: "fe80::/48"`, "network.podIPv6CIDR: fe80::/48 is neither a unique local range"},
		rule{dualStack + `network: podIPv6CIDR: "fd00::/64"`, "network.podIPv6CIDR: fd00::/64 has room for 1 nodes of a /64 each"},
		rule{dualStack + `network: podIPv6CIDR: "fd00:10:3::/48"`, "network.podIPv6CIDR: fd00:10:3::/48 overlaps the service range"},
		rule{dualStack + `network: serviceIPv6CIDR: "fd00:10:2::/112"`, "network.serviceIPv6CIDR: fd00:10:2::/112 overlaps the pod range"},
		rule{dualStack + `network: serviceIPv6CIDR: "fd00::/64"`, "network.serviceIPv6CIDR: this must be from /108 to /124"},
		rule{ipv6OnEKS + `nodePools: a: {}, network: serviceCIDR: "10.9.0.0/16"`, "network.serviceCIDR: with IPv6, EKS chooses"},
		rule{ipv6OnEKS + `nodePools: a: {}, network: cidr: "10.3.0.0/16"`}, // the default service range is not in use

		rule{`apiEndpoints: a: allowedCIDRs: ["::/0"]`, "apiEndpoints.a.allowedCIDRs[0]: ::/0 is an IPv6 range, and the cluster has only IPv4"},
		rule{`nodePools: a: ssh: allowedCIDRs: ["2001:db8::/32"]`, "nodePools.a.ssh.allowedCIDRs[0]: 2001:db8::/32 is an IPv6 range"},
		rule{ipv6OnEKS + `nodePools: a: {}, eks: publicAccessCIDRs: ["2001:db8::/32", "fd00::/8"]`, "eks.publicAccessCIDRs[1]: fd00::/8 is a private range"},
	)
}

func TestRulesCountInEachFamily(t *testing.T) {
	allowed := func(ipv4, ipv6 int) string {
		return dualStack + `apiEndpoints: a: allowedCIDRs: [` + numbered(ipv4, `"1.1.1.%d/32"`) + `, ` + numbered(ipv6, `"2001:db8:%d::/48"`) + `]`
	}
	const tooMany = "apiEndpoints.a.allowedCIDRs: a security group takes 60 rules"
	checkRules(t, rule{allowed(50, 50)}, rule{allowed(61, 1), tooMany}, rule{allowed(1, 61), tooMany})
}

func TestIPv6Subnets(t *testing.T) {
	const (
		small    = `a: _a & {cidr: "10.0.0.0/25"}, c: _a & {cidr: "10.0.0.128/25"}, p: _public`
		existing = dualStack + `network: _vpc, apiEndpoints: a: public: false, etcd: members: [{subnet: "a", ip: "10.0.0.9"}]` + "\n"
		routed   = existing + `network: subnets: {p: _public & {id: "subnet-0a1b2c3d"}, a: _a}` + "\n"
		gateway  = `network: egressOnlyGatewayID: "eigw-0a1b2c3d"` + "\n"
		ranged   = `network: subnets: a: ipv6CIDR: "2001:db8::/64"` + "\n"
	)
	checkRules(t,
		rule{dualStack + `network: subnets: {` + small + `}`, "network.subnets.c: a and c would both get /64 number 0"},
		rule{dualStack + `network: subnets: {` + small + `, c: ipv6Index: 1}`},
		rule{ipv6OnEKS + `nodePools: a: subnets: ["p"], eks: subnets: ["p", "q"], network: subnets: {p: _public, q: {zone: "us-west-2b", cidr: "10.0.8.0/24", kind: "public"}, edge: {zone: "us-west-2-lax-1a", cidr: "10.0.7.0/24", kind: "public"}}`,
			"network.subnets.edge.zone: the IPv6 range of a new VPC is its region's"},
		rule{dualStack + `network: subnets: {` + small + `, c: ipv6Index: 9}`, "network.subnets.p: c and p would both get /64 number 9"},
		rule{dualStack + `network: subnets: {` + small + `, c: kind: "etcd"}`},
		rule{dualStack + `network: subnets: {` + small + `, c: {kind: "etcd", ipv6Index: 1}}`, "network.subnets.c.ipv6Index: etcd's subnets have only IPv4"},
		rule{`network: subnets: {` + small + `, c: ipv6Index: 1}`, "network.subnets.c.ipv6Index: the cluster has only IPv4"},
		rule{dualStack + ranged + `network: subnets: {a: _a, p: _public}`, "network.subnets.a.ipv6CIDR: Amazon chooses"},
		rule{dualStack + gateway, "network.egressOnlyGatewayID: this describes an existing VPC"},

		rule{routed + gateway + ranged},
		rule{routed + ranged, "network.subnets.a: a new private subnet in an existing VPC needs a way out for IPv6"},
		rule{routed + gateway, "network.subnets.a: a new subnet in an existing VPC needs ipv6CIDR"},
		rule{routed + gateway + `network: subnets: a: ipv6CIDR: "2001:db8::/56"`, "network.subnets.a.ipv6CIDR: this must be a /64"},
		rule{routed + gateway + `network: subnets: a: ipv6CIDR: "fd00:10:2::/64"`, "network.subnets.a.ipv6CIDR: fd00:10:2::/64 overlaps the range of pods"},
		rule{routed + gateway + ranged + `network: subnets: c: _a & {cidr: "10.0.2.0/24", ipv6CIDR: "2001:db8::/64"}`, "network.subnets.c.ipv6CIDR: 2001:db8::/64 overlaps the subnet a"},
		rule{routed + ranged + `network: subnets: a: routeTableID: "main"`},
		rule{existing + ranged + `network: subnets: {a: _a & {id: "subnet-0a1b2c3d"}}`, "network.subnets.a.ipv6CIDR: kac does not change an existing subnet"},
		rule{existing + gateway + `network: subnets: {a: _a & {id: "subnet-0a1b2c3d"}}`, "network.egressOnlyGatewayID: kac routes no private subnet"},
	)
}
