package diff

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kac-project/kac/emit/diff/internal/grant"
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

const (
	everyone = "0.0.0.0/0"
	// oidcLogin holds the settings of people's login through an OpenID Connect provider.
	oidcLogin      = "the OIDC login"
	sessionManager = "accepts shells through Session Manager"
)

func (s *survey) addStacks() {
	closed := true
	for _, stack := range s.cluster.stacks {
		if protection := s.holder("the stack " + stack.base); stack.entry["terminationProtection"] == true {
			protection.guard(hazard.ProtectionOff, "loses its termination protection")
		}
		for _, id := range sorted.Keys(stack.resources) {
			s.addResource(stack, id)
			closed = closed && textAt(stack.resources[id], "Type") != "AWS::EC2::NatGateway"
		}
	}
	if closed {
		s.holder(wholeCluster).guard(hazard.MadePublic, "reaches the internet through NAT")
	}
}

// machinePart matches the logical IDs of a role's resources.
var machinePart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Controller|Etcd\d+|)(Role|InstanceProfile|LaunchTemplate|Group|Nodegroup|Interface|Volume|ExtraSecurityGroup|AccessEntry)$`)
})

// ownerOf names a resource by what people know it as. All the resources of a pool, say, get the pool's name.
func (c *cluster) ownerOf(resource address) string {
	switch part := machinePart().FindStringSubmatch(resource.id); {
	case part == nil:
	case resource.stack == plan.EtcdStack:
		return strings.TrimSuffix("etcd-"+strings.TrimPrefix(part[1], "Etcd"), "-")
	case resource.stack == plan.ControlPlaneStack && part[2] == "ExtraSecurityGroup" && c.runsKarpenter():
		return plan.KarpenterNodes
	case resource.stack == plan.ControlPlaneStack && (part[1] == "Controller" || part[2] == "ExtraSecurityGroup"):
		return "controllers"
	case strings.HasPrefix(resource.stack, "pool-") && part[1] == "":
		return resource.stack
	}
	for name := range c.plan.APIEndpoints {
		if resource.id == "LoadBalancerApi"+cfn.ID(name) || resource.id == "SecurityGroupLbApi"+cfn.ID(name) {
			return "the API endpoint " + name
		}
	}
	return cmp.Or(map[address]string{
		{plan.NetworkStack, "SecurityGroupControllers"}:       "controllers",
		{plan.NetworkStack, "SecurityGroupEtcd"}:              "etcd",
		{plan.NetworkStack, "SecurityGroupPrivateLink"}:       "the interface endpoints",
		{plan.NetworkStack, "SecurityGroupWorkers"}:           "every pool",
		{plan.ControlPlaneStack, "SecurityGroupLbNodes"}:      "the nodes' API endpoint",
		{plan.ControlPlaneStack, "SecurityGroupControlPlane"}: "the private API endpoint",
		{plan.ControlPlaneStack, "Cluster"}:                   "the control plane",
	}[resource], resource.stack+" "+resource.id)
}

// resourceOf returns the resource that a token such as <network/VPC> or <pool-a/Role.Arn> stands for.
func (c *cluster) resourceOf(token string) (address, bool) {
	base, rest, _ := strings.Cut(strings.TrimPrefix(token, "<"), "/")
	id, _, _ := strings.Cut(strings.TrimSuffix(rest, ">"), ".")
	return address{base, id}, c.stack(base).resources[id] != nil
}

// nameOf names the owner of the resource that a value refers to, or is the value if that is not of this bundle.
func (s *survey) nameOf(value any) string {
	if resource, ours := s.cluster.resourceOf(show(value)); ours {
		return s.cluster.ownerOf(resource)
	}
	return show(value)
}

func (s *survey) addResource(stack *stack, id string) {
	resourceType, properties := textAt(stack.resources[id], "Type"), s.resource(stack, id)
	name := s.cluster.ownerOf(address{stack.base, id})
	// These only add to another resource, and can go while that stays.
	if field := map[string]string{
		"AWS::EC2::SecurityGroupIngress": "GroupId", "AWS::S3::BucketPolicy": "Bucket", "AWS::EKS::AccessEntry": "PrincipalArn",
	}[resourceType]; field != "" {
		name = s.nameOf(properties[field])
	}
	h := s.holder(name)
	if resourceType == "AWS::EC2::VPCEndpoint" {
		s.addEndpointPolicy(name, properties["PolicyDocument"])
	} else {
		h.addPolicies(withoutOwnName(properties, name, stack.base))
	}
	if retains(stack.resources[id]["DeletionPolicy"]) {
		h.guard(hazard.ProtectionOff, "is deleted with its stack")
	}
	walk(properties, func(field string, value any) { s.addProperty(h, field, value) })

	switch resourceType {
	case "AWS::EC2::SecurityGroupIngress":
		h.addIngress(properties)
	case "AWS::EC2::SecurityGroup":
		for _, rule := range listAt(properties, "SecurityGroupIngress") {
			h.addIngress(rule)
		}
	case subnetType:
		if !isTrue(properties["MapPublicIpOnLaunch"]) {
			h.guard(hazard.MadePublic, "becomes a public subnet")
		}
	case launchTemplateType:
		data, _ := at(properties, "LaunchTemplateData", "UserData").(userData)
		s.addContents(name, unpack(string(data)))
	case eksClusterType:
		s.addEKSCluster(h, properties)
	case "AWS::EKS::AccessEntry":
		// A pool's own role joins as a node whether the pool is managed or not.
		if !strings.HasPrefix(name, "pool-") {
			h.addAccessEntry(properties)
		}
	case "AWS::EKS::IdentityProviderConfig":
		setting := func(field string) string { return textAt(properties, "Oidc", field) }
		s.addOIDC(setting("IssuerUrl"), setting("ClientId"), setting("UsernameClaim"), setting("UsernamePrefix"), setting("GroupsClaim"), setting("GroupsPrefix"))
	case "AWS::EKS::PodIdentityAssociation":
		s.holder(s.nameOf(properties["RoleArn"])).open(hazard.TrustWidened,
			fmt.Sprintf("goes to the pods of %s/%s", show(properties["Namespace"]), show(properties["ServiceAccount"])))
	case "AWS::EKS::Addon":
		for _, association := range listAt(properties, "PodIdentityAssociations") {
			s.holder(s.nameOf(at(association, "RoleArn"))).open(hazard.TrustWidened,
				fmt.Sprintf("goes to the pods of %s in the add-on %s", textAt(association, "ServiceAccount"), textAt(properties, "AddonName")))
		}
	case "AWS::IAM::Policy", "AWS::IAM::ManagedPolicy":
		for _, principal := range slices.Concat(each(properties["Roles"]), each(properties["Users"]), each(properties["Groups"])) {
			h.open(hazard.IAMWidened, "is attached to "+s.nameOf(principal))
		}
	case "AWS::IAM::InstanceProfile":
		s.addProperty(h, "RoleArn", properties["Roles"])
	case "AWS::Lambda::Permission":
		h.open(hazard.TrustWidened, fmt.Sprintf("%s may %s", show(properties["Principal"]), show(properties["Action"])))
	case "AWS::EC2::FlowLog", "AWS::CloudTrail::Trail":
		s.holder(wholeCluster).guard(hazard.LoggingOff, "loses the log "+name)
	case "AWS::Logs::LogGroup":
		days := numberAt(properties, "RetentionInDays")
		h.guardAt(hazard.LoggingOff, "retention", cmp.Or(days, math.MaxInt32), "keeps logs for only "+text.Count(days, "day"))
	}
}

// withoutOwnName makes the policies of two pools or members equal if each only names its own things.
func withoutOwnName(properties object, name, base string) any {
	if !strings.HasPrefix(name, "pool-") && !strings.HasPrefix(name, "etcd-") {
		return properties
	}
	general := strings.NewReplacer("/"+name+"/", "/<role>/", "-"+name+"-", "-<role>-", "<"+base+"/Etcd"+strings.TrimPrefix(name, "etcd-"), "<", "<"+base+"/", "<")
	return cfn.MapLeaves(properties, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return general.Replace(text)
		}
		return leaf
	})
}

// switches are the properties, of whatever type, that protect while they are true.
var switches = map[string]hazard.Hazard{
	"Encrypted": hazard.EncryptionOff, "StorageEncrypted": hazard.EncryptionOff, "SSEEnabled": hazard.EncryptionOff,
	"AtRestEncryptionEnabled": hazard.EncryptionOff, "TransitEncryptionEnabled": hazard.EncryptionOff, "EnableKeyRotation": hazard.EncryptionOff,

	"BlockPublicAcls": hazard.MadePublic, "BlockPublicPolicy": hazard.MadePublic, "IgnorePublicAcls": hazard.MadePublic, "RestrictPublicBuckets": hazard.MadePublic,

	"DeletionProtection": hazard.ProtectionOff, "DeletionProtectionEnabled": hazard.ProtectionOff, "PointInTimeRecoveryEnabled": hazard.ProtectionOff,
	"IsLogging": hazard.LoggingOff,
}

// addProperty goes by a property's name alone, so that it serves the resources of plugins too.
func (s *survey) addProperty(h *holder, field string, value any) {
	if kind, protects := switches[field]; protects && isTrue(value) {
		h.guard(kind, "turns "+field+" off")
	}
	foreign := func(kind hazard.Hazard, format string) {
		for _, id := range texts(value) {
			if _, ours := s.cluster.resourceOf(id); !ours {
				h.open(kind, fmt.Sprintf(format, id))
			}
		}
	}
	switch field {
	case "Scheme", "AccessControl", "AuthType":
		if slices.Contains([]string{"internet-facing", "PublicRead", "PublicReadWrite", "NONE"}, show(value)) {
			h.open(hazard.MadePublic, "faces the internet")
		}
	case "PubliclyAccessible", "AssociatePublicIpAddress":
		if isTrue(value) {
			h.open(hazard.MadePublic, "gets public addresses")
		}
	case "SecurityGroupIds", "SecurityGroups", "VPCSecurityGroups", "GroupSet":
		foreign(hazard.IngressOpened, "joins the security group %s, whose rules kac cannot see")
	case "NetworkInterfaces":
		for _, card := range each(value) {
			s.addProperty(h, "GroupSet", at(card, "Groups"))
		}
	case "TargetGroupARNs":
		foreign(hazard.IngressOpened, "takes traffic from the target group %s")
	case "RoleArn", "TargetRoleArn", "NodeRole", "NodeRoleArn", "PodExecutionRoleArn", "ServiceAccountRoleArn":
		foreign(hazard.IAMWidened, "uses the role %s, whose policies kac cannot see")
	case "IamInstanceProfile":
		s.addProperty(h, "RoleArn", at(value, "Arn"))
	case "ManagedPolicyArns":
		for _, arn := range texts(value) {
			if lastPart(arn) == "AmazonSSMManagedInstanceCore" {
				h.open(hazard.LoginAdded, sessionManager)
			}
			h.open(hazard.IAMWidened, "gets the managed policy "+arn)
		}
	case "PermissionsBoundary":
		h.guard(hazard.IAMWidened, "loses the permissions boundary "+show(value))
	case "Action":
		if slices.Contains(texts(value), "ssmmessages:OpenDataChannel") {
			h.open(hazard.LoginAdded, sessionManager)
		}
	case "KeyName":
		h.open(hazard.LoginAdded, "accepts the key pair "+show(value))
	case "MetadataOptions":
		h.addMetadataOptions(value)
	case "KmsKeyId", "KMSMasterKeyID", "KmsMasterKeyId", "KMSMasterKeyId", "KeyArn":
		h.guard(hazard.EncryptionOff, "is no longer encrypted with a key of yours")
	case "LoggingConfiguration":
		h.guard(hazard.LoggingOff, "no longer logs requests")
	case "VersioningConfiguration":
		if textAt(value, "Status") == "Enabled" {
			h.guard(hazard.ProtectionOff, "no longer keeps old versions of objects")
		}
	}
}

func (h *holder) addMetadataOptions(options any) {
	if textAt(options, "HttpEndpoint") == "disabled" {
		h.guard(hazard.MetadataOpen, "gets a metadata service")
		return
	}
	if hops := numberAt(options, "HttpPutResponseHopLimit"); hops > 1 {
		h.openTo(hazard.MetadataOpen, "hops", hops, fmt.Sprintf("has a hop limit of %d, so any pod can use the machine's role", hops))
	}
	if textAt(options, "HttpTokens") != "required" {
		h.open(hazard.MetadataOpen, "answers requests without a token")
	}
}

func (h *holder) addIngress(rule any) {
	protocol := strings.ToLower(show(at(rule, "IpProtocol")))
	r := grant.Ingress{To: grant.LastPort}
	r.Protocol = cmp.Or(map[string]string{"-1": grant.AnyProtocol, "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}[protocol], protocol)
	switch from := numberAt(rule, "FromPort"); {
	case r.Protocol == "tcp", r.Protocol == "udp":
		r.From, r.To = from, numberAt(rule, "ToPort")
	case r.Protocol == "icmp" && from >= 0: // the type of message
		r.From, r.To = from, from
	}
	source := show(cmp.Or(
		textAt(rule, "CidrIp"), textAt(rule, "CidrIpv6"),
		textAt(rule, "SourceSecurityGroupId"), textAt(rule, "SourceSecurityGroupName"), textAt(rule, "SourcePrefixListId"),
	))
	var err error
	if r.Range, err = netip.ParsePrefix(source); err != nil {
		r.Source = source
	}
	h.ingress = append(h.ingress, r)
}

// publicRanges returns who reaches an EKS cluster's public endpoint. EKS's default is everyone.
func publicRanges(cluster object) []string {
	if public := at(cluster, "ResourcesVpcConfig", "EndpointPublicAccess"); public != nil && !isTrue(public) {
		return nil
	}
	if ranges := texts(at(cluster, "ResourcesVpcConfig", "PublicAccessCidrs")); ranges != nil {
		return ranges
	}
	if textAt(cluster, "KubernetesNetworkConfig", "IpFamily") == "ipv6" {
		return []string{everyone, "::/0"}
	}
	return []string{everyone}
}

func (s *survey) addEKSCluster(h *holder, cluster object) {
	for _, cidr := range publicRanges(cluster) {
		endpoint := s.holder("the public API endpoint")
		endpoint.open(hazard.MadePublic, "faces the internet")
		endpoint.addIngress(object{"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "CidrIp": cidr})
	}
	for _, log := range listAt(cluster, "Logging", "ClusterLogging", "EnabledTypes") {
		h.guard(hazard.LoggingOff, "no longer sends its "+textAt(log, "Type")+" log")
	}
}

// addOIDC records a login. A prefix keeps the provider's names apart from Kubernetes' own, such as system:masters.
func (s *survey) addOIDC(issuer, client, userClaim, userPrefix, groupsClaim, groupsPrefix string) {
	if issuer == "" {
		return
	}
	h := s.holder(oidcLogin)
	h.open(hazard.ClusterAccess, fmt.Sprintf("accepts tokens of %s for the client %s, and names users by %s", issuer, client, cmp.Or(userClaim, "sub")))
	if userPrefix == "-" || userPrefix == "" && userClaim == "email" {
		h.open(hazard.ClusterAccess, "gives users' names no prefix")
	}
	if groupsClaim != "" {
		h.open(hazard.ClusterAccess, "takes groups from the claim "+groupsClaim)
		if groupsPrefix == "" {
			h.open(hazard.ClusterAccess, "gives groups' names no prefix")
		}
	}
}
