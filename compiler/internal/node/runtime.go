package node

import (
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/tomltext"
)

// configureRuntime writes the registries' mirrors, and the kernel's settings that pod networks need.
func (m *machine) configureRuntime() {
	r := m.role
	m.masks = m.os.RuntimeMasks
	kernel := "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n"
	if m.isDualStack() {
		kernel += "net.ipv6.conf.all.forwarding = 1\nnet.bridge.bridge-nf-call-ip6tables = 1\n"
	}
	m.Write("/etc/sysctl.d/50-kac.conf", kernel)
	// Else networkd gives a pod network's devices new addresses after the other nodes have learnt the first ones.
	m.Write("/etc/systemd/network/50-kac-pods.link",
		"[Match]\nOriginalName=flannel* cni* veth* cali* vxlan* cilium* lxc*\n\n[Link]\nMACAddressPolicy=none\n")
	if m.has(workerDuty) {
		m.Write(bootstrapKubeconfigFile, m.poolKubeconfig)
	}
	m.WriteMirrors(r, m.plan.Logins)
}

// installRuntime is no part of what pools share: the pause image follows the role's version, and a pool may be held back.
func (m *machine) installRuntime() {
	r, versions := m.role, m.spec.Downloads.Versions
	m.download(containerd(versions.Containerd, r.Architecture))
	m.download(runc(versions.Runc, r.Architecture))
	m.download(cniPlugins(versions.CNIPlugins, r.Architecture))
	m.mayInstall("iptables")

	m.refuseKeys(r.Containerd.Config, reserve("version", nil), r.Origins, "containerd")
	config := spec.DocumentOver(r.Containerd.Config, spec.Document{
		"version": 3,
		"plugins": spec.Document{
			"io.containerd.cri.v1.images": spec.Document{
				"pinned_images": spec.Document{"sandbox": m.pauseImage().Name},
				"registry":      spec.Document{"config_path": software.RegistryFolder},
			},
			"io.containerd.cri.v1.runtime": spec.Document{"containerd": spec.Document{"runtimes": spec.Document{
				"runc": spec.Document{"runtime_type": "io.containerd.runc.v2", "options": spec.Document{"SystemdCgroup": true}},
			}}},
		},
	})
	m.Write("/etc/containerd/config.toml", tomltext.Marshal(config))
	sandbox, _ := spec.ValueAt(config, []string{"plugins", "io.containerd.cri.v1.images", "pinned_images", "sandbox"}).(string)
	m.listImages(sandbox)
}
