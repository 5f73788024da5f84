// Package ignition writes a config as Ignition 3.4.0. A user's snippet goes through Butane. kac's own files and units
// need none of Butane's shorthands, so they are written directly, and tests hold the result equal to Butane's.
package ignition

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	clarketm "github.com/clarketm/json"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	ignition "github.com/coreos/ignition/v2/config/validate"
	"github.com/coreos/vcontext/path"
	"github.com/coreos/vcontext/report"
	"github.com/coreos/vcontext/validate"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
)

// Render returns the config. shared is the config that a machine merges it over, or nil.
func Render(config, shared *plan.Config) ([]byte, diag.List) {
	var faults diag.List
	if err := check(config); err != nil {
		faults.Errorf(config.At, "Ignition refuses the config of %s: %v", config.Name, err)
		return nil, faults
	}
	translated := translate(config)
	if config.Butane != "" {
		translated = mergeSnippet(translated, config, shared, &faults)
	}
	return plainjson.Indent(marshal(translated)), faults
}

func translate(config *plan.Config) types.Config {
	result := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	for _, file := range config.Files {
		// Compression is slow, unreadable in a diff, and varies with Go's version. Left unsaid, it would be inherited in a merge.
		contents := types.Resource{Compression: new(""), Source: new(dataURL(file.Contents))}
		result.Storage.Files = append(result.Storage.Files, types.File{
			Node:          types.Node{Path: file.Path, Overwrite: new(true)},
			FileEmbedded1: types.FileEmbedded1{Mode: new(int(file.Mode)), Contents: contents},
		})
	}
	for _, path := range config.Masks {
		result.Storage.Links = append(result.Storage.Links, types.Link{
			Node: types.Node{Path: path, Overwrite: new(true)}, LinkEmbedded1: types.LinkEmbedded1{Target: new("/dev/null")},
		})
	}
	for _, unit := range config.Units {
		entry := types.Unit{Name: unit.Name, Enabled: unit.Enabled}
		if unit.Contents != "" {
			entry.Contents = &unit.Contents
		}
		for _, dropin := range unit.Dropins {
			entry.Dropins = append(entry.Dropins, types.Dropin{Name: dropin.Name, Contents: &dropin.Contents})
		}
		result.Systemd.Units = append(result.Systemd.Units, entry)
	}
	if len(config.AuthorizedKeys) > 0 {
		user := types.PasswdUser{Name: "core"}
		for _, key := range config.AuthorizedKeys {
			user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
		}
		result.Passwd.Users = []types.PasswdUser{user}
	}
	return result
}

// verdicts holds the validator's result for each config with its files emptied, by that config's hash.
var verdicts sync.Map

// check runs Ignition's own validator. It is slow, most pools differ only in what their files hold, and a file can hold
// anything. So it sees empty files, once.
func check(config *plan.Config) error {
	emptied := plan.Config{Units: config.Units, AuthorizedKeys: config.AuthorizedKeys, Masks: config.Masks}
	for _, file := range config.Files {
		emptied.Files = append(emptied.Files, plan.File{Path: file.Path, Mode: file.Mode})
	}
	text, _ := json.Marshal(emptied) // it holds only text, numbers and booleans
	once, _ := verdicts.LoadOrStore(sha256.Sum256(text), sync.OnceValue(func() error {
		findings := validate.ValidateCustom(translate(&emptied), "json", func(part reflect.Value, at path.ContextPath) report.Report {
			found := validate.DefaultValidator(part, at)
			if len(at.Path) < 2 || at.Path[0] != "storage" { // Inside a file or a link there is no list to hold repeats.
				found.Merge(ignition.ValidateDups(part, at))
			}
			return found
		})
		if findings.IsFatal() {
			return errors.New(strings.TrimSpace(findings.String()))
		}
		return nil
	}))
	return once.(func() error)()
}

// marshal uses Butane's own encoder, which leaves empty sections out. The result is one line, with its end.
func marshal(config types.Config) []byte {
	var text bytes.Buffer
	encoder := clarketm.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(config); err != nil {
		panic(err) // the types hold only text, numbers and booleans
	}
	return text.Bytes()
}
