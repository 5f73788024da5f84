package cloudformation

import (
	"slices"

	"github.com/kac-project/kac/emit/internal/addonset"
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

const addonSetID = "AddonSet"

// addons gives the add-ons' stack values their outputs, and tells the controllers which set is current. It follows the plugins' outputs.
func (b *builder) addons() {
	set := addonset.Of(b.plan)
	s := b.stacks[b.places[b.stackName(plan.ControlPlaneStack)]]
	for _, value := range set.Values {
		s.addonValue(value)
	}
	if b.plan.Controllers == nil {
		return
	}
	if taken := s.Template.Resources[addonSetID]; taken != nil {
		s.report.Errorf(taken.At, "kac has a resource of this logical ID in the stack %s", s.Name).WithHint("rename the plugin's resource")
		return
	}
	s.add(addonSetID, "AWS::SSM::Parameter", cfn.Object{
		"Name":        plan.AddonParameter(b.plan.Name),
		"Description": "The SHA-256 of the list of add-ons that the controllers apply",
		"Type":        "String",
		"Value":       addonset.Digest(set.Files[addonset.List]),
	})
	// So a new controller finds the set of its own bundle, in a rollback too.
	group := s.Template.Resources[cfn.GroupPrefix(b.plan.Controllers.Role)+"Group"]
	group.DependsOn = append(group.DependsOn, addonSetID)
}

func (s *stack) addonValue(value addonset.Value) {
	name := s.stackName(value.Stack)
	place, exists := s.places[name]
	function, _ := value.Part.Expression.(cfn.Object)
	switch {
	case s.refuseNonText(value.At, function):
	case !exists:
		s.report.Errorf(value.At, "the cluster has no stack %s", name)
	case value.NeededBy != "" && s.plan.Controllers != nil && place >= s.places[s.Name]:
		s.report.Errorf(value.At, "this is known only once the stack %s is complete, and the controllers need %s before that", name, value.NeededBy).
			WithHint("make it an output of the network stack, and import that")
	case value.Declare:
		s.Template.Outputs[value.Output] = cfn.Output{Description: "A value of the add-ons", Value: s.part(value.Part), At: value.At, Unnamed: true}
		if s.refuseImports(value.At) {
			delete(s.Template.Outputs, value.Output)
		}
	case s.stacks[place].Template.Outputs[value.Output].Value == nil:
		s.report.Errorf(value.At, "the stack %s has no output %q", name, value.Output).Suggest(value.Output, sorted.Keys(s.stacks[place].Template.Outputs))
	}
}

// refuseNonText reports whether the function gives something other than text.
func (s *stack) refuseNonText(at diag.Path, function cfn.Object) bool {
	switch called := plan.FunctionOf(function); {
	case slices.Contains([]string{"Fn::Cidr", "Fn::GetAZs", "Fn::Split"}, called) || function["Ref"] == "AWS::NotificationARNs":
		s.report.Errorf(at, "this %s gives a list, and a stack value is text", called).WithHint("put it in Fn::Join or Fn::Select")
	case called == "Fn::Transform" || function["Ref"] == "AWS::NoValue":
		s.report.Errorf(at, "this %s gives no text", called)
	default:
		return false
	}
	return true
}
