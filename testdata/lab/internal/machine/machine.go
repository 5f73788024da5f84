package machine

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kac-project/kac/testdata/lab/internal/shell"
)

//go:embed boot.sh
var bootScript string

const (
	// powerOffSignal is SIGRTMIN+4, which systemd takes as the power button.
	powerOffSignal = syscall.Signal(38)
	shutdownLimit  = time.Minute
	commandLimit   = 5 * time.Minute
)

// Machine keeps its disk from New to Destroy, and runs from Start to Shutdown or PullPlug.
type Machine struct {
	Hostname string
	IP       netip.Addr
	IPv6     netip.Addr // a second address, if it is set before Start
	host     *Host
	dir      string

	mu   sync.Mutex
	boot *boot // the latest
}

type boot struct {
	init *os.Process
	link string
	over chan struct{}
}

// New makes a machine that will configure itself from user data: an Ignition config, or anything that cloud-init takes.
func (h *Host) New(id, hostname string, ip netip.Addr, userData []byte) (*Machine, error) {
	m := &Machine{Hostname: hostname, IP: ip, host: h, dir: filepath.Join(h.box.Scratch, id)}
	etc := m.dir + "/disk/upper/etc"
	faults := []error{
		writeFile(etc+"/hosts", "127.0.0.1 localhost\n"),
		writeFile(etc+"/hostname", m.shortName()+"\n"),
		os.MkdirAll(m.dir+"/dev/disk/by-id", 0o755),
	}
	if IsIgnition(userData) {
		faults = append(faults, writeFile(m.dir+"/config.ign", string(userData)), writeFile(etc+"/cloud/cloud-init.disabled", ""))
	} else {
		seed := m.dir + "/disk/upper/var/lib/cloud/seed/nocloud"
		faults = append(faults,
			writeFile(seed+"/user-data", string(userData)),
			writeFile(seed+"/meta-data", fmt.Sprintf("instance-id: %s\nlocal-hostname: %s\n", id, hostname)))
	}
	return m, errors.Join(faults...)
}

// WriteFile puts a file on the disk of a machine that has not been started.
func (m *Machine) WriteFile(path, text string) error {
	return writeFile(m.dir+"/disk/upper"+path, text)
}

// IsIgnition tells the two kinds of user data apart. On AWS, the image decides.
func IsIgnition(userData []byte) bool {
	return strings.HasPrefix(strings.TrimSpace(string(userData)), "{")
}

func (m *Machine) shortName() string {
	name, _, _ := strings.Cut(m.Hostname, ".")
	return name
}

// Start turns the machine on.
func (m *Machine) Start() error {
	h := m.host
	link := fmt.Sprintf("boot%d", h.boots.Add(1))
	cgroups := h.box.Cgroups.Child(link)
	var hierarchies []string
	for _, group := range cgroups {
		hierarchies = append(hierarchies, group.MountPoint+":"+group.Controllers)
	}
	console, err := os.OpenFile(m.dir+"/console", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer func() { _ = console.Close() }()

	// The process waits until it has its cgroups and its link.
	cmd := exec.Command("sh", "-c", `read -r _ && exec unshare --cgroup sh -ec "$0" boot "$1" </dev/null`, bootScript, m.dir)
	cmd.Env = []string{
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LAYERS=" + h.layer + ":" + h.root, "ADDRESS=" + m.IP.String(), "ROUTER=" + Router.String(),
		"HOST=" + m.shortName(), "CGROUPS=" + strings.Join(hierarchies, " "), "IGNITION=" + h.ignition,
	}
	if m.IPv6.IsValid() {
		cmd.Env = append(cmd.Env, "IPV6_ADDRESS="+m.IPv6.String(), "IPV6_ROUTER="+ipv6Router)
	}
	cmd.Stdout, cmd.Stderr = console, console
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC}
	proceed, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := errors.Join(cgroups.Make(), cmd.Start()); err != nil {
		return err
	}
	b := &boot{init: cmd.Process, link: link, over: make(chan struct{})}
	go func() {
		_ = cmd.Wait()       // a machine ends by a signal, even when it powers off
		_ = cgroups.Remove() // the sandbox removes what is left, and reports it
		close(b.over)
	}()
	m.mu.Lock()
	m.boot = b
	m.mu.Unlock()

	err = errors.Join(cgroups.Add(b.init.Pid), h.ip(
		fmt.Sprintf("link add %s type veth peer name eth0 netns %d", link, b.init.Pid),
		fmt.Sprintf("link set %s up", link),
		fmt.Sprintf("route replace %s dev %s src %s", m.IP, link, Router)))
	if err == nil && m.IPv6.IsValid() {
		err = h.routeIPv6(m.IPv6, link)
	}
	if err == nil {
		_, err = fmt.Fprintln(proceed)
	}
	return errors.Join(err, proceed.Close())
}

func (m *Machine) latest() *boot {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.boot
}

// Running reports whether the machine is on.
func (m *Machine) Running() bool {
	select {
	case <-m.latest().over:
		return false
	default:
		return true
	}
}

// Shutdown presses the power button and, like EC2, pulls the plug if that takes too long.
func (m *Machine) Shutdown() {
	b := m.latest()
	_ = b.init.Signal(powerOffSignal) // fails only if it is off
	select {
	case <-b.over:
	case <-time.After(shutdownLimit):
	}
	m.PullPlug()
}

// PullPlug stops the machine at once. Its link goes first, so that no peer hears of it.
func (m *Machine) PullPlug() {
	b := m.latest()
	_ = m.host.ip("link delete " + b.link) // both fail only if it is off
	_ = b.init.Kill()
	<-b.over
}

// Destroy frees the disk of a machine that is off.
func (m *Machine) Destroy() error { return os.RemoveAll(m.dir) }

// Run runs a bash script as root, as someone who has logged in would.
func (m *Machine) Run(script string) (string, error) {
	if !m.booted() {
		return "", fmt.Errorf("%s is not up", m.Hostname)
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "nsenter", "--all", "--target", strconv.Itoa(m.latest().init.Pid),
		"/bin/bash", "-euo", "pipefail", "-c", "set -a; . /etc/environment; set +a; "+script)
	cmd.Env = []string{"PATH=/opt/bin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root"}
	return shell.Output(cmd)
}

// booted is false while the machine's namespaces still show the host's files.
func (m *Machine) booted() bool {
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", m.latest().init.Pid))
	return err == nil && string(name) == "systemd\n" && m.Running()
}

// Log returns the console, and the journal of every boot. The machine may be off.
func (m *Machine) Log() string {
	console, _ := os.ReadFile(m.dir + "/console") // a log is best effort
	const script = `mount -t proc proc "$0/proc" && mount --bind "$1" "$0/mnt" && exec chroot "$0" journalctl --directory /mnt --no-hostname --output short-precise`
	journal, _ := exec.Command("unshare", "--mount", "sh", "-c", script, m.host.root, m.dir+"/disk/upper/var/log/journal").CombinedOutput()
	cloudInit, _ := os.ReadFile(m.dir + "/disk/upper/var/log/cloud-init-output.log")
	log := string(console) + string(cloudInit) + string(journal)
	pods, _ := filepath.Glob(m.dir + "/disk/upper/var/log/pods/*/*/*.log")
	for _, path := range pods {
		text, _ := os.ReadFile(path)
		log += fmt.Sprintf("\n--- %s\n%s\n", strings.TrimPrefix(path, m.dir+"/disk/upper"), shell.Tail(string(text), 200))
	}
	return log
}
