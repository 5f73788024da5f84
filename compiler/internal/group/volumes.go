package group

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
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
	SmallestRootGiB = 8 // no supported OS has a smaller image
	// extraDevices end the names that EC2 recommends for EBS volumes. The first, f, is left to etcd's data volume.
	extraDevices = "ghijklmnop"
)

func disks(report *check.Report, r *role.Role) []plan.Disk {
	root := r.RootVolume
	CheckVolume(report, r.Origins, root, "rootVolume")
	if volumeTypes[root.Type].dataOnly {
		report.Errorf(r.At("rootVolume", "type"), "a machine cannot boot from %s", root.Type)
	}
	image, least := distro.Of(r.OS).Image, SmallestRootGiB
	if r.ImageID == "" {
		least = max(least, image.RootGiB)
	}
	if root.SizeGiB < least {
		report.Errorf(r.At("rootVolume", "sizeGiB"), "the %s image alone needs %d GiB", r.OS, least)
	}
	disks := []plan.Disk{{Volume: root, Device: image.RootDevice}}
	if len(r.Volumes) > len(extraDevices) {
		var shares []diag.Share
		for name := range r.Volumes {
			shares = append(shares, diag.ShareAt(r.At("volumes", name), 1))
		}
		report.Errorf(r.At("volumes"), "a machine takes at most %d extra volumes, and %s has %d", len(extraDevices), r.Name, len(r.Volumes)).WithMost(shares)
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
			report.Errorf(r.At("volumes", name), "the volume needs a size: set sizeGiB")
		} else {
			CheckVolume(report, r.Origins, volume.Volume, "volumes", name)
		}
		if other := mounts[volume.MountPath]; other != nil {
			report.Errorf(at, "two disks are mounted at %s", volume.MountPath).WithNote(other, "the other is here")
		}
		mounts[volume.MountPath] = at
		disks = append(disks, plan.Disk{Volume: volume.Volume, Device: "/dev/sd" + extraDevices[i:i+1], MountPath: volume.MountPath, Filesystem: volume.Filesystem})
	}
	return disks
}

// CheckVolume holds the volume under the given fields to the limits of its type.
func CheckVolume(report *check.Report, from role.Origins, v spec.Volume, fields ...string) {
	at := func(field string) diag.Path { return from.At(slices.Concat(fields, []string{field})...) }
	limits := volumeTypes[v.Type]
	if v.SizeGiB < limits.leastGiB || v.SizeGiB > limits.mostGiB {
		report.Errorf(at("sizeGiB"), "a volume of type %s has from %d to %d GiB, not %d", v.Type, limits.leastGiB, limits.mostGiB, v.SizeGiB).
			WithNote(at("type"), "the type is set here")
	}
	switch {
	case v.IOPS == 0:
		if limits.needsIOPS {
			report.Errorf(at("type"), "a volume of type %s needs iops", v.Type)
		}
	case limits.mostIOPS == 0:
		report.Errorf(at("iops"), "a volume of type %s has no provisioned IOPS", v.Type).WithHint("use gp3, io1 or io2")
	case v.IOPS < limits.leastIOPS || v.IOPS > limits.mostIOPS:
		report.Errorf(at("iops"), "a volume of type %s has from %d to %d IOPS, not %d", v.Type, limits.leastIOPS, limits.mostIOPS, v.IOPS)
	case v.IOPS > max(limits.leastIOPS, v.SizeGiB*limits.iopsPerGiB):
		report.Errorf(at("iops"), "a volume of type %s has at most %d IOPS a GiB, and this one has %d GiB", v.Type, limits.iopsPerGiB, v.SizeGiB).
			WithHint("raise sizeGiB to %d", (v.IOPS+limits.iopsPerGiB-1)/limits.iopsPerGiB)
	}
	switch needed := v.ThroughputMiBps * gp3IOPSPerMiBps; {
	case v.ThroughputMiBps != 0 && v.Type != "gp3":
		report.Errorf(at("throughputMiBps"), "only gp3 has provisioned throughput, and this volume is %s", v.Type)
	case needed > cmp.Or(v.IOPS, gp3BaselineIOPS):
		report.Errorf(at("throughputMiBps"), "%d MiB/s needs %d IOPS", v.ThroughputMiBps, needed).WithHint("set iops to %d", needed)
	}
}
