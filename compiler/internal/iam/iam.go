// Package iam makes the roles of machines and of service accounts, and holds policies to IAM's grammar.
package iam

import (
	"path"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const MostManagedPolicies = 10 // of a role, unless AWS has raised the account's quota

// MachineRole holds what the user and plugins ask for. What the node's scripts need is added with its boot.
func MachineRole(report *check.Report, r *role.Role) plan.MachineRole {
	s := r.IAM
	if r.SessionManager != nil && *r.SessionManager {
		s.ManagedPolicyARNs = append(slices.Clip(s.ManagedPolicyARNs), report.Partition.ManagedPolicy("AmazonSSMManagedInstanceCore"))
	}
	machine := plan.MachineRole{
		Policy:          Policy(report, r.Origins, s.Permissions, "iam"),
		ExistingProfile: plan.Existing(s.InstanceProfileARN),
		ExistingRole:    plan.Existing(s.RoleARN),
	}
	if machine.Existing() {
		report.CheckOwnARN(r.At("iam", "instanceProfileARN"), string(s.InstanceProfileARN))
		report.CheckOwnARN(r.At("iam", "roleARN"), string(s.RoleARN))
		RefusePermissions(report, r.Path().Field("iam"))
		machine.RoleName = plan.RoleName{} // One from `machines` is for the roles that kac makes.
		if report.Given(diag.At("machines", "iam", "instanceProfileARN")) || report.Given(diag.At("machines", "iam", "roleARN")) {
			RefusePermissions(report, diag.At("machines", "iam"))
		}
	}
	return machine
}

// RefusePermissions is for the struct at `at` that names an existing role.
func RefusePermissions(report *check.Report, at diag.Path) {
	report.Refuse(at, "kac does not change an existing role", "managedPolicyARNs", "roleName", "path", "permissionsBoundaryARN", "statements")
}

// Policy converts the permissions found under the given fields.
func Policy(report *check.Report, from role.Origins, s spec.Permissions, fields ...string) plan.Policy {
	at := func(more ...string) diag.Path { return from.At(slices.Concat(fields, more)...) }
	policy := plan.Policy{
		ManagedPolicyARNs:   sorted.Set(s.ManagedPolicyARNs),
		Path:                s.Path,
		PermissionsBoundary: s.PermissionsBoundaryARN,
	}
	if s.RoleName != "" {
		policy.RoleName = plan.RoleName{Text: s.RoleName, At: at("roleName")}
	}
	if s.Path != "" {
		checkPath(report, at("path"), s.Path)
	}
	if len(policy.ManagedPolicyARNs) > MostManagedPolicies {
		report.Errorf(at("managedPolicyARNs"), "a role takes %d managed policies, and this one would have %d", MostManagedPolicies, len(policy.ManagedPolicyARNs)).
			WithMost(ManagedPolicyShares(from, fields, policy.ManagedPolicyARNs))
	}
	for _, arn := range policy.ManagedPolicyARNs {
		report.CheckOwnARN(at("managedPolicyARNs"), arn)
	}
	if s.PermissionsBoundaryARN != "" {
		report.CheckOwnARN(at("permissionsBoundaryARN"), s.PermissionsBoundaryARN)
	}
	for _, name := range sorted.Keys(s.Statements) {
		policy.Statements = append(policy.Statements, statement(report, at("statements", name), name, s.Statements[name]))
	}
	return policy
}

// ManagedPolicyShares finds the list that each policy is in, since those of plugins add to the user's.
func ManagedPolicyShares(from role.Origins, fields, arns []string) (shares []diag.Share) {
	data := from.Input.Data()
	for _, arn := range arns {
		share := diag.Share{Name: path.Base(arn), Size: 1}
		for _, place := range slices.Backward(from.Places) {
			at := place.Field(fields...).Field("managedPolicyARNs")
			if list, _ := spec.ValueAt(data, at).([]any); slices.Contains(list, any(arn)) {
				share.Of = at
			}
		}
		shares = append(shares, share)
	}
	return shares
}

func statement(report *check.Report, at diag.Path, name string, s spec.Statement) plan.Statement {
	if len(s.Actions) == 0 || len(s.Resources) == 0 {
		report.Errorf(at, "a statement needs at least one action and one resource")
	}
	statement := plan.Statement{At: at, Reason: name, Deny: s.Effect == "Deny", Actions: s.Actions, Resources: expressions(report, at.Field("resources"), s.Resources)}
	for i, resource := range statement.Resources {
		if text, ok := resource.Literal(); ok && text != "*" {
			checkResource(report, at.Field("resources").Index(i), text)
		}
	}
	for _, operator := range sorted.Keys(s.Conditions) {
		checkOperator(report, at.Field("conditions", operator), operator, len(s.Conditions[operator]))
		for _, key := range sorted.Keys(s.Conditions[operator]) {
			checkConditionKey(report, at.Field("conditions", operator, key), key, len(s.Conditions[operator][key]))
			values := expressions(report, at.Field("conditions", operator, key), s.Conditions[operator][key])
			statement.Conditions = append(statement.Conditions, plan.Condition{Operator: operator, Key: key, Values: values})
		}
	}
	return statement
}

func expressions(report *check.Report, at diag.Path, expressions []spec.Expression) []plan.Value {
	values := make([]plan.Value, len(expressions))
	for i, expression := range expressions {
		values[i] = plan.Expression(expression)
		checkFunction(report, at.Index(i), expression)
		text, _ := values[i].Literal()
		checkPolicyText(report, at.Index(i), text)
	}
	return values
}
