package node

import "github.com/kac-project/kac/internal/spec"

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
