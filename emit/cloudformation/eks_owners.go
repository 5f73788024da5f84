package cloudformation

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// spareOwners holds plugins and overrides to what the compiler has seen to in kac's own resources.
func (b *builder) spareOwners() {
	if !b.plan.HasExistingEKS() {
		return
	}
	facts := b.plan.EKS.Existing.Facts
	group := facts[slices.IndexFunc(facts, func(f plan.ClusterFact) bool { return f.Output == plan.EKSSecurityGroupOutput })].Value
	for _, s := range b.stacks {
		for _, id := range sorted.Keys(s.Template.Resources) {
			resource := s.Template.Resources[id]
			at := resource.At
			if resource.Override != nil {
				at = resource.Override.At
			}
			if harm := harmToOwners(resource, group); harm != "" {
				b.report.Errorf(at, "with eks.existing the bundle leaves the owner's cluster as it is, and this %s", harm)
			}
		}
	}
}

// harmToOwners is given the ID of the cluster's security group, if the input states it.
func harmToOwners(resource *cfn.Resource, groupID string) string {
	properties := resource.Properties
	switch resource.Type {
	case "AWS::EKS::Cluster", "AWS::EKS::IdentityProviderConfig", "AWS::EKS::FargateProfile":
		return "is an " + resource.Type
	case "AWS::EKS::Addon":
		name, _ := properties["AddonName"].(string)
		if plan.IsEssentialAddon(name) {
			return "takes over its " + name
		}
		if !slices.ContainsFunc([]any{nil, "NONE", "PRESERVE"}, func(safe any) bool { return alike(safe, properties["ResolveConflicts"]) }) || !alike(properties["PreserveOnDelete"], true) {
			return "add-on could overwrite or uninstall the owner's copy: it needs PreserveOnDelete, and no OVERWRITE"
		}
	case "AWS::EC2::SecurityGroupIngress", "AWS::EC2::SecurityGroupEgress":
		group, _ := properties["GroupId"].(cfn.Object)
		written := groupID != "" && alike(properties["GroupId"], groupID)
		if export, _ := group["Fn::ImportValue"].(string); written || group["Ref"] == plan.EKSSecurityGroupOutput || strings.HasSuffix(export, "-"+plan.ControlPlaneStack+":"+plan.EKSSecurityGroupOutput) {
			return "is a rule in its security group"
		}
	}
	return ""
}
