package acceptance

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

// reading holds every key and string of a bundle as its last reader gets it, by the file and fields that lead to it.
type reading struct {
	t     testing.TB
	texts map[string][]string
}

func readBack(t testing.TB, b *bundle.Bundle) map[string][]string {
	r := reading{t, map[string][]string{}}
	r.file("manifest.json", asJSON(b.Manifest))
	for name, contents := range b.Files {
		if name == "deploy.sh" {
			continue
		}
		config, isConfig := strings.CutPrefix(name, "userdata/")
		if !isConfig {
			r.file(name, string(contents))
			continue
		}
		for file, text := range clustertest.Machine(t, b, config) {
			r.add(name, file)
			if strings.HasPrefix(file, "/etc/kac/") || strings.HasPrefix(file, "/etc/containerd/") {
				r.file(name+file, text)
			} else {
				r.add(name+file, text)
			}
		}
		var rest struct {
			Keys   []any `yaml:"ssh_authorized_keys"`
			Passwd any
		}
		if strings.HasSuffix(name, ".ign") {
			r.check(name, json.Unmarshal(contents, &rest))
		} else {
			r.check(name, yaml.Unmarshal(contents, &rest))
		}
		r.data(name+"/keys", []any{rest.Keys, rest.Passwd})
	}
	return r.texts
}

func (r reading) add(at, text string) { r.texts[at] = append(r.texts[at], text) }

func (r reading) check(at string, err error) {
	if err != nil {
		r.t.Fatalf("cannot read %q: %v", at, err)
	}
}

func (r reading) file(at, text string) {
	var data any
	switch extension := path.Ext(at); {
	case extension == ".json", strings.HasPrefix(text, "{") && json.Valid([]byte(text)):
		r.check(at, json.Unmarshal([]byte(text), &data))
	case extension == ".toml":
		r.check(at, toml.Unmarshal([]byte(text), &data))
	case extension == ".yaml", at == "kubeconfig":
		r.yaml(at, text)
	default:
		r.add(at, text)
	}
	r.data(at, data)
}

func (r reading) data(at string, data any) {
	switch data := data.(type) {
	case string:
		r.text(at, data)
	case []any:
		for _, element := range data {
			r.data(at, element)
		}
	case object:
		if encoded, found := data["Fn::Base64"]; found {
			r.userData(at, r.resolve(encoded))
			return
		}
		for key, value := range data {
			r.add(at, key)
			r.data(at+"/"+key, value)
		}
	}
}

// text opens the strings that hold another format.
func (r reading) text(at, text string) {
	switch {
	case strings.HasSuffix(at, "/spec/containerd/config"):
		r.file(at+".toml", text)
	case strings.HasSuffix(at, "/ConfigurationValues"):
		r.file(at+".json", text)
	case strings.HasSuffix(at, "/host-containers/admin/user-data"):
		decoded, err := base64.StdEncoding.DecodeString(text)
		r.check(at, err)
		r.file(at+".json", string(decoded))
	case strings.HasSuffix(at, "/extraArgs/value"):
		// As the kubelet expands a container's arguments.
		r.add(at, podVariable.ReplaceAllStringFunc(text, func(s string) string { return map[bool]string{true: "$", false: "<expanded>"}[s == "$$"] }))
	default:
		r.add(at, text)
	}
}

var (
	podVariable = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	subVariable = regexp.MustCompile(`\$\{[^}]*\}`)
	// notText is what YAML 1.1, which cloud-init, kubectl and Helm read, takes for another type unless it is quoted.
	notText = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|~|=|<<|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+)$`)
)

// resolve does what CloudFormation would, with one word for all that only AWS knows.
func (r reading) resolve(value any) string {
	function, _ := value.(object)
	if join, found := function["Fn::Join"].([]any); found {
		var parts []string
		for _, part := range join[1].([]any) {
			parts = append(parts, r.resolve(part))
		}
		return strings.Join(parts, join[0].(string))
	}
	if sub, found := function["Fn::Sub"].([]any); found {
		return subVariable.ReplaceAllStringFunc(sub[0].(string), func(variable string) string {
			if rest, literal := strings.CutPrefix(variable, "${!"); literal {
				return "${" + rest
			}
			return "deployed"
		})
	}
	if text, literal := value.(string); literal {
		return text
	}
	return "deployed"
}

func (r reading) userData(at, text string) {
	switch {
	case strings.HasPrefix(text, "MIME-Version"):
		message, err := mail.ReadMessage(strings.NewReader(text))
		r.check(at, err)
		_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
		r.check(at, err)
		parts := multipart.NewReader(message.Body, parameters["boundary"])
		for part, err := parts.NextPart(); !errors.Is(err, io.EOF); part, err = parts.NextPart() {
			r.check(at, err)
			var body bytes.Buffer
			_, err = body.ReadFrom(part)
			r.check(at, err)
			r.yaml(at, body.String())
		}
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "#cloud-boothook"):
		r.file(at, text)
	default:
		r.file(at+".toml", text)
	}
}

func (r reading) yaml(at, text string) {
	// Kubernetes splits a stream at its separators, and reads a document that is JSON as JSON.
	for document := range strings.SplitSeq(text, "\n---\n") {
		if json.Valid([]byte(document)) {
			r.file(at+".json", document)
			continue
		}
		var node yaml.Node
		r.check(at, yaml.Unmarshal([]byte(document), &node))
		r.data(at, r.fromYAML(&node))
	}
}

func (r reading) fromYAML(node *yaml.Node) any {
	switch node.Kind {
	case yaml.ScalarNode:
		if node.ShortTag() != "!!str" || node.Style == 0 && notText.MatchString(node.Value) {
			return nil
		}
		return node.Value
	case yaml.MappingNode:
		fields := object{}
		for i := 0; i < len(node.Content); i += 2 {
			fields[fmt.Sprint(r.fromYAML(node.Content[i]))] = r.fromYAML(node.Content[i+1])
		}
		if content, _ := fields["content"].(string); fields["encoding"] == "b64" {
			decoded, err := base64.StdEncoding.DecodeString(content)
			r.check("write_files", err)
			fields["content"] = string(decoded)
		}
		return fields
	}
	var elements []any
	for _, element := range node.Content {
		elements = append(elements, r.fromYAML(element))
	}
	return elements
}
