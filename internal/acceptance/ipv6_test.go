package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

const (
	dualStack = wholeCluster + "\n" + `network: ipFamily: "dual"` + "\n"
	ipv6OnEKS = `
name: "demo", region: "us-west-2", kubernetes: version: "1.36", eks: {}
network: {zones: ["us-west-2a", "us-west-2b"], ipFamily: "ipv6"}
nodePools: {managed: {}, own: managed: false, rocket: {managed: false, os: "bottlerocket"}}
`
	throughProxy = `proxy: https: "http://proxy.example.com:3128"` + "\n"
)

func wantText(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %s:\n%.3000s", what, part, text)
		}
	}
}

// These numbers are frozen, like the IPv4 ranges: another would replace a running cluster's subnet.
func TestIPv6SubnetsAreFrozenAndIPv4StaysPut(t *testing.T) {
	before, after := clustertest.MustCompile(t, wholeCluster), clustertest.MustCompile(t, dualStack)
	numbers, old := map[string]string{}, resourcesOf(t, before, "EC2::Subnet")
	for id, r := range resourcesOf(t, after, "EC2::Subnet") {
		wantAt(t, id, r.Properties, "CidrBlock", old[id].Properties["CidrBlock"])
		if selected := dig(r.Properties, "Ipv6CidrBlock.Fn::Select"); selected != nil {
			numbers[id] = fmt.Sprint(selected[0], r.DependsOn)
		}
	}
	const waits = " [VPCIPv6Range]"
	want := map[string]string{
		"network/SubnetPrivateA": "0" + waits, "network/SubnetPrivateB": "32" + waits, "network/SubnetPublicA": "192" + waits, "network/SubnetPublicB": "196" + waits,
	}
	if diff := cmp.Diff(want, numbers); diff != "" {
		t.Error(diff)
	}
	if name := "cloudformation/etcd.json"; string(before.Files[name]) != string(after.Files[name]) {
		t.Error("IPv6 changes etcd's stack")
	}
}

// ipv6Routes returns the target of each subnet's route to ::/0.
func ipv6Routes(t *testing.T, b *bundle.Bundle) map[string]string {
	targets := map[string]string{}
	for id, r := range resourcesOf(t, b, "EC2::Route") {
		if p := r.Properties; p["DestinationIpv6CidrBlock"] == "::/0" {
			targets[strings.TrimPrefix(id, "network/DefaultIPv6Route")] = fmt.Sprint("in", dig(p, "GatewayId.Ref"), " out", dig(p, "EgressOnlyInternetGatewayId.Ref"))
		}
	}
	return targets
}

func TestIPv6LeavesOnlyWhereIPv4Does(t *testing.T) {
	const public, private = "in[InternetGateway] out[]", "in[] out[EgressOnlyGateway]"
	for _, cluster := range []string{dualStack, ipv6OnEKS} {
		want := map[string]string{"PublicA": public, "PublicB": public, "PrivateA": private, "PrivateB": private}
		if diff := cmp.Diff(want, ipv6Routes(t, clustertest.MustCompile(t, cluster))); diff != "" {
			t.Error(diff)
		}
		closed := clustertest.MustCompile(t, cluster+throughProxy+`network: {nat: "none", privateLink: {}}`)
		if diff := cmp.Diff(map[string]string{"PublicA": public, "PublicB": public}, ipv6Routes(t, closed)); diff != "" {
			t.Error("with no NAT:", diff)
		}
	}
}

func TestIPv6InAnExistingVPC(t *testing.T) {
	b := clustertest.MustCompile(t, `name: "demo", region: "us-west-2", kubernetes: version: "1.36.8"
		network: {vpcID: "vpc-0a1b2c3d", cidr: "10.0.0.0/16", ipFamily: "dual", egressOnlyGatewayID: "export:out"}
		network: subnets: {
			a: {zone: "us-west-2a", cidr: "10.0.0.0/24", ipv6CIDR: "2001:DB8:0:1::/64"}
			p: {zone: "us-west-2a", cidr: "10.0.1.0/24", id: "subnet-0a1b2c3d", kind: "public"}
		}`)
	network := templateOf(t, b, "cloudformation/network.json").Resources
	wantAt(t, "the subnet", network["SubnetA"].Properties, "Ipv6CidrBlock", "2001:db8:0:1::/64")
	wantAt(t, "its route", network["DefaultIPv6RouteA"].Properties, "EgressOnlyInternetGatewayId.Fn::ImportValue", "out")
	if network["VPCIPv6Range"].Type != "" || network["EgressOnlyGateway"].Type != "" {
		t.Error("kac adds to a VPC that is not its own")
	}
}

func TestALoadBalancerHasIPv6IfItAdmitsAny(t *testing.T) {
	b := clustertest.MustCompile(t, dualStack+`apiEndpoints: {four: allowedCIDRs: ["192.0.2.0/24"], six: {public: false, allowedCIDRs: ["2001:db8::/32"]}}`)
	types, sources := map[string]string{}, map[string]string{}
	for id, r := range resourcesOf(t, b, "ElasticLoadBalancingV2::LoadBalancer") {
		if kind, set := r.Properties["IpAddressType"].(string); set {
			types[strings.TrimPrefix(id, "control-plane/LoadBalancer")] = kind
		}
	}
	for _, r := range resourcesOf(t, b, "EC2::SecurityGroupIngress") {
		if cidr, set := r.Properties["CidrIpv6"].(string); set {
			sources[fmt.Sprint(dig(r.Properties, "GroupId.Ref")...)] = cidr
		}
	}
	if diff := cmp.Diff(map[string]string{"ApiDefault": "dualstack", "ApiSix": "dualstack"}, types) +
		cmp.Diff(map[string]string{"SecurityGroupLbApiDefault": "::/0", "SecurityGroupLbApiSix": "2001:db8::/32"}, sources); diff != "" {
		t.Error(diff)
	}
	wantAt(t, "the endpoint", resourcesOf(t, b, "Route53::RecordSet")["control-plane/IPv6RecordApiDefault"].Properties, "Type", "AAAA")
}

func TestICMPFollowsTheFamilyOfItsSource(t *testing.T) {
	b := clustertest.MustCompile(t, dualStack+`network: cni: "cilium"
		nodePools: "web-2": ingress: ping: {protocol: "icmp", cidrs: ["192.0.2.0/24", "2001:db8::/32"], securityGroupIDs: ["sg-0a1b2c3d"]}`)
	own := resourcesOf(t, b, "EC2::SecurityGroup")["pool-web-2/ExtraSecurityGroup"].Properties
	wantAt(t, "the pool", own, "SecurityGroupIngress.IpProtocol", "icmp", "icmpv6", "icmp", "icmpv6")
	wantAt(t, "the pool", own, "SecurityGroupIngress.CidrIpv6", "2001:db8::/32")
	wantAt(t, "Cilium", resourcesOf(t, b, "EC2::SecurityGroupIngress")["network/IngressWorkersProtocolicmpv6FromWorkers"].Properties, "IpProtocol", "icmpv6")
}

func TestEachPodNetworkGetsBothFamilies(t *testing.T) {
	for cni, parts := range map[string][]string{
		"flannel": {`"EnableIPv6": true, "IPv6Network": "fd00:9::/56"`},
		"calico":  {"cidr: fd00:9::/56\n        encapsulation: VXLAN\n        natOutgoing: Enabled", "nodeAddressAutodetectionV6"},
		"cilium":  {"ipv6:\n  enabled: true"},
	} {
		b := clustertest.MustCompile(t, dualStack+throughProxy+fmt.Sprintf(`network: {cni: %q, podIPv6CIDR: "fd00:9::/56"}`, cni))
		var addons strings.Builder
		for name, contents := range b.Files {
			if strings.HasPrefix(name, "addons/") {
				addons.Write(contents)
			}
		}
		wantText(t, cni, addons.String(), append(parts, "NodeIPFamilies=ipv4\n    NodeIPFamilies=ipv6", "--cloud-config=")...)
		controller := clustertest.Machine(t, b, "controllers.yaml")
		wantText(t, "kubeadm's config", controller["/etc/kac/kubeadm.yaml"], `"10.2.0.0/16,fd00:9::/56"`, `"10.3.0.0/16,fd00:10:3::/112"`, "node-cidr-mask-size-ipv4")
		wantText(t, "NO_PROXY", controller["/etc/kac/proxy.env"], ",fd00:9::/56,fd00:10:3::/112,::1")
	}
}

func TestEKSTellsNodesTheRangeThatItChose(t *testing.T) {
	b := clustertest.MustCompile(t, ipv6OnEKS+throughProxy)
	wantAt(t, "the cluster", resourcesOf(t, b, "EKS::Cluster")["control-plane/Cluster"].Properties, "KubernetesNetworkConfig", object{"IpFamily": "ipv6"})
	launches := resourcesOf(t, b, "EC2::LaunchTemplate")
	for pool, part := range map[string]string{
		"managed": "fc00::/7",
		"own":     `cidr: ",{"Fn::ImportValue":"demo-control-plane:ServiceIPv6Range"}`,
		"rocket":  `{"Fn::ImportValue":"demo-control-plane:DNSServiceIP"}`,
	} {
		userData := asJSON(dig(launches["pool-"+pool+"/LaunchTemplate"].Properties, "LaunchTemplateData.UserData"))
		wantText(t, pool, userData, part, ".eks-cluster.us-west-2.api.aws")
		if strings.Contains(userData, "10.3.0.") || strings.Contains(userData, "invalid") {
			t.Errorf("%s is told of a service range that the cluster lacks: %s", pool, userData)
		}
	}
}

func TestOnlyTheVPCCNIsRoleAssignsIPv6Addresses(t *testing.T) {
	for more, ownRole := range map[string]bool{"": false, `eks: addons: "vpc-cni": iam: {}`: true} {
		for id, r := range resourcesOf(t, clustertest.MustCompile(t, ipv6OnEKS+more), "IAM::Role") {
			want := ownRole && strings.Contains(id, "VpcCni") || !ownRole && strings.HasPrefix(id, "pool-")
			if role := asJSON(r.Properties); strings.Contains(role, "ec2:AssignIpv6Addresses") != want || strings.Contains(role, "AmazonEKS_CNI_Policy") {
				t.Errorf("with %q, %s is %s", more, id, role)
			}
		}
	}
}
