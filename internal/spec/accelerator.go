package spec

import (
	"strings"

	"github.com/kac-project/kac/internal/aws"
)

// Accelerator names the drivers in an EKS image.
type Accelerator string

const (
	NoAccelerator Accelerator = "none"
	NVIDIA        Accelerator = "nvidia"
	Neuron        Accelerator = "neuron"
)

// AcceleratorOf is empty for an instance type that kac does not know.
func AcceleratorOf(instanceType string) Accelerator {
	hardware, known := aws.InstanceTypeOf(instanceType)
	switch {
	case strings.HasPrefix(instanceType, "inf"), strings.HasPrefix(instanceType, "trn"):
		return Neuron
	case hardware.GPUVendor == string(NVIDIA):
		return NVIDIA
	case known:
		return NoAccelerator
	}
	return ""
}
