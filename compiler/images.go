package compiler

import (
	"fmt"
	"slices"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// imageLookup says where the role's OS publishes its current image, unless the image is pinned.
func (c *compilation) imageLookup(r *role.Role) plan.ImageLookup {
	var lookup plan.ImageLookup
	partitions := []string{"aws"}
	switch r.OS {
	case spec.Flatcar:
		lookup.URL = fmt.Sprintf("https://stable.release.flatcar-linux.net/%s-usr/current/flatcar_production_ami_all.json", r.Architecture)
		lookup.Query = fmt.Sprintf(`.amis[] | select(.name == %q) | .hvm`, c.spec.Region)
		partitions = append(partitions, "aws-cn")
	case spec.FedoraCoreOS:
		machine := map[spec.Architecture]string{spec.AMD64: "x86_64", spec.ARM64: "aarch64"}[r.Architecture]
		lookup.URL = "https://builds.coreos.fedoraproject.org/streams/stable.json"
		lookup.Query = fmt.Sprintf(`.architectures.%s.images.aws.regions[%q].image`, machine, c.spec.Region)
	case spec.Ubuntu:
		lookup.SSMParameter = fmt.Sprintf("/aws/service/canonical/ubuntu/server/24.04/stable/current/%s/hvm/ebs-gp3/ami-id", r.Architecture)
		partitions = append(partitions, "aws-cn", "aws-us-gov")
	case spec.Debian:
		lookup.SSMParameter = fmt.Sprintf("/aws/service/debian/release/13/latest/%s", r.Architecture)
	default:
		c.report.Errorf(r.At("os"), "%s is for EKS nodes", r.OS).WithHint(`use "flatcar", "fcos", "ubuntu" or "debian", or add an eks block`)
		return lookup
	}
	if r.ImageID != "" {
		return plan.ImageLookup{}
	}
	if !slices.Contains(partitions, c.plan.Partition.Name) {
		at := r.At("os")
		if !r.Given("os") {
			at = r.Places[len(r.Places)-1].Field("imageID")
		}
		c.report.Errorf(at, "kac knows of no published %s image in the partition %s, so imageID is required", r.OS, c.plan.Partition.Name).
			WithHint("set imageID to an image of your own")
	}
	return lookup
}

// checkPinnedImage refuses one image for two architectures or systems, which inheriting imageID easily gives.
func (c *compilation) checkPinnedImage(r *role.Role) {
	switch first := c.imageUsers[r.ImageID]; {
	case r.ImageID == "":
	case first == nil:
		c.imageUsers[r.ImageID] = r
	case first.Architecture != r.Architecture || first.OS != r.OS:
		c.report.Errorf(r.At("imageID"), "one image cannot be %s on %s for %s, and %s on %s for %s", first.OS, first.Architecture, first.Name, r.OS, r.Architecture, r.Name).
			WithHint("give %s an imageID of its own", r.Path())
	}
}

// rootDevice is the name that the OS's images give their root volume. Under another, the settings would make a second volume.
func rootDevice(os spec.OS) string {
	if os == spec.Ubuntu {
		return "/dev/sda1"
	}
	return "/dev/xvda"
}
