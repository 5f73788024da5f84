package schedule

import (
	"cmp"
	"encoding/json"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// Pods are those of one workload.
type Pods struct {
	Name      string // for messages
	At        diag.Path
	Namespace string
	Labels    map[string]string
	Replicas  int // zero for a daemon
	Daemon    bool
	HostPorts []HostPort
	Rules
	// Early says that nothing adds nodes until these pods run.
	Early bool
	// Scales says that these pods start machines in the pools. Provisions says that they start machines of their own.
	Scales, Provisions bool
	// Consequence says what follows if the pods stay pending, if that is more than their own absence.
	Consequence string
}

// Rules is the part of a pod's spec that chooses its nodes. Charts spell it alike in their values.
type Rules struct {
	Tolerations  []toleration
	NodeSelector map[string]string
	Affinity     struct {
		NodeAffinity struct {
			RequiredDuringSchedulingIgnoredDuringExecution struct {
				NodeSelectorTerms []struct{ MatchExpressions []requirement }
			}
		}
	}
}

type toleration struct{ Key, Operator, Value, Effect string }

type requirement struct {
	Key, Operator string
	Values        []string
}

// ControllerKey is the key of the controllers' label and of their taint.
const ControllerKey = "node-role.kubernetes.io/control-plane"

// CriticalKey is that of the taint which keeps nodes for a cluster's own add-ons.
const CriticalKey = "CriticalAddonsOnly"

var (
	everything = toleration{Operator: "Exists"}
	critical   = toleration{Key: CriticalKey, Operator: "Exists"}
)

// chart is what a Helm chart, or the EKS add-on that is made from it, does unless its values say otherwise.
type chart struct {
	section     string // of the values, that holds the rules; empty for the top
	labels      map[string]string
	replicas    int
	tolerations []toleration
}

// charts is from each chart's values.yaml. kubeadm (phases/addons/dns) and EKS give CoreDNS the same tolerations.
var charts = map[string]chart{
	"coredns": {
		"", map[string]string{"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}, 2,
		[]toleration{critical, {Key: ControllerKey, Effect: "NoSchedule"}},
	},
	"aws-ebs-csi-driver": {"controller", map[string]string{"app": "ebs-csi-controller"}, 2, []toleration{critical, {Operator: "Exists", Effect: "NoExecute"}}},
	"aws-efs-csi-driver": {
		"controller", map[string]string{"app": "efs-csi-controller"}, 2,
		[]toleration{critical, {Key: "efs.csi.aws.com/agent-not-ready", Operator: "Exists"}},
	},
	"aws-load-balancer-controller": {replicas: 2},
	"cluster-autoscaler":           {labels: map[string]string{"app.kubernetes.io/name": "aws-cluster-autoscaler"}, replicas: 1},
	"karpenter":                    {replicas: 2, tolerations: []toleration{critical}},
	"metrics-server":               {replicas: 1},
}

// decode reads what it can: a value of another type is for its chart or the API server to refuse.
func decode(from, into any) {
	text, _ := json.Marshal(from)
	_ = json.Unmarshal(text, into)
}

// OfChart returns a release's pods. Of a chart that kac does not know, it assumes that they tolerate every taint.
func OfChart(name string, at diag.Path, namespace string, values spec.Document) (pods Pods, known bool) {
	c, known := charts[name]
	if !known {
		c = chart{replicas: 1, tolerations: []toleration{everything}}
	}
	var set struct {
		Rules
		Replicas, ReplicaCount *int
	}
	if c.section != "" {
		decode(values[c.section], &set)
	} else {
		decode(values, &set)
	}
	if set.Tolerations == nil {
		set.Tolerations = c.tolerations
	}
	return Pods{
		Name: name, At: at, Namespace: namespace, Replicas: *cmp.Or(set.ReplicaCount, set.Replicas, &c.replicas), Rules: set.Rules,
		Labels: spec.MapOver(c.labels, map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/instance": name}),
		Scales: name == "cluster-autoscaler", Provisions: name == "karpenter",
	}, known
}

// OfAddon is OfChart for one of EKS's add-ons, which tolerate CriticalAddonsOnly even where their charts do not
// ("Enable or disable built-in NodePools" in EKS's user guide says so of many).
func OfAddon(name string, at diag.Path, namespace string, configuration spec.Document) Pods {
	pods, _ := OfChart(name, at, namespace, configuration)
	if pods.Tolerations == nil {
		pods.Tolerations = []toleration{critical}
	}
	return pods
}

// CoreDNS returns the pods of the cluster's DNS. The autoscaler cannot find AWS without them.
func CoreDNS(at diag.Path, configuration spec.Document) Pods {
	pods, _ := OfChart("coredns", at, "kube-system", configuration)
	pods.Name, pods.Early, pods.Consequence = "CoreDNS", true, "no pod could resolve a name"
	return pods
}

// OfObject returns the pods of a manifest's object, if it has any that run from the start.
func OfObject(kind, namespace, name string, at diag.Path, object spec.Document) (Pods, bool) {
	if kind == "NodePool" {
		return Pods{Provisions: true}, true // Karpenter's, or Auto Mode's
	}
	if kind != "Deployment" && kind != "DaemonSet" && kind != "StatefulSet" && kind != "Job" {
		return Pods{}, false
	}
	var o struct {
		Spec struct {
			Replicas *int
			Template *struct {
				Metadata struct{ Labels map[string]string }
				Spec     podSpec
			}
		}
	}
	if decode(object, &o); o.Spec.Template == nil {
		return Pods{}, false
	}
	if kind == "DaemonSet" {
		o.Spec.Replicas = new(0)
	}
	return Pods{
		Name: "the " + kind + " " + name, At: at, Namespace: cmp.Or(namespace, "default"), Replicas: *cmp.Or(o.Spec.Replicas, new(1)),
		Labels: o.Spec.Template.Metadata.Labels, Rules: o.Spec.Template.Spec.Rules,
		Daemon: kind == "DaemonSet", HostPorts: o.Spec.Template.Spec.hostPorts(),
	}, true
}
