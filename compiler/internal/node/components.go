package node

import (
	"strconv"
	"strings"

	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const (
	auditPolicyFolder = "/etc/kac/audit"
	auditLogFolder    = "/var/log/kubernetes/audit"
)

// component is a ControlPlaneComponent of kubeadm's config.
func (m *machine) component(field string, s spec.Component, flags flagSet, volumes map[string]spec.ComponentVolume) spec.Document {
	flags.reserved["feature-gates"] = "kubernetes.featureGates"
	if gates := m.spec.Kubernetes.FeatureGates; len(gates) > 0 {
		flags.fixed["feature-gates"] = software.GatesFlag(gates)
	}
	merged := m.mergeFlags(flags, s.Flags, m.kubernetes, field)
	arguments := []spec.Document{}
	for _, name := range sorted.Keys(merged) {
		arguments = append(arguments, spec.Document{"name": name, "value": escapeDollars(merged[name])})
		if value, twice := flags.again[name]; twice {
			arguments = append(arguments, spec.Document{"name": name, "value": value})
		}
	}

	mounts, taken := []spec.Document{}, map[string]bool{"/etc/kubernetes/pki": true, "/etc/ssl/certs": true}
	for _, volume := range volumes {
		taken[volume.MountPath] = true
	}
	for _, name := range sorted.Keys(s.Volumes) {
		if _, own := volumes[name]; own || taken[s.Volumes[name].MountPath] || name == "k8s-certs" || name == "ca-certs" || name == "kubeconfig" {
			m.report.Errorf(m.kubernetes.At(field, "volumes", name), "the pod has a volume of this name, or at %s, already", s.Volumes[name].MountPath)
		}
		taken[s.Volumes[name].MountPath] = true
	}
	volumes = spec.MapOver(s.Volumes, volumes)
	for _, name := range sorted.Keys(volumes) {
		volume, pathType := volumes[name], "DirectoryOrCreate"
		if _, isFile := m.role.Files[volume.HostPath]; isFile {
			pathType = "File"
		} else if volume.ReadOnly {
			pathType = "" // whatever is there
		}
		mounts = append(mounts, spec.Document{"name": name, "hostPath": volume.HostPath, "mountPath": volume.MountPath, "readOnly": volume.ReadOnly, "pathType": pathType})
	}
	return spec.Document{"extraArgs": arguments, "extraVolumes": mounts}
}

// escapeDollars keeps a pod's argument as it is: the kubelet would fill in $(NAME), and turn $$ into $.
func escapeDollars(argument string) string {
	if strings.Contains(argument, "$(") || strings.Contains(argument, "$$") {
		return strings.ReplaceAll(argument, "$", "$$")
	}
	return argument
}

func (m *machine) apiServer() spec.Document {
	k := m.spec.Kubernetes
	flags := flagSet{
		defaults: spec.MapOver(map[string]string{"profiling": "false"}, gracefulShutdown),
		fixed:    map[string]string{"encryption-provider-config": pki + "encryption.json"},
		reserved: reserve("advertise-address secure-port etcd-servers etcd-cafile etcd-certfile etcd-keyfile client-ca-file "+
			"tls-cert-file tls-private-key-file service-account-signing-key-file enable-bootstrap-token-auth", map[string]string{
			"service-cluster-ip-range": "network.serviceCIDR", "service-account-issuer": "kubernetes.serviceAccountIssuer",
		}),
	}
	if on, err := strconv.ParseBool(k.APIServer.Flags["anonymous-auth"]); err == nil && !on {
		m.report.Errorf(m.kubernetes.At("apiServer", "flags", "anonymous-auth"), "the load balancers and the kubelet check /readyz without credentials, so no API server would count as healthy").
			WithHint("limit anonymous access to /readyz, /livez and /healthz in an AuthenticationConfiguration")
	}
	m.useIssuers(&flags)
	m.trustNodes(flags)
	if k.OIDC != nil {
		m.useOIDC(*k.OIDC, flags.fixed)
	}
	var volumes map[string]spec.ComponentVolume
	if k.Audit != nil {
		volumes = m.keepAuditLog(*k.Audit, flags)
	}
	return m.component("apiServer", k.APIServer, flags, volumes)
}

func (m *machine) useOIDC(s spec.OIDC, flags map[string]string) {
	if !strings.HasPrefix(s.IssuerURL, "https://") {
		m.report.Errorf(m.kubernetes.At("oidc", "issuerURL"), "the API server takes only an https issuer")
	}
	if s.GroupsClaim == "" && s.GroupsPrefix != "" {
		m.report.Errorf(m.kubernetes.At("oidc", "groupsPrefix"), "there are no groups to prefix: set groupsClaim")
	}
	for name, value := range map[string]string{
		"issuer-url": s.IssuerURL, "client-id": s.ClientID, "username-claim": s.UsernameClaim,
		"username-prefix": s.UsernamePrefix, "groups-claim": s.GroupsClaim, "groups-prefix": s.GroupsPrefix,
	} {
		if value != "" {
			flags["oidc-"+name] = value
		}
	}
}

func (m *machine) keepAuditLog(s spec.Audit, flags flagSet) map[string]spec.ComponentVolume {
	policy := spec.Document{"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}
	if len(s.Policy) == 0 {
		policy["omitStages"], policy["rules"] = []string{"RequestReceived"}, []spec.Document{{"level": "Metadata"}}
	}
	m.Write(auditPolicyFolder+"/policy.yaml", jsonDocuments(spec.MapOver(spec.WithoutNulls(s.Policy), policy)))
	flags.fixed["audit-policy-file"], flags.fixed["audit-log-maxage"] = auditPolicyFolder+"/policy.yaml", strconv.Itoa(s.MaxAgeDays)
	flags.defaults["audit-log-path"] = auditLogFolder + "/audit.log"
	// At most 10 GB, so that the log cannot fill the root volume.
	flags.defaults["audit-log-maxsize"], flags.defaults["audit-log-maxbackup"] = "100", "100"
	return map[string]spec.ComponentVolume{
		"audit-policy": {HostPath: auditPolicyFolder, MountPath: auditPolicyFolder, ReadOnly: true},
		"audit-log":    {HostPath: auditLogFolder, MountPath: auditLogFolder},
	}
}

func (m *machine) controllerManager() spec.Document {
	flags := flagSet{
		defaults: map[string]string{"profiling": "false", "flex-volume-plugin-dir": volumePluginDir},
		fixed:    map[string]string{"cluster-signing-cert-file": pki + "ca-signer.crt"},
		reserved: reserve("kubeconfig cluster-signing-key-file service-account-private-key-file", map[string]string{
			"cluster-cidr": "network.podCIDR", "service-cluster-ip-range": "network.serviceCIDR", "node-cidr-mask-size": "network.nodePrefixLength",
		}),
	}
	if share := strconv.Itoa(m.plan.Network.NodePrefixLength); m.isDualStack() {
		// With two families it refuses the flag that names none.
		flags.fixed["node-cidr-mask-size-ipv4"], flags.fixed["node-cidr-mask-size-ipv6"] = share, strconv.Itoa(plan.IPv6ShareBits)
		flags.reserved["node-cidr-mask-size-ipv4"] = "network.nodePrefixLength"
	} else {
		flags.fixed["node-cidr-mask-size"] = share
	}
	return m.component("controllerManager", m.spec.Kubernetes.ControllerManager, flags, nil)
}

func (m *machine) scheduler() spec.Document {
	flags := flagSet{defaults: map[string]string{"profiling": "false"}, fixed: map[string]string{}, reserved: reserve("kubeconfig", nil)}
	return m.component("scheduler", m.spec.Kubernetes.Scheduler, flags, nil)
}
