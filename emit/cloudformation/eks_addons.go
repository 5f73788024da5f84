package cloudformation

import (
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// addonsAfterNodes adds the stack of the add-ons that CloudFormation would wait for in vain beside the cluster.
func (b *builder) addonsAfterNodes() {
	var s *stack
	for _, addon := range b.plan.EKS.Addons {
		if !addon.NeedsNodes {
			continue
		}
		if s == nil {
			s = b.newStack(plan.AddonsStack, "The add-ons", diag.At("eks", "addons"))
			for _, pool := range b.plan.Pools {
				s.DependsOn = append(s.DependsOn, b.stackName(pool.Role))
			}
		}
		s.eksAddon(addon)
	}
}

// proxiedWorkloads tells the pipeline of a later bundle, which may have no proxy, where this one's has set variables.
func (s *stack) proxiedWorkloads() {
	var objects []string
	for _, w := range s.plan.EKS.Proxied {
		objects = append(objects, w.Object)
	}
	if objects != nil {
		s.output("ProxiedWorkloads", "The workloads in kube-system that the pipeline gives the proxy", strings.Join(objects, " "))
	}
}

func (s *stack) eksAddon(addon plan.EKSAddon) {
	properties := cfn.Object{"ClusterName": s.clusterName(), "AddonName": addon.Name, "ResolveConflicts": strings.ToUpper(addon.ResolveConflicts)}
	setIf(properties, "AddonVersion", addon.Version)
	setIf(properties, "PreserveOnDelete", addon.PreserveOnDelete)
	if addon.Configuration != nil {
		properties["ConfigurationValues"] = s.jsonText(addon.ConfigurationAt(), addon.Configuration)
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
	resource := s.add(cfn.EKSAddonID(addon.Name), "AWS::EKS::Addon", properties)
	resource.At = addon.At
	if addon.After != "" {
		resource.DependsOn = []string{cfn.EKSAddonID(addon.After)}
	}
}

// jsonText returns a document as JSON. If it holds functions, that is a join in which each gives the inside of a string.
func (s *stack) jsonText(at diag.Path, document cfn.Object) any {
	var parts cfn.List
	var text strings.Builder
	var write func(at diag.Path, value any, plain bool)
	write = func(at diag.Path, value any, plain bool) {
		switch value := value.(type) {
		case cfn.Object:
			if literal, wrapped := value[plan.LiteralKey]; wrapped && len(value) == 1 && !plain {
				write(at, literal, true)
				return
			}
			if plan.FunctionOf(value) != "" && !plain {
				parts = append(parts, text.String()+`"`, s.functionInText(at, value))
				text.Reset()
				text.WriteString(`"`)
				return
			}
			text.WriteString("{")
			for i, key := range sorted.Keys(value) {
				text.WriteString(strings.Repeat(",", min(i, 1)))
				write(at, key, plain)
				text.WriteString(":")
				write(at.Field(key), value[key], plain)
			}
			text.WriteString("}")
		case cfn.List:
			text.WriteString("[")
			for i, element := range value {
				text.WriteString(strings.Repeat(",", min(i, 1)))
				write(at.Index(i), element, plain)
			}
			text.WriteString("]")
		default:
			scalar, _ := plainjson.Compact(value) // it was decoded from JSON
			text.WriteString(scalar)
		}
	}
	// A whole configuration cannot be text, so a function there is plain data.
	if write(at, document, plan.FunctionOf(document) != ""); parts == nil {
		return text.String()
	}
	return join(append(parts, text.String())...)
}

// functionInText has the function checked at its own place, which a fault in the joined text would not show.
func (s *stack) functionInText(at diag.Path, function cfn.Object) any {
	value := s.expression(function)
	if !s.refuseNonText(at, function) && !s.refuseLaterImports(at) {
		s.InText = append(s.InText, cfn.Output{Value: value, At: at})
	}
	return value
}
