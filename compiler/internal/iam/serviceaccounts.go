package iam

import (
	"cmp"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// ServiceAccountRoles makes or names a role for each service account that the user or a plugin names.
// podIdentity says whether the cluster has that service. Without it, roles trust the cluster's token issuer.
func ServiceAccountRoles(report *check.Report, users map[string]spec.ServiceAccount, plugins []plan.Added[spec.ServiceAccount], podIdentity bool) []plan.ServiceAccountRole {
	accounts := map[string]plan.Added[spec.ServiceAccount]{}
	for name, account := range users {
		accounts[name] = plan.Added[spec.ServiceAccount]{At: diag.At("serviceAccounts", name), Value: account}
	}
	for _, added := range plugins {
		if own, clash := accounts[added.Name]; clash {
			report.Errorf(own.At, "a plugin or add-on has a service account role of this name").WithNote(added.At, "it comes from here")
		}
		accounts[added.Name] = added
	}
	var roles []plan.ServiceAccountRole
	holders := map[string]diag.Path{}
	for _, name := range sorted.Keys(accounts) {
		s, at := accounts[name].Value, accounts[name].At
		if s.Via == "podIdentity" && !podIdentity {
			report.Errorf(at.Field("via"), "Pod Identity is a service of EKS").WithHint("leave via out, to use the cluster's token issuer")
		}
		account := plan.ServiceAccountRole{
			Policy:         Policy(report, role.Origins{Input: report.Input, Places: []diag.Path{at}}, s.Permissions),
			Name:           name,
			At:             at,
			Namespace:      s.Namespace,
			ServiceAccount: cmp.Or(s.Name, name),
			PodIdentity:    podIdentity && s.Via != "irsa",
			Existing:       plan.Existing(s.RoleARN),
			TargetRole:     plan.Existing(s.TargetRoleARN),
			NoSessionTags:  s.SessionTags != nil && !*s.SessionTags,
		}
		if account.Existing != nil {
			RefusePermissions(report, at)
			report.CheckARN(at.Field("roleARN"), string(s.RoleARN))
		}
		if !podIdentity {
			RefuseAssociation(report, at, "Pod Identity is a service of EKS")
		} else if account.TargetRole != nil {
			chain(report, &account, s)
		}
		key := account.Namespace + "/" + account.ServiceAccount
		if other := holders[key]; other != nil {
			report.Errorf(at, "the service account %s has a role already", key).WithNote(other, "that role is here")
		}
		holders[key] = at
		roles = append(roles, account)
	}
	return roles
}

// RefuseAssociation is for a service account that gets no Pod Identity association of its own.
func RefuseAssociation(report *check.Report, at diag.Path, why string) {
	report.Refuse(at, why, "targetRoleARN", "sessionTags")
}

// chain follows "Access AWS Resources using EKS Pod Identity Target IAM Roles" in EKS's user guide.
func chain(report *check.Report, account *plan.ServiceAccountRole, s spec.ServiceAccount) {
	at := account.At.Field("targetRoleARN")
	report.CheckARN(at, string(s.TargetRoleARN))
	if s.TargetRoleARN == s.RoleARN {
		report.Errorf(at, "this is the service account's own role").WithHint("leave it out")
	}
	if account.Existing == nil {
		account.Statements = append(account.Statements, plan.Statement{
			Reason: "Take the target role", Actions: []string{"sts:AssumeRole", "sts:TagSession"}, Resources: []plan.Value{account.TargetRole},
		})
	}
}
