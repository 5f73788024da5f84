package cloudformation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// reliance is a part of a resource that plan.json, the machines' configs, the guards or other resources take to be as kac wrote it.
type reliance struct {
	// paths are below Properties, unless they start with a slash. One that ends in "+" may be added to.
	paths string
	// instead names the input's own fields for this.
	instead string
}

// reliances is by type, without "AWS::".
var reliances = map[string][]reliance{
	"AutoScaling::AutoScalingGroup": {
		{"MinSize MaxSize DesiredCapacity", "count, or min and max"},
		{"VPCZoneIdentifier AvailabilityZones", "subnets"},
		{"MixedInstancesPolicy.LaunchTemplate", "instanceTypes"},
		{"TargetGroupARNs+", "targetGroupARNs"},
		{"Tags+", "tags"},
		{"/CreationPolicy", "signalTimeoutMinutes"},
		{"/UpdatePolicy.AutoScalingRollingUpdate+ /UpdatePolicy.AutoScalingReplacingUpdate /UpdatePolicy.AutoScalingInstanceRefresh", "rollingUpdate"},
		{"AutoScalingGroupName LaunchTemplate LaunchConfigurationName InstanceId /Metadata.Roster", ""},
	},
	"AutoScaling::LifecycleHook": {{"HeartbeatTimeout", "drainTimeoutMinutes"}, {"AutoScalingGroupName LifecycleHookName LifecycleTransition", ""}},
	"EC2::LaunchTemplate": {
		{"LaunchTemplateData.UserData", "files and units"},
		{"LaunchTemplateData.ImageId", "imageID"},
		{"LaunchTemplateData.InstanceType LaunchTemplateData.InstanceRequirements", "instanceType or instanceTypes"},
		{"LaunchTemplateData.InstanceMarketOptions", "spot"},
		{"LaunchTemplateData.IamInstanceProfile", "iam.instanceProfileARN"},
		{"LaunchTemplateData.BlockDeviceMappings+", "rootVolume and volumes"},
		{"LaunchTemplateData.NetworkInterfaces+ LaunchTemplateData.SecurityGroupIds LaunchTemplateData.SecurityGroups", "securityGroupIDs"},
		{"LaunchTemplateData.TagSpecifications+", "tags"},
		{"LaunchTemplateData.MetadataOptions.HttpEndpoint LaunchTemplateData.MetadataOptions.InstanceMetadataTags", ""},
	},
	"EC2::NatGateway":       {{"SubnetId PrivateIpAddress", ""}},
	"EC2::NetworkInterface": {{"SubnetId PrivateIpAddress PrivateIpAddresses", "etcd.members"}, {"GroupSet+", "etcd.securityGroupIDs"}},
	"EC2::Route":            {{"RouteTableId", "a subnet's routeTableID"}},
	"EC2::SecurityGroup":    {{"SecurityGroupIngress+", "ingress"}, {"VpcId Tags+", ""}},
	"EC2::SecurityGroupIngress": {
		{"GroupId IpProtocol FromPort ToPort CidrIp CidrIpv6 SourceSecurityGroupId", "ingress, or an endpoint's allowedCIDRs"},
	},
	"EC2::Subnet": {
		{"CidrBlock AvailabilityZone AvailabilityZoneId", "network.subnets"}, {"Ipv6CidrBlock AssignIpv6AddressOnCreation", "network.ipFamily"}, {"VpcId Tags+", ""},
	},
	"EC2::SubnetRouteTableAssociation": {{"SubnetId RouteTableId", "a subnet's routeTableID"}},
	"EC2::Volume": {
		{"AvailabilityZone AvailabilityZoneId", "etcd.subnets"}, {"Size", "etcd.dataVolume"}, {"Encrypted KmsKeyId", "kmsKeyARN"}, {"SnapshotId SourceVolumeId", ""},
	},
	"EC2::VPC": {{"CidrBlock", "network.cidr"}, {"EnableDnsHostnames EnableDnsSupport", ""}},
	"EC2::VPCCidrBlock": {
		{"CidrBlock", "network.secondaryCIDRs"},
		{"VpcId AmazonProvidedIpv6CidrBlock Ipv6CidrBlock Ipv6CidrBlockNetworkBorderGroup Ipv6IpamPoolId Ipv6NetmaskLength Ipv6Pool Ipv4IpamPoolId Ipv4NetmaskLength", ""},
	},
	"EC2::VPCEndpoint": {{"SubnetIds", "network.privateLink.subnets"}, {"VpcId VpcEndpointType ServiceName PrivateDnsEnabled SecurityGroupIds+ RouteTableIds+", ""}},
	"EKS::AccessEntry": {{"ClusterName PrincipalArn Type", "eks.accessEntries"}},
	"EKS::Addon":       {{"ClusterName AddonName", "eks.addons"}},
	"EKS::Cluster": {
		{"Version", "kubernetes.version"},
		{"RoleArn", "eks.roleARN"},
		{"KubernetesNetworkConfig.ServiceIpv4Cidr", "network.serviceCIDR"},
		{"BootstrapSelfManagedAddons", "eks.preinstalledAddons"},
		{"ComputeConfig StorageConfig KubernetesNetworkConfig.ElasticLoadBalancing", "eks.autoMode"},
		{"ResourcesVpcConfig.SubnetIds", "eks.subnets"},
		{"ResourcesVpcConfig.SecurityGroupIds+", "eks.securityGroupIDs"},
		{"ResourcesVpcConfig.EndpointPublicAccess ResourcesVpcConfig.EndpointPrivateAccess", "eks.publicAccess and eks.privateAccess"},
		{"KubernetesNetworkConfig.IpFamily", "network.ipFamily"},
		{"Name AccessConfig.AuthenticationMode", ""},
	},
	"EKS::FargateProfile":         {{"ClusterName Selectors Subnets PodExecutionRoleArn", "eks.fargateProfiles"}},
	"EKS::IdentityProviderConfig": {{"ClusterName Oidc+", "kubernetes.oidc"}},
	"EKS::Nodegroup": {
		{"ScalingConfig.MinSize ScalingConfig.MaxSize", "count, or min and max"},
		{"NodeRole", "iam.roleARN"},
		{"Version ReleaseVersion AmiType", "kubernetesVersion, releaseVersion, os and accelerator"},
		{"InstanceTypes CapacityType Subnets Labels Taints", "instanceTypes, spot, subnets, labels and taints"},
		{"DiskSize RemoteAccess", "rootVolume and ssh"},
		{"ClusterName LaunchTemplate NodegroupName", ""},
	},
	"EKS::PodIdentityAssociation":          {{"ClusterName Namespace ServiceAccount RoleArn", "serviceAccounts"}},
	"ElasticLoadBalancingV2::Listener":     {{"LoadBalancerArn Port Protocol DefaultActions", ""}},
	"ElasticLoadBalancingV2::LoadBalancer": {{"Scheme", "an endpoint's public"}, {"Type SecurityGroups+ LoadBalancerAttributes+", ""}},
	"ElasticLoadBalancingV2::TargetGroup":  {{"VpcId Port Protocol TargetType TargetGroupAttributes+", ""}},
	"IAM::InstanceProfile":                 {{"Roles", "iam.roleARN"}},
	"IAM::OIDCProvider":                    {{"Url ClientIdList+", ""}},
	"IAM::Role":                            {{"Policies+", "statements"}, {"ManagedPolicyArns+", "managedPolicyARNs"}, {"AssumeRolePolicyDocument+", ""}},
	"Logs::LogGroup":                       {{"LogGroupName", ""}},
	"Route53::RecordSet":                   {{"Name HostedZoneId", "an endpoint's dnsName and hostedZoneID"}, {"Type AliasTarget+", ""}},
	"S3::BucketPolicy":                     {{"Bucket PolicyDocument+", ""}},
	"SSM::Parameter":                       {{"Name Type Value", ""}},
}

// etcdGroupReliances keep the members from being replaced together, or while their interfaces are in use.
var etcdGroupReliances = []reliance{{"MaxInstanceLifetime InstanceMaintenancePolicy /UpdatePolicy.AutoScalingRollingUpdate.MinSuccessfulInstancesPercent", ""}}

// eachPath yields a reliance's paths from the top of the resource, and whether each may be added to.
func (r reliance) eachPath(yield func(path diag.Path, extensible bool) bool) {
	for word := range strings.FieldsSeq(r.paths) {
		word, extensible := strings.CutSuffix(word, "+")
		if !yield(strings.Split(strings.TrimPrefix("Properties."+word, "Properties./"), "."), extensible) {
			return
		}
	}
}

// checkReliances compares values and not patches, so it does not matter how a patch gets at one.
func (s *stack) checkReliances(at diag.Path, resourceType string, before, after cfn.Object) {
	all := append([]reliance{{"/DependsOn+", ""}}, reliances[strings.TrimPrefix(resourceType, "AWS::")]...)
	if s.Base == plan.EtcdStack && resourceType == groupType {
		all = append(all, etcdGroupReliances...)
	}
	for _, r := range all {
		for path, extensible := range r.eachPath {
			was, is := spec.ValueAt(before, path), spec.ValueAt(after, path)
			var hints []string
			if r.instead != "" {
				hints = append(hints, "use "+r.instead)
			}
			switch {
			case !extensible && !alike(was, is):
				s.report.Errorf(at.Field(path...), "kac decides this and relies on it, so it cannot be overridden").Hint = strings.Join(hints, "")
			case extensible && !holds(is, was):
				s.report.Errorf(at.Field(path...), "kac relies on what it writes here, so an override can only add to it").
					WithHint("%s", strings.Join(append(hints, "keep "+s.quote(was)), ", or "))
			}
		}
	}
}

// quote shows a value if it is short, and otherwise says where it is.
func (s *stack) quote(value any) string {
	const longest = 250
	if text, err := plainjson.Compact(value); err == nil && len(text) <= longest {
		return text
	}
	return "all that cloudformation/" + s.Base + ".json has there"
}

// alike compares as CloudFormation does, to which 1 is "1".
func alike(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }

// holds reports whether a value has every field and element of another. Nothing reads the tag Name, so that may differ.
func holds(whole, part any) bool {
	switch part := part.(type) {
	case nil:
		return true
	case cfn.Object:
		if cfnschema.IsFunction(part) {
			break
		}
		fields, _ := whole.(cfn.Object)
		for name, field := range part {
			if !holds(fields[name], field) {
				return false
			}
		}
		return true
	case cfn.List:
		elements, _ := whole.(cfn.List)
		return !slices.ContainsFunc(part, func(wanted any) bool {
			return spec.ValueAt(wanted, diag.At("Key")) != "Name" && !slices.ContainsFunc(elements, func(element any) bool { return holds(element, wanted) })
		})
	}
	return alike(whole, part)
}
