//go:build linux

package main

import (
	"fmt"
	"strings"
)

const version = `"1.36.8"`

// shape returns the fields of the cluster that the CDK app builds. Each pool has a label of its own, so that no two have the same user data.
func shape(pools int) string {
	var b strings.Builder
	b.WriteString(`region: "us-east-1"
kubernetes: version: ` + version + `
network: {zones: ["us-east-1a", "us-east-1b", "us-east-1c"], podCIDR: "100.64.0.0/10"}
`)
	for i := range pools {
		fmt.Fprintf(&b, "nodePools: p%d: {min: 1, max: 10, labels: pool: \"p%[1]d\"}\n", i)
	}
	return b.String()
}

func cluster(pools int) string { return "name: \"bench\"\n" + shape(pools) }

func fleet(clusters int) string {
	var b strings.Builder
	for i := range clusters {
		fmt.Fprintf(&b, "clusters: c%d: {\nname: \"c%[1]d\"\n%s}\n", i, shape(3))
	}
	return b.String()
}

// upgraded moves an input to the next minor, which replaces every controller and worker.
func upgraded(input string) string { return strings.ReplaceAll(input, version, `"1.37.1"`) }

// eitherMode holds the add-ons that run with and without EKS, and what the policy asks for.
const eitherMode = `tags: team: "platform"
addons: {
	clusterAutoscaler: {}
	ebsCSI: {}
	efsCSI: fileSystemID: "fs-0a1b2c3d4e5f60718"
	loadBalancerController: {}
	metricsServer: {}
	nodeDrainer: {}
}
`

func everyAddon(pools int) string { return cluster(pools) + eitherMode + `network: cni: "cilium"` }

func everyAddonOnEKS(pools int) string {
	return strings.NewReplacer(version, `"1.36"`, `, podCIDR: "100.64.0.0/10"`, "").Replace(cluster(pools)) + eitherMode + `eks: {}
nodePools: p0: managed: false
nodePools: p1: {instanceType: "p5.48xlarge", subnets: ["private-a"], efa: true}
nodePools: p2: instanceType: "inf2.xlarge"
addons: {
	karpenter: nodePools: default: template: spec: requirements: [{key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"]}]
	efaDevicePlugin: {}
	neuronDevicePlugin: {}
	nvidiaDevicePlugin: {}
}
`
}

// policy has rules on the resolved cluster, on the plan and on every resource.
const policy = `import "list"

cluster: network: zones: list.MinItems(3)
cluster: tags: team!: string
cluster: nodePools: [_]: ssh: allowedCIDRs?: error("use Session Manager, not SSH")
cluster: nodePools: [!~"^batch"]: spot: false

plan: nodePools: [_]: max: <=50

stacks: [_]: Resources: [_]: {
	Type: string
	if Type == "AWS::EC2::Volume" {Properties: Encrypted: true}
	if Type == "AWS::EC2::LaunchTemplate" {Properties: LaunchTemplateData: MetadataOptions: HttpTokens: "required"}
}
`
