package node

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// CheckContent refuses files, units, labels and taints that no machine could take, whatever its OS.
func CheckContent(r *role.Role, report *diag.List) {
	contentChecker{report: report, seen: map[string]string{}}.check(r)
}

type contentChecker struct {
	report *diag.List
	// seen holds the last sound text under each name, so that what roles inherit is read once.
	seen map[string]string
}

func (c contentChecker) check(r *role.Role) {
	for _, name := range sorted.Keys(r.Files) {
		if clean := path.Clean(name); clean != name {
			c.report.Errorf(r.At("files", name), "the path is not in its simplest form").WithHint("write %q", clean)
		}
		c.once(name, r.Files[name].Contents, func(text string) { RefusePrivateKey(r.At("files", name), text, c.report) })
	}
	for _, name := range sorted.Keys(r.Units) {
		c.checkUnit(r, name, r.Units[name])
	}
	c.once("butane", r.Butane, func(text string) { RefusePrivateKey(r.At("butane"), text, c.report) })
	if r.Kind != role.Etcd {
		checkLabels(r, c.report)
		checkTaints(r, c.report)
	}
	if r.Kind != role.Etcd && r.OS != spec.Bottlerocket { // which takes fewer fields, and says so itself
		checkConfig(c.report, "KubeletConfiguration", r.Kubelet.Config, r.Version, within(r.Origins, "kubelet", "config"))
		c.checkMirrors(r)
		if len(r.Containerd.Config) > 0 {
			CheckTOML(r.At("containerd", "config"), r.Containerd.Config, c.report)
		}
	}
}

func (c contentChecker) checkMirrors(r *role.Role) {
	for _, registry := range sorted.Keys(r.RegistryMirrors) {
		mirrors := r.RegistryMirrors[registry]
		for i, mirror := range mirrors {
			at := r.At("registryMirrors", registry).Index(i)
			CheckURL(at, mirror, c.report)
			if slices.Index(mirrors, mirror) < i {
				c.report.Errorf(at, "%s is listed twice, and containerd would then use none of the mirrors", mirror)
			}
		}
	}
}

func (c contentChecker) once(name, text string, check func(text string)) {
	if text == "" || c.seen[name] == text {
		return
	}
	before := len(*c.report)
	check(text)
	if len(*c.report) == before {
		c.seen[name] = text
	}
}

var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`)
})

// HoldsPrivateKey finds a key in PEM or PGP armour.
func HoldsPrivateKey(text string) bool {
	text = strings.ReplaceAll(text, "\x00", "") // so that a key saved as UTF-16 shows too
	return strings.Contains(text, "PRIVATE KEY") && privateKey().MatchString(text)
}

// RefusePrivateKey keeps a key that the user pasted out of the bundle.
func RefusePrivateKey(at diag.Path, text string, report *diag.List) {
	if HoldsPrivateKey(text) {
		report.Errorf(at, "this holds a private key, and the bundle is meant for git").
			WithHint("keep the key in a secret store, and fetch it from a unit")
	}
}

func (c contentChecker) checkUnit(r *role.Role, name string, s spec.Unit) {
	if s.Contents == "" && s.Enabled == nil && len(s.Dropins) == 0 {
		c.report.Errorf(r.At("units", name), "the unit is empty: set contents, dropins or enabled")
	}
	if s.Contents != "" && s.Enabled != nil && *s.Enabled && !HasInstallSection(s.Contents) {
		c.report.Errorf(r.At("units", name, "enabled"), "the unit has no [Install] section, so nothing would start it").
			WithHint("add [Install] with WantedBy=multi-user.target")
	}
	c.once(name, s.Contents, func(text string) { c.checkUnitText(r.At("units", name, "contents"), text) })
	for _, dropin := range sorted.Keys(s.Dropins) {
		c.once(name+"/"+dropin, s.Dropins[dropin], func(text string) { c.checkUnitText(r.At("units", name, "dropins", dropin), text) })
	}
}

func (c contentChecker) checkUnitText(at diag.Path, text string) {
	RefusePrivateKey(at, text, c.report)
	switch sections, err := unit.DeserializeSections(strings.NewReader(text)); {
	case err != nil:
		c.report.Errorf(at, "systemd could not read this: %v", err)
	case len(sections) == 0:
		c.report.Errorf(at, "this has no section such as [Service], so systemd would ignore it")
	}
}

// HasInstallSection reports whether a unit can be enabled.
func HasInstallSection(contents string) bool {
	for line := range strings.Lines(contents) {
		if strings.TrimSpace(line) == "[Install]" {
			return true
		}
	}
	return false
}
