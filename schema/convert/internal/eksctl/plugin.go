package eksctl

import (
	"cmp"
	"regexp"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// What eksctl makes beside the cluster, and kac has no field for, becomes a plugin of plain data.

func (c *converter) plugin() *draft.Value { return c.cluster.At("plugins", "eksctl") }

// resource adds one to the control plane's stack, and returns it.
func (c *converter) resource(id, resourceType string, from *source.Node) *draft.Value {
	resource := c.plugin().At("stacks", "controlPlane", "resources", id).From(from)
	draft.Set(resource.At("Type"), resourceType, from)
	return resource
}

// clusterResource is resource for the types of EKS, and returns the properties too.
func (c *converter) clusterResource(id, resourceType string, from *source.Node) (resource, properties *draft.Value) {
	resource = c.resource(id, resourceType, from)
	draft.Set(resource.At("Properties", "ClusterName", "Ref"), "Cluster", from)
	return resource, resource.At("Properties")
}

// createAccount applies a service account, and its namespace.
func (c *converter) createAccount(key, namespace, name string, from *source.Node) {
	objects := c.plugin().At("manifests", key).From(from).Optional().At("objects")
	add := func(kind, name string) *draft.Value {
		object := objects.Append()
		draft.Set(object.At("apiVersion"), "v1", from)
		draft.Set(object.At("kind"), kind, from)
		draft.Set(object.At("metadata", "name"), name, from)
		return object.At("metadata")
	}
	if namespace != "default" && namespace != "kube-system" {
		add("Namespace", namespace)
	}
	draft.Set(add("ServiceAccount", name).At("namespace"), namespace, from)
}

// nodeEntry is for an access entry of a type that eks.accessEntries lacks.
func (c *converter) nodeEntry(name string, n *source.Node) {
	resource, entry := c.clusterResource("NodeEntry"+aws.LogicalID(name), "AWS::EKS::AccessEntry", n)
	resource.Optional()
	entry.At("PrincipalArn").Text(n.Get("principalARN"))
	entry.At("Type").Text(n.Get("type"))
	accessPolicies(entry, n.Get("accessPolicies"))
}

func accessPolicies(entry *draft.Value, list *source.Node) {
	for _, n := range list.Items() {
		policy := entry.At("AccessPolicies").Append().From(n)
		policy.At("PolicyArn").Text(n.Get("policyARN"))
		policy.At("AccessScope", "Type").Text(n.Get("accessScope", "type"))
		policy.At("AccessScope", "Namespaces").Texts(n.Get("accessScope", "namespaces"))
	}
}

func (c *converter) capabilities() {
	names := carry.Names{}
	for _, n := range c.top.Get("capabilities").Items() {
		id := "Capability" + aws.LogicalID(names.Take(n.Get("name").Text()))
		resource, capability := c.clusterResource(id, "AWS::EKS::Capability", n)
		capability.At("CapabilityName").Text(n.Get("name"))
		capability.At("Type").Text(n.Get("type"))
		draft.Set(capability.At("DeletePropagationPolicy"), cmp.Or(n.Get("deletePropagationPolicy").Text(), "RETAIN"), n.Get("deletePropagationPolicy"))
		role := c.capabilityRole(id+"Role", n)
		role(capability.At("RoleArn"))
		argoCD(capability.At("Configuration", "ArgoCd"), n.Get("configuration", "argocd"))
		tagList(capability.At("Tags"), n.Get("tags"))
		if n.Get("accessPolicies").Given() {
			role(c.capabilityEntry(id+"Access", n).At("PrincipalArn"))
			draft.SetAll(resource.At("DependsOn"), []string{id + "Access"}, n)
		}
	}
}

// capabilityRole returns a function that writes the role's ARN.
func (c *converter) capabilityRole(id string, n *source.Node) func(*draft.Value) {
	n.Know("attachPolicyARNs attachPolicy permissionsBoundary")
	if existing := n.Get("roleArn"); existing.Given() {
		return func(v *draft.Value) { v.Text(existing) }
	}
	role := c.resource(id, "AWS::IAM::Role", n).At("Properties")
	draft.Set(role.At("AssumeRolePolicyDocument", "Version"), "2012-10-17", n)
	trust := role.At("AssumeRolePolicyDocument", "Statement").Append()
	draft.Set(trust.At("Effect"), "Allow", n)
	draft.Set(trust.At("Principal", "Service"), "capabilities.eks.amazonaws.com", n)
	draft.SetAll(trust.At("Action"), []string{"sts:AssumeRole", "sts:TagSession"}, n)
	role.At("ManagedPolicyArns").Texts(n.Get("attachPolicyARNs"))
	role.At("PermissionsBoundary").Text(n.Get("permissionsBoundary"))
	if document := n.Get("attachPolicy"); document.Given() {
		policy := role.At("Policies").Append()
		draft.Set(policy.At("PolicyName"), "imported", document)
		policy.At("PolicyDocument").Data(document)
	}
	return func(v *draft.Value) { draft.SetAll(v.At("Fn::GetAtt"), []string{id, "Arn"}, n) }
}

// capabilityEntry comes before its capability. eksctl adds policies to the entry that EKS makes, which a template cannot.
func (c *converter) capabilityEntry(id string, n *source.Node) *draft.Value {
	_, entry := c.clusterResource(id, "AWS::EKS::AccessEntry", n)
	list := n.Get("accessPolicies")
	// The entry keeps the policies that EKS would have given it: a template's list is the whole list.
	usual := func(name, namespace string) {
		arn := "arn:" + c.partition().Name + ":eks::aws:cluster-access-policy/" + name
		for _, own := range list.Items() {
			if own.Get("policyARN").Text() == arn {
				return
			}
		}
		policy := entry.At("AccessPolicies").Append()
		draft.Set(policy.At("PolicyArn"), arn, n)
		if draft.Set(policy.At("AccessScope", "Type"), "cluster", n); namespace != "" {
			draft.Set(policy.At("AccessScope", "Type"), "namespace", n)
			draft.SetAll(policy.At("AccessScope", "Namespaces"), []string{namespace}, n)
		}
	}
	switch kind := n.Get("type").Text(); kind {
	case "ACK", "KRO":
		usual("AmazonEKS"+kind+"Policy", "")
	case "ARGOCD":
		usual("AmazonEKSArgoCDClusterPolicy", "")
		usual("AmazonEKSArgoCDPolicy", cmp.Or(n.Get("configuration", "argocd", "namespace").Text(), "argocd"))
	}
	accessPolicies(entry, list)
	list.Warnf("the stack makes the capability's access entry itself, with these policies and EKS's usual ones")
	return entry
}

func argoCD(v *draft.Value, n *source.Node) {
	v.At("Namespace").Text(n.Get("namespace"))
	instance := n.Get("awsIdc", "idcInstanceArn")
	v.At("AwsIdc", "IdcInstanceArn").Text(instance)
	if instance.Given() && !regexp.MustCompile(`^arn:[a-z-]+:sso:::instance/[\w.-]+$`).MatchString(instance.Text()) {
		instance.Warnf("this is no ARN of an Identity Center instance, so the stack would fail").WithHint("aws sso-admin list-instances shows yours")
	}
	v.At("AwsIdc", "IdcRegion").Text(n.Get("awsIdc", "idcRegion"))
	v.At("NetworkAccess", "VpceIds").Texts(n.Get("networkAccess", "vpceIds"))
	for _, from := range n.Get("rbacRoleMappings").Items() {
		mapping := v.At("RbacRoleMappings").Append().From(from)
		mapping.At("Role").Text(from.Get("role"))
		for _, who := range from.Get("identities").Items() {
			identity := mapping.At("Identities").Append().From(who)
			identity.At("Id").Text(who.Get("id"))
			identity.At("Type").Text(who.Get("type"))
		}
	}
}
