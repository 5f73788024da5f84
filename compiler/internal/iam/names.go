package iam

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/internal/plan"
)

// RoleNames returns the names that the user chose for a plan's roles.
func RoleNames(p *plan.Plan) (names []plan.RoleName) {
	for _, group := range p.Groups() {
		names = append(names, group.IAM.RoleName)
	}
	for _, account := range p.ServiceAccountRoles {
		names = append(names, account.RoleName)
	}
	if p.EKS != nil {
		for _, addon := range p.EKS.Addons {
			if addon.Identity != nil && addon.IdentityRole == nil {
				names = append(names, addon.Identity.RoleName)
			}
		}
	}
	return slices.DeleteFunc(names, func(name plan.RoleName) bool { return name.Text == "" })
}

// CheckNames holds them to IAM's rules: an account has one role of a name, whatever its path or its letters' case.
func CheckNames(report *check.Report, p *plan.Plan) {
	holders := map[string]plan.RoleName{}
	for _, name := range RoleNames(p) {
		folded := strings.ToLower(name.Text)
		other, taken := holders[folded]
		switch {
		case len(name.Text) > check.LongestRoleName:
			report.Errorf(name.At, "a role's name has at most %d characters, and %s has %d", check.LongestRoleName, name.Text, len(name.Text))
		case strings.HasPrefix(name.Text, "AWSReservedSSO_") || strings.HasPrefix(name.Text, "AWSServiceRoleFor"):
			report.Errorf(name.At, "names like %s are those of roles that AWS makes", name.Text)
		case !taken:
			holders[folded] = name
		case slices.Equal(name.At, other.At):
			report.Errorf(name.At, "several roles would inherit the name %s", name.Text).WithHint("give each its own iam.roleName")
		default:
			report.Errorf(name.At, "another role is named %s", other.Text).WithNote(other.At, "it is named here")
		}
	}
}
