package resolve

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

func (r *resolver) eks() {
	at, e := diag.At("eks"), r.plan.EKS
	if e == nil {
		return
	}
	r.state(at.Field("subnets"), e.Subnets)
	r.state(at.Field("podSubnets"), e.PodSubnets)
	r.state(at.Field("preinstalledAddons"), e.PreinstalledAddons)
	r.state(at.Field("privateAccessCIDRs"), r.plan.Network.CIDRs)
	r.roleDefault(at, "permissionsBoundaryARN", r.cluster.IAM.PermissionsBoundaryARN, r.state)
	if !r.report.Given(at.Field("oidcProvider")) {
		r.replace(at.Field("oidcProvider"), e.OIDCProvider)
	}
	// The template leaves these to EKS.
	if e.Existing == nil {
		r.derive(at.Field("support"), "extended")
	}
	if e.PublicAccess {
		r.derive(at.Field("publicAccessCIDRs"), r.plan.Network.Everyone())
	}
	if e.AutoMode != nil {
		r.state(at.Field("autoMode", "nodePools"), e.AutoMode.NodePools)
	}
	for _, profile := range e.FargateProfiles {
		r.state(profile.At.Field("subnets"), profile.Subnets)
	}
	for _, addon := range e.Addons {
		if spec.ValueAt(r.input, addon.At) == nil {
			r.result.Implied = append(r.result.Implied, addon.At)
		} else {
			r.state(addon.At.Field("preserveOnDelete"), addon.PreserveOnDelete)
			r.replace(addon.At.Field("resolveConflicts"), addon.ResolveConflicts)
		}
		r.derive(addon.At, spec.EKSAddon{ResolveConflicts: addon.ResolveConflicts, PreserveOnDelete: &addon.PreserveOnDelete, Configuration: addon.Configuration})
		if id := addon.Identity; id != nil {
			r.derive(addon.At.Field("iam"), spec.EKSAddonIAM{
				ServiceAccount: id.ServiceAccount, Namespace: id.Namespace, Via: via(*id),
				Permissions: spec.Permissions{ManagedPolicyARNs: id.ManagedPolicyARNs, RoleName: id.RoleName.Text, Path: id.Path, PermissionsBoundaryARN: id.PermissionsBoundary},
			})
			if addon.IdentityRole == nil || addon.IdentityRole[0].Kind == plan.KindServiceAccountRole && id.Existing == nil {
				r.roleDefaults(addon.At.Field("iam"), r.derive)
			}
		}
	}
}
