package lab

import (
	"fmt"
	"net"
	"net/netip"
	"testing"

	"github.com/kac-project/kac/testdata/lab/internal/cloud"
	"github.com/kac-project/kac/testdata/lab/internal/supply"
)

var _ = register(scenario{name: "dual-stack", needs: supply.Needs{Authenticator: true}, run: (*lab).testDualStack})

// testDualStack joins by IAM role, so that the kubelets' serving certificates are judged with their IPv6 addresses.
func (l *lab) testDualStack(t *testing.T) {
	l.edit(t, "dual", `network: ipFamily: "dual", controllers: count: 1`)
	l.setJoining(t, "iam", "")
	l.create(t)
	controller, worker := l.controllers()[0], l.worker("ignition")
	l.awaitWorking(t, controller.ID, worker.ID)
	pods := []string{l.startPod(t, controller.ID), l.startPod(t, worker.ID)}
	fetches := func(client, host, server string) func() error {
		return l.prints(server, "exec", client, "--", "timeout", "5", "wget", "-qO-", "http://"+host)
	}

	runSteps(t, step{"nodes", func(t *testing.T) {
		for _, node := range []*cloud.Instance{controller, worker} {
			eventually(t, node.Name+" has both addresses", l.prints(fmt.Sprint(node.IP, " ", node.IPv6),
				"get", "node", node.ID, "--output", `jsonpath={.status.addresses[?(@.type=="InternalIP")].address}`))
			eventually(t, "its kubelet's certificate has both", succeeds(node,
				"openssl x509 -noout -in /var/lib/kubelet/pki/kubelet-server-current.pem -checkip "+node.IPv6.String()+" | grep 'does match'"))
		}
	}}, step{"pods", func(t *testing.T) {
		for n, server := range pods {
			address := l.ipv6Of(t, "pod", server, "{.status.podIPs[1].ip}", "fd00:10:2::/48")
			eventually(t, server+" answers another node's pod", fetches(pods[1-n], "["+address+"]:8080", server))
			// The tunnel's IPv6 header is longer than the IPv4 one that the pods' MTU allows for.
			eventually(t, server+" has a large file", l.prints("", "exec", server, "--", "sh", "-c", "head -c 300000 /dev/zero >/www/large"))
			eventually(t, "full packets pass", l.prints("300000", "exec", pods[1-n], "--", "sh", "-c", "timeout 5 wget -qO- 'http://["+address+"]:8080/large' | wc -c"))
		}
	}}, step{"service", func(t *testing.T) {
		l.apply(t, "an IPv6 Service", fmt.Sprintf(
			"{apiVersion: v1, kind: Service, metadata: {name: six}, spec: {ipFamilies: [IPv6], selector: {app: %s}, ports: [{port: 80, targetPort: 8080}]}}", pods[0]))
		address := l.ipv6Of(t, "service", "six", "{.spec.clusterIP}", "fd00:10:3::/112")
		eventually(t, "it answers at its address", fetches(pods[1], "["+address+"]", pods[0]))
		eventually(t, "it answers by its name", fetches(pods[1], "six.default.svc.cluster.local.", pods[0]))
	}}, step{"firewall", func(t *testing.T) {
		// Only the masquerade lets the answer back to a pod, and only a controller may call a kubelet.
		eventually(t, "a controller's pod reaches the worker's kubelet",
			l.prints("", "exec", pods[0], "--", "sh", "-c", fmt.Sprintf("timeout 5 nc %s 10250 </dev/null", worker.IPv6)))
		call := fmt.Sprintf("curl --silent --insecure --output /dev/null --connect-timeout 5 https://[%s]:10250", controller.IPv6)
		run(t, controller, call)
		if _, err := worker.Run(call); err == nil {
			t.Error("the worker reaches the controller's kubelet")
		}
	}}, step{"own-address-only", func(t *testing.T) {
		token, own, other := roleToken(t, worker), net.IP(worker.IPv6.AsSlice()), net.IP(controller.IPv6.AsSlice())
		eventually(t, "another address is denied", l.ask(t, token, kubeletServing, worker.ID, own, other).is("Denied"))
		eventually(t, "its own is signed", l.ask(t, token, kubeletServing, worker.ID, own).is("Approved"))
	}})
}

// ipv6Of waits until a field of an object holds an address of the range.
func (l *lab) ipv6Of(t *testing.T, kind, name, field, within string) (address string) {
	t.Helper()
	eventually(t, name+" has an address in "+within, func() (err error) {
		if address, err = l.kubectl("get", kind, name, "--output", "jsonpath="+field); err != nil {
			return err
		}
		if ip, err := netip.ParseAddr(address); err != nil || !netip.MustParsePrefix(within).Contains(ip) {
			return fmt.Errorf("it has %q", address)
		}
		return nil
	})
	return address
}
