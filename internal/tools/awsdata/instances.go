package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/sorted"
)

const instanceTypesFile = "moto/ec2/resources/instance_types.json.gz"

// instanceType is the part of EC2's DescribeInstanceTypes answer that kac keeps.
type instanceType struct {
	BareMetal   bool
	Hypervisor  string
	NetworkInfo struct {
		Ipv4AddressesPerInterface int
		NetworkCards              []struct{ MaximumNetworkInterfaces int }
	}
	SupportedUsageClasses []string
	ProcessorInfo         struct{ SupportedArchitectures []string }
	VCpuInfo              struct{ DefaultVCpus int }
	MemoryInfo            struct{ SizeInMiB int }
	GpuInfo               struct {
		Gpus []struct {
			Count        int
			Manufacturer string
		}
	}
	InstanceStorageInfo struct {
		NvmeSupport string
		Disks       []struct{ Count int }
	}
}

func instanceTable(packages *reader) []byte {
	var types map[string]instanceType
	packages.json(instanceTypesFile, &types)
	table := []byte("# name architecture vCPUs MiB GPUs GPU-vendor NVMe-disks platform pods market interfaces\n")
	for _, name := range sorted.Keys(types) {
		if row, ok := types[name].row(); ok {
			table = fmt.Appendf(table, "%s %s\n", name, row)
		}
	}
	return table
}

// row returns the type's cells in the table. Macs get none, because they boot no Linux image.
func (t instanceType) row() (string, bool) {
	var architecture string
	switch supported := t.ProcessorInfo.SupportedArchitectures; {
	case slices.Contains(supported, "x86_64"):
		architecture = "amd64"
	case slices.Contains(supported, "arm64"):
		architecture = "arm64"
	default:
		return "", false
	}
	gpus, vendor := 0, ""
	for _, gpu := range t.GpuInfo.Gpus {
		gpus += max(gpu.Count, 1) // EC2 counts a fraction of a GPU as 0, and the machine sees a device
		vendor = strings.ToLower(gpu.Manufacturer)
	}
	disks := 0
	if t.InstanceStorageInfo.NvmeSupport != "unsupported" {
		for _, disk := range t.InstanceStorageInfo.Disks {
			disks += disk.Count
		}
	}
	platform := t.Hypervisor
	if t.BareMetal {
		platform = "nitro" // Bare metal has Nitro's cards, though not its hypervisor.
	}
	// With the VPC CNI each pod has an address on the first network card. Two more pods are on the host's network.
	pods, interfaces := 0, 0
	if cards := t.NetworkInfo.NetworkCards; len(cards) > 0 {
		interfaces = cards[0].MaximumNetworkInterfaces
		pods = interfaces*(t.NetworkInfo.Ipv4AddressesPerInterface-1) + 2
	}
	market := "-"
	if slices.Contains(t.SupportedUsageClasses, "spot") {
		market = "spot"
	}
	return fmt.Sprintf("%s %d %d %d %s %d %s %d %s %d", architecture, t.VCpuInfo.DefaultVCpus, t.MemoryInfo.SizeInMiB,
		gpus, cmp.Or(vendor, "-"), disks, cmp.Or(platform, "-"), pods, market, interfaces), true
}
