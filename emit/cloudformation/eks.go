package cloudformation

import (
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	eksClusterID  = "Cluster"
	fargateRoleID = "FargateRole"
)

// eks adds every stack that follows the network's.
func (b *builder) eks() {
	b.eksControlPlane()
	for _, pool := range b.plan.Pools {
		if s := b.poolStack(pool); pool.EKS.Managed {
			s.nodegroup(pool)
		} else {
			s.selfManagedNodes(pool)
		}
	}
	b.addonsAfterNodes()
}

func (b *builder) eksControlPlane() {
	s := b.newStack(plan.ControlPlaneStack, "The control plane", diag.At("eks"))
	s.after(plan.NetworkStack)
	if b.plan.HasExistingEKS() {
		s.Template.Description = "The access and roles in the existing control plane" + cfn.DescriptionSuffix(b.plan.Name)
		s.existingCluster()
	} else {
		s.eksCluster()
		s.eksOutputs()
	}
	s.proxiedWorkloads()
	for _, entry := range b.plan.EKS.AccessEntries {
		s.accessEntry(cfn.AccessEntryID(string(entry.Principal)), s.value(plan.Existing(entry.Principal)), entry)
	}
	s.eksServiceAccounts()
	s.karpenterNodes()
	s.identityProvider(s.fargateProfiles())
	for _, addon := range b.plan.EKS.Addons {
		if !addon.NeedsNodes {
			s.eksAddon(addon)
		}
	}
}

// clusterName also makes whatever uses it wait for the cluster.
func (s *stack) clusterName() any {
	return s.exported(plan.ControlPlaneStack, "ClusterName")
}

// eksRole returns the ARN of an existing role, or of a new one.
func (s *stack) eksRole(id string, trust any, role plan.EKSRole) any {
	if role.Existing != nil {
		return s.value(role.Existing)
	}
	s.role(id, trust, role.Policy)
	return cfn.GetAtt(id, "Arn")
}

func (s *stack) eksCluster() {
	e := s.plan.EKS
	s.ownFirewall(&e.Firewall)
	network := cfn.Object{
		"SubnetIds":             s.subnetIDs(e.Subnets),
		"SecurityGroupIds":      append(cfn.List{cfn.Ref(securityGroupID(e.Firewall.Name))}, s.values(e.SecurityGroups)...),
		"EndpointPublicAccess":  e.PublicAccess,
		"EndpointPrivateAccess": e.PrivateAccess,
	}
	if e.PublicCIDRs != nil {
		public := cfn.List{}
		for _, cidr := range e.PublicCIDRs {
			public = append(public, cidr.String())
		}
		network["PublicAccessCidrs"] = public
	}

	properties := cfn.Object{
		"Name":                       s.plan.Name,
		"Version":                    string(s.plan.Version),
		"RoleArn":                    s.eksRole("ClusterRole", serviceTrust("eks.amazonaws.com", "sts:TagSession"), e.Role),
		"ResourcesVpcConfig":         network,
		"KubernetesNetworkConfig":    s.eksAddresses(),
		"AccessConfig":               cfn.Object{"AuthenticationMode": "API", "BootstrapClusterCreatorAdminPermissions": e.CreatorIsAdmin},
		"BootstrapSelfManagedAddons": e.PreinstalledAddons,
	}
	setIf(properties, "DeletionProtection", e.DeletionProtection)
	if e.SecretsKeyARN != "" {
		properties["EncryptionConfig"] = cfn.List{cfn.Object{"Provider": cfn.Object{"KeyArn": e.SecretsKeyARN}, "Resources": cfn.List{"secrets"}}}
	}
	if e.Support != "" {
		properties["UpgradePolicy"] = cfn.Object{"SupportType": strings.ToUpper(e.Support)}
	}
	if e.ZonalShift {
		properties["ZonalShiftConfig"] = cfn.Object{"Enabled": true}
	}
	if e.AutoMode != nil {
		s.autoMode(properties, e.AutoMode)
	}
	s.eksLogs(s.add(eksClusterID, "AWS::EKS::Cluster", properties))
}

func (s *stack) eksLogs(cluster *cfn.Resource) {
	e := s.plan.EKS
	if e.Logs == nil {
		return
	}
	types := cfn.List{}
	for _, log := range e.Logs {
		types = append(types, cfn.Object{"Type": log})
	}
	cluster.Properties["Logging"] = cfn.Object{"ClusterLogging": cfn.Object{"EnabledTypes": types}}
	if e.LogRetentionDays > 0 {
		// EKS writes to the group of this name, and makes it if it is not there first.
		retain(s.add("LogGroup", "AWS::Logs::LogGroup", cfn.Object{"LogGroupName": "/aws/eks/" + s.plan.Name + "/cluster", "RetentionInDays": e.LogRetentionDays}))
		cluster.DependsOn = append(cluster.DependsOn, "LogGroup")
	}
}

// autoMode turns on compute, load balancing and storage, which EKS takes only together.
func (s *stack) autoMode(cluster cfn.Object, auto *plan.AutoMode) {
	compute := cfn.Object{"Enabled": true}
	if len(auto.NodePools) > 0 {
		compute["NodePools"] = cfn.Strings(auto.NodePools)
		compute["NodeRoleArn"] = s.eksRole("AutoModeNodeRole", serviceTrust(s.plan.Partition.EC2Principal()), auto.NodeRole)
		s.export("AutoModeNodeRole", "The role of Auto Mode's nodes", compute["NodeRoleArn"])
	}
	cluster["ComputeConfig"] = compute
	cluster["StorageConfig"] = cfn.Object{"BlockStorage": cfn.Object{"Enabled": true}}
	cluster["KubernetesNetworkConfig"].(cfn.Object)["ElasticLoadBalancing"] = cfn.Object{"Enabled": true}
}

func (s *stack) eksOutputs() {
	s.export("ClusterName", "The EKS cluster", cfn.Ref(eksClusterID))
	s.export("ARN", "The cluster's ARN", cfn.GetAtt(eksClusterID, "Arn"))
	s.export(plan.EKSEndpointOutput, "The API server's URL", cfn.GetAtt(eksClusterID, "Endpoint"))
	s.export(plan.EKSSecurityGroupOutput, "The security group that the control plane and all nodes share", cfn.GetAtt(eksClusterID, "ClusterSecurityGroupId"))
	s.export("ControlPlaneSecurityGroup", "The security group that admits clients of the private endpoint", cfn.Ref(securityGroupID(s.plan.EKS.Firewall.Name)))
	s.export(plan.EKSIssuerOutput, "The issuer of service account tokens", cfn.GetAtt(eksClusterID, "OpenIdConnectIssuerUrl"))
	s.placeOutputs(cfn.GetAtt(securityGroupID(s.plan.EKS.Firewall.Name), "VpcId"))
	s.publishCertificate(cfn.GetAtt(eksClusterID, "CertificateAuthorityData"))
}

// placeOutputs say where the cluster is, under the names that eksctl's stack has for that.
func (s *stack) placeOutputs(vpc any) {
	s.output("ClusterStackName", "This stack", cfn.Ref("AWS::StackName"))
	s.output("VPC", "The VPC", vpc)
	for kind, name := range map[spec.SubnetKind]string{spec.PrivateSubnet: "SubnetsPrivate", spec.PublicSubnet: "SubnetsPublic"} {
		var ids cfn.List
		for _, subnet := range s.plan.Network.Subnets {
			if subnet.Kind == kind {
				ids = append(ids, s.value(subnet.ID))
			}
		}
		if len(ids) > 0 {
			s.output(name, "The "+string(kind)+" subnets, in the order of their names", cfn.Object{"Fn::Join": cfn.List{",", ids}})
		}
	}
}

// publishCertificate puts it in Parameter Store for the pools. An export holds at most 1,024 characters, and it has more.
func (s *stack) publishCertificate(certificate any) {
	s.output(plan.EKSCertificateOutput, "The cluster's CA certificate, in base64", certificate)
	s.add("CertificateParameter", "AWS::SSM::Parameter", cfn.Object{
		"Name":        s.certificateParameter(),
		"Description": "The CA certificate of the EKS cluster " + s.plan.Name + ", in base64",
		"Type":        "String",
		"Value":       certificate,
	})
}

func (s *stack) certificateParameter() string {
	return "/kac/" + s.plan.Name + "/certificate-authority"
}

// fargateProfiles chains the profiles, since EKS makes or deletes one at a time. It returns the last.
func (s *stack) fargateProfiles() (last []string) {
	e := s.plan.EKS
	if e.FargateRole != nil {
		trust := serviceTrust("eks-fargate-pods.amazonaws.com")
		trust["Statement"].(cfn.List)[0].(cfn.Object)["Condition"] = cfn.Object{"ArnLike": cfn.Object{"aws:SourceArn": cfn.Object{
			"Fn::Sub": "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:fargateprofile/" + s.plan.Name + "/*",
		}}}
		s.role(fargateRoleID, trust, *e.FargateRole)
	}
	for _, profile := range e.FargateProfiles {
		var role any = cfn.GetAtt(fargateRoleID, "Arn")
		if profile.ExistingRole != nil {
			role = s.value(profile.ExistingRole)
		}
		var selectors cfn.List
		for _, selector := range profile.Selectors {
			object := cfn.Object{"Namespace": selector.Namespace}
			setList(object, "Labels", tagList(selector.Labels))
			selectors = append(selectors, object)
		}
		id := "FargateProfile" + cfn.ID(profile.Name)
		resource := s.add(id, "AWS::EKS::FargateProfile", cfn.Object{
			"ClusterName":         s.clusterName(),
			"PodExecutionRoleArn": role,
			"Subnets":             s.subnetIDs(profile.Subnets),
			"Selectors":           selectors,
		})
		resource.At, resource.DependsOn, last = profile.At, last, []string{id}
	}
	return last
}
