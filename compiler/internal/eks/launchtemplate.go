package eks

import (
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// launchFields are those of a pool that reach its machines only through kac's launch template.
const launchFields = `imageID rootVolume volumes instanceStorage tenancy metadataHopLimit securityGroupIDs ingress ssh tags tagAtLaunch
	files units kubelet containerd registryMirrors pullFromECR butane bootCommands bottlerocket volumeKeyID efa placement capacityReservation`

// useLaunchTemplate completes a managed pool that has the user's own. inUserData holds the labels that EKS's API does not take.
func (c *cluster) useLaunchTemplate(r *role.Role, pool *plan.Pool, inUserData map[string]string) {
	at, fields := r.Path(), strings.Fields(launchFields)
	c.report.Refuse(at, "the pool's own launchTemplate decides this", fields...)
	for _, key := range sorted.Keys(inUserData) {
		c.report.Errorf(r.At("labels", key), "EKS's API does not take this label, and the user data is that of the pool's launchTemplate")
	}

	// What is meant for all pools can be for the others, so it is no error.
	var unreached []diag.Path
	for _, field := range fields {
		if !c.report.Given(at.Field(field)) && r.Given(field) {
			unreached = append(unreached, r.At(field))
		}
	}
	for _, field := range []string{"kmsKeyARN", "proxy", "trustedCAs"} {
		if c.report.Given(diag.At(field)) {
			unreached = append(unreached, diag.At(field))
		}
	}
	for _, field := range unreached {
		c.report.Warnf(field, "this does not reach the pool %s", pool.Name).WithNote(at.Field("launchTemplate"), "it has a launch template of its own")
	}

	if pool.EKS.LaunchTemplate.HasInstanceType && len(pool.InstanceTypes) > 1 {
		c.report.Errorf(r.At("instanceTypes"), "a launch template names one instance type").WithHint("name that one in instanceType")
	}
	if pool.EKS.LaunchTemplate.HasImage {
		c.report.Refuse(at, "the image of the pool's launchTemplate decides this", "accelerator", "releaseVersion", "kubernetesVersion")
	} else {
		c.planImage(r, pool, c.spec.NodePools[pool.Name])
	}
}
