package settings_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/clustertest"
)

// example is a part of a cluster, and the one thing that kac says of it: "severity: path: message", then hints and notes.
// Each part of want between "…" must stand in that, in order. An empty want means that kac says nothing.
type example struct{ input, want string }

func try(t *testing.T, cluster string, examples []example) {
	t.Helper()
	for _, e := range examples {
		_, faults := clustertest.Compile(t, `name: "demo", region: "us-west-2", network: zones: ["us-west-2a", "us-west-2b"]`+"\n"+cluster+"\n"+e.input)
		var said []string
		for _, d := range faults {
			line := fmt.Sprintf("%s: %s: %s; %s", d.Severity, d.Path, d.Message, d.Hint)
			for _, note := range d.Notes {
				line += "; " + note.Path.String()
			}
			said = append(said, line)
		}
		rest, found := strings.Join(said, "\n"), true
		for part := range strings.SplitSeq(e.want, "…") {
			if _, rest, found = strings.Cut(rest, part); !found {
				break
			}
		}
		if !found || len(said) != min(len(e.want), 1) {
			t.Errorf("%s\n got: %s\nwant: %s", e.input, strings.Join(said, "\n      "), e.want)
		}
	}
}

const (
	selfManaged = `kubernetes: version: *"1.36.8" | string, nodePools: a: count: 2`
	eks         = `kubernetes: version: *"1.36" | string, eks: {}, nodePools: a: count: 2`
)

func TestNames(t *testing.T) {
	try(t, selfManaged, []example{
		{`kubernetes: apiServer: flags: {"max-requests-inflight": "0x320", min_request_timeout: "60", "enable-admission-plugins": "NodeRestriction,AlwaysPullImages"}`, ""},
		{`kubernetes: {apiServer: flags: "external-hostname": "a b", controllerManager: flags: "cluster-name": "a b", scheduler: flags: "leader-elect-resource-name": "a b"}`, ""},
		{`etcd: flags: "log-rotation-config-json": "{}", machines: {kubelet: {flags: "runtime-cgroups": "/a", config: clusterDomain: "a"}, containerd: config: timeouts: a: "1s"}`, ""},
		{`kubernetes: apiServer: flags: "max-request-inflight": "8"`, `error: kubernetes.apiServer.flags.max-request-inflight: Kubernetes 1.36 has no…"max-requests-inflight"`},
		{`kubernetes: apiServer: flags: "insecure-port": "0"`, "error: …Kubernetes 1.24 removed"},
		{`kubernetes: apiServer: flags: "event-ttl": "60"`, "error: …a duration"},
		{`kubernetes: apiServer: flags: secure_port: "443"`, "error: …kac sets --secure-port itself"},
		{`kubernetes: apiServer: flags: "enable-admission-plugins": "NodeRestriction,PodSecurityPolicy"`, "error: …1.25 removed the admission plugin PodSecurityPolicy"},
		{`kubernetes: apiServer: flags: "disable-admission-plugins": "DefaultStorageClas"`, `error: …"DefaultStorageClass"`},
		{`kubernetes: apiServer: flags: "runtime-config": "resources.k8s.io/v1beta1=true"`, `error: …no API group…"resource.k8s.io"`},
		{`kubernetes: controllerManager: flags: "pod-eviction-timeout": "1m"`, "error: …1.27 removed"},
		{`kubernetes: controllerManager: flags: controllers: "*,-tokencleaners"`, `error: …"tokencleaner"`},
		{`kubernetes: scheduler: flags: "max-pods": "1"`, "error: …no kube-scheduler flag"},
		{`machines: kubelet: flags: "max-pods": "50"`, "warning: machines.kubelet.flags.max-pods: …deprecated…kubelet.config.maxPods"},
		{`machines: kubelet: flags: v: "high"`, "error: …a whole number"},
		{`kubernetes: featureGates: TTLAfterFinished: true`, "error: …1.25 removed"},
		{`kubernetes: featureGates: InPlacePodVerticalScaling: true`, ""},
		{`kubernetes: featureGates: APIServerTracing: true`, "warning: …1.37 removes"},
		{`kubernetes: featureGates: GracefulNodeShutdownBasedOnPodPriority: false`, ""},
		{`kubernetes: featureGates: {GracefulNodeShutdown: false, WindowsGracefulNodeShutdown: false}`, "error: kubernetes.featureGates.GracefulNodeShutdown: …BasedOnPodPriority, which is on, needs"},
		{`kubernetes: kubeProxy: config: featureGates: NoSuchThing: true`, "error: kubernetes.kubeProxy.config.featureGates.NoSuchThing"},
		{`machines: kubelet: config: featureGates: NodeSwap: false`, "error: machines.kubelet.config.featureGates.NodeSwap: …locks"},
		{`etcd: flags: "quota-backend-bytes": "8Gi"`, "error: etcd.flags.quota-backend-bytes: …a whole number"},
		{`etcd: flags: snapshot_count: "5000"`, `error: …"snapshot-count"`},
		{`etcd: flags: "experimental-initial-corrupt-check": "true"`, "warning: …etcd 3.7 removes it; use InitialCorruptCheck in feature-gates"},
		{`etcd: flags: "experimental-corrupt-check-time": "1h", downloads: versions: etcd: "3.7.5"`, "error: …etcd 3.7 removed…use corrupt-check-time"},
		{`etcd: flags: "corrupt-check-time": "1h", downloads: versions: etcd: "3.5.37"`, "error: …comes with etcd 3.6"},
		{`plugins: p: roles: workers: kubelet: flags: "network-plugin": "cni"`, "error: plugins.p.roles.workers.kubelet.flags.network-plugin: …1.24 removed"},
		{`plugins: p: kubernetes: scheduler: flags: port: "0"`, "error: plugins.p.kubernetes.scheduler.flags.port: …1.24 removed"},
	})
}

func TestVersions(t *testing.T) {
	const pause = `kubelet: flags: "pod-infra-container-image": "pause"`
	try(t, selfManaged, []example{
		{`nodePools: a: {kubernetesVersion: "1.34.3", ` + pause + `}`, "warning: …Kubernetes 1.35 removes it"},
		{`nodePools: a: {kubernetesVersion: "1.35.12", ` + pause + `}`, "error: …Kubernetes 1.35 removed"},
		{`nodePools: a: {kubernetesVersion: "1.34.3", kubelet: featureGates: InPlacePodVerticalScaling: false}`, ""},
		{`nodePools: a: kubernetesVersion: "1.35.12", kubernetes: featureGates: AtomicFIFO: true`, "error: kubernetes.featureGates.AtomicFIFO: …comes with Kubernetes 1.36, and this is 1.35"},
		// A patch release may add a name, but not one that is a slip away from another, nor one that was removed.
		{`kubernetes: {version: "1.36.99", featureGates: SomeUrgentFix: true}`, "warning: …newer than kac's table"},
		{`kubernetes: {version: "1.36.99", featureGates: MemoryQos: true}`, `error: …"MemoryQoS"`},
		{`kubernetes: {version: "1.36.99", featureGates: PodSecurity: true}`, "error: …1.28 removed"},
		{`etcd: flags: "brand-new": "1", downloads: versions: etcd: "3.8.0"`, "warning: …newer than kac's table"},
	})
	try(t, eks, []example{
		{`kubernetes: version: "1.33", machines: kubelet: flags: "register-schedulable": "true"`, ""},
		{`kubernetes: version: "1.34", machines: kubelet: flags: "register-schedulable": "true"`, "error: …1.34 removed"},
		{`kubernetes: version: "1.33", machines: kubelet: featureGates: NodeSwap: false`, ""},
		{`kubernetes: version: "1.32", machines: kubelet: featureGates: AppArmor: false`, "error: …locks"},
		{`kubernetes: version: "1.32", machines: kubelet: flags: "max-pod": "1"`, `error: …"max-pods"`},
	})
}

func TestMeaning(t *testing.T) {
	const runc = `containerd: config: plugins: "io.containerd.cri.v1.runtime": containerd: runtimes: runc: options: `
	try(t, selfManaged, []example{
		{`machines: kubelet: config: {port: 0, imageMinimumGCAge: "0s", cpuManagerPolicy: "", evictionSoft: "nodefs.available": "0%", maxPods: null}`, ""},
		{`machines: kubelet: config: imageGCHighThresholdPercent: 70`, "error: machines.kubelet.config.imageGCHighThresholdPercent: …(80)…(70)"},
		{`machines: kubelet: config: imageGCHighThresholdPercent: 70, nodePools: a: kubelet: config: imageGCLowThresholdPercent: 60, controllers: kubelet: config: imageGCLowThresholdPercent: 75`,
			"error: controllers.kubelet.config.imageGCLowThresholdPercent: …machines.kubelet.config.imageGCHighThresholdPercent"},
		{`nodePools: a: {instanceTypes: ["m6i.xlarge", "m6i.large"], kubelet: config: {kubeReserved: memory: "1Gi", systemReserved: memory: "7Gi"}}`,
			"error: nodePools.a.kubelet.config.systemReserved.memory: …8292Mi…m6i.large has 8192Mi"},
		{`nodePools: a: {instanceType: "m6i.large", kubelet: config: kubeReserved: memory: "7Gi"}`, ""},
		{`nodePools: a: {instanceType: "m6i.large", kubelet: config: reservedSystemCPUs: "1-2"}`, "error: …0 to 1"},
		{`nodePools: a: {rootVolume: sizeGiB: 30, kubelet: config: kubeReserved: "ephemeral-storage": "28Gi"}`, "error: …the volume has 30720Mi"},
		{`nodePools: a: {rootVolume: sizeGiB: 30, volumes: data: {sizeGiB: 100, mountPath: "/var/lib/kubelet"}, kubelet: config: kubeReserved: "ephemeral-storage": "40Gi"}`, ""},
		{`machines: kubelet: config: cpuManagerPolicy: "static"`, "error: …some CPU is reserved"},
		{`machines: kubelet: config: {cpuManagerPolicy: "static", reservedSystemCPUs: "0"}`, ""},
		{`machines: kubelet: config: {memoryManagerPolicy: "Static", kubeReserved: memory: "1Gi", reservedMemory: [{numaNode: 0, limits: memory: "1Gi"}]}`, "error: …(1024Mi)…(1124Mi)"},
		{`machines: kubelet: config: containerLogMaxSize: "1.5Gi"`, "error: …a whole quantity"},
		{`machines: kubelet: config: configMapAndSecretChangeDetectionStrategy: "watch"`, `error: …"Watch"`},
		{`machines: kubelet: config: syncFrequency: "-1s"`, "error: …above zero"},
		{`kubernetes: controllerManager: flags: "cloud-provider": "aws"`, `error: …takes "external"`},
		{`machines: kubelet: flags: "exit-on-lock-contention": "true"`, "error: …lock-file"},
		{`machines: kubelet: config: cgroupDriver: "cgroupfs"`, "error: machines.kubelet.config.cgroupDriver: containerd's cgroup driver is systemd"},
		{`machines: {kubelet: config: cgroupDriver: "cgroupfs", ` + runc + `SystemdCgroup: false}`, ""},
		{`machines: kubelet: {config: cpuManagerPolicy: "static", flags: "config-dir": "/etc/kubelet.d"}`, "warning: …unless some CPU is reserved"},
		{`machines: containerd: config: {imports: [], plugins: "io.containerd.cri.v1.runtime": containerd: default_runtime_name: "own"}`, "error: …an entry of this name"},
		{`machines: kubelet: {config: cpuManagerPolicy: "statik", flags: "config-dir": "/etc/kubelet.d"}`, "error: …statik"},
		{`machines: containerd: config: plugins: "io.containerd.cri.v1.runtime": containerd: default_runtime_name: "own"`, "error: …an entry of this name"},
		{`machines: containerd: config: {imports: ["/a.toml"], plugins: "io.containerd.cri.v1.runtime": containerd: default_runtime_name: "own"}`, "warning: …an entry of this name"},
		{`machines: {files: "/etc/containerd/conf.d/a.toml": contents: "a", containerd: config: plugins: "io.containerd.cri.v1.runtime": containerd: default_runtime_name: "own"}`,
			"warning: …an entry of this name"},
		{`machines: ` + runc + `SystemdCgroup: false`, "warning: …SystemdCgroup"},
		{`machines: ` + runc + `SystemdCgroup: "true"`, "error: …true or false"},
		{`machines: containerd: config: plugins: "io.containerd.grpc.v1.cri": sandbox_image: "pause"`, "warning: …ignores it"},
		{`machines: containerd: config: plugins: "io.containerd.cri.v1.images": registry: mirrors: "docker.io": endpoint: ["https://a.example.com"]`, "error: …use registryMirrors"},
		{`machines: containerd: config: disabled_plugins: ["io.containerd.grpc.v1.cri"]`, "error: …the kubelet needs"},
		{`kubernetes: kubeProxy: config: iptables: minSyncPeriod: "1m"`, "error: …(1m0s)…(30s)"},
		{`kubernetes: kubeProxy: config: {mode: "nftables", iptables: minSyncPeriod: "1m"}`, ""},
		{`kubernetes: audit: policy: rules: [{level: "Metadata"}, {level: "metadata"}]`, `error: kubernetes.audit.policy.rules[1].level: …"Metadata"`},
		{`kubernetes: audit: policy: omitStages: ["Panic"]`, "error: kubernetes.audit.policy: …without rules"},
		{`kubernetes: {audit: {}, apiServer: flags: "audit-log-format": "yaml"}`, `error: …"json" or "legacy"`},
		{`kubernetes: apiServer: flags: "enable-admission-plugins": "AlwaysPullImages"`, "warning: …without NodeRestriction"},
		{`kubernetes: apiServer: flags: "endpoint-reconciler-type": "leases"`, `error: …"lease"`},
		{`kubernetes: {oidc: {issuerURL: "https://a.example.com", clientID: "a"}, apiServer: flags: "authentication-config": "/etc/kubernetes/pki/a.yaml"}`, "error: …not both…kubernetes.oidc"},
		{`kubernetes: scheduler: flags: "leader-elect-renew-deadline": "20s"`, "error: …(15s)…(20s)"},
		{`network: {podCIDR: "100.64.0.0/25", nodePrefixLength: 28}`, "error: network.podCIDR: kubeadm takes"},
		{`kubernetes: kubeadm: imageRepository: "registry.example.com/k8s-"`, "error: kubernetes.kubeadm.imageRepository"},
		{`etcd: flags: "heartbeat-interval": "250"`, "error: …five times"},
		{`etcd: flags: {"heartbeat-interval": "250", "election-timeout": "2500"}`, ""},
	})
}

// On EKS the user's settings are laid over those of the image.
func TestNoDropinSettlesAConflictOfFlags(t *testing.T) {
	_, faults := clustertest.Compile(t, `name: "demo", region: "us-west-2", network: zones: ["us-west-2a", "us-west-2b"], `+selfManaged+`
		machines: kubelet: flags: {"image-gc-low-threshold": "90", "image-gc-high-threshold": "80", "config-dir": "/etc/kubelet.d"}`)
	if !strings.Contains(faults.String(), "error: machines.kubelet.flags.image-gc-low-threshold: the kubelet exits") {
		t.Error(faults)
	}
}

func TestImages(t *testing.T) {
	try(t, eks, []example{
		{`machines: kubelet: config: {cpuManagerPolicy: "static", enforceNodeAllocatable: ["pods", "kube-reserved"], systemCgroups: "/system", maxParallelImagePulls: 4}`, ""},
		{`machines: kubelet: config: {cpuManagerPolicy: "static", kubeReserved: cpu: "0"}`, "error: …some CPU is reserved"},
		{`machines: {kubelet: config: imageGCLowThresholdPercent: 90, files: "/etc/kubernetes/kubelet/config.json.d/50-gc.conf": contents: "{}"}`, "warning: …"},
		{`machines: kubelet: config: {reservedSystemCPUs: "0", systemReservedCgroup: ""}`, `error: …nodeadm sets kubeReservedCgroup to "/runtime"`},
		{`machines: kubelet: config: {reservedSystemCPUs: "0", systemReservedCgroup: "", kubeReservedCgroup: ""}`, ""},
		{`machines: kubelet: config: shutdownGracePeriodCriticalPods: "1m"`, ""},
		{`machines: kubelet: config: shutdownGracePeriod: "20s"`, `error: …nodeadm sets shutdownGracePeriodCriticalPods to "30s"`},
		{`machines: kubelet: config: {memoryManagerPolicy: "Static", reservedMemory: [{numaNode: 0, limits: memory: "674Mi"}]}`, ""},
		{`machines: kubelet: flags: cert_dir: "/tmp"`, "error: …nodeadm gives"},
		{`machines: containerd: config: plugins: "io.containerd.grpc.v1.cri": containerd: {default_runtime_name: "nvidia", discard_unpacked_layers: false}`, ""},
		{`machines: containerd: config: plugins: "io.containerd.grpc.v1.cri": registry: mirrors: "docker.io": endpoint: ["https://a.example.com"]`, "error: …use registryMirrors"},
	})
	try(t, eks+`, nodePools: a: os: "bottlerocket"`, []example{
		{`nodePools: a: kubelet: config: {cpuManagerPolicy: "static", reservedSystemCPUs: "0", shutdownGracePeriod: "20s"}`, ""},
		{`nodePools: a: kubelet: config: evictionSoft: "memory.available": "1Gi"`, "error: nodePools.a.kubelet.config.evictionSoft"},
		{`nodePools: a: {kubelet: config: evictionSoft: "memory.available": "1Gi", bottlerocket: kubernetes: "eviction-soft-grace-period": "memory.available": "1m"}`, ""},
		{`nodePools: a: bottlerocket: kubernetes: "kube-reserved": memory: "1 GB"`, "error: nodePools.a.bottlerocket.kubernetes.kube-reserved.memory: …a quantity"},
		{`nodePools: a: bottlerocket: kubernetes: "image-gc-high-threshold-percent": "60"`, "error: nodePools.a.bottlerocket.kubernetes.image-gc-high-threshold-percent"},
		{`nodePools: a: bottlerocket: kubernetes: "max-pods": "many"`, "error: …a whole number"},
		{`nodePools: a: bottlerocket: kubernetes: {"image-gc-high-threshold-percent": "60", "image-gc-low-threshold-percent": 50}`, ""},
	})
}
