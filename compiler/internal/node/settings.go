package node

import (
	"github.com/kac-project/kac/compiler/internal/settings"
	"github.com/kac-project/kac/internal/diag"
)

// checkSettings checks what a node's programs are given. Every cluster has a controller, so its check covers
// the control plane and etcd too. It comes last, since it says nothing of a field that kac has refused already.
func (m *machine) checkSettings() {
	if !m.isNode() {
		return
	}
	k, versions := m.spec.Kubernetes, m.spec.Downloads.Versions
	n := settings.NodeOf(m.role, settings.SelfManaged)
	n.Gates, n.GatesAt, n.ContainerdVersion = k.FeatureGates, settings.Place(m.kubernetes.At).Below("featureGates"), versions.Containerd
	if m.env["KAC_HOME"] != "stack" {
		n.InstanceTypes, n.KubeletDiskGiB = nil, 0
	}
	settings.CheckNode(m.report, n)
	if m.has(controllerDuty) {
		settings.CheckControlPlane(m.report, k, m.kubernetes.At)
		if !m.isDualStack() { // There kubeadm reads the size of a node's share.
			settings.CheckPodRange(m.report, k, m.plan.Network.PodCIDR)
		}
		settings.CheckEtcd(m.report, versions.Etcd, m.spec.Etcd.Flags, diag.At("etcd", "flags").Field)
	}
}
