package cloudformation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/eksuserdata"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

func (s *stack) selfManagedNodes(pool *plan.Pool) {
	s.nodeEntry(pool, s.machines("", &pool.Group, s.eksUserData(pool)))
}

// nodeEntry admits the role that the stack makes, before the group starts.
func (s *stack) nodeEntry(pool *plan.Pool, group *cfn.Resource) {
	if pool.HoldsAccessEntry() {
		s.accessEntry(plan.AccessEntryID, cfn.GetAtt(plan.RoleID, "Arn"), plan.AccessEntry{At: pool.At, Node: true})
		group.DependsOn = append(group.DependsOn, plan.AccessEntryID)
	}
}

// nodegroup has no fixed name unless the user gives one, so that CloudFormation can replace it.
func (s *stack) nodegroup(pool *plan.Pool) {
	e := pool.EKS
	properties := cfn.Object{
		"ClusterName":    s.clusterName(),
		"NodeRole":       s.eksRole(plan.RoleID, serviceTrust(s.plan.Partition.EC2Principal()), plan.EKSRole{Policy: pool.IAM.Policy, Existing: pool.IAM.ExistingRole}),
		"Subnets":        s.subnetIDs(pool.Subnets),
		"InstanceTypes":  cfn.Strings(pool.InstanceTypes),
		"CapacityType":   "ON_DEMAND",
		"LaunchTemplate": s.nodegroupTemplate(pool),
		// EKS creates a group only with all three sizes.
		"ScalingConfig": cfn.Object{"MinSize": pool.Min, "MaxSize": pool.Max, "DesiredSize": s.desiredSize(pool)},
		"UpdateConfig":  cfn.Object{"MaxUnavailable": pool.MaxBatchSize},
	}
	if e.LaunchTemplate != nil && e.LaunchTemplate.HasInstanceType {
		delete(properties, "InstanceTypes")
	}
	if pool.Spot != nil {
		properties["CapacityType"] = "SPOT"
	}
	if pool.InBlock() {
		properties["CapacityType"] = "CAPACITY_BLOCK"
		delete(properties, "InstanceTypes") // EKS wants the block's type in the launch template, and takes it in only one place.
	}
	if e.AMIType != "" {
		properties["AmiType"], properties["Version"] = e.AMIType, string(pool.Version)
	}
	setIf(properties, "ReleaseVersion", e.ReleaseVersion)
	if e.NodeRepair != nil {
		properties["NodeRepairConfig"] = cfn.Object{"Enabled": *e.NodeRepair}
	}
	if len(e.Labels) > 0 {
		properties["Labels"] = spec.DocumentOf(e.Labels)
	}
	effects := map[string]string{"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}
	var taints cfn.List
	for _, taint := range pool.Taints {
		object := cfn.Object{"Key": taint.Key, "Effect": effects[taint.Effect]}
		setIf(object, "Value", taint.Value)
		taints = append(taints, object)
	}
	setList(properties, "Taints", taints)
	if pool.Image.ID != "" && taints != nil {
		properties["NodegroupName"] = nameByTaints(pool.Name, properties, s.Template.Resources[plan.RoleID])
	}
	setIf(properties, "NodegroupName", e.Name)
	group := s.add("Nodegroup", "AWS::EKS::Nodegroup", properties)
	group.At = pool.At
	s.nodeEntry(pool, group)
	s.output("NodegroupName", "The managed node group", cfn.GetAtt("Nodegroup", "NodegroupName"))
}

// desiredSize is a parameter, by which a pipeline keeps what an autoscaler has chosen. Its name holds the other two
// sizes, so that a tool that passes a stack's earlier values never passes one that is outside them.
func (s *stack) desiredSize(pool *plan.Pool) any {
	if pool.Min == pool.Max {
		return pool.Min
	}
	name := cfn.DesiredSizeParameter(pool.Min, pool.Max)
	s.Template.Parameters = spec.MapOver(s.Template.Parameters, map[string]cfn.Parameter{name: {
		Type:        "Number",
		Default:     strconv.Itoa(pool.Min),
		Description: "The size that the node group is set to when it is made or its limits change. Pass its present size, to keep that.",
	}})
	return cfn.Ref(name)
}

// nameByTaints makes a change of taints replace the group. On an image of the user's they must be in the user data
// too, or pods would land before EKS taints a node, and EKS takes no update of both. The name also follows all else
// that replaces a group, since the new one cannot have the name of the old.
func nameByTaints(pool string, nodegroup cfn.Object, role *cfn.Resource) string {
	var fixed cfn.List
	for _, property := range []string{"Taints", "CapacityType", "InstanceTypes", "NodeRole", "Subnets"} {
		fixed = append(fixed, nodegroup[property])
	}
	for _, property := range []string{"Path", "RoleName"} {
		if role != nil && role.Properties[property] != nil {
			fixed = append(fixed, role.Properties[property])
		}
	}
	text, _ := plainjson.Compact(fixed) // only text goes in
	return fmt.Sprintf("%s-%.4x", pool, sha256.Sum256([]byte(text)))
}

// nodegroupTemplate refers to the user's launch template, or to a new one.
func (s *stack) nodegroupTemplate(pool *plan.Pool) cfn.Object {
	own := pool.EKS.LaunchTemplate
	if own == nil {
		s.launchTemplate("LaunchTemplate", &pool.Group, s.nodegroupLaunchData(pool))
		return cfn.Object{"Id": cfn.Ref("LaunchTemplate"), "Version": cfn.GetAtt("LaunchTemplate", "LatestVersionNumber")}
	}
	template := cfn.Object{"Id": s.value(plan.Existing(own.ID))}
	if own.Version > 0 {
		template["Version"] = strconv.Itoa(own.Version)
	}
	return template
}

func (s *stack) nodegroupLaunchData(pool *plan.Pool) cfn.Object {
	s.ownFirewall(pool.OwnFirewall)
	data := s.hardware(&pool.Group)
	setIf(data, "ImageId", pool.Image.ID)
	if pool.InBlock() {
		data["InstanceType"] = pool.InstanceTypes[0]
	}
	data["UserData"] = s.eksUserData(pool)
	// EKS owns the Auto Scaling group, so this is the only way for tags to reach the machines.
	data["TagSpecifications"] = append(tagSpecifications(pool.InstanceTags, "instance", "volume"), tagSpecifications(pool.LaunchTags, "network-interface")...)
	if groups := s.values(pool.SecurityGroups); pool.PublicIP || pool.EFA != nil {
		data["NetworkInterfaces"] = s.efaInterfaces(&pool.Group, cfn.Object{"DeviceIndex": 0, "Groups": groups, "AssociatePublicIpAddress": pool.PublicIP, "DeleteOnTermination": true})
	} else {
		data["SecurityGroupIds"] = groups
	}
	return data
}

// eksUserData joins the text line by line, to be read in a diff. It holds users' text, so it never meets Fn::Sub.
func (s *stack) eksUserData(pool *plan.Pool) cfn.Object {
	var pieces cfn.List
	for _, part := range eksuserdata.Render(pool.Role, pool.EKS.Node, &s.report) {
		switch {
		case part.Kind == plan.KindText:
			for line := range strings.Lines(part.Name) {
				pieces = append(pieces, line)
			}
		case slices.Equal(plan.Value{part}, plan.EKSOutput(plan.EKSCertificateOutput)):
			pieces = append(pieces, s.certificateInput())
		default:
			pieces = append(pieces, s.part(part))
		}
	}
	return cfn.Object{"Fn::Base64": join(pieces...)}
}

// certificateInput declares the parameter by which CloudFormation reads the cluster's certificate, and refers to it.
func (s *stack) certificateInput() any {
	s.Template.Parameters = spec.MapOver(s.Template.Parameters, map[string]cfn.Parameter{plan.EKSCertificateOutput: {
		Type:        "AWS::SSM::Parameter::Value<String>",
		Default:     s.certificateParameter(),
		Description: "Where the control-plane stack keeps the cluster's CA certificate. Leave it as it is.",
	}})
	return cfn.Ref(plan.EKSCertificateOutput)
}
