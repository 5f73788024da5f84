package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// neededFolders come with the OS or are made at boot.
const neededFolders = "/etc/systemd/system /etc/kubernetes/manifests /etc/kubernetes/pki /etc/cni/net.d /etc/ssl/certs /opt/bin /opt/cni/bin " +
	"/var/lib/containerd /var/lib/kubelet /var/lib/etcd /var/log /usr/local/bin /home /root /boot"

// below reports whether a path is one of the folders, or inside one.
func below(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, ok := strings.CutPrefix(name, folder)
		return ok && (rest == "" || rest[0] == '/')
	})
}

// CheckPlaces refuses the paths of files and disks that no machine could take. It is for those that kac does not boot itself.
func CheckPlaces(r *role.Role, report *diag.List) {
	for _, name := range sorted.Keys(r.Files) {
		if fault := placeFault(r, name); fault != "" {
			report.Errorf(r.At("files", name), "%s", fault)
		}
	}
	checkMounts(r, report)
}

// checkPlaces refuses a user's file or unit that would be lost, or would take the place of one of kac's.
func (m *machine) checkPlaces() {
	for _, name := range sorted.Keys(m.role.Files) {
		if fault := m.fileFault(name); fault != "" {
			m.report.Errorf(m.role.At("files", name), "%s", fault)
		}
	}
	for _, name := range sorted.Keys(m.role.Units) {
		own, kacs := m.units[name]
		s := m.role.Units[name]
		if kacs && (s.Contents != "" || s.Enabled != nil) {
			m.report.Errorf(m.role.At("units", name), "kac writes and starts %s itself", name).WithHint("change it with dropins")
		}
		for _, dropin := range own.Dropins {
			if _, clash := s.Dropins[dropin.Name]; clash {
				m.report.Errorf(m.role.At("units", name, "dropins", dropin.Name), "kac writes a drop-in of this name itself")
			}
		}
	}
}

func (m *machine) fileFault(name string) string {
	if _, kacs := m.files[name]; kacs || slices.Contains(m.masks, name) || m.madeAtBoot(name) {
		return "kac writes this path itself"
	}
	if fault := placeFault(m.role, name); fault != "" {
		return fault
	}
	if fault := insideFileFault(m.files, name); fault != "" {
		return fault
	}
	if slices.ContainsFunc(slices.AppendSeq(strings.Fields(neededFolders), maps.Keys(m.files)), func(inner string) bool { return below(inner, name) }) {
		return "this is a folder on the machine"
	}
	if mount := m.mountOver(name); mount != "" {
		return "the disk at " + mount + " would hide this file"
	}
	if rest, ok := strings.CutPrefix(name, plan.UnitFolder); ok {
		return m.unitFileFault(rest)
	}
	return ""
}

// placeFault holds whatever else the machine has.
func placeFault(r *role.Role, name string) string {
	if below(name, "/proc", "/sys", "/dev", "/run", "/var/run", "/tmp") {
		return "a file here would be hidden or lost when the machine boots"
	}
	if !writable(r.OS, name) {
		return "this path is read-only on " + string(r.OS) + "; use /etc, /opt or /var"
	}
	return insideFileFault(r.Files, name)
}

func insideFileFault[T any](files map[string]T, name string) string {
	for folder := path.Dir(name); folder != "/"; folder = path.Dir(folder) {
		if _, isFile := files[folder]; isFile {
			return folder + " is a file, and cannot be a folder too"
		}
	}
	return ""
}

func (m *machine) unitFileFault(name string) string {
	unit, dropin, isDropin := strings.Cut(name, ".d/")
	_, kacs := m.units[unit]
	_, listed := m.role.Units[unit].Dropins[dropin]
	if isDropin && listed || !isDropin && (kacs || m.role.Units[unit].Contents != "") {
		return "the unit " + unit + " is written to this path"
	}
	return ""
}

// madeAtBoot reports whether the scripts or kubeadm make the path.
func (m *machine) madeAtBoot(name string) bool {
	folder, base := path.Split(name)
	switch {
	case below(name, "/etc/kac", "/opt/kac", "/var/lib/kac"):
		return true
	case folder == "/opt/bin/":
		return slices.Contains(strings.Fields("containerd containerd-shim-runc-v2 ctr etcd etcdctl etcdutl kubeadm kubelet runc"), base)
	case folder == "/etc/kubernetes/pki/":
		stem := strings.TrimSuffix(base, path.Ext(base))
		return slices.Contains(strings.Fields("ca ca-signer front-proxy-ca front-proxy-client apiserver apiserver-kubelet-client etcd-ca etcd-client sa encryption"), stem)
	case folder == "/etc/kubernetes/":
		return slices.Contains(strings.Fields("admin.conf super-admin.conf kubelet.conf bootstrap-kubelet.conf controller-manager.conf scheduler.conf kubeadm.yaml"), base)
	case folder == "/etc/kubernetes/manifests/":
		return slices.Contains(strings.Fields("kube-apiserver.yaml kube-controller-manager.yaml kube-scheduler.yaml"), base)
	}
	return false
}

func writable(os spec.OS, name string) bool {
	switch os {
	case spec.Flatcar:
		return !below(name, "/usr", "/bin", "/sbin", "/lib", "/lib64")
	case spec.FedoraCoreOS:
		return below(name, "/etc", "/var", "/opt", "/home", "/root", "/srv", "/mnt", "/usr/local")
	}
	return true
}

func (m *machine) addButane(config *plan.Config) {
	if m.role.Butane == "" {
		return
	}
	config.Butane, config.ButaneAt = m.role.Butane, m.role.At("butane")
	if !config.Ignition() {
		m.report.Errorf(config.ButaneAt, "Butane is for Flatcar and Fedora CoreOS, and %s runs %s", m.role.Name, m.role.OS).
			WithHint("set it on just the roles that take it, or use files and units")
	}
}
