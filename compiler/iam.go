package compiler

import (
	"slices"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const mostManagedPolicies = 10 // of a role, unless AWS has raised the account's quota

// machineRole holds what the user and plugins ask for. What the node's scripts need is added with its boot.
func (c *compilation) machineRole(r *role.Role) plan.MachineRole {
	s := r.IAM
	if r.SessionManager != nil && *r.SessionManager {
		s.ManagedPolicyARNs = append(slices.Clip(s.ManagedPolicyARNs), c.plan.Partition.ManagedPolicy("AmazonSSMManagedInstanceCore"))
	}
	machine := plan.MachineRole{
		Policy:          c.policy(r.Origins, s.Permissions, "iam"),
		ExistingProfile: plan.Existing(s.InstanceProfileARN),
		ExistingRole:    plan.Existing(s.RoleARN),
	}
	if machine.Existing() {
		c.checkARN(r.At("iam", "instanceProfileARN"), string(s.InstanceProfileARN))
		c.checkARN(r.At("iam", "roleARN"), string(s.RoleARN))
		c.refuse(r.Path().Field("iam"), "kac does not change an existing role", "managedPolicyARNs", "permissionsBoundaryARN", "statements")
		if c.given(diag.At("machines", "iam", "instanceProfileARN")) || c.given(diag.At("machines", "iam", "roleARN")) {
			c.refuse(diag.At("machines", "iam"), "kac does not change an existing role", "managedPolicyARNs", "permissionsBoundaryARN", "statements")
		}
		if c.selfManaged() && s.InstanceProfileARN != "" && s.RoleARN != "" {
			c.report.Errorf(r.At("iam", "roleARN"), "give instanceProfileARN or roleARN, not both: a profile has its role already")
		}
	}
	return machine
}

// policy converts the permissions found under the given fields.
func (c *compilation) policy(from role.Origins, s spec.Permissions, fields ...string) plan.Policy {
	at := func(more ...string) diag.Path { return from.At(slices.Concat(fields, more)...) }
	policy := plan.Policy{
		ManagedPolicyARNs:   sorted.Set(s.ManagedPolicyARNs),
		PermissionsBoundary: s.PermissionsBoundaryARN,
	}
	if len(policy.ManagedPolicyARNs) > mostManagedPolicies {
		c.report.Errorf(at("managedPolicyARNs"), "a role takes %d managed policies, and this one would have %d", mostManagedPolicies, len(policy.ManagedPolicyARNs))
	}
	for _, arn := range policy.ManagedPolicyARNs {
		c.checkARN(at("managedPolicyARNs"), arn)
	}
	if s.PermissionsBoundaryARN != "" {
		c.checkARN(at("permissionsBoundaryARN"), s.PermissionsBoundaryARN)
	}
	for _, name := range sorted.Keys(s.Statements) {
		policy.Statements = append(policy.Statements, c.statement(at("statements", name), name, s.Statements[name]))
	}
	return policy
}

func (c *compilation) statement(at diag.Path, name string, s spec.Statement) plan.Statement {
	if len(s.Actions) == 0 || len(s.Resources) == 0 {
		c.report.Errorf(at, "a statement needs at least one action and one resource")
	}
	statement := plan.Statement{Reason: name, Deny: s.Effect == "Deny", Actions: s.Actions, Resources: c.expressions(at.Field("resources"), s.Resources)}
	for i, resource := range statement.Resources {
		if text, ok := resource.Literal(); ok && text != "*" {
			c.checkResource(at.Field("resources").Index(i), text)
		}
	}
	for _, operator := range sorted.Keys(s.Conditions) {
		c.checkOperator(at.Field("conditions", operator), operator, len(s.Conditions[operator]))
		for _, key := range sorted.Keys(s.Conditions[operator]) {
			c.checkConditionKey(at.Field("conditions", operator, key), key, len(s.Conditions[operator][key]))
			values := c.expressions(at.Field("conditions", operator, key), s.Conditions[operator][key])
			statement.Conditions = append(statement.Conditions, plan.Condition{Operator: operator, Key: key, Values: values})
		}
	}
	return statement
}

func (c *compilation) expressions(at diag.Path, expressions []spec.Expression) []plan.Value {
	values := make([]plan.Value, len(expressions))
	for i, expression := range expressions {
		values[i] = plan.Expression(expression)
		c.checkFunction(at.Index(i), expression)
		text, _ := values[i].Literal()
		c.checkPolicyText(at.Index(i), text)
	}
	return values
}
