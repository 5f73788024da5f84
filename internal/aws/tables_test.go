package aws

import (
	"slices"
	"strings"
	"testing"
)

func TestInstanceTypeOf(t *testing.T) {
	for name, want := range map[string]InstanceType{
		"a1.2xlarge":  {Architecture: "arm64", VCPUs: 8, MemoryMiB: 16384, Nitro: true, Pods: 58, Spot: true, Interfaces: 4},
		"t2.micro":    {Architecture: "amd64", VCPUs: 1, MemoryMiB: 1024, Pods: 4, Spot: true, Interfaces: 2},
		"m5d.metal":   {Architecture: "amd64", VCPUs: 96, MemoryMiB: 393216, InstanceDisks: 4, Nitro: true, Pods: 737, Spot: true, Interfaces: 15},
		"d2.xlarge":   {Architecture: "amd64", VCPUs: 4, MemoryMiB: 31232, Pods: 58, Spot: true, Interfaces: 4}, // its disks are not NVMe
		"g4dn.xlarge": {Architecture: "amd64", VCPUs: 4, MemoryMiB: 16384, GPUs: 1, GPUVendor: "nvidia", InstanceDisks: 1, Nitro: true, Pods: 29, Spot: true, Interfaces: 3},
	} {
		if got, ok := InstanceTypeOf(name); !ok || got != want {
			t.Errorf("%s: got %+v, %t; want %+v", name, got, ok, want)
		}
	}
	for _, name := range []string{"", "#", "m5", "5.large", "m5.larg", "M5.large", "m5.large amd64", "mac2.metal"} {
		if got, ok := InstanceTypeOf(name); ok {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}

func TestFamilyArchitecture(t *testing.T) {
	for name, want := range map[string]string{
		"m7g.999xlarge": "arm64", "g5.huge": "amd64", "g5g": "arm64", "m99g.large": "", "m.large": "", "": "", ".large": "",
	} {
		if got, ok := FamilyArchitecture(name); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %t; want %q", name, got, ok, want)
		}
	}
}

func TestEveryInstanceTypeAgreesWithItsFamily(t *testing.T) {
	names := InstanceTypeNames()
	if len(names) < 1000 || !slices.IsSorted(names) {
		t.Errorf("got %d names, sorted: %t", len(names), slices.IsSorted(names))
	}
	for _, name := range names {
		got, _ := InstanceTypeOf(name)
		family, _ := FamilyArchitecture(name)
		if got.Architecture != family || got.VCPUs == 0 || got.MemoryMiB == 0 || (got.GPUs > 0) != (got.GPUVendor != "") {
			t.Errorf("%s: got %+v in a family that is %s", name, got, family)
		}
	}
}

// The rule for new families is tried on the known ones, with a generation that does not exist.
func TestNamesTellTheArchitecture(t *testing.T) {
	for _, name := range InstanceTypeNames() {
		digit := strings.IndexAny(name, "0123456789")
		got, ok := NewTypeArchitecture(name[:digit] + "9" + name[digit:])
		if known, _ := InstanceTypeOf(name); !ok || got != known.Architecture && Family(name) != "a1" {
			t.Errorf("a type like %s is taken for %q, %t", name, got, ok)
		}
	}
	for _, name := range []string{"m5.medium", "m9g.larg", "big.large", "mac2.metal", "mac-m5.metal"} {
		if got, ok := NewTypeArchitecture(name); ok {
			t.Errorf("%s is taken for %s", name, got)
		}
	}
}

func TestZones(t *testing.T) {
	for region, want := range map[string][]string{
		"us-west-2":      {"us-west-2a", "us-west-2b", "us-west-2c", "us-west-2d"},
		"ap-northeast-1": {"ap-northeast-1a", "ap-northeast-1c", "ap-northeast-1d"},
		"ca-central-1":   {"ca-central-1a", "ca-central-1b", "ca-central-1d"},
		"cn-north-1":     {"cn-north-1a", "cn-north-1b", "cn-north-1d"},
		"us-west":        nil,
		"":               nil,
	} {
		if got := Zones(region); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", region, got, want)
		}
	}
	regions := Regions()
	if !slices.IsSorted(regions) || !slices.Contains(regions, "us-gov-west-1") || !slices.Contains(regions, "cn-north-1") {
		t.Errorf("got the regions %q", regions)
	}
	for _, region := range regions {
		if zones := Zones(region); len(zones) < 2 {
			t.Errorf("%s has the zones %q", region, zones)
		}
	}
}

func BenchmarkInstanceTypeOf(b *testing.B) {
	for b.Loop() {
		InstanceTypeOf("t3.medium")
	}
}
