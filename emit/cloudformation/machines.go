package cloudformation

import (
	"fmt"
	"strconv"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// machines adds a group that runs in its subnets, with its launch template and role.
func (s *stack) machines(prefix string, group *plan.Group, userData any) *cfn.Resource {
	s.ownFirewall(group.OwnFirewall)
	data := s.launchData(prefix, group, userData)
	device := cfn.Object{
		"DeviceIndex":              0,
		"Groups":                   s.values(group.SecurityGroups),
		"AssociatePublicIpAddress": group.PublicIP,
		"DeleteOnTermination":      true,
	}
	if s.plan.Network.IPFamily.HasIPv6() {
		device["Ipv6AddressCount"] = 1 // An existing subnet may not give one unasked.
	}
	data["NetworkInterfaces"] = s.efaInterfaces(group, device)
	// The group tags its machines too. But Auto Scaling first tries the template alone, in the deployer's name, and
	// an account that refuses untagged launches then refuses the group: eksctl-io/eksctl, issue 1603.
	setList(data, "TagSpecifications", tagSpecifications(group.LaunchTags, "instance", "volume", "network-interface"))
	resource := s.autoScalingGroup(prefix, group, data)
	resource.Properties["VPCZoneIdentifier"] = s.subnetIDs(group.Subnets)
	if len(group.Roster) > 0 {
		// CloudFormation replaces no machine for a group's metadata, and shows it from the start of the group's update.
		resource.Metadata = spec.MapOver(resource.Metadata, cfn.Object{"Roster": s.values(group.Roster)})
	}
	if group.DrainMinutes > 0 {
		// A resource of its own is deleted before the group, so it does not hold up the deletion of the stack.
		s.add(prefix+"TerminationHook", "AWS::AutoScaling::LifecycleHook", cfn.Object{
			"AutoScalingGroupName": cfn.Ref(prefix + "Group"),
			"LifecycleHookName":    plan.DrainHook,
			"LifecycleTransition":  "autoscaling:EC2_INSTANCE_TERMINATING",
			"HeartbeatTimeout":     group.DrainMinutes * 60,
			"DefaultResult":        "CONTINUE",
		}).At = group.At
	}
	s.output(prefix+"GroupName", "The Auto Scaling group", cfn.Ref(prefix+"Group"))
	return resource
}

// stub returns the user data of a self-managed machine. Users' text is in the configs that it points to, so none meets Fn::Sub.
func (s *stack) stub(group *plan.Group) cfn.Object {
	settings := cfn.Object{}
	for _, setting := range group.Boot.Settings {
		settings[setting.Name] = s.value(setting.Value)
	}
	return cfn.Object{"Fn::Base64": cfn.Object{"Fn::Sub": cfn.List{s.stubs[group.Role], settings}}}
}

// launchData is a launch template's data for an Auto Scaling group, but for its network.
func (s *stack) launchData(prefix string, group *plan.Group, userData any) cfn.Object {
	data := s.hardware(group)
	data["ImageId"] = s.image(group.Image)
	data["InstanceType"] = group.InstanceTypes[0]
	data["IamInstanceProfile"] = s.instanceProfile(prefix, group)
	data["UserData"] = userData
	return data
}

// hardware is the launch template data that EKS's managed node groups take as well.
func (s *stack) hardware(group *plan.Group) cfn.Object {
	var disks cfn.List
	for _, disk := range group.Disks {
		ebs := s.volume(disk.Volume)
		ebs["VolumeSize"], ebs["DeleteOnTermination"] = disk.SizeGiB, true
		setIf(ebs, "KmsKeyId", group.VolumeKey)
		disks = append(disks, cfn.Object{"DeviceName": disk.Device, "Ebs": ebs})
	}
	data := cfn.Object{
		"BlockDeviceMappings": disks,
		// An account can set a default for each of these. With tags in the metadata, EC2 launches nothing whose tag keys have a slash.
		"MetadataOptions": cfn.Object{
			"HttpEndpoint": "enabled", "HttpTokens": "required", "HttpPutResponseHopLimit": group.MetadataHopLimit, "InstanceMetadataTags": "disabled",
		},
	}
	setIf(data, "KeyName", group.KeyName)
	if group.Tenancy != "default" {
		data["Placement"] = cfn.Object{"Tenancy": group.Tenancy}
	}
	s.capacity(group, data)
	return data
}

// volume holds the properties that AWS::EC2::Volume and a block device spell alike.
func (s *stack) volume(v spec.Volume) cfn.Object {
	properties := cfn.Object{"VolumeType": v.Type, "Encrypted": true}
	setIf(properties, "Iops", v.IOPS)
	setIf(properties, "Throughput", v.ThroughputMiBps)
	setIf(properties, "KmsKeyId", s.plan.KMSKeyARN)
	return properties
}

// image names its parameter after what was looked up, so that a change of OS or architecture looks up anew.
func (s *stack) image(image plan.Image) any {
	if image.ID != "" {
		return image.ID
	}
	name := "Image" + cfn.ID(string(image.OS)) + cfn.ID(string(image.Architecture)) + cfn.StatementID(image.Lookup.Variant)
	s.Images = map[string]plan.Image{name: image}
	s.Template.Parameters = spec.MapOver(s.Template.Parameters, map[string]cfn.Parameter{name: {
		Type:        "AWS::EC2::Image::Id",
		Description: fmt.Sprintf("The %s image for %s. A new value replaces the machines.", image.OS, image.Architecture),
	}})
	return cfn.Ref(name)
}

// launchTemplate names its own tags, since CloudFormation gives this type none of the stack's.
func (s *stack) launchTemplate(id string, group *plan.Group, data cfn.Object) {
	properties := cfn.Object{"LaunchTemplateData": data}
	setList(properties, "TagSpecifications", tagSpecifications(group.LaunchTags, "launch-template"))
	s.add(id, "AWS::EC2::LaunchTemplate", properties).At = group.At
}

// tagSpecifications is empty without tags, as EC2 refuses a specification that has none.
func tagSpecifications(tags map[string]string, resourceTypes ...string) (list cfn.List) {
	if len(tags) == 0 {
		return nil
	}
	for _, resourceType := range resourceTypes {
		list = append(list, cfn.Object{"ResourceType": resourceType, "Tags": tagList(tags)})
	}
	return list
}

// autoScalingGroup sets no desired capacity, so that an update does not undo an autoscaler's work.
func (s *stack) autoScalingGroup(prefix string, group *plan.Group, launchData cfn.Object) *cfn.Resource {
	templateID := prefix + "LaunchTemplate"
	s.launchTemplate(templateID, group, launchData)
	template := cfn.Object{"LaunchTemplateId": cfn.Ref(templateID), "Version": cfn.GetAtt(templateID, "LatestVersionNumber")}

	properties := cfn.Object{"MinSize": strconv.Itoa(group.Min), "MaxSize": strconv.Itoa(group.Max), "Tags": groupTags(group)}
	if group.Spot != nil || len(group.InstanceTypes) > 1 {
		properties["MixedInstancesPolicy"] = mixedInstances(group, template)
	} else {
		properties["LaunchTemplate"] = template
	}
	setList(properties, "TargetGroupARNs", s.values(group.TargetGroups))

	resource := s.add(prefix+"Group", "AWS::AutoScaling::AutoScalingGroup", properties)
	resource.At = group.At
	timeout := fmt.Sprintf("PT%dM", group.SignalTimeoutMinutes)
	if group.Min > 0 {
		resource.CreationPolicy = cfn.Object{"ResourceSignal": cfn.Object{"Count": group.Min, "Timeout": timeout}}
	}
	if group.Max > 0 {
		update := cfn.Object{
			"MinInstancesInService": group.MinInService,
			"MaxBatchSize":          group.MaxBatchSize,
			"WaitOnResourceSignals": true,
			"PauseTime":             timeout,
			// These would start or stop machines behind CloudFormation's back.
			"SuspendProcesses": cfn.List{"HealthCheck", "ReplaceUnhealthy", "AZRebalance", "AlarmNotification", "ScheduledActions"},
		}
		resource.UpdatePolicy = cfn.Object{"AutoScalingRollingUpdate": update}
	}
	return resource
}

func groupTags(group *plan.Group) cfn.List {
	tags := spec.MapOver(group.InstanceTags, group.GroupTags)
	var list cfn.List
	for _, key := range sorted.Keys(tags) {
		_, ofInstances := group.InstanceTags[key]
		list = append(list, cfn.Object{"Key": key, "Value": tags[key], "PropagateAtLaunch": ofInstances})
	}
	return list
}

func mixedInstances(group *plan.Group, template cfn.Object) cfn.Object {
	var overrides cfn.List
	for _, name := range group.InstanceTypes {
		overrides = append(overrides, cfn.Object{"InstanceType": name})
	}
	policy := cfn.Object{"LaunchTemplate": cfn.Object{"LaunchTemplateSpecification": template, "Overrides": overrides}}
	if spot := group.Spot; spot != nil {
		distribution := cfn.Object{
			"OnDemandBaseCapacity":                spot.OnDemandBase,
			"OnDemandPercentageAboveBaseCapacity": 0,
			"SpotAllocationStrategy":              "price-capacity-optimized",
		}
		setIf(distribution, "SpotMaxPrice", spot.MaxPrice)
		policy["InstancesDistribution"] = distribution
	}
	return policy
}
