package eksnode

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// mimeBoundary cannot start a line of either part: in YAML that kac writes, users' text is indented.
const mimeBoundary = "kac-part"

func (w *writer) amazonLinux() string {
	w.refuse(`these are Bottlerocket's settings; set os: "bottlerocket"`, "bottlerocket")
	var text strings.Builder
	text.WriteString("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + mimeBoundary + "\"\n")
	part := func(contentType, body string) {
		text.WriteString("\n--" + mimeBoundary + "\nContent-Type: " + contentType + "\n\n" + body)
	}
	part("application/node.eks.aws", asciiYAML(w.nodeConfig()))
	if config := w.cloudConfig(); len(config) > 0 {
		part("text/cloud-config", "#cloud-config\n"+asciiYAML(config))
	}
	return text.String() + "\n--" + mimeBoundary + "--\n"
}

// nodeConfig follows awslabs/amazon-eks-ami, nodeadm/api/v1alpha1/nodeconfig_types.go.
func (w *writer) nodeConfig() spec.Document {
	kubelet := spec.Document{"config": w.kubeletConfig()}
	if flags := w.kubeletFlags(); len(flags) > 0 {
		kubelet["flags"] = flags
	}
	settings := spec.Document{"kubelet": kubelet}
	if !w.Merged {
		settings["cluster"] = spec.Document{
			"name":                 w.Cluster,
			"apiServerEndpoint":    w.later(plan.EKSOutput(plan.EKSEndpointOutput)),
			"certificateAuthority": w.later(plan.EKSOutput(plan.EKSCertificateOutput)),
			"cidr":                 w.ServiceCIDR.String(),
		}
	}
	if config := w.Role.Containerd.Config; len(config) > 0 {
		settings["containerd"] = spec.Document{"config": node.TOML(config)}
	}
	if w.Proxy != nil {
		// nodeadm calls EC2 before cloud-init writes any file, so only its own setting is in time.
		settings["instance"] = spec.Document{"environment": spec.Document{"default": spec.DocumentOf(w.Proxy.Variables())}}
	}
	return spec.Document{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": settings}
}

func (w *writer) kubeletConfig() spec.Document {
	kubelet := w.Role.Kubelet
	for _, field := range []string{"apiVersion", "kind", "providerID", "serverTLSBootstrap"} {
		if _, set := kubelet.Config[field]; set {
			w.refuseAt(w.Role.At("kubelet", "config", field), "a node works with EKS only with the value that nodeadm gives this field")
		}
	}
	if _, set := kubelet.Config["registerWithTaints"]; set {
		w.refuseAt(w.Role.At("kubelet", "config", "registerWithTaints"), "kac sets the taints itself").WithHint("use taints")
	}
	own := spec.Document{"clusterDNS": []string{w.DNS.String()}}
	if len(kubelet.FeatureGates) > 0 {
		own["featureGates"] = spec.DocumentOf(kubelet.FeatureGates)
	}
	return spec.DocumentOver(spec.WithoutNulls(kubelet.Config), own)
}

func (w *writer) kubeletFlags() []string {
	var flags, taints []string
	if len(w.Labels) > 0 {
		flags = append(flags, "--node-labels="+node.Pairs(w.Labels))
	}
	for _, taint := range w.Role.Taints {
		taints = append(taints, taint.Key+"="+taint.Value+":"+taint.Effect)
	}
	if len(taints) > 0 && !w.Merged {
		flags = append(flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	for _, name := range sorted.Keys(w.Role.Kubelet.Flags) {
		value, at := w.Role.Kubelet.Flags[name], w.Role.At("kubelet", "flags", name)
		instead := map[string]string{"node-labels": "labels", "register-with-taints": "taints", "feature-gates": "kubelet.featureGates"}[name]
		switch {
		case instead != "":
			w.refuseAt(at, "kac sets --"+name+" itself").WithHint("use %s", instead)
		case slices.Contains([]string{"cert-dir", "cloud-provider", "config", "config-dir", "hostname-override", "kubeconfig"}, name):
			w.refuseAt(at, "a node joins EKS only with the value that nodeadm gives this flag")
		case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'\`, r) }):
			w.refuseAt(at, "nodeadm passes flags through one variable that systemd splits, so they cannot hold spaces, quotes or backslashes").
				WithHint("set the field of kubelet.config instead")
		}
		flags = append(flags, "--"+name+"="+value)
	}
	return flags
}
