package eksnode

import (
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/settings"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/tomltext"
)

// nodeConfig follows awslabs/amazon-eks-ami, nodeadm/api/v1alpha1/nodeconfig_types.go.
func (b *builder) nodeConfig() spec.Document {
	kubelet := spec.Document{"config": b.kubeletConfig()}
	if flags := b.kubeletFlags(); len(flags) > 0 {
		kubelet["flags"] = flags
	}
	b.checkAmazonLinuxSettings()
	settings := spec.Document{"kubelet": kubelet}
	if !b.EKSAddsCluster {
		settings["cluster"] = spec.Document{
			"name":                 b.Cluster,
			"apiServerEndpoint":    plan.EKSOutput(plan.EKSEndpointOutput),
			"certificateAuthority": plan.EKSOutput(plan.EKSCertificateOutput),
			"cidr":                 b.ServiceCIDR.String(),
		}
	}
	if config := b.Role.Containerd.Config; len(config) > 0 {
		settings["containerd"] = spec.Document{"config": tomltext.Marshal(config)}
	}
	if b.Proxy != nil {
		// nodeadm calls EC2 before cloud-init writes any file, so only its own setting is in time.
		settings["instance"] = spec.Document{"environment": spec.Document{"default": spec.DocumentOf(b.Proxy.Variables())}}
	}
	return spec.Document{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": settings}
}

func (b *builder) checkAmazonLinuxSettings() {
	settings.CheckNode(b.report, settings.NodeOf(b.Role, settings.AmazonLinux))
}

func (b *builder) kubeletConfig() spec.Document {
	kubelet := b.Role.Kubelet
	for _, field := range []string{"apiVersion", "kind", "providerID", "serverTLSBootstrap"} {
		if _, set := kubelet.Config[field]; set {
			b.refuseAt(b.Role.At("kubelet", "config", field), "a node works with EKS only with the value that nodeadm gives this field")
		}
	}
	if _, set := kubelet.Config["registerWithTaints"]; set {
		b.refuseAt(b.Role.At("kubelet", "config", "registerWithTaints"), "kac sets the taints itself").WithHint("use taints")
	}
	own := spec.Document{"clusterDNS": []string{b.DNS.String()}}
	if b.MaxPods > 0 {
		own["maxPods"] = b.MaxPods
	}
	maps.Copy(own, software.GatesDocument(kubelet.FeatureGates))
	return spec.DocumentOver(spec.WithoutNulls(kubelet.Config), own)
}

func (b *builder) kubeletFlags() []string {
	var flags, taints []string
	if len(b.Labels) > 0 {
		flags = append(flags, "--node-labels="+software.Pairs(b.Labels))
	}
	for _, taint := range b.Role.Taints {
		taints = append(taints, taint.Key+"="+taint.Value+":"+taint.Effect)
	}
	if len(taints) > 0 && !b.EKSAddsCluster {
		flags = append(flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	for _, written := range sorted.Keys(b.Role.Kubelet.Flags) {
		name, value, at := settings.FlagName(written), b.Role.Kubelet.Flags[written], b.Role.At("kubelet", "flags", written)
		instead := map[string]string{"node-labels": "labels", "register-with-taints": "taints", "feature-gates": "kubelet.featureGates"}[name]
		switch {
		case instead != "":
			b.refuseAt(at, "kac sets --"+name+" itself").WithHint("use %s", instead)
		case slices.Contains([]string{"cert-dir", "cloud-provider", "config", "config-dir", "hostname-override", "kubeconfig"}, name):
			b.refuseAt(at, "a node joins EKS only with the value that nodeadm gives this flag")
		case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'\`, r) }):
			b.refuseAt(at, "nodeadm passes flags through one variable that systemd splits, so they cannot hold spaces, quotes or backslashes").
				WithHint("set the field of kubelet.config instead")
		}
		flags = append(flags, "--"+written+"="+value)
	}
	return flags
}
