// Package ignition writes a config as Ignition 3.4.0, through Butane.
package ignition

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	clarketm "github.com/clarketm/json"
	"github.com/coreos/butane/base/util"
	base "github.com/coreos/butane/base/v0_5"
	"github.com/coreos/butane/config/common"
	fcos "github.com/coreos/butane/config/fcos/v1_5"
	flatcar "github.com/coreos/butane/config/flatcar/v1_1"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/report"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Compression is slow, unreadable in a diff, and varies with Go's version.
var options = common.TranslateOptions{NoResourceAutoCompression: true}

// Render returns the config. beneath is the config that a machine merges it over, or nil.
func Render(config, beneath *plan.Config) ([]byte, diag.List) {
	var faults diag.List
	translated, err := outlineOf(config)
	if err != nil {
		faults.Errorf(config.At, "Butane refuses the config of %s: %v", config.Name, err)
		return nil, faults
	}
	translated.Storage.Files = slices.Clone(translated.Storage.Files)
	for i, file := range config.Files {
		url, _, _ := util.MakeDataURL([]byte(file.Contents), nil, false) // only compression can fail
		translated.Storage.Files[i].Contents.Source = &url
	}
	if config.Butane != "" {
		translated = mergeSnippet(translated, config, beneath, &faults)
	}
	return marshal(translated), faults
}

// outlines holds Butane's results by outlineKey. It is the slowest step of a compile, and most pools differ only in what their files hold.
var outlines sync.Map

// outlineOf returns the config with every file empty. The result is shared, and so read-only.
func outlineOf(config *plan.Config) (types.Config, error) {
	outline, _ := outlines.LoadOrStore(outlineKey(config), sync.OnceValues(func() (types.Config, error) {
		translated, findings, err := translateOutline(config)
		if err != nil {
			err = fmt.Errorf("%w: %s", err, strings.TrimSpace(findings.String()))
		}
		return translated, err
	}))
	return outline.(func() (types.Config, error))()
}

func outlineKey(config *plan.Config) [sha256.Size]byte {
	outline := plan.Config{OS: config.OS, Units: config.Units, AuthorizedKeys: config.AuthorizedKeys, Masks: config.Masks}
	for _, file := range config.Files {
		outline.Files = append(outline.Files, plan.File{Path: file.Path, Mode: file.Mode})
	}
	text, _ := json.Marshal(outline) // it holds only text, numbers and booleans
	return sha256.Sum256(text)
}

func translateOutline(config *plan.Config) (types.Config, report.Report, error) {
	var source base.Config
	for _, file := range config.Files {
		source.Storage.Files = append(source.Storage.Files, base.File{
			Path: file.Path, Mode: new(int(file.Mode)), Overwrite: new(true), Contents: base.Resource{Inline: new("")},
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
	if config.OS == spec.FedoraCoreOS {
		return fcos.Config{Config: source}.ToIgn3_4(options)
	}
	return flatcar.Config{Config: source}.ToIgn3_4(options)
}

// marshal uses Butane's own encoder, which leaves empty sections out.
func marshal(config types.Config) []byte {
	var text bytes.Buffer
	encoder := clarketm.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(config); err != nil {
		panic(err) // the types hold only text, numbers and booleans
	}
	return text.Bytes()
}
