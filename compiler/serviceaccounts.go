package compiler

import (
	"cmp"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// planServiceAccounts makes a role for each service account that the user or a plugin names.
func (c *compilation) planServiceAccounts() {
	accounts := map[string]serviceAccount{}
	for name, account := range c.spec.ServiceAccounts {
		accounts[name] = serviceAccount{account, diag.At("serviceAccounts", name)}
	}
	for _, name := range sorted.Keys(c.plugins.ServiceAccounts) {
		added := c.plugins.ServiceAccounts[name]
		if own, clash := accounts[name]; clash {
			c.report.Errorf(own.At, "a plugin or add-on has a service account role of this name").WithNote(added.At, "it comes from here")
		}
		accounts[name] = added
	}
	holders := map[string]diag.Path{}
	for _, name := range sorted.Keys(accounts) {
		account := c.serviceAccountRole(name, accounts[name])
		key := account.Namespace + "/" + account.ServiceAccount
		if other := holders[key]; other != nil {
			c.report.Errorf(account.At, "the service account %s has a role already", key).WithNote(other, "that role is here")
		}
		holders[key] = account.At
		c.plan.ServiceAccountRoles = append(c.plan.ServiceAccountRoles, account)
	}
	if c.selfManaged() {
		c.planIssuer()
	}
}

// serviceAccount is a role that the user or a plugin asks for, and where.
type serviceAccount struct {
	spec.ServiceAccount
	At diag.Path
}

func (c *compilation) serviceAccountRole(name string, s serviceAccount) plan.ServiceAccountRole {
	if s.Via == "podIdentity" && c.selfManaged() {
		c.report.Errorf(s.At.Field("via"), "Pod Identity is a service of EKS").WithHint("leave via out, to use the cluster's token issuer")
	}
	return plan.ServiceAccountRole{
		Policy:         c.policy(role.Origins{Input: c.spec.Input, Places: []diag.Path{s.At}}, s.Permissions),
		Name:           name,
		At:             s.At,
		Namespace:      s.Namespace,
		ServiceAccount: cmp.Or(s.Name, name),
		PodIdentity:    !c.selfManaged() && s.Via != "irsa",
	}
}

func (c *compilation) planIssuer() {
	url := c.spec.Kubernetes.ServiceAccountIssuer
	switch host, secure := strings.CutPrefix(url, "https://"); {
	case url != "" && (!secure || strings.HasSuffix(url, "/") || strings.ContainsAny(url, "?#{}$")):
		c.report.Errorf(diag.At("kubernetes", "serviceAccountIssuer"), "IAM takes an https URL without a query or a final slash")
	case url != "":
		c.plan.Issuer = &plan.Issuer{Host: plan.Text(host)}
	case len(c.plan.ServiceAccountRoles) > 0:
		domain := plan.Text(".s3." + c.spec.Region + "." + c.plan.Partition.DNSSuffix)
		c.plan.Issuer = &plan.Issuer{Host: plan.Join(plan.Ref(plan.KindIssuerBucket, ""), domain), CreateBucket: true}
	}
}
