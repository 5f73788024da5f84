package settings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// The plugins that serve the kubelet. Version 2 of the config has all their settings under the last.
const (
	imagesPlugin  = "io.containerd.cri.v1.images"
	runtimePlugin = "io.containerd.cri.v1.runtime"
	criPlugin     = "io.containerd.grpc.v1.cri"
)

const (
	runcShim  = "io.containerd.runc.v2"
	cniFolder = "/opt/cni/bin"
)

// checkContainerd follows cmd/containerd/server/config and internal/cri/config of containerd.
// It returns the SystemdCgroup of the default runtime, or nil if containerd decides on the machine.
func checkContainerd(report *diag.List, n Node) (systemd *setting) {
	if len(n.Containerd) == 0 {
		return &setting{text: "true"}
	}
	p := newProgram(report, "containerd", release{product: "containerd", version: spec.Version(cmp.Or(n.ContainerdVersion, "2.0")), names: containerdTable})
	imports, _ := n.Containerd["imports"].([]any)
	p.hasDropins = len(imports) > 0 || n.hasFile("/etc/containerd/conf.d/*.toml")
	at := n.At.Below("containerd", "config")
	p.setting = config{p, at, true}.read("containerd", n.Containerd, nil)
	p.want(matching("a plugin's whole name, such as "+criPlugin, `.*\..*`), "disabled_plugins", "required_plugins")
	for _, plugin := range []string{imagesPlugin, runtimePlugin, criPlugin} {
		p.refuse(conflict{p.get("disabled_plugins").element(plugin)}, "the kubelet needs this plugin")
	}

	plugins, _ := n.Containerd["plugins"].(spec.Document)
	for _, name := range sorted.Keys(plugins) {
		for _, plugin := range []string{imagesPlugin, runtimePlugin, criPlugin} {
			if name != plugin && (isSlip(name, plugin) || name == "cri" && plugin == criPlugin) {
				p.warn(conflict{p.get("plugins").part(name)}, "containerd has no such plugin, and ignores its settings").WithHint("did you mean %q?", plugin)
			}
		}
	}
	// nodeadm writes version 2 unless the user names a plugin of version 3 (nodeadm/internal/containerd/config.go).
	older := n.Image == AmazonLinux && plugins[imagesPlugin] == nil && plugins[runtimePlugin] == nil
	read := func(kind, plugin string, given spec.Document) *setting {
		if older {
			kind, plugin = "", criPlugin
		}
		written, isTable := plugins[plugin].(spec.Document)
		if !isTable {
			p.refuse(conflict{p.get("plugins").part(plugin)}, "containerd takes a struct here")
		}
		return config{p, at.Below("plugins", plugin), true}.read(kind, written, given)
	}
	runc := spec.Document{"runtime_type": runcShim, "options": spec.Document{"SystemdCgroup": true}}
	runtimes, cni := spec.Document{"runc": runc}, spec.Document{}
	if n.Image == AmazonLinux {
		runtimes["nvidia"], cni["bin_dir"] = runc, cniFolder // the first is on an image for GPUs
	}
	images := read("images", imagesPlugin, spec.Document{"registry": spec.Document{"config_path": "/etc/containerd/certs.d"}})
	runtime := read("runtime", runtimePlugin, spec.Document{"containerd": spec.Document{"runtimes": runtimes}, "cni": cni})
	service := read("cri", criPlugin, nil)

	p.check(anyDuration().orEmpty(), images.get("image_pull_progress_timeout"), runtime.get("drain_exec_sync_io_timeout"), service.get("stream_idle_timeout"))
	if !older {
		p.check(anyDuration().orEmpty(), runtime.get("stats_collect_period"), runtime.get("stats_retention_period"))
	}
	if mirrors, folder := images.get("registry.mirrors"), images.get("registry.config_path"); mirrors.filled() && folder.filled() {
		p.refuse(conflict{mirrors, folder}, "containerd serves no kubelet if it has mirrors beside config_path, which is set on every node").WithHint("use registryMirrors")
	}
	if folders := runtime.get("cni.bin_dirs"); len(folders.all()) != 1 || folders.element(cniFolder) == nil {
		p.excludes(runtime.get("cni.bin_dir"), folders)
	}
	return p.checkRuntimes(runtime.get("containerd"))
}

func (p *program) checkRuntimes(section *setting) (systemd *setting) {
	var names []string
	usual := section.get("default_runtime_name")
	for _, runtime := range section.get("runtimes").all() {
		names = append(names, runtime.key)
		p.check(oneOf("fifo", "streaming").orEmpty(), runtime.get("io_type"))
		all, some := runtime.get("privileged_without_host_devices_all_devices_allowed"), runtime.get("privileged_without_host_devices")
		if all.on(false) && !some.on(false) {
			p.refuse(conflict{all, some}, "containerd serves no kubelet with this unless privileged_without_host_devices is true")
		}
		options := runtime.get("options")
		if runtime.get("runtime_type").or("") != runcShim || options == nil {
			continue
		}
		p.checkRuncOptions(options)
		if runtime.key == usual.or("runc") {
			systemd = cmp.Or(options.part("SystemdCgroup"), &setting{name: options.name, at: options.at})
		}
	}
	if usual != nil && !slices.Contains(names, usual.text) {
		p.refuse(conflict{usual, section.get("runtimes")}, "containerd serves no kubelet unless runtimes has an entry of this name").Suggest(usual.text, names)
	}
	return systemd
}

// checkRuncOptions follows GenerateRuntimeOptions in internal/cri/config. With an option of the wrong type no pod starts.
func (p *program) checkRuncOptions(options *setting) {
	known := p.release.below("runc")
	for _, option := range options.all() {
		i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, option.key) })
		if i < 0 {
			p.warn(conflict{option}, "runc's options have no such key, and containerd ignores it").Suggest(option.key, known)
		} else if want := mismatch(p.release.facts("runc." + known[i])[0], option.raw); want != "" {
			config{program: p, isTOML: true}.refuseType(option, want)
		}
	}
}
