package cloudformation

import (
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
)

const addonsStack = "addons"

func eksAddonID(name string) string { return "Addon" + cfn.ID(name) }

// addonsAfterNodes adds the stack of the add-ons that CloudFormation would wait for in vain beside the cluster.
func (b *builder) addonsAfterNodes() {
	var s *stack
	for _, addon := range b.plan.EKS.Addons {
		if !addon.NeedsNodes {
			continue
		}
		if s == nil {
			s = b.newStack(addonsStack, "The add-ons", diag.At("eks", "addons"))
			for _, pool := range b.plan.Pools {
				s.DependsOn = append(s.DependsOn, b.stackName(pool.Role))
			}
		}
		s.eksAddon(addon)
	}
}

func (s *stack) eksAddon(addon plan.EKSAddon) {
	properties := cfn.Object{"ClusterName": s.clusterName(), "AddonName": addon.Name, "ResolveConflicts": strings.ToUpper(addon.ResolveConflicts)}
	setIf(properties, "AddonVersion", addon.Version)
	setIf(properties, "PreserveOnDelete", addon.PreserveOnDelete)
	if addon.Configuration != nil {
		properties["ConfigurationValues"], _ = plainjson.Compact(addon.Configuration) // it was decoded from JSON
	}
	if identity := addon.Identity; identity != nil {
		var role any
		if addon.IdentityRole != nil {
			role = s.value(addon.IdentityRole)
		} else {
			id := "RoleOfAddon" + cfn.ID(addon.Name)
			s.role(id, s.podTrust(*identity), identity.Policy).At = addon.At
			role = cfn.GetAtt(id, "Arn")
		}
		if identity.PodIdentity {
			properties["PodIdentityAssociations"] = cfn.List{cfn.Object{"ServiceAccount": identity.ServiceAccount, "RoleArn": role}}
		} else {
			properties["ServiceAccountRoleArn"] = role
		}
	}
	resource := s.add(eksAddonID(addon.Name), "AWS::EKS::Addon", properties)
	resource.At = addon.At
	if addon.After != "" {
		resource.DependsOn = []string{eksAddonID(addon.After)}
	}
}
