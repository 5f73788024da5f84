package node

import (
	"encoding/json"
	"strconv"

	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	pki = "/etc/kubernetes/pki/"
	// volumePluginDir is off /usr, which Flatcar and Fedora CoreOS keep read-only.
	volumePluginDir = "/opt/libexec/kubernetes/kubelet-plugins/volume/exec/"
	criSocket       = "unix:///run/containerd/containerd.sock"
	usualMaxPods    = 110
	// A node's share of the pod range loses its network, gateway and broadcast addresses.
	unusablePodAddresses = 3
)

// runKubelet gives each role its whole config, so that a pool's settings depend on nothing in the cluster.
func (m *machine) runKubelet(taints []spec.Taint) {
	r := m.role
	m.download(kubernetesBinary("kubelet", r.Version, r.Architecture))
	m.installRuntime()
	m.set("KAC_API_HOST", m.plan.NodeEndpoint.Host)
	m.env["KAC_API_PORT"] = strconv.Itoa(m.plan.NodeEndpoint.Port)
	m.awaitKubeProxy()
	if m.isDualStack() {
		m.env["KAC_DUAL_STACK"] = "yes"
	}

	flags := flagSet{
		fixed: map[string]string{
			"config":               "/etc/kac/kubelet.yaml",
			"kubeconfig":           "/etc/kubernetes/kubelet.conf",
			"bootstrap-kubeconfig": "/etc/kubernetes/bootstrap-kubelet.conf",
		},
		reserved: reserve("hostname-override node-ip provider-id cert-dir", map[string]string{
			"node-labels": "labels", "register-with-taints": "taints", "feature-gates": "kubelet.featureGates",
		}),
	}
	if len(r.Labels) > 0 {
		flags.fixed["node-labels"] = software.Pairs(r.Labels)
	}
	if r.PullFromECR != nil && *r.PullFromECR {
		m.pullFromECR(flags.fixed)
	}
	serving := m.askForServingCertificate(flags)
	m.writeLines("/etc/kac/kubelet.flags", flagLines(m.mergeFlags(flags, r.Kubelet.Flags, r.Origins, "kubelet")))

	m.refuseKeys(r.Kubelet.Config, reserve("apiVersion kind providerID", map[string]string{"registerWithTaints": "taints"}), r.Origins, "kubelet")
	config := spec.DocumentOver(software.GatesDocument(spec.MapOver(r.Kubelet.FeatureGates, m.spec.Kubernetes.FeatureGates)), spec.MapOver(serving, m.kubeletDefaults(taints)))
	m.Write("/etc/kac/kubelet.yaml", jsonDocuments(spec.DocumentOver(spec.WithoutNulls(r.Kubelet.Config), config)))
}

func (m *machine) kubeletDefaults(taints []spec.Taint) spec.Document {
	config := spec.Document{
		"apiVersion": "kubelet.config.k8s.io/v1beta1",
		"kind":       "KubeletConfiguration",
		"authentication": spec.Document{
			"anonymous": spec.Document{"enabled": false},
			"webhook":   spec.Document{"enabled": true},
			"x509":      spec.Document{"clientCAFile": pki + "ca.crt"},
		},
		"authorization":            spec.Document{"mode": "Webhook"},
		"cgroupDriver":             "systemd",
		"clusterDNS":               []string{m.plan.Network.DNSServiceIP.String()},
		"clusterDomain":            "cluster.local",
		"containerRuntimeEndpoint": criSocket,
		"resolvConf":               "/run/kac/resolv.conf",
		"rotateCertificates":       true,
		"staticPodPath":            "/etc/kubernetes/manifests",
		"volumePluginDir":          volumePluginDir,
	}
	if len(taints) > 0 {
		config["registerWithTaints"] = taints
	}
	prefix := m.plan.Network.NodePrefixLength
	addresses := int64(1)<<(32-prefix) - unusablePodAddresses
	if addresses < usualMaxPods {
		config["maxPods"] = addresses
	}
	number, _ := m.role.Kubelet.Config["maxPods"].(json.Number)
	if most, err := number.Int64(); err == nil && most > addresses {
		m.report.Warnf(m.role.At("kubelet", "config", "maxPods"), "a node's /%d has addresses for %d pods, so further ones would not start", prefix, addresses).
			WithHint("lower network.nodePrefixLength")
	}
	return config
}

// runWorker joins by the kubelet's own TLS bootstrap, which needs no kubeadm of a matching version.
func (m *machine) runWorker() {
	m.runKubelet(m.role.Taints)
	m.useCredentials("ca.crt")
	m.join()
	m.env["KAC_JOINED"] = "ready"
	if m.spec.Network.CNI == "none" {
		m.env["KAC_JOINED"] = "registered"
	}
}

func (m *machine) pullFromECR(flags map[string]string) {
	const folder, config = "/opt/kac/credential-providers", "/etc/kac/credential-providers.json"
	flags["image-credential-provider-bin-dir"], flags["image-credential-provider-config"] = folder, config
	m.download(ecrCredentialProvider(m.spec.Downloads.Versions.ECRCredentialProvider, m.role.Architecture, folder))
	domain := m.plan.Partition.DNSSuffix
	m.Write(config, jsonDocuments(spec.Document{
		"apiVersion": "kubelet.config.k8s.io/v1",
		"kind":       "CredentialProviderConfig",
		"providers": []spec.Document{{
			"name":                 "ecr-credential-provider",
			"apiVersion":           "credentialprovider.kubelet.k8s.io/v1",
			"matchImages":          []string{"*.dkr.ecr.*." + domain, "*.dkr.ecr-fips.*." + domain},
			"defaultCacheDuration": "6h",
		}},
	}))
	m.allow("The kubelet pulls images from ECR", plan.Text("*"),
		"ecr:GetAuthorizationToken", "ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer")
}
