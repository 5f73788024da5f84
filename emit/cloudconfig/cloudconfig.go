// Package cloudconfig writes a config for cloud-init.
package cloudconfig

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

type document struct {
	MergeHow          string   `yaml:"merge_how"`
	SSHAuthorizedKeys []text   `yaml:"ssh_authorized_keys,omitempty"`
	WriteFiles        []file   `yaml:"write_files"`
	RunCmd            [][]text `yaml:"runcmd,omitempty,flow"`
}

type file struct {
	Path        text   `yaml:"path"`
	Permissions text   `yaml:"permissions"`
	Encoding    string `yaml:"encoding,omitempty"`
	Content     text   `yaml:"content"`
}

// text is quoted or a block, so that cloud-init's YAML 1.1 cannot take it for a number, a time or a boolean.
type text string

func (t text) MarshalYAML() (any, error) {
	style := yaml.DoubleQuotedStyle
	if strings.Contains(string(t), "\n") && !unicode.IsSpace(rune(t[0])) {
		style = yaml.LiteralStyle
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Style: style, Value: string(t)}, nil
}

// Render returns the config. Its lists extend those of the configs that cloud-init read before it.
func Render(config, _ *plan.Config) ([]byte, diag.List) {
	doc := document{MergeHow: "dict(no_replace,recurse_list)+list(append)"}
	for _, key := range config.AuthorizedKeys {
		doc.SSHAuthorizedKeys = append(doc.SSHAuthorizedKeys, text(key))
	}
	for _, f := range config.Files {
		doc.write(f)
	}
	if len(config.Units) > 0 {
		doc.RunCmd = [][]text{{"systemctl", "daemon-reload"}}
	}
	for _, unit := range config.Units {
		doc.addUnit(unit)
	}

	var faults diag.List
	out := bytes.NewBufferString("#cloud-config\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(doc); err != nil {
		faults.Errorf(config.At, "cannot write the config of %s: %v", config.Name, err)
	}
	return out.Bytes(), faults
}

func (d *document) write(f plan.File) {
	entry := file{Path: text(f.Path), Permissions: text(fmt.Sprintf("%04o", uint32(f.Mode))), Content: text(f.Contents)}
	if !utf8.ValidString(f.Contents) || strings.ContainsFunc(f.Contents, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }) {
		entry.Encoding, entry.Content = "b64", text(base64.StdEncoding.EncodeToString([]byte(f.Contents)))
	}
	d.WriteFiles = append(d.WriteFiles, entry)
}

// addUnit does by commands what Ignition has done before systemd starts. None waits: a unit may be ordered after cloud-init.
func (d *document) addUnit(unit plan.Unit) {
	if unit.Contents != "" {
		d.write(plan.File{Path: plan.UnitFolder + unit.Name, Mode: 0o644, Contents: unit.Contents})
	}
	for _, dropin := range unit.Dropins {
		d.write(plan.File{Path: plan.UnitFolder + unit.Name + ".d/" + dropin.Name, Mode: 0o644, Contents: dropin.Contents})
	}
	systemctl := func(verb ...text) {
		d.RunCmd = append(d.RunCmd, append(append([]text{"systemctl"}, verb...), "--no-block", "--", text(unit.Name)))
	}
	if unit.Contents == "" && len(unit.Dropins) > 0 && !strings.Contains(unit.Name, "@.") {
		systemctl("try-restart")
	}
	if unit.Enabled != nil && *unit.Enabled {
		systemctl("enable", "--now")
	} else if unit.Enabled != nil {
		systemctl("disable", "--now")
	}
}
