package emit

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/eksuserdata"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/yamltext"
)

// withNodeClassUserData returns a plan in which each of Karpenter's node classes that has no user data has that of its machines.
func withNodeClassUserData(p *plan.Plan) (*plan.Plan, diag.List) {
	if p.Karpenter == nil {
		return p, nil
	}
	amended := new(*p)
	amended.Addons = slices.Clone(p.Addons)
	addon := &amended.Addons[slices.IndexFunc(p.Addons, func(a plan.Addon) bool { return a.Name == plan.KarpenterNodes })]
	addon.Documents = slices.Clone(addon.Documents)

	var faults diag.List
	var userData any
	documents := make([]spec.Document, len(addon.Documents))
	for i, object := range addon.Documents {
		if object.Value["kind"] == plan.NodeClassKind && spec.ValueAt(object.Value, diag.At("spec", "userData")) == nil {
			if userData == nil {
				userData = nameValues(addon, eksuserdata.Render(p.Karpenter.Role, p.Karpenter.Node, &faults))
			}
			addon.Documents[i].Value = spec.DocumentOver(spec.Document{"spec": spec.Document{"userData": userData}}, object.Value)
		}
		documents[i] = addon.Documents[i].Value
	}
	addon.Contents, _ = yamltext.Stream(documents...) // the compiler has written the rest once, and user data is UTF-8
	return amended, faults
}

// nameValues returns text in which the parts that only a stack knows stand by their names, and gives the add-on those.
func nameValues(addon *plan.Addon, value plan.Value) any {
	if text, known := value.Literal(); known {
		return text
	}
	var text strings.Builder
	for _, part := range value {
		if part.Kind == plan.KindText {
			text.WriteString(part.Name)
			continue
		}
		text.WriteString(part.StackValueName())
		addon.Values = append(slices.Clip(addon.Values), plan.StackValue{Name: part.StackValueName(), At: addon.At, Part: part})
	}
	return yamltext.Quoted(text.String())
}
