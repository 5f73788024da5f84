package cfn

import "strings"

// ID turns a name into part of a logical ID: "private-a" into "PrivateA", "etcd-0" into "Etcd0".
// Running stacks depend on the result, so it never changes. Two names can share an ID only if they
// differ in a hyphen that no letter follows ("a-1" and "a1"), which the emitter refuses.
func ID(name string) string {
	var id strings.Builder
	for word := range strings.SplitSeq(name, "-") {
		if word != "" {
			id.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return id.String()
}

// LoadBalancerOutput names the control-plane stack's output that holds a load balancer's DNS name.
func LoadBalancerOutput(name string) string { return ID(name) + "DNSName" }

// SettingOutput names the control-plane stack's output that holds a setting of the existing hosts.
func SettingOutput(name string) string {
	return "HostSetting" + ID(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
}
