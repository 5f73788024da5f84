package ignition

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/coreos/butane/base/util"
	base "github.com/coreos/butane/base/v0_5"
	fcos "github.com/coreos/butane/config/fcos/v1_5"
	flatcar "github.com/coreos/butane/config/flatcar/v1_1"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

func ignitionSystems() (names []spec.OS) {
	for _, name := range distro.Names(false) {
		if distro.Of(name).Format == distro.Ignition {
			names = append(names, name)
		}
	}
	return names
}

// anyConfig draws from few choices, so that many configs differ in one part alone and would meet in the cache.
// Butane refuses some of them: those with a repeat, a relative path, a file over a unit, or a bad mode, name or unit.
func anyConfig(t *rapid.T) *plan.Config {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "text") }
	config := &plan.Config{OS: rapid.SampledFrom(ignitionSystems()).Draw(t, "os")}
	for range rapid.IntRange(0, 2).Draw(t, "files") {
		piece := func() string { return pick("", "a", " ", "%", "\r\n", "é", "\x00", "\xff", strings.Repeat("{}", 99)) }
		config.Files = append(config.Files, plan.File{
			Path:     pick("/etc/b", "/etc/a", "/var/c", "/etc/a/b", "/etc/systemd/system/a.service", "relative"),
			Mode:     rapid.SampledFrom([]fs.FileMode{0o644, 0o755, 0o4755, 0o10000}).Draw(t, "mode"),
			Contents: piece() + piece() + piece(),
		})
	}
	part := pick("", "unit", "key", "mask")
	for range rapid.IntRange(1, 2).Draw(t, "parts") {
		switch part {
		case "unit":
			unit := plan.Unit{Name: pick("a.service", "b.service", "a"), Contents: pick("", "[Service]\n", "["), Enabled: rapid.Ptr(rapid.Bool(), true).Draw(t, "enabled")}
			for range rapid.IntRange(0, 2).Draw(t, "dropins") {
				unit.Dropins = append(unit.Dropins, plan.Dropin{Name: pick("a.conf", "b.conf", "a"), Contents: pick("[Unit]\n", "", "[")})
			}
			config.Units = append(config.Units, unit)
		case "key":
			config.AuthorizedKeys = append(config.AuthorizedKeys, pick("ssh-ed25519 A", "ssh-ed25519 B"))
		case "mask":
			config.Masks = append(config.Masks, pick("/etc/a", "/etc/masked"))
		}
	}
	return config
}

// byButane returns what Butane makes of the config, after all of its checks and Ignition's.
func byButane(config *plan.Config) (string, error) {
	var source base.Config
	for _, file := range config.Files {
		source.Storage.Files = append(source.Storage.Files, base.File{
			Path: file.Path, Mode: new(int(file.Mode)), Overwrite: new(true), Contents: base.Resource{Inline: &file.Contents},
		})
	}
	for _, path := range config.Masks {
		source.Storage.Links = append(source.Storage.Links, base.Link{Path: path, Target: new("/dev/null"), Overwrite: new(true)})
	}
	for _, unit := range config.Units {
		entry := base.Unit{Name: unit.Name, Enabled: unit.Enabled}
		if unit.Contents != "" {
			entry.Contents = &unit.Contents
		}
		for _, dropin := range unit.Dropins {
			entry.Dropins = append(entry.Dropins, base.Dropin{Name: dropin.Name, Contents: &dropin.Contents})
		}
		source.Systemd.Units = append(source.Systemd.Units, entry)
	}
	if len(config.AuthorizedKeys) > 0 {
		user := base.PasswdUser{Name: "core"}
		for _, key := range config.AuthorizedKeys {
			user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, base.SSHAuthorizedKey(key))
		}
		source.Passwd.Users = []base.PasswdUser{user}
	}
	translate := flatcar.Config{Config: source}.ToIgn3_4
	if distro.Of(config.OS).Butane == distro.FCOSVariant {
		translate = fcos.Config{Config: source}.ToIgn3_4
	}
	translated, _, err := translate(options.TranslateOptions)
	var text bytes.Buffer
	err = errors.Join(err, json.Indent(&text, marshal(translated), "", "  "))
	return text.String(), err
}

func TestBytesAndRefusalsAreButanes(t *testing.T) {
	const count = 600
	refused := 0
	for seed := range count {
		config := rapid.Custom(anyConfig).Example(seed)
		want, err := byButane(config)
		got, faults := Render(config, nil)
		if faults.HasErrors() != (err != nil) {
			t.Fatalf("%+v: the faults are %v, and Butane's %v", config, faults, err)
		}
		if err != nil {
			refused++
		} else if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Fatalf("%+v: -Butane +kac:\n%s", config, diff)
		}
	}
	if refused < count/5 || refused > count*4/5 {
		t.Errorf("Butane refused %d of %d configs, so one side is hardly tested", refused, count)
	}
}

// The lengths cross the point at which base64 becomes the shorter spelling.
func TestEveryByteIsSpeltAsButaneDoes(t *testing.T) {
	for c := range 256 {
		for letters := range 16 {
			contents := strings.Repeat(string([]byte{byte(c)}), 7) + strings.Repeat("a", letters)
			if want, _, _ := util.MakeDataURL([]byte(contents), nil, false); dataURL(contents) != want {
				t.Fatalf("%q is %s, and Butane's %s", contents, dataURL(contents), want)
			}
		}
	}
}

// BenchmarkThirtyPools starts with no verdicts, as a process does. A pool's own config has these four files.
func BenchmarkThirtyPools(b *testing.B) {
	var configs []*plan.Config
	for i := range 30 {
		config := &plan.Config{OS: ignitionSystems()[0]}
		for _, name := range []string{"downloads", "kubelet.flags", "kubelet.yaml", "node.env"} {
			config.Files = append(config.Files, plan.File{Path: "/etc/kac/" + name, Mode: 0o644, Contents: strings.Repeat(fmt.Sprintf("pool = %d\n", i), 50)})
		}
		configs = append(configs, config)
	}
	for name, passes := range map[string]func(*plan.Config) bool{
		"butane": func(config *plan.Config) bool { _, err := byButane(config); return err == nil },
		"kac":    func(config *plan.Config) bool { _, faults := Render(config, nil); return faults == nil },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				verdicts.Clear()
				for _, config := range configs {
					if !passes(config) {
						b.Fatal("a config is refused")
					}
				}
			}
		})
	}
}
