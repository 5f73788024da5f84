package ekstest

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

const everyCapacity = `
nodePools: [_]: subnets: ["private-a"]
nodePools: {
	block: {instanceType: "p5.48xlarge", efa: true, capacityReservation: {id: "cr-0a1b2c3d", capacityBlock: true}}
	own: {managed: false, instanceType: "trn1.32xlarge", capacityReservation: {id: "export:block", capacityBlock: true}}
	mixed: {instanceTypes: ["c6in.32xlarge", "c5n.18xlarge"], efa: true, placement: strategy: "cluster"}
	apart: {managed: false, instanceType: "m7i.large", tenancy: "dedicated", placement: strategy: "partition", capacityReservation: preference: "none"}
}
`

func launchData(t *testing.T, b *bundle.Bundle, pool string) doc {
	t.Helper()
	return template(t, b, "pool-"+pool).properties("LaunchTemplate").at("LaunchTemplateData")
}

// addon returns the documents of a file in addons/.
func addon(t *testing.T, b *bundle.Bundle, name string) (documents []doc) {
	t.Helper()
	for text := range strings.SplitSeq(string(b.Files["addons/"+name+".yaml"]), "\n---\n") {
		d := doc{t: t}
		if err := yaml.Unmarshal([]byte(text+"\n"), &d.value); err != nil || d.value == nil {
			t.Fatalf("the add-on %s: %v", name, err)
		}
		documents = append(documents, d)
	}
	return documents
}

func TestCapacityBlocksAndPlacement(t *testing.T) {
	b := mustCompile(t, base+everyCapacity)
	group, data := template(t, b, "pool-block").properties("Nodegroup"), launchData(t, b, "block")
	group.at("CapacityType").is(`"CAPACITY_BLOCK"`)
	group.at("InstanceTypes").is(`null`)
	data.at("InstanceType").is(`"p5.48xlarge"`)
	data.at("InstanceMarketOptions").is(`{"MarketType": "capacity-block"}`)
	data.at("CapacityReservationSpecification").is(`{"CapacityReservationTarget": {"CapacityReservationId": "cr-0a1b2c3d"}}`)

	template(t, b, "pool-own").properties("Group").at("MixedInstancesPolicy").is(`null`)
	launchData(t, b, "own").at("CapacityReservationSpecification").is(`{"CapacityReservationTarget": {"CapacityReservationId": {"Fn::ImportValue": "block"}}}`)

	template(t, b, "pool-apart").properties("PlacementGroup").is(`{"Strategy": "partition", "PartitionCount": 2}`)
	launchData(t, b, "apart").at("Placement").is(`{"Tenancy": "dedicated", "GroupName": {"Ref": "PlacementGroup"}}`)
	launchData(t, b, "apart").at("CapacityReservationSpecification").is(`{"CapacityReservationPreference": "none"}`)
}

func TestEFA(t *testing.T) {
	selfManaged := strings.NewReplacer("eks: {}", "", `*"1.36"`, `*"1.36.8"`).Replace(base)
	for types, want := range map[string][]string{
		`"c5n.18xlarge"`:                  {"efa"},
		`"c6in.32xlarge"`:                 {"efa", "efa-only"},
		`"c6in.32xlarge", "c5n.18xlarge"`: {"efa"},
		`"p6-b300.48xlarge"`:              append([]string{""}, slices.Repeat([]string{"efa-only"}, 16)...),
	} {
		for _, cluster := range []string{base, base + "nodePools: p: managed: false\n", selfManaged} {
			b := clustertest.MustCompile(t, cluster+`nodePools: p: {efa: true, subnets: ["private-a"], instanceTypes: [`+types+`]}`)
			data := launchData(t, b, "p")
			data.at("SecurityGroupIds").is(`null`)
			var got []string
			for card, value := range data.at("NetworkInterfaces").value.([]any) {
				face := doc{t, value}
				face.at("NetworkCardIndex").is(doc{t, card}.String())
				face.at("Groups").holds(`{"Ref":"SecurityGroupEfa"}`, true)
				face.holds("AssociatePublicIpAddress", len(want) == 1)
				kind, _ := face.at("InterfaceType").value.(string)
				got = append(got, kind)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s has the interfaces %q, want %q", types, got, want)
			}
			template(t, b, "pool-p").properties("EfaIngress").at("SourceSecurityGroupId").is(`{"Ref": "SecurityGroupEfa"}`)
			template(t, b, "pool-p").properties("EfaEgress").at("DestinationSecurityGroupId").is(`{"Ref": "SecurityGroupEfa"}`)
			if cluster != selfManaged {
				node, _ := amazonLinux(t, b, "p")
				node.at("kubelet", "flags").holds("vpc.amazonaws.com/efa.present=true", true)
				addon(t, b, "efa-device-plugin")[0].holds(`"key":"vpc.amazonaws.com/efa.present"`, true)
			}
		}
	}
}

func TestDevicePluginsComeWhenNeeded(t *testing.T) {
	const gpu, karpenter = `nodePools: p: instanceType: "g5.xlarge"` + "\n", "nodePools: p: count: 2\naddons: karpenter: nodePools: a: template: "
	asks := func(key, value string) string {
		return karpenter + `spec: requirements: [{key: "karpenter.k8s.aws/instance-` + key + `", operator: "In", values: ["` + value + `"]}]` + "\n"
	}
	for input, want := range map[string]string{
		`nodePools: p: {}`: "",
		gpu:                "nvidia",
		`machines: instanceType: "g5.xlarge", nodePools: p: {}`:                                                                                       "nvidia",
		`nodePools: p: {instanceType: "g19.xlarge", architecture: "amd64", accelerator: "nvidia"}`:                                                    "nvidia",
		`nodePools: p: {instanceType: "inf2.xlarge", os: "bottlerocket"}`:                                                                             "neuron",
		gpu + `nodePools: p: os: "bottlerocket"`:                                                                                                      "", // It runs its own.
		gpu + `nodePools: p: accelerator: "none"`:                                                                                                     "",
		gpu + `addons: nvidiaDevicePlugin: enabled: false`:                                                                                            "",
		gpu + `plugins: a: helmReleases: a: {namespace: "a", repository: "https://a.example.com", chart: "gpu-operator", version: "1.0.0"}`:           "",
		gpu + `plugins: a: manifests: a: yaml: contents: "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {image: nvidia/k8s-device-plugin}}"`: "",
		asks("category", "m"):    "",
		asks("category", "g"):    "nvidia",
		asks("family", "trn1"):   "neuron",
		asks("gpu-name", "a10g"): "nvidia",
		asks("category", "g") + `addons: karpenter: nodes: os: "bottlerocket"`:  "",
		karpenter + `metadata: labels: "vpc.amazonaws.com/efa.present": "true"`: "efa",
	} {
		b := mustCompile(t, base+input)
		for _, device := range []string{"nvidia", "neuron", "efa"} {
			if has := b.Files["addons/"+device+"-device-plugin.yaml"] != nil; has != (device == want) {
				t.Errorf("%s\nhas the %s plugin: %t", input, device, has)
			}
		}
	}
}

func TestDevicePluginsNodesAndImages(t *testing.T) {
	b := mustCompile(t, base+`region: "cn-north-1"
		nodePools: a: {instanceTypes: ["g4dn.8xlarge", "c5n.18xlarge"], efa: true, subnets: ["private-a"]}
		nodePools: b: {instanceType: "g4dn.xlarge", os: "bottlerocket"}`)
	pod := addon(t, b, "nvidia-device-plugin")[0].at("spec", "template", "spec")
	pod.at("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms", "0", "matchExpressions", "0", "values").is(`["g4dn.8xlarge"]`)
	pod.at("tolerations").is(`[{"operator": "Exists"}]`)
	addon(t, b, "efa-device-plugin")[0].holds("918309763551.dkr.ecr.cn-north-1.amazonaws.com.cn/eks/", true)
}

// wantFault holds each input to having one fault, which starts as given.
func wantFault(t *testing.T, shared string, wanted map[string]string) {
	t.Helper()
	for input, want := range wanted {
		if _, faults := clustertest.Compile(t, base+shared+input); len(faults) != 1 || !strings.HasPrefix(string(faults[0].Severity)+": "+faults[0].Summary(), want) {
			t.Errorf("%s\nwant just %s, got\n%s", input, want, faults)
		}
	}
}

func TestCapacityFaults(t *testing.T) {
	const (
		at, id = "error: nodePools.p.", `capacityReservation: id: "cr-0a1b2c3d"`
		zones  = `subnets: ["private-a", "private-b"], `
		block  = `, capacityReservation: capacityBlock: true`
	)
	pool := func(fields string) string { return "nodePools: p: {" + fields + "}" }
	wantFault(t, `nodePools: p: subnets: *["private-a"] | _`+"\n", map[string]string{
		pool(`efa: true, instanceType: "m7i.large"`):                                                               at + "efa: m7i.large takes no EFA",
		pool(zones + `efa: true, instanceType: "c5n.18xlarge"`):                                                    at + "efa: an EFA reaches only its own zone",
		pool(`efa: true, instanceType: "p5.48xlarge", subnets: ["public-a"]`):                                      at + "efa: EC2 gives no public address",
		pool(`efa: true, instanceTypes: ["p5.48xlarge", "p6-b300.48xlarge"]`):                                      at + "efa: p6-b300.48xlarge takes its EFAs on other",
		pool(`efa: true, instanceType: "c19.48xlarge", architecture: "amd64"`):                                     "warning: nodePools.p.efa: kac does not know the network cards",
		pool(`efa: true, instanceType: "c5n.18xlarge", securityGroupIDs: [for i in [1, 2, 3, 4] {"sg-0000\(i)"}]`): at + "efa: the adapters need a security group",

		pool(`placement: {}`): at + "placement: set strategy",
		pool(`placement: {strategy: "spread", groupName: "a"}`):                                                    at + "placement.strategy: give strategy",
		pool(`placement: {strategy: "spread", partitions: 2}`):                                                     at + "placement.partitions: this is for",
		pool(`placement: groupName: "{{resolve:ssm:a}}"`):                                                          at + "placement.groupName: CloudFormation would expand",
		pool(zones + `instanceType: "m7i.large", placement: strategy: "cluster"`):                                  at + "placement.strategy: a cluster placement group is in one zone",
		pool(`instanceType: "t3.large", placement: strategy: "cluster"`):                                           at + "placement.strategy: t3.large goes in no cluster",
		pool(`count: 8, placement: strategy: "spread"`):                                                            at + "placement.strategy: a spread placement group takes 7",
		pool(zones + `min: 8, max: 15, placement: strategy: "spread"`):                                             "warning: nodePools.p.placement.strategy: a spread placement group takes 7",
		pool(`instanceType: "m7i.large", tenancy: "dedicated", placement: strategy: "spread"`):                     at + "placement.strategy: dedicated machines go in no",
		pool(`instanceType: "m7i.large", tenancy: "dedicated", placement: {strategy: "partition", partitions: 3}`): at + "placement.partitions: dedicated machines can have 2",

		pool(`capacityReservation: {}`):                        at + "capacityReservation: set id",
		pool(id + `, capacityReservation: preference: "open"`): at + "capacityReservation.preference: give only one",
		pool(zones + id): at + "capacityReservation.id: a reservation is in one zone",
		pool(id + `, instanceTypes: ["m7i.large", "m6i.large"]`): at + "capacityReservation.id: a reservation is for one instance type",
		pool(id + `, spot: true`):                                at + "capacityReservation: reservations are for on-demand",
		pool(`capacityReservation: preference: "open"` + block):  at + "capacityReservation.capacityBlock: machines run in a Capacity Block only",
		pool(id + block): "warning: nodePools.p.capacityReservation.capacityBlock: EC2 sold no",
		pool(id + block + `, instanceType: "p5.48xlarge", placement: groupName: "a"`):                           at + "placement: a Capacity Block takes no placement group",
		pool(`capacityReservation: resourceGroupARN: "arn:aws:resource-groups:eu-west-1:111122223333:group/a"`): at + "capacityReservation.resourceGroupARN:",

		`addons: nvidiaDevicePlugin: {}`:                                        "error: addons.nvidiaDevicePlugin: no pool has a device",
		`machines: instanceType: "g5.xlarge", nodePools: q: os: "bottlerocket"`: "warning: nodePools.q: NVIDIA's device plugin runs on every g5.xlarge",
	})
}
