package eksnode

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kac-project/kac/compiler/internal/node"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

var (
	//go:embed scripts/mount.sh
	mountScript string
	//go:embed scripts/signal.sh
	signalScript string
)

const (
	scriptFolder = "/opt/kac"
	preparedFlag = "/var/lib/kac/prepared"
)

// command is a program and its arguments, which cloud-init quotes for the shell.
type command []string

// cloudInit is what runs between nodeadm's two phases: after it has written its files, and before it starts the kubelet.
type cloudInit struct {
	files    map[string]spec.File
	commands []any
}

func (c *cloudInit) run(words ...string) { c.commands = append(c.commands, command(words)) }

func (c *cloudInit) write(name, mode, contents string) string {
	c.files[name] = spec.File{Mode: mode, Contents: contents}
	return name
}

func (w *writer) cloudConfig() spec.Document {
	node.CheckPlaces(w.Role, w.report)
	c := &cloudInit{files: map[string]spec.File{}}
	w.signal(c)
	w.registryMirrors(c)
	w.prepare(c)
	w.units(c)
	for _, name := range sorted.Keys(w.Role.Files) {
		if _, taken := c.files[name]; taken {
			w.refuseAt(w.Role.At("files", name), "kac writes this file itself, for another of the pool's fields")
		}
		c.files[name] = w.Role.Files[name]
	}

	config := spec.Document{}
	var files []any
	for _, name := range sorted.Keys(c.files) {
		contents := c.files[name].Contents
		file := spec.Document{"path": name, "permissions": c.files[name].Mode, "content": contents}
		if !utf8.ValidString(contents) {
			file["encoding"], file["content"] = "b64", base64.StdEncoding.EncodeToString([]byte(contents))
		}
		files = append(files, file)
	}
	if len(files) > 0 {
		config["write_files"] = files
	}
	if len(c.commands) > 0 {
		// cloud-init joins these into one shell script.
		config["runcmd"] = slices.Concat([]any{command{"set", "-e"}, command{"systemctl", "daemon-reload"}}, c.commands)
	}
	if keys := w.Role.AuthorizedKeys(); len(keys) > 0 {
		config["ssh_authorized_keys"] = keys
	}
	return config
}

// signal starts first, so that a failure of what follows is reported too.
func (w *writer) signal(c *cloudInit) {
	if w.SignalMinutes == 0 {
		return
	}
	script := c.write(path.Join(scriptFolder, "signal.sh"), "0755", signalScript)
	c.run("systemd-run", "--no-block", "--unit=kac-signal", "--property=After=nodeadm-run.service", script,
		w.Region, w.later(plan.Ref(plan.KindStackName, "")), w.later(plan.Ref(plan.KindGroupResource, w.Role.Name)), fmt.Sprint(w.SignalMinutes*60))
}

// prepare mounts disks and runs the user's commands. If one fails, the kubelet does not start.
func (w *writer) prepare(c *cloudInit) {
	before := len(c.commands)
	disks := slices.Clone(w.Disks[1:])
	if storage := w.Role.InstanceStorage; storage != nil {
		disks = append(disks, plan.Disk{Device: "instance-store", Filesystem: "xfs", MountPath: storage.MountPath})
	}
	slices.SortFunc(disks, func(a, b plan.Disk) int { return strings.Compare(a.MountPath, b.MountPath) }) // a parent first
	for _, disk := range disks {
		c.run(c.write(path.Join(scriptFolder, "mount.sh"), "0755", mountScript), disk.Device, disk.Filesystem, disk.MountPath)
	}
	for i, text := range w.Pool.BootCommands {
		node.RefusePrivateKey(w.Role.Path().Field("bootCommands").Index(i), text, w.report)
		c.run("bash", "-e", "-c", text)
	}
	if len(c.commands) > before {
		c.write(path.Join(plan.UnitFolder, "kubelet.service.d/00-kac-prepared.conf"), "0644", "[Service]\nExecStartPre=/usr/bin/test -e "+preparedFlag+"\n")
		c.run("install", "-D", "-m", "0644", "/dev/null", preparedFlag)
	}
}

func (w *writer) units(c *cloudInit) {
	if len(w.Role.Units) > 0 {
		c.run("set", "+e") // one unit's failure does not keep the others from starting
	}
	for _, name := range sorted.Keys(w.Role.Units) {
		unit := w.Role.Units[name]
		if unit.Contents != "" {
			c.write(path.Join(plan.UnitFolder, name), "0644", unit.Contents)
		}
		for dropin, contents := range unit.Dropins {
			c.write(path.Join(plan.UnitFolder, name+".d", dropin), "0644", contents)
		}
		enabled := node.HasInstallSection(unit.Contents)
		if unit.Enabled != nil {
			enabled = *unit.Enabled
		}
		// A template cannot run, cloud-init must not restart itself, and nodeadm starts the rest when it is time.
		startable := !strings.Contains(name, "@.") && !strings.HasPrefix(name, "cloud-") && !strings.HasPrefix(name, "nodeadm-") && name != "kubelet.service"
		// Without --no-block, a unit that is ordered after cloud-init would wait for ever.
		switch {
		case enabled && startable:
			c.run("systemctl", "enable", "--", name)
			c.run("systemctl", "restart", "--no-block", "--", name)
		case enabled:
			c.run("systemctl", "enable", "--", name)
		case unit.Enabled != nil && startable:
			c.run("systemctl", "disable", "--now", "--no-block", "--", name)
		case unit.Enabled != nil:
			c.run("systemctl", "disable", "--", name)
		case startable:
			c.run("systemctl", "try-restart", "--no-block", "--", name)
		}
	}
}

// registryMirrors writes to the folder that nodeadm's containerd config names.
func (w *writer) registryMirrors(c *cloudInit) {
	for registry, mirrors := range w.Role.RegistryMirrors {
		var hosts strings.Builder
		// containerd tries the tables in their order, which a marshalled map would lose.
		for _, mirror := range mirrors {
			fmt.Fprintf(&hosts, "[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", mirror)
		}
		c.write(path.Join("/etc/containerd/certs.d", registry, "hosts.toml"), "0644", hosts.String())
	}
}
