package aws

import (
	_ "embed"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/aws/table"
)

//go:embed data/instancetypes.txt
var instanceTable table.Table

// InstanceType is the hardware of an EC2 instance type.
type InstanceType struct {
	Architecture  string // "amd64" or "arm64"
	VCPUs         int
	MemoryMiB     int
	GPUs          int    // a fraction of one counts as one
	GPUVendor     string // "nvidia", "amd" or "habana"; empty without GPUs
	InstanceDisks int    // NVMe instance store disks
	Nitro         bool   // on the Nitro system, bare metal included
	Pods          int    // that the VPC CNI has addresses for, without prefixes
	Spot          bool   // sold as spot instances too
	Interfaces    int    // on the first network card
}

// InstanceTypeOf looks up a type such as "m7g.large".
func InstanceTypeOf(name string) (InstanceType, bool) {
	row := instanceTable.Row(name)
	if row == nil {
		return InstanceType{}, false
	}
	number := func(column int) int {
		n, _ := strconv.Atoi(row[column]) // the table is generated
		return n
	}
	return InstanceType{
		Architecture:  row[0],
		VCPUs:         number(1),
		MemoryMiB:     number(2),
		GPUs:          number(3),
		GPUVendor:     strings.TrimPrefix(row[4], "-"),
		InstanceDisks: number(5),
		Nitro:         row[6] == "nitro",
		Pods:          number(7),
		Spot:          row[8] == "spot",
		Interfaces:    number(9),
	}, true
}

// FamilyArchitecture returns the architecture of a type's family, whether or not its size is known.
func FamilyArchitecture(name string) (string, bool) {
	if row := instanceTable.First(Family(name) + "."); row != nil {
		return row[1], true
	}
	return "", false
}

// InstanceTypeNames returns the known types, sorted.
func InstanceTypeNames() []string { return instanceTable.Keys() }
