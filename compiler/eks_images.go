package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	// smallestEKSDiskGiB is the size of the snapshot in EKS's images: Amazon Linux's root, and Bottlerocket's data volume.
	smallestEKSDiskGiB  = 20
	bottlerocketOSGiB   = 4
	bottlerocketDataDev = "/dev/xvdb"
)

func (c *compilation) planEKSImage(r *role.Role, pool *plan.Pool, s spec.NodePool) {
	if r.ImageID != "" {
		c.refuse(r.Path(), "this chooses among EKS's images, and the pool has an imageID", "accelerator")
		if pool.EKS.Managed {
			c.refuse(r.Path(), "this chooses among EKS's images, and the pool has an imageID", "releaseVersion")
		}
		return
	}
	accelerator := c.accelerator(r, pool, s.Accelerator)
	version := fmt.Sprintf("1.%d", r.Version.Minor())
	if !pool.EKS.Managed {
		pool.Image.Lookup = eksImageLookup(r, version, accelerator)
		return
	}
	pool.EKS.AMIType, pool.EKS.ReleaseVersion = eksAMIType(r, accelerator), s.ReleaseVersion
	if r.Version.Minor() < c.spec.Kubernetes.Version.Minor() {
		c.report.Warnf(r.Path().Field("kubernetesVersion"), "EKS creates a managed node group only at the cluster's version; an older one can only hold back a group that exists")
	}
	// A Bottlerocket release has a number of its own.
	if r.OS == spec.AL2023 && s.ReleaseVersion != "" && !strings.HasPrefix(s.ReleaseVersion, version+".") {
		c.report.Errorf(r.Path().Field("releaseVersion"), "%s is not a release of Kubernetes %s, which the pool runs", s.ReleaseVersion, version)
	}
}

// acceleratorOf is empty for a type that kac does not know.
func acceleratorOf(instanceType string) spec.Accelerator {
	hardware, known := aws.InstanceTypeOf(instanceType)
	switch {
	case strings.HasPrefix(instanceType, "inf"), strings.HasPrefix(instanceType, "trn"):
		return spec.Neuron
	case hardware.GPUVendor == "nvidia":
		return spec.NVIDIA
	case known:
		return spec.NoAccelerator
	}
	return ""
}

func (c *compilation) accelerator(r *role.Role, pool *plan.Pool, stated spec.Accelerator) spec.Accelerator {
	chosen, chosenFor := stated, ""
	for i, name := range pool.InstanceTypes {
		found := acceleratorOf(name)
		switch {
		case found == "" || found == spec.NoAccelerator || found == chosen || stated == spec.NoAccelerator:
		case chosen == "":
			chosen, chosenFor = found, name
		case stated != "":
			c.report.Errorf(r.Path().Field("accelerator"), "%s needs the %s drivers, not those of %s", name, found, stated)
		default:
			c.report.Errorf(instanceTypeField(r, i), "%s needs the %s drivers and %s those of %s, but a group has one image", name, found, chosenFor, chosen).
				WithHint("make a pool for each")
		}
	}
	if chosen == spec.Neuron && r.Architecture != spec.AMD64 {
		c.report.Errorf(r.Path().Field("accelerator"), "EKS has no Neuron image for %s", r.Architecture)
	}
	return cmp.Or(chosen, spec.NoAccelerator)
}

// eksImageVariant names the image that holds the drivers. Bottlerocket's ordinary one holds Neuron's.
func eksImageVariant(os spec.OS, accelerator spec.Accelerator) string {
	switch {
	case accelerator == spec.NVIDIA, accelerator == spec.Neuron && os == spec.AL2023:
		return string(accelerator)
	case os == spec.AL2023:
		return "standard"
	}
	return ""
}

func eksAMIType(r *role.Role, accelerator spec.Accelerator) string {
	machine := "x86_64"
	if r.Architecture == spec.ARM64 {
		machine = "ARM_64"
	}
	return strings.TrimSuffix(strings.ToUpper(string(r.OS))+"_"+machine+"_"+strings.ToUpper(eksImageVariant(r.OS, accelerator)), "_")
}

func eksImageLookup(r *role.Role, version string, accelerator spec.Accelerator) plan.ImageLookup {
	machine, variant := "x86_64", eksImageVariant(r.OS, accelerator)
	if r.Architecture == spec.ARM64 {
		machine = "arm64"
	}
	lookup := plan.ImageLookup{Variant: strings.TrimSuffix("k8s-"+version+"-"+variant, "-")}
	if r.OS == spec.Bottlerocket {
		lookup.SSMParameter = fmt.Sprintf("/aws/service/bottlerocket/aws-%s/%s/latest/image_id", lookup.Variant, machine)
	} else {
		lookup.SSMParameter = fmt.Sprintf("/aws/service/eks/optimized-ami/%s/amazon-linux-2023/%s/%s/recommended/image_id", version, machine, variant)
	}
	return lookup
}

func (c *compilation) planEKSDisks(r *role.Role, pool *plan.Pool) {
	if size := r.RootVolume.SizeGiB; r.ImageID == "" && size >= smallestRootGiB && size < smallestEKSDiskGiB {
		c.report.Errorf(r.At("rootVolume", "sizeGiB"), "EKS's image alone needs %d GiB", smallestEKSDiskGiB)
	}
	if r.OS == spec.Bottlerocket {
		// Bottlerocket's root is a small read-only image. What rootVolume is meant for, images and pods, is on its second volume.
		system := plan.Disk{Volume: spec.Volume{Type: "gp3", SizeGiB: bottlerocketOSGiB}, Device: pool.Disks[0].Device}
		pool.Disks = slices.Concat([]plan.Disk{system}, pool.Disks)
		pool.Disks[1].Device = bottlerocketDataDev
	}
}
