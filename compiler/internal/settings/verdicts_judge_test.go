//go:build judges

package settings

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// mixesPerTheme is how many random mixes are drawn from each group of related settings in testdata/themes.txt.
const mixesPerTheme = 150

// trial is what a user writes for one program.
type trial struct {
	Flags  map[string]string `json:",omitempty"`
	Gates  map[string]bool   `json:",omitempty"`
	Config spec.Document     `json:",omitempty"`
}

// set takes "--flag", "+Gate", or a field's path with slashes.
func (t *trial) set(name string, value any) {
	switch name[0] {
	case '-':
		t.Flags = spec.MapOver(map[string]string{name[2:]: fmt.Sprint(value)}, t.Flags)
	case '+':
		t.Gates = spec.MapOver(map[string]bool{name[1:]: value.(bool)}, t.Gates)
	default:
		for _, key := range slices.Backward(strings.Split(name, "/")) {
			value = spec.Document{key: value}
		}
		t.Config = spec.DocumentOver(value.(spec.Document), t.Config)
	}
}

func (t trial) args(given map[string]string) (args []string) {
	flags := spec.MapOver(t.Flags, given)
	for _, name := range sorted.Keys(flags) {
		args = append(args, "--"+name+"="+flags[name])
	}
	return args
}

func (t trial) document(apiVersion, kind string, given spec.Document) string {
	config := spec.DocumentOver(given, spec.Document{"apiVersion": apiVersion, "kind": kind})
	if t.Gates != nil {
		config["featureGates"] = spec.DocumentOf(t.Gates)
	}
	return string(must(json.Marshal(spec.DocumentOver(t.Config, config))))
}

// subject is a program whose verdicts are compared.
type subject struct {
	product string
	// flags and fields are the groups of the table whose every name is tried with the values of its type.
	// Those of fields map to where the group stands in the config.
	flags  string
	fields map[string]string
	// unjudged are names that kac refuses by itself, or whose fault shows only in a step that needs a machine.
	unjudged string
	kac      func(*diag.List, spec.Version, trial)
	question func(spec.Version, trial) question
}

func anywhere(fields ...string) diag.Path { return append(diag.Path{"cluster"}, fields...) }

func componentSubject(command, unjudged string, given map[string]string, field func(*spec.Kubernetes) *spec.Component) subject {
	return subject{
		product: "kubernetes", flags: command, unjudged: "help version feature-gates allow-metric-labels-manifest " + unjudged,
		kac: func(report *diag.List, version spec.Version, t trial) {
			k := spec.Kubernetes{Version: version, Components: spec.Components{FeatureGates: t.Gates}}
			field(&k).Flags = t.Flags
			CheckControlPlane(report, k, anywhere)
		},
		question: func(_ spec.Version, t trial) question {
			args := t.args(given)
			// kubeadm leaves its modes out for a config file.
			if t.Flags["authorization-config"] != "" && t.Flags["authorization-mode"] == "" {
				args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--authorization-mode=Node,RBAC" })
			}
			var gates []string
			for name, on := range t.Gates {
				gates = append(gates, fmt.Sprintf("%s=%t", name, on))
			}
			return question{Program: command, Args: append(args, "--feature-gates="+strings.Join(gates, ","))}
		},
	}
}

var subjects = map[string]subject{
	"kube-apiserver": componentSubject("kube-apiserver",
		"advertise-address secure-port etcd-servers service-cluster-ip-range service-account-issuer service-account-signing-key-file tls-cert-file "+
			"tls-private-key-file encryption-provider-config authorization-config endpoint-reconciler-type oidc-issuer-url service-account-signing-endpoint",
		map[string]string{
			"advertise-address": "10.0.0.4", "etcd-servers": "https://10.0.0.5:2379", "service-cluster-ip-range": "10.96.0.0/16",
			"service-account-issuer": "https://issuer.invalid", "service-account-key-file": "sa.key", "service-account-signing-key-file": "sa.key",
			"tls-cert-file": "server.crt", "tls-private-key-file": "server.key", "encryption-provider-config": "encryption.json",
			"authorization-mode": "Node,RBAC", "enable-admission-plugins": "NodeRestriction",
		}, func(k *spec.Kubernetes) *spec.Component { return &k.APIServer }),
	"kube-controller-manager": componentSubject("kube-controller-manager", "service-cluster-ip-range cluster-signing-cert-file cluster-signing-key-file",
		map[string]string{"cluster-signing-cert-file": "ca.crt", "cluster-signing-key-file": "ca.key"},
		func(k *spec.Kubernetes) *spec.Component { return &k.ControllerManager }),
	"kube-scheduler": componentSubject("kube-scheduler", "", nil, func(k *spec.Kubernetes) *spec.Component { return &k.Scheduler }),
	"kubelet": {
		product: "kubernetes", flags: "kubelet", fields: map[string]string{"KubeletConfiguration": ""},
		unjudged: "version feature-gates node-labels register-with-taints registerWithTaints apiVersion kind cgroup-driver cgroupDriver sync-frequency syncFrequency " +
			"cloud-provider config-dir exit-on-lock-contention configMapAndSecretChangeDetectionStrategy fail-cgroupv1 failCgroupV1 singleProcessOOMKill",
		kac: func(report *diag.List, version spec.Version, t trial) {
			CheckNode(report, Node{Version: version, Kubelet: spec.Kubelet{Flags: t.Flags, Config: t.Config, FeatureGates: t.Gates}, At: anywhere, InstanceTypes: []string{"m6i.xlarge"}})
		},
		question: func(_ spec.Version, t trial) question {
			return question{"kubelet", t.args(nil), t.document("kubelet.config.k8s.io/v1beta1", "KubeletConfiguration", spec.Document{"failCgroupV1": false})}
		},
	},
	"kube-proxy": {
		product: "kubernetes", fields: map[string]string{"KubeProxyConfiguration": ""}, unjudged: "apiVersion kind clusterCIDR",
		kac: func(report *diag.List, version spec.Version, t trial) {
			CheckControlPlane(report, spec.Kubernetes{Version: version, Components: spec.Components{FeatureGates: t.Gates, KubeProxy: spec.KubeProxy{Config: t.Config}}}, anywhere)
		},
		question: func(_ spec.Version, t trial) question {
			return question{Program: "kube-proxy", Config: t.document("kubeproxy.config.k8s.io/v1alpha1", "KubeProxyConfiguration", nil)}
		},
	},
	"audit": {
		product: "kubernetes",
		kac: func(report *diag.List, version spec.Version, t trial) {
			CheckControlPlane(report, spec.Kubernetes{Version: version, Audit: &spec.Audit{Policy: t.Config}}, anywhere)
		},
		question: func(_ spec.Version, t trial) question {
			return question{Program: "audit", Config: t.document("audit.k8s.io/v1", "Policy", nil)}
		},
	},
	"etcd": {
		product: "etcd", flags: "etcd",
		unjudged: "version name config-file discovery discovery-srv initial-cluster initial-cluster-state " +
			"listen-client-urls advertise-client-urls listen-peer-urls initial-advertise-peer-urls",
		kac: func(report *diag.List, version spec.Version, t trial) {
			CheckEtcd(report, string(version), t.Flags, anywhere)
		},
		question: func(_ spec.Version, t trial) question {
			return question{Program: "etcd", Args: t.args(map[string]string{"name": "a", "initial-cluster": "a=https://10.0.0.5:2380"})}
		},
	},
	"containerd": {
		product: "containerd", unjudged: "version imports",
		fields: map[string]string{"containerd": "", "images": "plugins/" + imagesPlugin + "/", "runtime": "plugins/" + runtimePlugin + "/", "cri": "plugins/" + criPlugin + "/",
			"runc": "plugins/" + runtimePlugin + "/containerd/runtimes/runc/options/"},
		kac: func(report *diag.List, version spec.Version, t trial) {
			CheckNode(report, Node{Version: spec.DefaultVersion, ContainerdVersion: string(version), Containerd: t.Config, At: anywhere})
		},
		question: func(_ spec.Version, t trial) question {
			given := trial{Config: spec.Document{"version": 3}}
			given.set("plugins/"+imagesPlugin+"/registry/config_path", "/etc/containerd/certs.d")
			given.set("plugins/"+runtimePlugin+"/containerd/runtimes/runc", spec.Document{"runtime_type": runcShim, "options": spec.Document{"SystemdCgroup": true}})
			var text strings.Builder
			must(0, toml.NewEncoder(&text).SetMarshalJSONNumbers(true).Encode(spec.DocumentOver(t.Config, given.Config)))
			return question{Program: "containerd", Config: text.String()}
		},
	},
}

func decodeAll(text string) (values []any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var value any
		must(0, decoder.Decode(&value))
		values = append(values, value)
	}
	return values
}

// singles tries every name by itself, with values at the edges of its type, and with some of other types.
func (s subject) singles(r release) (trials []trial) {
	try := func(name, values string) {
		for _, value := range decodeAll(values) {
			var t trial
			t.set(name, value)
			trials = append(trials, t)
		}
	}
	judged := func(name string) bool { return !slices.Contains(strings.Fields(s.unjudged), name) }
	const numbers, durations = `-2 0 1 7 100000 4294967296 1.5 "seven"`, `"-1s" "0s" "1ms" "20s" "3h" "20" 20`
	if s.flags != "" {
		for _, name := range slices.DeleteFunc(r.below(s.flags), func(name string) bool { return !judged(name) }) {
			switch kind := r.facts(s.flags + "." + name)[0]; {
			case kind == "bool":
				try("--"+name, `"true" "0" "yes"`)
			case kind == "duration":
				try("--"+name, durations)
			case strings.Contains(kind, "int"), strings.Contains(kind, "float"):
				try("--"+name, numbers)
			default:
				try("--"+name, `"" "word" "a=b" "7"`)
			}
			try("--"+name+"x", `"1"`)
		}
	}
	var walk func(field, path string)
	walk = func(field, path string) {
		for _, name := range slices.DeleteFunc(r.below(field), func(name string) bool { return !judged(name) }) {
			switch kind := r.facts(field + "." + name)[0]; {
			case kind == "struct":
				walk(field+"."+name, path+name+"/")
			case kind == "duration":
				try(path+name, durations)
			case strings.Contains(kind, "int"), strings.Contains(kind, "float"):
				try(path+name, numbers)
			case kind == "list" && s.product == "containerd":
				// It skips an empty table in the place of some lists and not of others, so kac only warns of that.
				try(path+name, `true "word" [] ["word"] [7]`)
			case kind != "any":
				try(path+name, `true false "" "word" 7 [] ["word"] {}`)
			}
		}
	}
	for _, group := range sorted.Keys(s.fields) {
		walk(group, s.fields[group])
	}
	if s.flags == "kubelet" || s.flags == "kube-scheduler" {
		for _, name := range r.names.Keys() {
			if gate, is := strings.CutPrefix(name, "gate."); is {
				try("+"+gate, `true false`)
			}
		}
	}
	return trials
}

// mixes reads the themes of a program, and tries each value alone, and then seeded mixes of them.
func mixes(program string) (trials []trial) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, theme := range strings.Split(string(must(os.ReadFile("testdata/themes.txt"))), "\n\n")[1:] {
		lines := strings.Split(strings.TrimSpace(theme), "\n")
		if !slices.Contains(strings.Fields(lines[0]), program) {
			continue
		}
		names, values := []string{}, [][]any{}
		for _, line := range lines[1:] {
			name, list, _ := strings.Cut(line, " ")
			name = strings.NewReplacer("IMAGES", "plugins/"+imagesPlugin, "RUNTIME", "plugins/"+runtimePlugin).Replace(name)
			names, values = append(names, name), append(values, decodeAll(list))
			for _, value := range decodeAll(list) {
				var t trial
				t.set(name, value)
				trials = append(trials, t)
			}
		}
		for range mixesPerTheme {
			var t trial
			for _, i := range random.Perm(len(names))[:min(len(names), 2+random.IntN(3))] {
				// The sound values come first in a line, and are drawn more often, so that one fault seldom hides another.
				t.set(names[i], values[i][min(random.IntN(len(values[i])), random.IntN(len(values[i])))])
			}
			trials = append(trials, t)
		}
	}
	return trials
}

// TestJudgeVerdicts requires kac to refuse just what the programs' own code does.
func TestJudgeVerdicts(t *testing.T) {
	eachUpstream(t, func(t *testing.T, u upstream) {
		r := kubernetes(u.version)
		switch u.product {
		case "etcd":
			r.names = etcdTable
		case "containerd":
			r.names = containerdTable
		}
		for _, name := range sorted.Keys(subjects) {
			if s := subjects[name]; s.product == u.product && !u.gatesOnly {
				t.Run(name, func(t *testing.T) { s.compare(t, u, append(s.singles(r), mixes(name)...)) })
			}
		}
	})
}

func (s subject) compare(t *testing.T, u upstream, trials []trial) {
	var questions []question
	for _, trial := range trials {
		questions = append(questions, s.question(u.version, trial))
	}
	refused := 0
	for i, exit := range u.ask(t, questions) {
		var report diag.List
		s.kac(&report, u.version, trials[i])
		report = slices.DeleteFunc(report, func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
		switch written := must(json.Marshal(trials[i])); {
		case exit != "" && len(report) == 0:
			t.Errorf("a miss: %s: %.200s", written, exit)
		case exit == "" && len(report) > 0:
			t.Errorf("a false refusal: %s: %s", written, report[0].Message)
		case exit != "":
			refused++
		}
	}
	t.Logf("%d configs, of which both refuse %d", len(trials), refused)
	if refused < len(trials)/10 || refused > len(trials)*9/10 {
		t.Error("the verdicts are too one-sided to show much")
	}
}
