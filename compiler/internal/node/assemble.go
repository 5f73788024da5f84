package node

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/scripts"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// carried is, for each duty, the scripts and units that a machine with it carries. Under "" are every machine's.
var carried = sync.OnceValue(func() map[duty]map[string]string {
	all := map[duty]map[string]string{}
	for d, names := range map[duty]string{
		"": "bin/boot bin/refresh lib/aws.sh lib/common.sh lib/credentials.sh lib/disks.sh lib/install.sh " +
			"units/kac-boot.service units/kac-refresh.service units/kac-refresh.timer",
		etcdDuty: "bin/kac-etcdctl bin/run-etcd bin/snapshot lib/etcd.sh lib/membership.sh lib/store.sh " +
			"units/etcd.service units/kac-snapshot.service units/kac-snapshot.timer",
		controllerDuty: "bin/addons bin/run-kubelet lib/controller.sh lib/node.sh units/containerd.service units/kubelet.service units/kac-addons.service",
		workerDuty:     "bin/run-kubelet lib/node.sh lib/worker.sh units/containerd.service units/kubelet.service",
	} {
		all[d] = map[string]string{}
		for name := range strings.FieldsSeq(names) {
			all[d][name] = scripts.Read(name)
		}
	}
	return all
})

func (m *machine) carryScripts() {
	for _, d := range append([]duty{""}, m.duties...) {
		for name, contents := range carried()[d] {
			switch folder, base := path.Split(name); folder {
			case "units/":
				m.units[base] = plan.Unit{Name: base, Contents: contents, Enabled: startsAtBoot(base, contents)}
			case "bin/":
				m.files["/opt/kac/"+name] = plan.File{Path: "/opt/kac/" + name, Mode: 0o755, Contents: contents}
			default:
				m.write("/opt/kac/"+name, contents)
			}
		}
	}
}

// startsAtBoot is true for a unit that says what wants it, unless it is a template, and else nil.
func startsAtBoot(name, contents string) *bool {
	if HasInstallSection(contents) && !strings.Contains(name, "@.") {
		return new(true)
	}
	return nil
}

func (m *machine) write(path, contents string) {
	m.files[path] = plan.File{Path: path, Mode: 0o644, Contents: contents}
}

// writeLines writes a data file that a script reads line by line.
func (m *machine) writeLines(path string, lines []string) {
	m.write(path, strings.Join(append(slices.Clip(lines), ""), "\n"))
}

// documents returns JSON, which Kubernetes reads as YAML, and in which no text can pass for another type.
func documents(all ...spec.Document) string {
	texts := make([]string, len(all))
	for i, document := range all {
		text, _ := plainjson.Indented(document) // the values are kac's own, or were decoded from JSON
		texts[i] = string(text)
	}
	return strings.Join(texts, "---\n")
}

// config lays the user's files and units beside kac's. checkPlaces has refused those that clash.
func (m *machine) config() *plan.Config {
	files, units := maps.Clone(m.files), maps.Clone(m.units)
	for path, file := range m.role.Files {
		mode, _ := strconv.ParseUint(file.Mode, 8, 32) // the schema has checked it
		files[path] = plan.File{Path: path, Mode: fs.FileMode(mode), Contents: file.Contents}
	}
	for name, s := range m.role.Units {
		unit, own := units[name]
		if !own {
			unit = plan.Unit{Name: name, Contents: s.Contents, Enabled: cmp.Or(s.Enabled, startsAtBoot(name, s.Contents))}
		}
		unit.Dropins = slices.Clone(unit.Dropins)
		for _, dropin := range sorted.Keys(s.Dropins) {
			unit.Dropins = append(unit.Dropins, plan.Dropin{Name: dropin, Contents: s.Dropins[dropin]})
		}
		units[name] = unit
	}
	config := &plan.Config{Name: m.name, Role: m.name, At: m.role.Path(), OS: m.role.OS, Masks: m.masks}
	for _, path := range sorted.Keys(files) {
		config.Files = append(config.Files, files[path])
	}
	for _, name := range sorted.Keys(units) {
		config.Units = append(config.Units, units[name])
	}
	return config
}

func (b *Builder) sharedConfig(name, s3Role string, start func() *machine) *plan.Config {
	if b.shared[name] == nil {
		config := start().config()
		config.Name, config.Role = name, s3Role
		b.shared[name] = config
	}
	return b.shared[name]
}

// layer takes from a whole config what the shared one has. A role that changes a shared unit, beyond
// adding drop-ins, keeps its whole config: cloud-init would run both configs' commands for that unit.
func layer(shared, whole *plan.Config) []*plan.Config {
	if shared == nil {
		return []*plan.Config{whole}
	}
	own := *whole
	own.Files, own.Units, own.Masks = nil, nil, nil
	for _, unit := range whole.Units {
		i, found := slices.BinarySearchFunc(shared.Units, unit.Name, func(u plan.Unit, name string) int { return strings.Compare(u.Name, name) })
		switch {
		case !found:
			own.Units = append(own.Units, unit)
		case !extends(unit, shared.Units[i]):
			return []*plan.Config{whole}
		case len(unit.Dropins) > len(shared.Units[i].Dropins):
			own.Units = append(own.Units, plan.Unit{Name: unit.Name, Dropins: unit.Dropins})
		}
	}
	for _, file := range whole.Files {
		i, found := slices.BinarySearchFunc(shared.Files, file.Path, func(f plan.File, path string) int { return strings.Compare(f.Path, path) })
		if !found || shared.Files[i] != file {
			own.Files = append(own.Files, file)
		}
	}
	return []*plan.Config{shared, &own}
}

// extends reports whether a unit is base, with at most more drop-ins.
func extends(unit, base plan.Unit) bool {
	sameStart := unit.Enabled == base.Enabled || unit.Enabled != nil && base.Enabled != nil && *unit.Enabled == *base.Enabled
	return sameStart && unit.Contents == base.Contents &&
		!slices.ContainsFunc(base.Dropins, func(d plan.Dropin) bool { return !slices.Contains(unit.Dropins, d) })
}
