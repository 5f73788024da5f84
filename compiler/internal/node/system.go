package node

import (
	"path"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// stopAutomaticReboots leaves OS updates to image changes, which roll machines in order.
func (m *machine) stopAutomaticReboots() {
	switch m.role.OS {
	case spec.Flatcar:
		m.write("/etc/flatcar/update.conf", "SERVER=disabled\nREBOOT_STRATEGY=off\n")
		if m.isNode() {
			// Flatcar's own containerd and Docker would compete with the pinned runtime.
			m.masks = []string{"/etc/extensions/containerd-flatcar.raw", "/etc/extensions/docker-flatcar.raw"}
		}
	case spec.FedoraCoreOS:
		m.write("/etc/zincati/config.d/90-kac.toml", "[updates]\nenabled = false\n")
	default:
		m.write("/etc/apt/apt.conf.d/90kac", "Unattended-Upgrade::Automatic-Reboot \"false\";\n")
	}
}

func (m *machine) checkSessionManager() {
	if r := m.role; r.SessionManager != nil && *r.SessionManager && (r.OS == spec.Debian || r.OS == spec.FedoraCoreOS) && r.ImageID == "" {
		m.report.Warnf(r.At("sessionManager"), "the role may use Session Manager, but the %s image has no agent for it", r.OS).
			WithHint("install amazon-ssm-agent from a unit, or in an image of your own")
	}
}

// mountDisks writes the list that lib/disks.sh reads.
func (m *machine) mountDisks(disks []plan.Disk) {
	r, lines := m.role, map[string]string{}
	for _, disk := range disks[1:] {
		lines[disk.MountPath] = disk.Device + " " + disk.Filesystem + " " + disk.MountPath
	}
	if len(lines) > 0 {
		m.allow("Find the machine's own volumes", plan.Text("*"), "ec2:DescribeVolumes")
	}
	for _, name := range sorted.Keys(r.Volumes) {
		m.checkMountPath(r.At("volumes", name, "mountPath"), r.Volumes[name].MountPath)
	}
	if storage := r.InstanceStorage; storage != nil {
		m.checkMountPath(r.At("instanceStorage", "mountPath"), storage.MountPath)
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

func (m *machine) checkMountPath(at diag.Path, mount string) {
	hides := below(mount, "/etc", "/usr", "/boot", "/proc", "/sys", "/dev", "/run", "/opt/kac")
	for _, needed := range []string{"/opt/kac", "/var/lib/kac", "/bin", "/sbin", "/lib", "/lib64", "/root"} {
		hides = hides || below(needed, mount)
	}
	switch {
	case path.Clean(mount) != mount || mount[len(mount)-1] == ' ':
		m.report.Errorf(at, "the path is not in its simplest form")
	case hides:
		m.report.Errorf(at, "a disk at %s would hide what the machine runs on", mount).WithHint("use a folder such as /var/lib/containerd or /var/data")
	case !writable(m.role.OS, mount):
		m.report.Errorf(at, "%s is read-only on %s", path.Dir(mount), m.role.OS).WithHint("use a folder under /var")
	case m.has(etcdDuty) && below(mount, etcdVolumePath):
		m.report.Errorf(at, "etcd's data volume is mounted at %s", etcdVolumePath).WithHint("use etcd.dataVolume")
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
