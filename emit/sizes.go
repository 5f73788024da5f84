package emit

import (
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
)

// AWS's limits on what can be measured only once it is written.
const (
	mostTemplateBytes = 1_000_000
	mostPolicyBytes   = 10_240 // of a role's inline policies, without white space
	// deployTimeBytes is allowed for each value that AWS fills in: a name, an ID or an ARN.
	deployTimeBytes = 100
)

func (r *rendering) checkSizes(stack *cfn.Stack, template []byte) {
	if len(template) > mostTemplateBytes {
		r.report.Errorf(stack.At, "CloudFormation takes templates of %d bytes, and that of %s has %d", mostTemplateBytes, stack.Name, len(template)).
			WithLargest(templateShares(stack.Template))
	}
	for _, id := range sorted.Keys(stack.Template.Resources) {
		resource := stack.Template.Resources[id]
		at := resource.At
		if at == nil {
			at = stack.At
		}
		switch resource.Type {
		case "AWS::EC2::LaunchTemplate":
			data, _ := resource.Properties["LaunchTemplateData"].(cfn.Object)
			if size := resolvedSize(data["UserData"]); size > aws.MostUserDataBytes {
				r.report.Errorf(at, "EC2 takes %d bytes of user data, and %s would have about %d", aws.MostUserDataBytes, id, size).
					WithLargest(r.stubShares(at, size))
			}
		case "AWS::IAM::Role":
			if size := resolvedSize(resource.Properties["Policies"]); size > mostPolicyBytes {
				if policies := diag.At("Properties", "Policies"); resource.Override.Wrote(policies) {
					at = resource.Override.At.Field(policies...)
				}
				r.report.Errorf(at, "IAM takes %d characters of inline policy, and %s would have about %d", mostPolicyBytes, id, size).
					WithLargest(policyShares(resource)).WithHint("move some statements to a managed policy")
			}
		}
	}
}

// resolvedSize estimates the length of a value as compact JSON, once its functions have their results.
func resolvedSize(value any) int {
	size := 0
	switch value := value.(type) {
	case string:
		size = len(value) + len(`"",`)
	case cfn.List:
		for _, element := range value {
			size += resolvedSize(element)
		}
	case cfn.Object:
		for key, field := range value {
			switch {
			case key == "Fn::Base64", key == "Fn::Join", key == "Fn::Sub":
				size += resolvedSize(field)
			case key == "Ref", strings.HasPrefix(key, "Fn::"):
				size += deployTimeBytes
			default:
				size += len(key) + len(`"":[]`) + resolvedSize(field)
			}
		}
	}
	return size
}
