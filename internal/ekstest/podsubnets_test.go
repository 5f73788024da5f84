package ekstest

import (
	"strings"
	"testing"
)

const podRange = `network: podSubnetsCIDR: "100.64.0.0/16"
`

func TestPodSubnets(t *testing.T) {
	b := mustCompile(t, base+podRange+`nodePools: {
		managed: instanceTypes: ["m5.xlarge", "m5.large"]
		large: {managed: false, instanceType: "m5.4xlarge"}
		rocket: {os: "bottlerocket", instanceType: "m5.xlarge"}
		own: kubelet: config: maxPods: 9
	}`)
	network := template(t, b, "network")
	network.properties("Range100x64x0x0x16").is(`{"VpcId": {"Ref": "VPC"}, "CidrBlock": "100.64.0.0/16"}`)
	network.properties("SubnetPodB").at("CidrBlock").is(`"100.64.32.0/19"`)
	network.at("Resources", "SubnetPodB", "DependsOn").is(`["Range100x64x0x0x16"]`)
	network.properties("SubnetPodB").holds("kubernetes.io/role", false) // No load balancer goes there.

	controlPlane := template(t, b, "control-plane")
	controlPlane.properties("AddonVpcCni").at("ConfigurationValues", "Fn::Join", "1").is(`[
		"{\"eniConfig\":{\"create\":true,\"region\":\"us-west-2\",\"subnets\":{\"us-west-2a\":{\"id\":\"", {"Fn::ImportValue": "demo-network:SubnetPodA"},
		"\"},\"us-west-2b\":{\"id\":\"", {"Fn::ImportValue": "demo-network:SubnetPodB"},
		"\"}}},\"env\":{\"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG\":\"true\",\"ENI_CONFIG_LABEL_DEF\":\"topology.kubernetes.io/zone\"}}"]`)
	controlPlane.properties("Cluster").holds("SubnetPod", false)
	template(t, b, "pool-managed").holds("SubnetPod", false)

	// An m5.large has 3 interfaces of 10 addresses, an m5.xlarge 4 of 15, and an m5.4xlarge more than a node is given pods.
	for pool, want := range map[string]string{"managed": "20", "large": "110", "own": "9"} {
		config, _ := amazonLinux(t, b, pool)
		config.at("kubelet", "config", "maxPods").is(want)
	}
	bottlerocket(t, b, "rocket").at("kubernetes", "max-pods").is("44")
}

func TestPodSubnetsSwitchedOff(t *testing.T) {
	b := mustCompile(t, base+podRange+`eks: podSubnets: [], nodePools: p: {}`)
	template(t, b, "control-plane").properties("AddonVpcCni").at("ConfigurationValues").is(`"{\"env\":{\"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG\":\"false\"}}"`)
	config, _ := amazonLinux(t, b, "p")
	config.holds("maxPods", false)
}

func TestKarpenterKeepsAnInterfaceFromPods(t *testing.T) {
	b := mustCompile(t, base+podRange+`nodePools: p: count: 2, addons: karpenter: nodePools: a: {}`)
	if values := string(b.Files["addons/karpenter.yaml"]); !strings.Contains(values, `reservedENIs: "1"`) {
		t.Errorf("Karpenter would count the first interface:\n%s", values)
	}
}

func TestPodSubnetFaults(t *testing.T) {
	const pool = podRange + `nodePools: p: {}, `
	expectFaults(t, map[string]string{
		`nodePools: p: {}, eks: podSubnets: []`:                                  "error: eks.podSubnets: there is no pod subnet",
		`nodePools: p: {}, network: podSubnetsCIDR: "100.64.0.0/26"`:             "error: network.podSubnetsCIDR: 100.64.0.0/26 is too small",
		`nodePools: p: {}, network: podSubnetsCIDR: "192.168.0.0/16"`:            "error: network.podSubnetsCIDR: AWS does not add",
		pool + `network: ipFamily: "ipv6"`:                                       "error: network.podSubnetsCIDR: with IPv6",
		pool + `eks: podSubnets: ["pod-a"]`:                                      "error: eks.podSubnets[0]: nodePools.p has nodes in us-west-2b",
		pool + `eks: podSubnets: ["pod-a", "pod-b", "private-b"]`:                "error: eks.podSubnets[2]: private-b is a private subnet",
		pool + `nodePools: p: subnets: ["pod-a"]`:                                "error: nodePools.p.subnets[0]: pod-a is for pods alone",
		pool + `nodePools: p: managed: false, eks: preinstalledAddons: false`:    "error: network.podSubnetsCIDR: only the VPC CNI",
		pool + `eks: addons: "vpc-cni": configuration: eniConfig: create: false`: "error: eks.addons.vpc-cni.configuration.eniConfig: kac sets this itself",
	})
}
