package eks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/group"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// smallestDiskGiB is the size of the snapshot in EKS's images: Amazon Linux's root, and Bottlerocket's data volume.
const smallestDiskGiB = 20

func (c *cluster) planImage(r *role.Role, pool *plan.Pool, s spec.NodePool) {
	if r.ImageID != "" {
		c.report.Refuse(r.Path(), "this chooses among EKS's images, and the pool has an imageID", "accelerator")
		if pool.EKS.Managed {
			c.report.Refuse(r.Path(), "this chooses among EKS's images, and the pool has an imageID", "releaseVersion")
		}
		return
	}
	image := distro.Of(r.OS).Image
	r.Accelerator = c.accelerator(r, pool, s.Accelerator)
	variant := image.Variants[r.Accelerator]
	version := fmt.Sprintf("1.%d", r.Version.Minor())
	lookup := group.ImageLookup(r, c.spec.Region, variant)
	lookup.Variant = strings.TrimSuffix("k8s-"+version+"-"+variant, "-")
	if !pool.EKS.Managed {
		pool.Image.Lookup = lookup
		return
	}
	pool.EKS.AMIType, pool.EKS.ReleaseVersion = amiType(r, variant), s.ReleaseVersion
	if r.Version.Minor() < c.spec.Kubernetes.Version.Minor() {
		c.report.Warnf(r.Path().Field("kubernetesVersion"), "EKS creates a managed node group only at the cluster's version; an older one can only hold back a group that exists")
	}
	if s.ReleaseVersion != "" {
		c.checkRelease(r, r.Path().Field("releaseVersion"), s.ReleaseVersion, version)
		return
	}
	lookup.SSMParameter = path.Join(path.Dir(lookup.SSMParameter), image.ReleaseParameter)
	pool.Image.Lookup = lookup
	name := pool.Image.Name()
	c.checkRelease(r, diag.At("images", name, plan.ImageReleaseField), c.spec.Images[name].Release, version)
}

func (c *cluster) accelerator(r *role.Role, pool *plan.Pool, stated spec.Accelerator) spec.Accelerator {
	chosen, chosenFor := stated, ""
	for i, name := range pool.InstanceTypes {
		found := spec.AcceleratorOf(name)
		switch {
		case found == "" && stated == "" && strings.ContainsAny(name[:1], "gp"):
			c.report.Warnf(group.InstanceTypeField(r, i), "kac cannot tell which drivers %s needs, and takes the image without any", name).
				WithHint(`set accelerator to "nvidia" or "none"`)
		case found == "" || found == spec.NoAccelerator || found == chosen || stated == spec.NoAccelerator:
		case chosen == "":
			chosen, chosenFor = found, name
		case stated != "":
			c.report.Errorf(r.Path().Field("accelerator"), "%s needs the %s drivers, not those of %s", name, found, stated)
		default:
			c.report.Errorf(group.InstanceTypeField(r, i), "%s needs the %s drivers and %s those of %s, but a group has one image", name, found, chosenFor, chosen).
				WithHint("make a pool for each")
		}
	}
	if chosen == spec.Neuron && r.Architecture != spec.AMD64 {
		c.report.Errorf(r.Path().Field("accelerator"), "EKS has no Neuron image for %s", r.Architecture)
	}
	return cmp.Or(chosen, spec.NoAccelerator)
}

// amiType is the name that a managed node group has for an image.
func amiType(r *role.Role, variant string) string {
	machine := "x86_64"
	if r.Architecture == spec.ARM64 {
		machine = "ARM_64"
	}
	return strings.TrimSuffix(strings.ToUpper(string(r.OS))+"_"+machine+"_"+strings.ToUpper(variant), "_")
}

func (c *cluster) planDisks(r *role.Role, pool *plan.Pool) {
	if size := r.RootVolume.SizeGiB; r.ImageID == "" && size >= group.SmallestRootGiB && size < smallestDiskGiB {
		c.report.Errorf(r.At("rootVolume", "sizeGiB"), "EKS's image alone needs %d GiB", smallestDiskGiB)
	}
	if image := distro.Of(r.OS).Image; image.DataDevice != "" {
		// The root is a small read-only image. What rootVolume is meant for, images and pods, is on the second volume.
		system := plan.Disk{Volume: spec.Volume{Type: "gp3", SizeGiB: image.SystemGiB}, Device: pool.Disks[0].Device}
		pool.Disks = slices.Concat([]plan.Disk{system}, pool.Disks)
		pool.Disks[1].Device = image.DataDevice
	}
}
