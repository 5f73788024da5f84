package compiler

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// volumeLimits are from EC2's CreateVolume reference and the EBS user guide.
type volumeLimits struct {
	leastGiB, mostGiB   int
	leastIOPS, mostIOPS int // zero if the type has no provisioned IOPS
	iopsPerGiB          int
	needsIOPS           bool
	dataOnly            bool
}

var volumeTypes = map[string]volumeLimits{
	"gp3":      {leastGiB: 1, mostGiB: 65536, leastIOPS: gp3BaselineIOPS, mostIOPS: 80000, iopsPerGiB: 500},
	"gp2":      {leastGiB: 1, mostGiB: 16384},
	"io1":      {leastGiB: 4, mostGiB: 16384, leastIOPS: 100, mostIOPS: 64000, iopsPerGiB: 50, needsIOPS: true},
	"io2":      {leastGiB: 4, mostGiB: 65536, leastIOPS: 100, mostIOPS: 256000, iopsPerGiB: 1000, needsIOPS: true},
	"st1":      {leastGiB: 125, mostGiB: 16384, dataOnly: true},
	"sc1":      {leastGiB: 125, mostGiB: 16384, dataOnly: true},
	"standard": {leastGiB: 1, mostGiB: 1024},
}

const (
	gp3BaselineIOPS = 3000
	gp3IOPSPerMiBps = 4
	smallestRootGiB = 8 // no supported OS has a smaller image
	// extraDevices end the names that EC2 recommends for EBS volumes. The first, f, is left to etcd's data volume.
	extraDevices = "ghijklmnop"
)

// imageGiB is the size of the role's image: EC2 launches nothing on a smaller volume. Flatcar's has
// had 13 GiB since release 4593.2.0, and Fedora CoreOS's is from image-base.yaml in its config.
func imageGiB(r *role.Role) int {
	if r.ImageID != "" {
		return smallestRootGiB
	}
	return cmp.Or(map[spec.OS]int{spec.Flatcar: 13, spec.FedoraCoreOS: 10}[r.OS], smallestRootGiB)
}

func (c *compilation) disks(r *role.Role) []plan.Disk {
	root := r.RootVolume
	c.checkVolume(r.Origins, root, "rootVolume")
	if volumeTypes[root.Type].dataOnly {
		c.report.Errorf(r.At("rootVolume", "type"), "a machine cannot boot from %s", root.Type)
	}
	if least := imageGiB(r); root.SizeGiB < least {
		c.report.Errorf(r.At("rootVolume", "sizeGiB"), "the %s image alone needs %d GiB", r.OS, least)
	}
	disks := []plan.Disk{{Volume: root, Device: rootDevice(r.OS)}}
	if len(r.Volumes) > len(extraDevices) {
		c.report.Errorf(r.At("volumes"), "a machine takes at most %d extra volumes, and %s has %d", len(extraDevices), r.Name, len(r.Volumes))
		return disks
	}

	mounts := map[string]diag.Path{}
	if r.InstanceStorage != nil {
		mounts[r.InstanceStorage.MountPath] = r.At("instanceStorage", "mountPath")
	}
	for i, name := range sorted.Keys(r.Volumes) {
		volume, at := r.Volumes[name], r.At("volumes", name, "mountPath")
		volume.Type = cmp.Or(volume.Type, "gp3")
		if volume.SizeGiB == 0 {
			c.report.Errorf(r.At("volumes", name), "the volume needs a size: set sizeGiB")
		} else {
			c.checkVolume(r.Origins, volume.Volume, "volumes", name)
		}
		if other := mounts[volume.MountPath]; other != nil {
			c.report.Errorf(at, "two disks are mounted at %s", volume.MountPath).WithNote(other, "the other is here")
		}
		mounts[volume.MountPath] = at
		disks = append(disks, plan.Disk{Volume: volume.Volume, Device: "/dev/sd" + extraDevices[i:i+1], MountPath: volume.MountPath, Filesystem: volume.Filesystem})
	}
	return disks
}

func (c *compilation) checkVolume(from role.Origins, v spec.Volume, fields ...string) {
	at := func(field string) diag.Path { return from.At(slices.Concat(fields, []string{field})...) }
	limits := volumeTypes[v.Type]
	if v.SizeGiB < limits.leastGiB || v.SizeGiB > limits.mostGiB {
		c.report.Errorf(at("sizeGiB"), "a volume of type %s has from %d to %d GiB, not %d", v.Type, limits.leastGiB, limits.mostGiB, v.SizeGiB).
			WithNote(at("type"), "the type is set here")
	}
	switch {
	case v.IOPS == 0:
		if limits.needsIOPS {
			c.report.Errorf(at("type"), "a volume of type %s needs iops", v.Type)
		}
	case limits.mostIOPS == 0:
		c.report.Errorf(at("iops"), "a volume of type %s has no provisioned IOPS", v.Type).WithHint("use gp3, io1 or io2")
	case v.IOPS < limits.leastIOPS || v.IOPS > limits.mostIOPS:
		c.report.Errorf(at("iops"), "a volume of type %s has from %d to %d IOPS, not %d", v.Type, limits.leastIOPS, limits.mostIOPS, v.IOPS)
	case v.IOPS > max(limits.leastIOPS, v.SizeGiB*limits.iopsPerGiB):
		c.report.Errorf(at("iops"), "a volume of type %s has at most %d IOPS a GiB, and this one has %d GiB", v.Type, limits.iopsPerGiB, v.SizeGiB).
			WithHint("raise sizeGiB to %d", (v.IOPS+limits.iopsPerGiB-1)/limits.iopsPerGiB)
	}
	switch needed := v.ThroughputMiBps * gp3IOPSPerMiBps; {
	case v.ThroughputMiBps != 0 && v.Type != "gp3":
		c.report.Errorf(at("throughputMiBps"), "only gp3 has provisioned throughput, and this volume is %s", v.Type)
	case needed > cmp.Or(v.IOPS, gp3BaselineIOPS):
		c.report.Errorf(at("throughputMiBps"), "%d MiB/s needs %d IOPS", v.ThroughputMiBps, needed).WithHint("set iops to %d", needed)
	}
}
