package lab

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
)

// testStaticWorker plays the pipeline of docs/machines.md for a machine that no stack makes.
func (l *lab) testStaticWorker(t *testing.T) {
	const name, address = "static-1", "10.0.64.200"
	machines := nodeNames(l.machines())
	l.edit(t, "static", fmt.Sprintf(`staticWorkers: legacy: {os: "debian", hosts: [{privateAddress: %q, hostname: %q}]}`, address, name))
	l.compile(t)
	check(t, l.deploy(nil))
	if now := nodeNames(l.machines()); !slices.Equal(now, machines) {
		t.Errorf("adding a host replaced machines: %v became %v", machines, now)
	}

	host := l.manifest(t).Hosts[0]
	i, err := l.cloud.AddExisting(name, netip.MustParseAddr(address), l.read(t, "out", host.Configs[0]))
	check(t, err)
	// Its boot is under way by now, and must wait for the rest.
	eventually(t, "the host waits for its credentials", succeeds(i, "journalctl --unit kac-boot | grep 'waiting for the credentials'"))
	settings := ""
	for setting, value := range host.Settings {
		settings += setting + "=" + l.cloud.Output(value.Stack, value.Output) + value.Value + "\n"
	}
	put := func(path, text string) {
		run(t, i, fmt.Sprintf("printf %%s '%s' | install -D -m 600 /dev/stdin %s", text, path))
	}
	put("/etc/kac/deploy.env", settings)
	for _, file := range host.Credentials {
		put("/etc/kac/credentials/"+file, string(l.read(t, "credentials", file)))
	}
	awaitBoot(t, i)
	l.awaitWorking(t, name, l.worker("ignition").ID)

	l.cloud.Terminate(i)
	l.forget(t, name)
}
