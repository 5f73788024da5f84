package diff

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

const (
	kubeadmConfig  = "/etc/kac/kubeadm.yaml"
	nodeConfigType = "application/node.eks.aws"
)

func (s *survey) addConfigs() {
	for _, file := range sorted.Keys(s.cluster.files) {
		if isConfig(file) {
			s.addContents(stem(file), s.cluster.contentsOf(file))
		}
	}
}

// addContents surveys what a role's machines are given, by a config or in their user data.
func (s *survey) addContents(role string, config contents) {
	h := s.holder(role)
	for name, text := range config {
		if !strings.Contains(name, "known_hosts") {
			h.addLogins(text)
		}
	}
	for _, program := range []string{"kubelet", "etcd"} {
		h.addFlags(program, flagsIn(strings.Split(config["/etc/kac/"+program+".flags"], "\n")))
	}
	for _, kubelet := range documents(config["/etc/kac/kubelet.yaml"]) {
		h.addKubeletConfig(kubelet)
	}
	for _, node := range documents(config[nodeConfigType]) {
		h.addKubeletConfig(at(node, "spec", "kubelet", "config"))
		h.addFlags("kubelet", flagsIn(texts(at(node, "spec", "kubelet", "flags"))))
	}
	var bottlerocket object
	if toml.Unmarshal([]byte(config[wholeText]), &bottlerocket) == nil {
		h.addBottlerocket(bottlerocket["settings"])
	}
	for _, document := range documents(config[kubeadmConfig]) {
		if document["kind"] == "ClusterConfiguration" {
			s.addControlPlane(h, document, config)
		}
	}
}

var (
	sshKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`((?:ssh|ecdsa|sk)-[a-z0-9@.-]+) (AAAA[A-Za-z0-9+/=]*)( [^"\\\n]*)?`)
	})
	passwordHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"passwordHash": "([^"]+)"`) })
)

// addLogins reads text, so that it finds keys in users' own files and Butane configs too.
func (h *holder) addLogins(text string) {
	if strings.Contains(text, " AAAA") {
		for _, key := range sshKey().FindAllStringSubmatch(text, -1) {
			h.openTo(hazard.LoginAdded, key[2], 0, fmt.Sprintf("accepts the SSH key %s ...%s%s", key[1], key[2][max(0, len(key[2])-8):], key[3]))
		}
	}
	for _, hash := range passwordHash().FindAllStringSubmatch(text, -1) {
		h.openTo(hazard.LoginAdded, hash[1], 0, "accepts a new password")
	}
}

func (h *holder) addBottlerocket(settings any) {
	containers, _ := at(settings, "host-containers").(object)
	for name, container := range containers {
		if isTrue(at(container, "enabled")) {
			h.open(hazard.LoginAdded, "runs the host container "+name)
		}
		data, _ := base64.StdEncoding.DecodeString(textAt(container, "user-data")) // What does not decode holds no key.
		h.addLogins(string(data))
	}
	h.addFlags("kubelet", map[string]string{"allowed-unsafe-sysctls": strings.Join(texts(at(settings, "kubernetes", "allowed-unsafe-sysctls")), ",")})
}

// addKubeletConfig reads the fields as the flags that mean the same, so that moving a setting between them is no change.
func (h *holder) addKubeletConfig(config any) {
	flags := map[string]string{}
	for flag, path := range map[string][]string{
		"anonymous-auth": {"authentication", "anonymous", "enabled"}, "authorization-mode": {"authorization", "mode"},
		"read-only-port": {"readOnlyPort"}, "allowed-unsafe-sysctls": {"allowedUnsafeSysctls"},
	} {
		flags[flag] = strings.Join(texts(at(config, path...)), ",")
	}
	h.addFlags("kubelet", flags)
}

func flagsIn(arguments []string) map[string]string {
	flags := map[string]string{}
	for _, argument := range arguments {
		name, value, _ := strings.Cut(strings.TrimPrefix(argument, "--"), "=")
		flags[name] = value
	}
	return flags
}

// looseFlags holds, by program and flag, the values that check less or admit more. A value may be one of a list.
var looseFlags = sync.OnceValue(func() map[string]map[string]*regexp.Regexp {
	anything, on := regexp.MustCompile(`.`), regexp.MustCompile(`^(?i:1|t|true)$`)
	// kubeadm binds these two to the loopback address.
	served := map[string]*regexp.Regexp{"profiling": on, "bind-address": regexp.MustCompile(`^(0\.0\.0\.0|::)$`), "authorization-always-allow-paths": anything}
	return map[string]map[string]*regexp.Regexp{
		"kube-apiserver": {
			"authorization-mode": regexp.MustCompile(`^(AlwaysAllow|ABAC|Webhook)$`), "authorization-config": anything,
			"authentication-config": anything, "authentication-token-webhook-config-file": anything, "token-auth-file": anything,
			"disable-admission-plugins": anything, "cors-allowed-origins": anything, "profiling": on,
			"service-account-lookup": regexp.MustCompile(`^(?i:0|f|false)$`),
		},
		"kube-controller-manager": served,
		"kube-scheduler":          served,
		"kubelet": {
			"anonymous-auth": on, "authorization-mode": regexp.MustCompile(`^AlwaysAllow$`),
			"read-only-port": regexp.MustCompile(`^[1-9]`), "allowed-unsafe-sysctls": anything,
		},
		"etcd": {"enable-pprof": on, "listen-metrics-urls": regexp.MustCompile(`^http://(0\.0\.0\.0|\[::\])`)},
	}
})

func (h *holder) addFlags(program string, flags map[string]string) {
	for flag, loose := range looseFlags()[program] {
		for value := range strings.SplitSeq(flags[flag], ",") {
			if loose.MatchString(value) {
				h.open(hazard.ClusterAccess, fmt.Sprintf("runs %s with --%s=%s", program, flag, value))
			}
		}
	}
}

// arguments returns the values of a control plane component's flags in kubeadm's config. A flag can have several.
func arguments(config object, component string) map[string][]string {
	values := map[string][]string{}
	for _, argument := range listAt(config, component, "extraArgs") {
		values[textAt(argument, "name")] = append(values[textAt(argument, "name")], textAt(argument, "value"))
	}
	return values
}

func (s *survey) addControlPlane(h *holder, kubeadm object, config contents) {
	flagsOf := func(component string) map[string]string {
		flags := map[string]string{}
		for name, values := range arguments(kubeadm, component) {
			flags[name] = strings.Join(values, ",")
		}
		return flags
	}
	flags := flagsOf("apiServer")
	h.addFlags("kube-apiserver", flags)
	h.addFlags("kube-controller-manager", flagsOf("controllerManager"))
	h.addFlags("kube-scheduler", flagsOf("scheduler"))
	s.addOIDC(flags["oidc-issuer-url"], flags["oidc-client-id"], flags["oidc-username-claim"], flags["oidc-username-prefix"], flags["oidc-groups-claim"], flags["oidc-groups-prefix"])
	s.addAudit(h, flags, config)

	// The flag takes the place of kubeadm's own, which turns NodeRestriction on.
	for plugin := range strings.SplitSeq(cmp.Or(flags["enable-admission-plugins"], "NodeRestriction"), ",") {
		h.guard(hazard.ClusterAccess, "no longer turns on the admission plugin "+plugin)
	}
	if flags["kubelet-certificate-authority"] != "" {
		h.guard(hazard.ClusterAccess, "no longer verifies kubelets' serving certificates")
	}
	oldest := cmp.Or(flags["tls-min-version"], "VersionTLS12")
	h.guardAt(hazard.EncryptionOff, "TLS", numberAt(strings.TrimPrefix(oldest, "VersionTLS")), "accepts clients as old as "+oldest)
	if strings.Contains(config["/etc/kac/kubelet.yaml"], "node-role.kubernetes.io/control-plane") {
		h.guard(hazard.PodPrivileged, "lets any pod run beside the cluster's keys")
	}
}

func (s *survey) addAudit(h *holder, flags map[string]string, config contents) {
	if flags["audit-policy-file"] == "" {
		return
	}
	h.guard(hazard.LoggingOff, "no longer keeps an audit log")
	log := s.holder("the audit log")
	log.narrows = true
	if days := numberAt(flags["audit-log-maxage"]); days > 0 {
		log.guardAt(hazard.LoggingOff, "has no set age", days, "is kept for only "+text.Count(days, "day"))
	}
	// The first rule that matches a request decides, so the first that names nothing decides for all the rest.
	levels := []string{"None", "Metadata", "Request", "RequestResponse"}
	rest := "None"
	for _, policy := range documents(config[flags["audit-policy-file"]]) {
		for _, element := range listAt(policy, "rules") {
			rule, _ := element.(object)
			selector := without(rule, "level", "omitStages", "omitManagedFields")
			if len(selector) == 0 {
				rest = textAt(rule, "level")
				break
			}
			if rule["level"] == "None" {
				log.open(hazard.LoggingOff, "leaves out "+show(selector))
			}
		}
	}
	log.guardAt(hazard.LoggingOff, "rest", slices.Index(levels, rest), "falls to the level "+rest+" for requests that no rule names")
}
