package settings

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// Node is what the kubelet and containerd of one role are given, and what they run on.
type Node struct {
	Version    spec.Version
	Kubelet    spec.Kubelet
	Containerd spec.Document
	At         Place // of the role's fields
	Image      Image

	// Gates are those of the whole cluster, which the kubelet's own are laid over.
	Gates   map[string]bool
	GatesAt Place

	// Files are the paths of the role's own, some of which may be drop-ins.
	Files []string
	// ContainerdVersion is empty where the image decides it.
	ContainerdVersion string
	// InstanceTypes is empty for existing hosts.
	InstanceTypes []string
	// KubeletDiskGiB is the size of the volume that holds the kubelet's folder, or zero if that is not known.
	KubeletDiskGiB int
}

// NodeOf describes a role whose machines kac starts.
func NodeOf(r *role.Role, image Image) Node {
	n := Node{Version: r.Version, Kubelet: r.Kubelet, Containerd: r.Containerd.Config, At: r.At, Image: image, InstanceTypes: r.InstanceTypes}
	if len(n.InstanceTypes) == 0 {
		n.InstanceTypes = []string{r.InstanceType}
	}
	n.Files = sorted.Keys(r.Files)
	folder, mount := cmp.Or(r.Kubelet.Flags["root-dir"], "/var/lib/kubelet"), ""
	n.KubeletDiskGiB = r.RootVolume.SizeGiB
	consider := func(at string, sizeGiB int) {
		if software.Within(folder, at) && len(at) > len(mount) {
			mount, n.KubeletDiskGiB = at, sizeGiB
		}
	}
	for _, volume := range r.Volumes {
		consider(volume.MountPath, volume.SizeGiB)
	}
	if r.InstanceStorage != nil {
		consider(r.InstanceStorage.MountPath, 0)
	}
	return n
}

func (n Node) hasFile(pattern string) bool {
	return slices.ContainsFunc(n.Files, func(name string) bool {
		matches, _ := path.Match(pattern, name) // The patterns are constants.
		return matches
	})
}

// CheckNode reports what would stop a role's kubelet or containerd.
func CheckNode(report *diag.List, n Node) {
	k := kubelet{newProgram(report, "the kubelet", kubernetes(n.Version)), n}
	k.setting = config{program: k.program, at: n.At.Below("kubelet", "config")}.read("KubeletConfiguration", n.Kubelet.Config, n.Image.kubeletConfig(n))
	k.readFlags("kubelet", n.Kubelet.Flags, n.At.Below("kubelet", "flags"))
	k.checkOwnFlags()
	k.hasDropins = n.Kubelet.Flags["config-dir"] != "" || n.Image == AmazonLinux && n.hasFile("/etc/kubernetes/kubelet/config.json.d/*.conf") // nodeadm's folder
	// Most roles have only the flag of the cloud controller, and need none of the rules below.
	setsField := func(flag string) bool { return k.release.facts("kubelet."+FlagName(flag)).value("field") != "" }
	if len(n.Kubelet.Config)+len(n.Kubelet.FeatureGates)+len(n.Gates)+len(n.Containerd) == 0 && !slices.ContainsFunc(sorted.Keys(n.Kubelet.Flags), setsField) {
		return
	}
	k.addGates(n.Gates, n.GatesAt)
	k.addGates(n.Kubelet.FeatureGates, n.At.Below("kubelet", "featureGates"))
	for _, gate := range k.get("featureGates").all() {
		k.addGate(gate)
	}
	k.checkGates()

	k.checkNumbers()
	k.checkChoices()
	k.checkGatedFields()
	k.checkImages()
	k.checkShutdown()
	k.checkCgroups()
	k.checkEviction()
	k.checkReservations()
	k.checkManagers()
	// The kubelet's flags put their defaults over these two fields.
	for _, format := range k.get("logging.options").all() {
		if split := format.get("splitStream"); split.on(false) && !split.isFlag() {
			k.warn(conflict{split}, "the kubelet ignores this field, and reads only the flag --log-%s-split-stream", format.key)
			split.malformed = true
		}
	}
	k.checkLoggingConfig()
	k.checkDriver(checkContainerd(report, n))
}

// kubelet's rules follow pkg/kubelet/apis/config/validation of k8s.io/kubernetes, and its defaults are those of
// pkg/kubelet/apis/config/v1beta1, unless a comment names another source.
type kubelet struct {
	*program
	node Node
}

// checkOwnFlags is for flags that have no field. It follows cmd/kubelet/app/server.go and pkg/kubelet/kubelet.go.
func (k kubelet) checkOwnFlags() {
	k.want(oneOf("external").orEmpty(), "cloud-provider")
	if exit := k.get("exit-on-lock-contention"); exit.on(false) {
		k.needs(exit, "lock-file")
	}
}

func (k kubelet) checkNumbers() {
	k.want(atLeast(0), "eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS", "maxOpenFiles", "maxPods", "podsPerCore", "registryBurst", "registryPullQPS")
	k.want(atLeast(1), "nodeLeaseDurationSeconds", "maxParallelImagePulls", "containerLogMaxWorkers")
	k.want(atLeast(2), "containerLogMaxFiles")
	k.want(atLeast(-1), "nodeStatusMaxImages")
	k.want(between(1, mostPort), "port")
	k.want(between(0, mostPort), "healthzPort", "readOnlyPort")
	k.want(between(0, 100), "imageGCHighThresholdPercent", "imageGCLowThresholdPercent")
	k.want(between(0, 31), "iptablesDropBit", "iptablesMasqueradeBit")
	k.want(between(-1000, 1000), "oomScoreAdj")
	k.want(between(0, 1e6), "tracing.samplingRatePerMillion")
	k.want(number("a number above 0, up to 1", func(n float64) bool { return n > 0 && n <= 1 }), "memoryThrottlingFactor")
	k.want(number("a multiple of 65536 below 2^32", func(n float64) bool { return n > 0 && n < 1<<32 && int64(n)%65536 == 0 }), "userNamespaces.idsPerPod")
	k.want(lasting(3*time.Second), "containerLogMonitorInterval")
	k.want(durationBetween(time.Millisecond, time.Second), "cpuCFSQuotaPeriod")
	k.want(durationBetween(time.Second, 5*time.Minute), "crashLoopBackOff.maxContainerRestartPeriod")
	k.want(positiveDuration(), "syncFrequency") // pkg/kubelet/kubelet.go
	// pkg/kubelet/logs/container_log_manager.go
	k.want(quantityThat(`a whole quantity such as "1536Mi"`, func(q quantity) bool { return q.plain }), "containerLogMaxSize")
}

func durationBetween(least, most time.Duration) form {
	return duration("a duration from "+least.String()+" to "+most.String(), func(d time.Duration) bool { return least <= d && d <= most })
}

func (k kubelet) checkChoices() {
	k.want(oneOf("promiscuous-bridge", "hairpin-veth", "none"), "hairpinMode")
	k.want(oneOf("NoSwap", "LimitedSwap"), "memorySwap.swapBehavior")
	k.want(oneOf("None", "TieredReservation"), "memoryReservationPolicy")
	k.want(oneOf("false"), "runOnce")
	k.want(previousMinor(k.release), "showHiddenMetricsForVersion")
	k.want(someText(), "containerRuntimeEndpoint")
	k.want(formOf("a path of ASCII letters in its simplest form", func(s string) bool {
		return (!path.IsAbs(s) || path.Clean(s) == s) && !strings.ContainsFunc(s, func(r rune) bool { return r > 127 })
	}), "podLogsDir")
	k.want(formOf("host:port, or a dns, unix or unix-abstract URL", isTracingEndpoint), "tracing.endpoint")

	// cmd/kubelet/app
	k.want(oneOf("Webhook", "AlwaysAllow"), "authorization.mode")
	k.want(cipherSuite(), "tlsCipherSuites")
	k.want(tlsVersion(), "tlsMinVersion")
	// pkg/kubelet/kubelet.go
	k.want(oneOf("Watch", "Cache", "Get"), "configMapAndSecretChangeDetectionStrategy")
	for _, server := range k.get("clusterDNS").all() {
		if !isAddress(server.or("::")) {
			k.warn(conflict{server}, "the kubelet leaves out a DNS server that is not an IP address")
		}
	}
	// pkg/kubelet/sysctl/allowlist.go
	k.want(namespacedSysctl(`\*?`), "allowedUnsafeSysctls")
	k.wantKeys(namespacedSysctl(""), "defaultPodSysctls")
}

// isTracingEndpoint follows k8s.io/component-base, tracing/api/v1/config.go.
func isTracingEndpoint(endpoint string) bool {
	if !strings.Contains(endpoint, "//") {
		endpoint = "dns://" + endpoint
	}
	u, err := url.Parse(endpoint)
	return err == nil && slices.Contains([]string{"dns", "unix", "unix-abstract"}, u.Scheme)
}

// namespacedSysctl follows k8s.io/component-helpers, node/util/sysctl/namespace.go.
func namespacedSysctl(wildcard string) form {
	const segment = `[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?`
	last := segment
	if wildcard != "" {
		last += `|(?:[a-z0-9][-_a-z0-9]*)?\*`
	}
	return matching("a sysctl that a pod has to itself: net.*, fs.mqueue.*, kernel.sem, kernel.shm* or kernel.msg*",
		`kernel[./](?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)`+wildcard+`|(?:net|fs[./]mqueue)[./](?:`+segment+`[./])*(?:`+last+`)`)
}

func (k kubelet) checkGatedFields() {
	k.behind("KubeletCrashLoopBackOffMax", k.get("crashLoopBackOff.maxContainerRestartPeriod"))
	k.behind("KubeletEnsureSecretPulledImages", k.get("imagePullCredentialsVerificationPolicy"), k.get("preloadedImagesVerificationAllowlist"))
	k.behind("NodeSwap", k.get("memorySwap.swapBehavior"))
	k.behind("DefaultPodSysctls", k.get("defaultPodSysctls"))
	if s := k.get("cpuCFSQuotaPeriod"); s.duration(100*time.Millisecond) != 100*time.Millisecond {
		k.behind("CustomCPUCFSQuotaPeriod", s)
	}
	if s := k.get("serverTLSBootstrap"); s.on(false) {
		k.behind("RotateKubeletServerCertificate", s)
	}
	if s := k.get("memoryReservationPolicy"); s.or("None") != "None" {
		k.behind("MemoryQoS", s)
	}
	if s := k.get("memoryThrottlingFactor"); s.number(0.9) != 0.9 && k.release.minor() >= 37 {
		k.behind("MemoryQoS", s)
	}
	if query, handler := k.get("enableSystemLogQuery"), k.get("enableSystemLogHandler"); query.on(false) {
		k.behind("NodeLogQuery", query)
		if !handler.on(true) {
			k.refuse(conflict{query, handler}, "the kubelet exits on enableSystemLogQuery without enableSystemLogHandler")
		}
	}
}

func (k kubelet) checkImages() {
	low, high := k.get("imageGCLowThresholdPercent"), k.get("imageGCHighThresholdPercent")
	if low.number(80) >= high.number(85) {
		k.refuse(conflict{low, high}, "the kubelet exits unless imageGCLowThresholdPercent (%v) is below imageGCHighThresholdPercent (%v)", low.number(80), high.number(85))
	}

	k.want(lasting(0), "imageMaximumGCAge")
	if k.release.minor() >= 36 {
		k.want(lasting(0), "imageMinimumGCAge")
	}
	youngest, oldest := k.get("imageMinimumGCAge"), k.get("imageMaximumGCAge")
	k.behind("ImageMaximumGCAge", oldest)
	if most, least := oldest.duration(0), youngest.duration(2*time.Minute); most > 0 && most <= least {
		k.refuse(conflict{oldest, youngest}, "the kubelet exits unless imageMaximumGCAge (%v) is above imageMinimumGCAge (%v)", most, least)
	}

	if parallel, serial := k.get("maxParallelImagePulls"), k.get("serializeImagePulls"); parallel.number(1) > 1 && serial.on(false) {
		k.refuse(conflict{parallel, serial}, "the kubelet exits on several pulls at once unless serializeImagePulls is false")
	}

	policy, allowed := k.get("imagePullCredentialsVerificationPolicy"), k.get("preloadedImagesVerificationAllowlist")
	k.check(oneOf("NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify"), policy)
	// pkg/kubelet/images/pullmanager/image_pull_policies.go
	k.check(matching(`an image without a tag or a digest, or a prefix that ends in "/*"`, `[^*\s][^*]*/\*|(?:[^*\s/@]+/)*[^*\s/@:]+`), allowed.all()...)
	if allowed.filled() && policy.or("") != "NeverVerifyAllowlistedImages" {
		k.refuse(conflict{allowed, policy}, "the kubelet exits on this list unless imagePullCredentialsVerificationPolicy is NeverVerifyAllowlistedImages")
	}
}

func (k kubelet) checkShutdown() {
	whole, critical, byPriority := k.get("shutdownGracePeriod"), k.get("shutdownGracePeriodCriticalPods"), k.get("shutdownGracePeriodByPodPriority")
	k.behind("GracefulNodeShutdownBasedOnPodPriority", byPriority)
	if on, _ := k.gate("GracefulNodeShutdown"); on {
		k.check(lasting(time.Second), whole, critical)
		if critical.duration(0) > whole.duration(0) {
			k.explainImage(k.refuse(conflict{critical, whole}, "the kubelet exits if shutdownGracePeriodCriticalPods (%v) is longer than shutdownGracePeriod (%v), which it is a part of",
				critical.duration(0), whole.duration(0)), critical, whole)
		}
	}
	for _, period := range []*setting{whole, critical} {
		if period.duration(0) > 0 {
			k.behind("GracefulNodeShutdown", period)
			k.explainImage(k.excludes(byPriority, period), period)
		}
	}
}

func (k kubelet) checkCgroups() {
	k.needs(k.get("systemCgroups"), "cgroupRoot")
	for _, cgroup := range []*setting{k.get("kubeReservedCgroup"), k.get("systemReservedCgroup")} {
		k.explainImage(k.excludes(k.get("reservedSystemCPUs"), cgroup), cgroup)
	}

	enforced, perQOS := k.get("enforceNodeAllocatable"), k.get("cgroupsPerQOS")
	k.check(oneOf("pods", "kube-reserved", "kube-reserved-compressible", "system-reserved", "system-reserved-compressible", "none"), enforced.all()...)
	k.distinct(enforced)
	if none := enforced.element("none"); none != nil && len(enforced.parts) > 1 {
		k.refuse(conflict{none}, "the kubelet takes none only by itself")
	} else if none == nil && !perQOS.on(true) && (enforced == nil || enforced.filled()) {
		k.refuse(conflict{perQOS, enforced}, "the kubelet exits without cgroupsPerQOS unless enforceNodeAllocatable is empty")
	}
	for _, owner := range []string{"kube", "system"} {
		all, compressible := enforced.element(owner+"-reserved"), enforced.element(owner+"-reserved-compressible")
		k.needs(all, owner+"ReservedCgroup")
		k.needs(compressible, owner+"ReservedCgroup")
		if all != nil && compressible != nil {
			k.refuse(conflict{compressible, all}, "the kubelet takes %s or %s, not both", all.text, compressible.text)
		}
	}
}

// checkDriver follows getCgroupDriverFromCRI in cmd/kubelet/app/server.go: the kubelet asks containerd for the driver.
func (k kubelet) checkDriver(systemd *setting) {
	driver := k.get("cgroupDriver")
	k.check(oneOf("systemd", "cgroupfs"), driver)
	if systemd == nil {
		return
	}
	shared := "cgroupfs"
	if systemd.on(true) {
		shared = "systemd"
	}
	if driver != nil && driver.text != shared {
		k.refuse(conflict{driver, systemd}, "containerd's cgroup driver is %s, and the kubelet cannot have another", shared).
			WithHint("leave cgroupDriver out, or make SystemdCgroup in containerd.config agree")
	} else if driver == nil && shared != "systemd" {
		k.warn(conflict{systemd}, "without SystemdCgroup: true, containerd and the kubelet manage cgroups behind systemd's back")
	}
}
