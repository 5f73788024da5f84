package node

import (
	"cmp"
	"strings"

	"github.com/kac-project/kac/internal/spec"
)

const registryFolder = "/etc/containerd/certs.d"

// configureRuntime writes containerd's settings, and the kernel's that pod networks need.
func (m *machine) configureRuntime() {
	r := m.role
	m.write("/etc/sysctl.d/50-kac.conf", "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n")
	// Else networkd gives a pod network's devices new addresses after the other nodes have learnt the first ones.
	m.write("/etc/systemd/network/50-kac-pods.link",
		"[Match]\nOriginalName=flannel* cni* veth* cali* vxlan* cilium* lxc*\n\n[Link]\nMACAddressPolicy=none\n")
	if m.has(workerDuty) {
		m.write("/etc/kac/bootstrap-kubeconfig.json", bootstrapKubeconfig())
	}

	m.refuseKeys(r.Containerd.Config, reserving("version", nil), r.Origins, "containerd")
	config := TOML(spec.DocumentOver(r.Containerd.Config, spec.Document{
		"version": 3,
		"plugins": spec.Document{
			"io.containerd.cri.v1.images": spec.Document{
				"pinned_images": spec.Document{"sandbox": m.pauseImage()},
				"registry":      spec.Document{"config_path": registryFolder},
			},
			"io.containerd.cri.v1.runtime": spec.Document{"containerd": spec.Document{"runtimes": spec.Document{
				"runc": spec.Document{"runtime_type": "io.containerd.runc.v2", "options": spec.Document{"SystemdCgroup": true}},
			}}},
		},
	}))
	m.write("/etc/containerd/config.toml", config)

	for registry, mirrors := range r.RegistryMirrors {
		// containerd tries hosts in the file's order, which one table would lose.
		var hosts []string
		for _, mirror := range mirrors {
			host := TOML(spec.Document{"host": spec.Document{mirror: spec.Document{"capabilities": []string{"pull", "resolve"}}}})
			hosts = append(hosts, strings.TrimPrefix(host, "[host]\n"))
		}
		m.write(registryFolder+"/"+registry+"/hosts.toml", strings.Join(hosts, "\n"))
	}
}

// pauseImage is the one that kubeadm of the role's version pulls (its constants.go).
func (m *machine) pauseImage() string {
	tag := "3.10.2"
	if cmp.Or(m.role.Version, m.plan.Version).Minor() <= 35 {
		tag = "3.10.1"
	}
	return cmp.Or(m.spec.Kubernetes.Kubeadm.ImageRepository, "registry.k8s.io") + "/pause:" + tag
}

func (m *machine) installRuntime() {
	versions, arch := m.spec.Downloads.Versions, m.role.Architecture
	m.download(containerd(versions.Containerd, arch))
	m.download(runc(versions.Runc, arch))
	m.download(cniPlugins(versions.CNIPlugins, arch))
}
