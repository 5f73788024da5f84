package clustertest

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/vincent-petithory/dataurl"
	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/emit/bundle"
)

// Machine returns the files, units among them, that the named configs under userdata/ leave on a machine, by path.
func Machine(t testing.TB, b *bundle.Bundle, configs ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, name := range configs {
		config, found := b.Files["userdata/"+name]
		switch {
		case !found:
			t.Fatalf("the bundle has no userdata/%s", name)
		case strings.HasSuffix(name, ".ign"):
			readIgnition(t, config, files)
		default:
			readCloudConfig(t, config, files)
		}
	}
	return files
}

func readIgnition(t testing.TB, text []byte, files map[string]string) {
	t.Helper()
	config, findings, err := v3_4.Parse(text)
	if err != nil {
		t.Fatalf("%v: %s", err, findings)
	}
	for _, file := range config.Storage.Files {
		if file.Contents.Source == nil || !strings.HasPrefix(*file.Contents.Source, "data:") {
			continue
		}
		url, err := dataurl.DecodeString(*file.Contents.Source)
		if err != nil {
			t.Fatal(err)
		}
		files[file.Path] = string(url.Data)
	}
	for _, unit := range config.Systemd.Units {
		path := "/etc/systemd/system/" + unit.Name
		if unit.Contents != nil {
			files[path] = *unit.Contents
		}
		for _, dropin := range unit.Dropins {
			files[path+".d/"+dropin.Name] = *dropin.Contents
		}
	}
}

func readCloudConfig(t testing.TB, text []byte, files map[string]string) {
	t.Helper()
	var config struct {
		Files []struct{ Path, Encoding, Content string } `yaml:"write_files"`
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		t.Fatal(err)
	}
	for _, file := range config.Files {
		files[file.Path] = file.Content
		if file.Encoding == "b64" {
			contents, err := base64.StdEncoding.DecodeString(file.Content)
			if err != nil {
				t.Fatal(err)
			}
			files[file.Path] = string(contents)
		}
	}
}
