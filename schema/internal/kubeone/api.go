package kubeone

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/schema/internal/tree"
)

// apiPort is where KubeOne's load balancers listen.
const apiPort = 6443

func (t *translation) api(api value) {
	at := diag.At("apiEndpoints", "default")
	t.put(at.Field("extraNames"), api.field("apiserver_alternative_names").list(hostName))

	endpoint := api.field("endpoint")
	if slices.ContainsFunc([]string{"public", "subnets", "hostedZoneID"}, func(field string) bool { return t.gave(at.Field(field)) }) {
		endpoint.skip("the cluster file gives apiEndpoints.default a load balancer of kac's")
		return
	}
	address, port := strings.TrimPrefix(endpoint.text(), "https://"), apiPort
	if address == "" || t.gave(at.Field("existing", "address")) {
		return
	}
	if host, digits, err := net.SplitHostPort(address); err == nil {
		if n, err := strconv.Atoi(digits); err == nil {
			address, port = host, n
		}
	}
	t.put(at.Field("existing", "address"), newText(dnsName(address), endpoint.node))
	t.put(at.Field("existing", "port"), newWhole(port, endpoint.node))
	if t.settled("controllers", "hosts") == nil && !t.gave(at.Field("existing", "targetGroupARN")) && !t.gave(diag.At("eks")) {
		t.faults.Warnf(at.Field("existing", "address"), "kac starts the controllers, and nothing registers them with this load balancer").
			WithHint("set apiEndpoints: default: existing: targetGroupARN")
	}
}

// dnsName spells a name as the schema does. AWS keeps the capitals of a load balancer's name.
func dnsName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func hostName(v value) *tree.Node { return v.mapped(dnsName) }

func (t *translation) proxy(proxy value) {
	t.put(diag.At("proxy", "http"), proxy.field("http").take())
	t.put(diag.At("proxy", "https"), proxy.field("https").take())
	noProxy := proxy.field("noProxy")
	var entries []*tree.Node
	for _, entry := range commaSeparated(noProxy.text()) {
		entries = append(entries, newText(entry, noProxy.node))
	}
	if entries != nil {
		t.put(diag.At("proxy", "noProxy"), newList(entries, noProxy.node))
	}
}

func commaSeparated(text string) (parts []string) {
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
