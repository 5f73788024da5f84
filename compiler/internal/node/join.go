package node

import (
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

const (
	authenticatorProgram    = "/opt/bin/aws-iam-authenticator"
	bootstrapKubeconfigFile = "/etc/kac/bootstrap-kubeconfig.json"
	// hostTokenFile is where the user puts an existing host's short-lived token.
	hostTokenFile      = "/etc/kac/join-token"
	servingCertificate = "/var/lib/kubelet/pki/kubelet-server-current.pem"
)

// join gives a worker what it proves itself with: the shared token, a token of its own, or its IAM role.
func (m *machine) join() {
	switch {
	case m.spec.Kubernetes.Way() == spec.JoinByToken:
		m.useCredentials(plan.BootstrapToken)
	case m.env["KAC_HOME"] == "host":
		m.Write(bootstrapKubeconfigFile, bootstrapKubeconfig(spec.Document{"tokenFile": hostTokenFile}))
	default:
		m.downloadAuthenticator()
	}
}

func (m *machine) downloadAuthenticator() {
	m.download(authenticator(m.spec.Downloads.Versions.IAMAuthenticator, m.role.Architecture))
}

// clusterID is signed into a worker's proof, so that no other cluster takes it.
func (b *Builder) clusterID() string { return "kac:" + b.plan.Region + ":" + b.plan.Name }

// poolLogin is the user of a pool's bootstrap kubeconfig.
func (b *Builder) poolLogin() spec.Document {
	if b.spec.Kubernetes.Way() == spec.JoinByToken {
		return spec.Document{"token": "kac-bootstrap-token"}
	}
	return spec.Document{"exec": spec.Document{
		"apiVersion":      "client.authentication.k8s.io/v1",
		"interactiveMode": "Never",
		"command":         authenticatorProgram,
		"args":            []string{"token", "--cluster-id", b.clusterID(), "--region", b.plan.Region},
		// The worker only signs a request. The controller sends it, and only to a name of STS, whatever AWS_ENDPOINT_URL says.
		"env": []spec.Document{{"name": "AWS_ENDPOINT_URL_STS", "value": "https://sts." + b.plan.Region + "." + b.plan.Partition.DNSSuffix}},
	}}
}

// bootstrapKubeconfig returns what lib/worker.sh completes.
func bootstrapKubeconfig(user spec.Document) string {
	return jsonDocuments(spec.Document{
		"apiVersion":      "v1",
		"kind":            "Config",
		"clusters":        []spec.Document{{"name": "kac", "cluster": spec.Document{"server": "https://kac-api-server.invalid", "certificate-authority": pki + "ca.crt"}}},
		"users":           []spec.Document{{"name": "kubelet", "user": user}},
		"contexts":        []spec.Document{{"name": "kac", "context": spec.Document{"cluster": "kac", "user": "kubelet"}}},
		"current-context": "kac",
	})
}

// askForServingCertificate returns the kubelet's settings for that, and reserves those that would undo it.
// A controller asks during a whole move, since an API server that verifies may run beside it.
func (m *machine) askForServingCertificate(flags flagSet) spec.Document {
	k, r := m.spec.Kubernetes, m.role
	if !k.Admits(spec.JoinByIAM) || m.has(workerDuty) && k.Way() == spec.JoinByToken {
		return nil
	}
	for _, name := range []string{"rotate-server-certificates", "tls-cert-file", "tls-private-key-file"} {
		flags.reserved[name] = ""
	}
	m.refuseKeys(r.Kubelet.Config, reserve("serverTLSBootstrap tlsCertFile tlsPrivateKeyFile", nil), r.Origins, "kubelet")
	const gate = "RotateKubeletServerCertificate"
	at := m.kubernetes.At("featureGates", gate)
	if r.Given("kubelet", "featureGates", gate) {
		at = r.At("kubelet", "featureGates", gate)
	}
	if on, set := spec.MapOver(r.Kubelet.FeatureGates, k.FeatureGates)[gate]; set && !on {
		m.report.Errorf(at, `with nodeJoin "iam" kubelets ask the cluster for their serving certificates, and they exit without this gate`)
	}
	m.env["KAC_SERVING_CERTIFICATE"] = servingCertificate
	return spec.Document{"serverTLSBootstrap": true}
}

// madeForJoining reports whether joining by IAM role makes the path at boot.
func (b *Builder) madeForJoining(name string) bool {
	return b.spec.Kubernetes.Admits(spec.JoinByIAM) && (name == authenticatorProgram || name == webhookKubeconfig)
}
