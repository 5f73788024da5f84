// Package machine runs machines: systemd in namespaces of its own, set up by real Ignition or
// real cloud-init. Each has one link, to the sandbox's network, which routes between them.
package machine

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/kac-project/kac/testdata/lab/internal/sandbox"
	"github.com/kac-project/kac/testdata/lab/internal/shell"
)

// Router is the sandbox's address on every link. It is of a range that is kept for documentation.
var Router = netip.MustParseAddr("192.0.2.1")

// ipv6Router is its address on the link of a machine that has IPv6.
const ipv6Router = "fe80::1"

// image holds all that a machine has beyond the Debian root, before its user data runs.
//
//go:embed image
var image embed.FS

// Host runs machines in a sandbox.
type Host struct {
	box      sandbox.Sandbox
	root     string
	layer    string
	ignition string
	boots    atomic.Int32
}

// NewHost takes a Debian root, the Ignition program, and the environment of every service on a machine.
func NewHost(box sandbox.Sandbox, root, ignition string, environment []string) (*Host, error) {
	h := &Host{box: box, root: root, layer: filepath.Join(box.Scratch, "image"), ignition: ignition}
	files, err := fs.Sub(image, "image")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(h.layer, files); err != nil {
		return nil, err
	}
	faults := []error{
		writeFile(h.layer+"/etc/systemd/system.conf.d/endpoints.conf", "[Manager]\nDefaultEnvironment="+strings.Join(environment, " ")+"\n"),
		writeFile(h.layer+"/etc/environment", strings.Join(environment, "\n")+"\n"),
		writeFile(h.layer+"/etc/resolv.conf", "nameserver "+Router.String()+"\n"),
		os.MkdirAll(h.layer+"/etc/systemd/system", 0o755),
		os.MkdirAll(h.layer+"/usr/lib/modules", 0o755), // kube-proxy mounts it
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0),
		// As on EC2, a machine cannot send from another's address.
		os.WriteFile("/proc/sys/net/ipv4/conf/all/rp_filter", []byte("1"), 0),
		// And what is sent to a machine that is down vanishes, with no word to the sender.
		h.ip("link set lo up", "address add "+Router.String()+" dev lo", "route add blackhole default", "route add prohibit 169.254.0.0/16"),
	}
	// These would touch the host's kernel or devices, or want a network that is not there.
	for unit := range strings.FieldsSeq(`apt-daily.timer apt-daily-upgrade.timer console-getty.service e2scrub_all.timer e2scrub_reap.service
		fstrim.timer getty.target networking.service nftables.service systemd-binfmt.service systemd-firstboot.service
		systemd-modules-load.service systemd-networkd.service systemd-networkd-wait-online.service systemd-pstore.service
		unattended-upgrades.service xfs_scrub_all.timer`) {
		faults = append(faults, os.Symlink("/dev/null", h.layer+"/etc/systemd/system/"+unit))
	}
	return h, errors.Join(faults...)
}

// AddAddress lets the sandbox listen and call at another address.
func (h *Host) AddAddress(ip netip.Addr) error {
	return h.ip(fmt.Sprintf("address add %s dev lo", ip))
}

func (h *Host) routeIPv6(ip netip.Addr, link string) error {
	return errors.Join(os.WriteFile("/proc/sys/net/ipv6/conf/all/forwarding", []byte("1"), 0),
		h.ip(fmt.Sprintf("address add %s/64 dev %s nodad", ipv6Router, link), fmt.Sprintf("route replace %s dev %s", ip, link)))
}

// Filter loads an nftables script. All traffic between machines passes its forward hook.
func (h *Host) Filter(script string) error { return h.tool(script, "nft", "--file", "-") }

func (h *Host) ip(commands ...string) error {
	return h.tool(strings.Join(commands, "\n")+"\n", "ip", "-batch", "-")
}

// tool runs a program of the Debian root, so that the host need not have it. The root gains no mounts but for this one process.
func (h *Host) tool(input string, args ...string) error {
	const script = `mount -t proc proc "$0/proc" && PATH=$PATH:/usr/sbin:/usr/bin exec chroot "$0" "$@"`
	cmd := exec.Command("unshare", append([]string{"--mount", "sh", "-c", script, h.root}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return shell.Run(cmd)
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
