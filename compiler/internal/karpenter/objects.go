// Package karpenter makes Karpenter's node classes and NodePools from what the user wrote and what the cluster's machines
// have, and finds what Karpenter would refuse in them. It follows pkg/apis in aws/karpenter-provider-aws 1.14.1.
package karpenter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/tags"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	awsGroup     = "karpenter.k8s.aws"
	defaultClass = "default"

	// DiscoveryTag is the key by which node classes customarily find their subnets.
	DiscoveryTag = "karpenter.sh/discovery"
	// ownTags is how many Karpenter puts on a machine: its cluster twice, NodePool, class, claim and name.
	ownTags = 6
)

// kubeletFields are those that Karpenter writes over the user data's, and reckons with when it chooses an instance type.
var kubeletFields = strings.Fields(`clusterDNS cpuCFSQuota evictionHard evictionMaxPodGracePeriod evictionSoft evictionSoftGracePeriod
	imageGCHighThresholdPercent imageGCLowThresholdPercent kubeReserved maxPods podsPerCore systemReserved`)

// Field is a path below the add-on's settings.
func Field(fields ...string) diag.Path { return diag.At("addons", "karpenter").Field(fields...) }

// Objects returns the node classes, then the NodePools. The plan has its Karpenter, whose user data an emitter adds.
func Objects(report *check.Report, s *spec.Karpenter, r *role.Role, p *plan.Plan) (objects []plan.Added[spec.Document]) {
	add := func(at diag.Path, group, kind, name string, settings spec.Document) {
		object := spec.Document{"apiVersion": group + "/v1", "kind": kind, "metadata": spec.Document{"name": name}, "spec": settings}
		objects = append(objects, plan.Added[spec.Document]{Name: name, At: at, Value: object})
	}
	ipv6 := p.Network.IPFamily.HasIPv6()
	c := checker{report: report, pinned: s.Version == "", ipv6: ipv6}
	c.checkVersion(s.Version, p.Version)
	own, classes := nodeClass(report, r, p), spec.MapOver(s.NodeClasses, map[string]spec.Document{defaultClass: nil})
	for _, name := range sorted.Keys(classes) {
		at, class := Field("nodeClasses", name), spec.WithoutNulls(spec.DocumentOver(classes[name], own))
		c.checkNodeClass(at, classes[name], class, r, p)
		add(at, awsGroup, plan.NodeClassKind, name, class)
	}
	for _, name := range sorted.Keys(s.NodePools) {
		at := Field("nodePools", name)
		c.checkNodePool(at, s.NodePools[name], sorted.Keys(classes))
		add(at, "karpenter.sh", plan.NodePoolKind, name, nodePool(s.NodePools[name], r, ipv6))
	}
	if len(s.NodePools) > 0 {
		for _, key := range sorted.Keys(r.Labels) {
			c.checkLabel(r.At("labels", key), key)
		}
	}
	return objects
}

// ImageParameters returns the ARNs of the parameters from which the node classes take their images.
func ImageParameters(s *spec.Karpenter, p *plan.Plan) (arns []plan.Value) {
	var all []string
	for _, class := range s.NodeClasses {
		terms, _ := class["amiSelectorTerms"].([]any)
		for _, term := range terms {
			name, _ := spec.ValueAt(term, diag.At("ssmParameter")).(string)
			if name == "" || strings.HasPrefix(name, "/aws/service/") {
				continue // The controller may read AWS's public ones already.
			}
			if !strings.HasPrefix(name, "arn:") {
				name = fmt.Sprintf("arn:%s:ssm:%s:%s:parameter/%s", p.Partition.Name, p.Region, cmp.Or(p.Account, "*"), strings.TrimPrefix(name, "/"))
			}
			// A version or a label may follow, after a sixth colon.
			parts := strings.Split(name, ":")
			all = append(all, strings.Join(parts[:min(len(parts), 6)], ":"))
		}
	}
	for _, arn := range sorted.Set(all) {
		arns = append(arns, plan.Text(arn))
	}
	return arns
}

// imageFamily is Karpenter's name for one of EKS's systems.
func imageFamily(os spec.OS) string {
	if distro.Of(os).Format == distro.BottlerocketSettings {
		return "Bottlerocket"
	}
	return "AL2023"
}

// nodeClass names subnets and groups by their IDs, since kac can tag neither existing ones nor the group that EKS makes.
func nodeClass(report *check.Report, r *role.Role, p *plan.Plan) spec.Document {
	g := &p.Karpenter.Group
	byID := func(ids ...plan.Value) (terms []any) {
		for _, id := range ids {
			terms = append(terms, spec.Document{"id": id.Placeholder()})
		}
		return terms
	}
	var subnets []plan.Value
	for _, name := range g.Subnets {
		subnets = append(subnets, p.Network.Subnet(name).ID)
	}
	class := spec.Document{
		"amiFamily":                  imageFamily(r.OS),
		"amiSelectorTerms":           []any{spec.Document{"alias": string(r.OS) + "@latest"}},
		"associatePublicIPAddress":   g.PublicIP,
		"blockDeviceMappings":        blockDevices(g.Disks, distro.Of(r.OS).Image.DataDevice, p.KMSKeyARN),
		"instanceProfile":            plan.EKSOutput(plan.KarpenterProfileOutput).Placeholder(),
		"metadataOptions":            spec.Document{"httpEndpoint": "enabled", "httpTokens": "required", "httpPutResponseHopLimit": g.MetadataHopLimit},
		"securityGroupSelectorTerms": byID(g.SecurityGroups...),
		"subnetSelectorTerms":        byID(subnets...),
	}
	if r.ImageID != "" {
		class["amiSelectorTerms"] = byID(plan.Text(r.ImageID))
	}
	if all := machineTags(report, r, p); len(all) > 0 {
		class["tags"] = all
	}
	kubelet := spec.WithoutNulls(r.Kubelet.Config)
	if maps.DeleteFunc(kubelet, func(field string, _ any) bool { return !slices.Contains(kubeletFields, field) }); len(kubelet) > 0 {
		class["kubelet"] = kubelet
	}
	return class
}

func blockDevices(disks []plan.Disk, dataDevice, key string) (mappings []any) {
	for i, disk := range disks {
		ebs := spec.Document{"deleteOnTermination": true, "encrypted": true, "volumeSize": fmt.Sprintf("%dGi", disk.SizeGiB), "volumeType": disk.Type}
		if disk.IOPS > 0 {
			ebs["iops"] = disk.IOPS
		}
		if disk.ThroughputMiBps > 0 {
			ebs["throughput"] = disk.ThroughputMiBps
		}
		if key != "" {
			ebs["kmsKeyID"] = key
		}
		mapping := spec.Document{"deviceName": disk.Device, "ebs": ebs}
		// Karpenter takes the room for pods from the size of this one.
		if disk.Device == dataDevice || dataDevice == "" && i == 0 {
			mapping["rootVolume"] = true
		}
		mappings = append(mappings, mapping)
	}
	return mappings
}

func isOwnTag(key string) bool {
	return strings.HasPrefix(key, "kubernetes.io/cluster") ||
		slices.Contains([]string{"eks:eks-cluster-name", "karpenter.sh/nodepool", "karpenter.sh/nodeclaim", awsGroup + "/ec2nodeclass"}, key)
}

func machineTags(report *check.Report, r *role.Role, p *plan.Plan) spec.Document {
	all := spec.DocumentOf(spec.MapOver(r.Tags, p.Tags))
	for _, key := range sorted.Keys(all) {
		if at := diag.At("tags", key); isOwnTag(key) && key != tags.OfCluster(p.Name) { // That one has been refused.
			if r.Given(at...) {
				at = r.At(at...)
			}
			report.Warnf(at, "this tag will not be on Karpenter's machines, as Karpenter keeps such keys for itself")
			delete(all, key)
		}
	}
	return all
}

// nodePool gives a NodePool what Karpenter must know before it starts a machine, and so cannot take from the user data.
func nodePool(written spec.Document, r *role.Role, ipv6 bool) spec.Document {
	claim := spec.Document{"nodeClassRef": spec.Document{"group": awsGroup, "kind": plan.NodeClassKind, "name": defaultClass}}
	var taints []any
	for _, taint := range r.Taints {
		object := spec.Document{"key": taint.Key, "effect": taint.Effect}
		if taint.Value != "" {
			object["value"] = taint.Value
		}
		taints = append(taints, object)
	}
	if taints != nil {
		claim["taints"] = taints
	}
	template := spec.Document{"spec": claim}
	if len(r.Labels) > 0 {
		template["metadata"] = spec.Document{"labels": spec.DocumentOf(r.Labels)}
	}

	all, _ := spec.ValueAt(written, requirementsPath).([]any)
	all = append([]any{}, all...)
	require := func(key, operator, value string) {
		if !slices.ContainsFunc(requirementsOf(written), func(own requirement) bool { return own.Key == key }) {
			all = append(all, spec.Document{"key": key, "operator": operator, "values": []any{value}})
		}
	}
	if r.Tenancy == "dedicated" {
		require(awsGroup+"/instance-tenancy", "In", r.Tenancy)
	}
	if r.InstanceStorage != nil { // A machine without such disks would not start its kubelet.
		require(awsGroup+"/instance-local-nvme", "Gt", "0")
	}
	if ipv6 { // The VPC CNI needs Nitro, which bare metal has without naming a hypervisor.
		require(awsGroup+"/instance-hypervisor", "NotIn", "xen")
	}
	required := spec.Document{"template": spec.Document{"spec": spec.Document{"requirements": all}}}
	return spec.WithoutNulls(spec.DocumentOver(required, spec.DocumentOver(written, spec.Document{"template": template})))
}
