package node

import (
	"path"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// mountDisks writes the list that lib/disks.sh reads.
func (m *machine) mountDisks(disks []plan.Disk) {
	r, lines := m.role, map[string]string{}
	for _, disk := range disks[1:] {
		lines[disk.MountPath] = disk.Device + " " + disk.Filesystem + " " + disk.MountPath
	}
	if len(lines) > 0 {
		m.allow("Find the machine's own volumes", plan.Text("*"), "ec2:DescribeVolumes")
	}
	checkMounts(r, m.report)
	if storage := r.InstanceStorage; storage != nil {
		lines[storage.MountPath] = "instance ext4 " + storage.MountPath
	}
	var outerFirst []string
	for _, mount := range sorted.Keys(lines) {
		outerFirst = append(outerFirst, lines[mount])
	}
	if outerFirst != nil {
		m.writeLines("/etc/kac/disks", outerFirst)
	}
}

func checkMounts(r *role.Role, report *diag.List) {
	for _, name := range sorted.Keys(r.Volumes) {
		checkMountPath(r, r.At("volumes", name, "mountPath"), r.Volumes[name].MountPath, report)
	}
	if storage := r.InstanceStorage; storage != nil {
		checkMountPath(r, r.At("instanceStorage", "mountPath"), storage.MountPath, report)
	}
}

func checkMountPath(r *role.Role, at diag.Path, mount string, report *diag.List) {
	hides := below(mount, "/etc", "/usr", "/boot", "/proc", "/sys", "/dev", "/run", "/opt/kac")
	for _, needed := range []string{"/opt/kac", "/var/lib/kac", "/bin", "/sbin", "/lib", "/lib64", "/root"} {
		hides = hides || below(needed, mount)
	}
	switch {
	case path.Clean(mount) != mount || mount[len(mount)-1] == ' ':
		report.Errorf(at, "the path is not in its simplest form")
	case hides:
		report.Errorf(at, "a disk at %s would hide what the machine runs on", mount).WithHint("use a folder such as /var/lib/containerd or /var/data")
	case !writable(r.OS, mount):
		report.Errorf(at, "%s is read-only on %s", path.Dir(mount), r.OS).WithHint("use a folder under /var")
	case r.Kind == role.Etcd && below(mount, etcdVolumePath):
		report.Errorf(at, "etcd's data volume is mounted at %s", etcdVolumePath).WithHint("use etcd.dataVolume")
	}
}

// mountOver returns the mount that holds a path, if there is one.
func (m *machine) mountOver(name string) string {
	for _, volume := range sorted.Keys(m.role.Volumes) {
		if mount := m.role.Volumes[volume].MountPath; below(name, mount) {
			return mount
		}
	}
	if storage := m.role.InstanceStorage; storage != nil && below(name, storage.MountPath) {
		return storage.MountPath
	}
	if m.has(etcdDuty) && below(name, etcdVolumePath) {
		return etcdVolumePath
	}
	return ""
}
