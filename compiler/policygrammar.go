package compiler

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// conditionOperators are from the IAM user guide, without their set prefixes and IfExists.
const conditionOperators = `StringEquals StringNotEquals StringEqualsIgnoreCase StringNotEqualsIgnoreCase StringLike StringNotLike
	NumericEquals NumericNotEquals NumericLessThan NumericLessThanEquals NumericGreaterThan NumericGreaterThanEquals
	DateEquals DateNotEquals DateLessThan DateLessThanEquals DateGreaterThan DateGreaterThanEquals
	Bool BinaryEquals IpAddress NotIpAddress ArnEquals ArnLike ArnNotEquals ArnNotLike Null`

// checkResource allows any region: unlike the cluster's own parts, what a role uses may be anywhere in the partition.
func (c *compilation) checkResource(at diag.Path, resource string) {
	fields := strings.SplitN(resource, ":", 3)
	switch {
	case len(fields) < 3 || fields[0] != "arn":
		c.report.Errorf(at, `a resource is an ARN or "*", not %q`, resource)
	case strings.Contains(fields[1], "${"):
		c.report.Errorf(at, "this is text, so nothing fills in the ARN's partition").WithHint(`write {"Fn::Sub": %q}`, resource)
	case fields[1] != "*":
		c.checkARN(at, "arn:"+fields[1]+":::")
	}
}

func (c *compilation) checkOperator(at diag.Path, operator string, keys int) {
	known := strings.Fields(conditionOperators)
	plain := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(operator, "ForAllValues:"), "ForAnyValue:"), "IfExists")
	switch {
	case !slices.Contains(known, plain):
		c.report.Errorf(at, "IAM has no condition operator %q", plain).Suggest(plain, known)
	case keys == 0:
		c.report.Errorf(at, "the condition tests nothing, so the statement would hold without it")
	}
}

func (c *compilation) checkConditionKey(at diag.Path, key string, values int) {
	switch {
	case !strings.Contains(key, ":"):
		c.report.Errorf(at, `a condition's key starts with its service, as in "aws:RequestedRegion"`)
	case values == 0:
		c.report.Errorf(at, "the condition needs at least one value")
	default:
		c.checkPolicyText(at, key)
	}
}

// checkPolicyText holds text to the characters that IAM's API takes in a policy document.
func (c *compilation) checkPolicyText(at diag.Path, text string) {
	switch {
	case strings.Contains(text, aws.DynamicReference):
		c.refuseDynamicReference(at)
	case strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 || r < ' ' && !strings.ContainsRune("\t\n\r", r) }):
		c.report.Errorf(at, "IAM takes only printable Latin-1 characters in a policy")
	}
}

// checkFunction refuses a struct that would stay a struct, where text is due.
func (c *compilation) checkFunction(at diag.Path, expression spec.Expression) {
	function, isStruct := expression.(spec.Document)
	if _, computed := plan.Placeheld(function); !isStruct || computed {
		return
	}
	if names := sorted.Keys(function); len(names) != 1 || names[0] != "Ref" && !strings.HasPrefix(names[0], "Fn::") {
		c.report.Errorf(at, `this is neither text nor a CloudFormation function such as {Ref: "..."}`)
	}
}
