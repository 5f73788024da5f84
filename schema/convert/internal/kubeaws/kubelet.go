package kubeaws

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// lastingFlags are the tuning flags that `kubelet --help` of 1.34 still lists. A kubelet exits on a flag that it does not know.
const lastingFlags = `allowed-unsafe-sysctls cgroups-per-qos container-log-max-files container-log-max-size cpu-cfs-quota cpu-cfs-quota-period cpu-manager-policy
cpu-manager-reconcile-period enforce-node-allocatable event-burst event-qps eviction-hard eviction-max-pod-grace-period eviction-minimum-reclaim
eviction-pressure-transition-period eviction-soft eviction-soft-grace-period fail-swap-on file-check-frequency hairpin-mode housekeeping-interval
image-gc-high-threshold image-gc-low-threshold kube-api-burst kube-api-qps kube-reserved kube-reserved-cgroup max-open-files max-pods
minimum-image-ttl-duration node-status-update-frequency oom-score-adj pod-max-pids pods-per-core protect-kernel-defaults read-only-port registry-burst
registry-qps resolv-conf runtime-request-timeout serialize-image-pulls sync-frequency system-reserved system-reserved-cgroup tls-cipher-suites
tls-min-version topology-manager-policy v volume-stats-agg-period`

func (c *converter) kubelet(kubelet *draft.Value, n *source.Node) {
	kubelet.At("config", "nodeStatusUpdateFrequency").Text(n.Get("nodeStatusUpdateFrequency"))
	dropFeatureGates(n.Get("featureGates"))
	options := n.Get("kubeletOpts")
	words := strings.Fields(options.Verbatim())
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			i++
			value = words[i]
		}
		if !slices.Contains(strings.Fields(lastingFlags), name) {
			options.Warnf("--%s is left out: the kubelet no longer has it, or it is no setting to carry to a new cluster", name).WithHint("see kubelet.config")
			continue
		}
		draft.Set(kubelet.At("flags", name), cmp.Or(strings.Trim(value, `"'`), "true"), options).Optional()
	}
	if n != c.experimental {
		reservations(kubelet, n.Get("kubelet"))
	}
}

// dropFeatureGates carries none: a component refuses to start with a gate that it no longer knows.
func dropFeatureGates(n *source.Node) {
	n.Drop("the feature gates of Kubernetes 1.16 and older are gone, and an unknown gate stops the component; set current ones in kubernetes.featureGates")
}

// reservations reads lists such as "cpu=100m,memory=100Mi".
func reservations(kubelet *draft.Value, n *source.Node) {
	for _, key := range []string{"kubeReserved", "systemReserved"} {
		list := n.Get(key)
		for pair := range strings.FieldsFuncSeq(list.Text(), func(r rune) bool { return r == ',' || r == ' ' }) {
			resource, amount, _ := strings.Cut(pair, "=")
			if resource == "" || amount == "" {
				list.Errorf("%q is not a pair such as cpu=100m", pair)
			}
			draft.Set(kubelet.At("config", key, resource), amount, list)
		}
	}
}
