package node

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	kubeadmAPI    = "kubeadm.k8s.io/v1beta4"
	secondsPerDay = 24 * 60 * 60
)

// runControlPlane sets up a controller. The host is nil in a stack.
func (m *machine) runControlPlane(host *spec.ExistingHost) {
	r, s := m.role, m.spec.Kubernetes.Kubeadm
	taints := append([]spec.Taint{}, r.Taints...)
	own := spec.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: "NoSchedule"}
	if !m.spec.Controllers.Untaint && !slices.ContainsFunc(taints, func(t spec.Taint) bool { return t.Key == own.Key && t.Effect == own.Effect }) {
		taints = append(taints, own)
	}
	m.runKubelet(taints)
	m.download(kubernetesBinary("kubeadm", r.Version, r.Architecture))
	m.download(kubernetesBinary("kubectl", r.Version, r.Architecture))
	m.useCredentials("ca.crt", "ca.key", "front-proxy-ca.crt", "front-proxy-ca.key", "sa.key", "sa.pub",
		"etcd-ca.crt", "etcd-client.crt", "etcd-client.key", plan.EncryptionKey)

	m.env["KAC_ETCD_ENDPOINTS"] = strings.Join(m.plan.Etcd.Endpoints, ",")
	m.env["KAC_VERSION"] = "v" + string(r.Version)
	m.env["KAC_SKIP_PHASES"] = strings.Join(s.SkipPhases, ",")
	m.env["KAC_RENEW_WITHIN"] = strconv.Itoa(m.plan.Credentials.CertificateValidityDays * secondsPerDay / 3)
	m.env["KAC_KUBEADM_SETTINGS"] = ""
	m.Write("/etc/kac/kubeadm.yaml", jsonDocuments(m.initConfiguration(host, taints), m.clusterConfiguration(), m.kubeProxyConfiguration()))
	m.Write("/etc/kac/encryption.json", encryptionConfiguration())
	m.admitWorkers()
	m.configureCoreDNS()
	m.writeAddons()
}

// nameOrPlaceholder returns a DNS name for kubeadm's config. For one that only a deployment knows, it
// returns a placeholder, which lib/controller.sh replaces with the setting.
func (m *machine) nameOrPlaceholder(setting string, name plan.Value) string {
	if text, known := name.Literal(); known {
		return text
	}
	m.set(setting, name)
	if listed := m.env["KAC_KUBEADM_SETTINGS"]; !slices.Contains(strings.Fields(listed), setting) {
		m.env["KAC_KUBEADM_SETTINGS"] = strings.TrimSpace(listed + " " + setting)
	}
	return strings.ToLower(strings.ReplaceAll(setting, "_", "-")) + ".invalid"
}

func (m *machine) initConfiguration(host *spec.ExistingHost, taints []spec.Taint) spec.Document {
	registration := spec.Document{
		"criSocket": criSocket,
		"taints":    taints,
		// That check fails if any member is down; the script waits for a quorum instead.
		"ignorePreflightErrors": ignoredChecks(m.spec.Kubernetes.Kubeadm.IgnorePreflightErrors),
	}
	config := spec.Document{
		"apiVersion": kubeadmAPI,
		"kind":       "InitConfiguration",
		// kubeadm always makes a token. No worker uses it, so it may as well expire.
		"bootstrapTokens":  []spec.Document{{"ttl": "1m0s"}},
		"nodeRegistration": registration,
		"timeouts":         spec.Document{"kubernetesAPICall": "3m0s"},
	}
	if host != nil {
		registration["name"] = host.Hostname
		config["localAPIEndpoint"] = spec.Document{"advertiseAddress": host.PrivateAddress.String()}
	} else {
		registration["name"] = "kac-node-name.invalid"
		m.env["KAC_KUBEADM_SETTINGS"] = "KAC_NODE_NAME"
	}
	return config
}

func ignoredChecks(users []string) []string {
	// kubeadm refuses "all" beside anything else.
	if slices.ContainsFunc(users, func(check string) bool { return strings.EqualFold(check, "all") }) {
		return []string{"all"}
	}
	return append([]string{"ExternalEtcdVersion"}, users...)
}

func (m *machine) clusterConfiguration() spec.Document {
	p := m.plan
	names := append([]string{}, p.ServerNames...)
	for i, lb := range p.LoadBalancers {
		if lb.Name != plan.NodesLoadBalancer {
			names = append(names, m.nameOrPlaceholder(fmt.Sprintf("KAC_LOAD_BALANCER_%d", i), plan.Ref(plan.KindLoadBalancerDNS, lb.Name)))
		}
	}
	software.CheckGates(m.spec.Kubernetes.FeatureGates, m.kubernetes, m.report)
	config := spec.Document{
		"apiVersion":                kubeadmAPI,
		"kind":                      "ClusterConfiguration",
		"clusterName":               strings.ToLower(p.Name),
		"kubernetesVersion":         "v" + string(p.Version),
		"controlPlaneEndpoint":      fmt.Sprintf("%s:%d", m.nameOrPlaceholder("KAC_API_HOST", p.NodeEndpoint.Host), p.NodeEndpoint.Port),
		"certificateValidityPeriod": fmt.Sprintf("%dh0m0s", p.Credentials.CertificateValidityDays*24),
		"networking":                spec.Document{"podSubnet": p.Network.PodRanges(), "serviceSubnet": p.Network.ServiceRanges()},
		"etcd": spec.Document{"external": spec.Document{
			"endpoints": p.Etcd.Endpoints, "caFile": pki + "etcd-ca.crt", "certFile": pki + "etcd-client.crt", "keyFile": pki + "etcd-client.key",
		}},
		"apiServer":         spec.MapOver(spec.Document{"certSANs": names}, m.apiServer()),
		"controllerManager": m.controllerManager(),
		"scheduler":         m.scheduler(),
	}
	s := m.spec.Kubernetes.Kubeadm
	if s.ImageRepository != "" {
		config["imageRepository"] = s.ImageRepository
	}
	return config
}

// encryptionConfiguration is completed by lib/controller.sh.
func encryptionConfiguration() string {
	return jsonDocuments(spec.Document{
		"apiVersion": "apiserver.config.k8s.io/v1",
		"kind":       "EncryptionConfiguration",
		"resources": []spec.Document{{
			"resources": []string{"secrets"},
			"providers": []spec.Document{
				{"secretbox": spec.Document{"keys": []spec.Document{{"name": "kac", "secret": "kac-encryption-key"}}}},
				{"identity": spec.Document{}},
			},
		}},
	})
}

// bootstrapTokenSecret is completed by lib/controller.sh. kubeadm lets its group ask for node certificates.
func bootstrapTokenSecret() string {
	return jsonDocuments(spec.Document{
		"apiVersion": "v1",
		"kind":       "Secret",
		"type":       "bootstrap.kubernetes.io/token",
		"metadata":   spec.Document{"name": "bootstrap-token-kac-token-id", "namespace": "kube-system"},
		"stringData": spec.Document{
			"description":                    "Workers join with this token.",
			"token-id":                       "kac-token-id",
			"token-secret":                   "kac-token-secret",
			"usage-bootstrap-authentication": "true",
			"auth-extra-groups":              "system:bootstrappers:kubeadm:default-node-token",
		},
	})
}

func (m *machine) watchLoadBalancer() {
	m.set("KAC_TARGET_GROUP", plan.Ref(plan.KindTargetGroup, plan.NodesLoadBalancer))
	m.allow("Signal only once the load balancer uses the machine", plan.Text("*"), "elasticloadbalancing:DescribeTargetHealth")
}
