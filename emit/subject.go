package emit

import (
	"reflect"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/emit/cloudformation"
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/subject"
)

// RenderSubject is Render, and also returns the plan and the templates as a policy sees them.
func RenderSubject(p *plan.Plan) (*bundle.Bundle, subject.Output, diag.List) {
	b, stacks, faults := render(p)
	if b == nil {
		return nil, subject.Output{}, faults
	}
	templates, byBase := map[string]any{}, map[string]*cfn.Stack{}
	for _, stack := range stacks {
		templates[stack.Base], byBase[stack.Base] = subject.Data(stack.Template), stack
	}
	return b, subject.Output{
		Values: map[string]any{subject.Plan: subject.Data(describe(p)), subject.Stacks: templates},
		Origin: func(at diag.Path) diag.Path {
			switch {
			case len(at) > 1 && at[0] == subject.Plan:
				return planOrigin(at[1:])
			case len(at) > 1 && byBase[at[1]] != nil:
				return templateOrigin(p, byBase[at[1]], at[2:])
			}
			return nil
		},
	}, faults
}

func planOrigin(at diag.Path) diag.Path {
	switch at[0] {
	case "cluster":
		return diag.At("name")
	case "partition":
		return diag.At("region")
	case "mode":
		return diag.At("eks")
	case "kubernetesVersion":
		return diag.At("kubernetes", "version")
	case "vpcCIDRs":
		return diag.At("network", "cidr")
	case "kubernetesServiceIP":
		return diag.At("network", "serviceCIDR")
	case "cni", "dnsServiceIP", "ipFamily", "nodePrefixLength", "podCIDR", "podIPv6CIDR", "serviceCIDR", "serviceIPv6CIDR", "subnets":
		return diag.At("network").Field(at...)
	}
	return at // The rest are named as in the input.
}

func templateOrigin(p *plan.Plan, s *cfn.Stack, at diag.Path) diag.Path {
	switch {
	case len(at) > 1 && at[0] == "Outputs" && s.Template.Outputs[at[1]].At != nil:
		return s.Template.Outputs[at[1]].At
	case len(at) < 2 || at[0] != "Resources":
		return s.At
	}
	origin := cloudformation.Origin(p, s, at[1])
	switch resource := s.Template.Resources[at[1]]; {
	case resource == nil:
	case len(at) > 2 && resource.Override.Wrote(at[2:]):
		return resource.Override.At.Field(at[2:]...)
	case resource.Verbatim:
		return origin.Field(at[2:]...)
	}
	return origin
}

// Outlines returns the fields that plan.json and the stacks can have, in any cluster.
func Outlines() map[string]subject.Outline {
	summary := subject.OfType(reflect.TypeFor[planfile.Plan]())
	summary.Fields["mode"] = subject.Of(subject.OneOf(string(planfile.SelfManaged), string(planfile.EKS)))

	resource := subject.OfType(reflect.TypeFor[cfn.Resource]())
	resource.Fields["Type"] = subject.Of(&subject.Form{Admits: couldBeType, Texts: cfnschema.Names})
	resource.Fields["Properties"], resource.Properties = cfnschema.OutlineOfAll, cfnschema.Outline
	template := subject.OfType(reflect.TypeFor[cfn.Template]())
	template.Fields["Resources"] = subject.Of(&subject.Form{Entry: subject.Of(resource)})

	stacks := &subject.Form{Fields: map[string]subject.Outline{}, Entry: subject.Of(template), KeyPrefix: "pool-"}
	for _, base := range []string{plan.AssetsStack, plan.NetworkStack, plan.EtcdStack, plan.ControlPlaneStack, plan.AddonsStack} {
		stacks.Fields[base] = stacks.Entry
	}
	ofPlugins := &subject.Form{Entry: stacks.Entry, KeyPrefix: "plugin-"}
	return map[string]subject.Outline{subject.Plan: subject.Of(summary), subject.Stacks: subject.Union(subject.Of(stacks), subject.Of(ofPlugins))}
}

// couldBeType admits the types that AWS lists, and any that an account might register.
func couldBeType(name string) bool {
	return slices.Contains(cfnschema.Names(), name) || strings.Contains(name, "::") && !strings.HasPrefix(strings.ToUpper(name), "AWS:")
}
