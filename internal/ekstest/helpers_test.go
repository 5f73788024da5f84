// Package ekstest follows EKS clusters from their input to their bundle.
package ekstest

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

const base = `
name:   "demo"
region: *"us-west-2" | _
kubernetes: version: *"1.36" | _
network: zones: *["\(region)a", "\(region)b"] | _
eks: {}
`

func mustCompile(t *testing.T, input string) *bundle.Bundle {
	t.Helper()
	b, faults := clustertest.Compile(t, input)
	if len(faults) > 0 {
		t.Fatalf("%s\n%s", faults, input)
	}
	return b
}

func example(t *testing.T, name string) string {
	t.Helper()
	input, err := os.ReadFile(filepath.Join("../../testdata/clusters", name, "cluster.cue"))
	if err != nil {
		t.Fatal(err)
	}
	return string(input)
}

// doc is decoded JSON, YAML or TOML.
type doc struct {
	t     *testing.T
	value any
}

func template(t *testing.T, b *bundle.Bundle, stack string) doc {
	t.Helper()
	d := doc{t: t}
	if err := json.Unmarshal(b.Files["cloudformation/"+stack+".json"], &d.value); err != nil {
		t.Fatalf("the stack %s: %v", stack, err)
	}
	return d
}

// at follows keys and indexes. What is missing has the value nil.
func (d doc) at(path ...string) doc {
	for _, key := range path {
		switch value := d.value.(type) {
		case map[string]any:
			d.value = value[key]
		case []any:
			if i, err := strconv.Atoi(key); err == nil && i < len(value) {
				d.value = value[i]
			} else {
				d.value = nil
			}
		default:
			d.value = nil
		}
	}
	return d
}

func (d doc) properties(id string) doc { return d.at("Resources", id, "Properties") }

func (d doc) ofType(resourceType string) (resources []doc) {
	for id := range d.at("Resources").value.(map[string]any) {
		if resource := d.at("Resources", id); resource.at("Type").value == resourceType {
			resources = append(resources, resource)
		}
	}
	return resources
}

func (d doc) String() string {
	text, _ := json.Marshal(d.value)
	return string(text)
}

func (d doc) is(wantJSON string) {
	d.t.Helper()
	var got, want any
	if err := json.Unmarshal([]byte(wantJSON), &want); err != nil {
		d.t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(d.String()), &got); err != nil {
		d.t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		d.t.Errorf("-want +got:\n%s", diff)
	}
}

func (d doc) holds(text string, want bool) {
	d.t.Helper()
	if strings.Contains(d.String(), text) != want {
		d.t.Errorf("holding %s is not %v of %s", text, want, d)
	}
}

const endpoint = "https://0A1B2C.gr7.us-west-2.eks.amazonaws.com"

// certificate is as long as a real one.
var certificate = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("certificate?", 93)))

// userData does what CloudFormation does with a pool's user data.
func userData(t *testing.T, b *bundle.Bundle, pool string) string {
	t.Helper()
	pieces := template(t, b, "pool-"+pool).properties("LaunchTemplate").at("LaunchTemplateData", "UserData", "Fn::Base64", "Fn::Join", "1")
	known := map[string]string{
		`{"Ref":"CertificateAuthorityData"}`:                                      certificate,
		`{"Ref":"AWS::StackName"}`:                                                "the-stack",
		`{"Fn::ImportValue":"` + b.Manifest.Cluster + `-control-plane:Endpoint"}`: endpoint,
	}
	var text strings.Builder
	for _, piece := range pieces.value.([]any) {
		literal, ok := piece.(string)
		if !ok {
			if literal, ok = known[doc{t, piece}.String()]; !ok {
				t.Fatalf("the user data holds %v", piece)
			}
		}
		text.WriteString(literal)
	}
	if strings.Contains(text.String(), "{{resolve:") || text.Len() > 16<<10 {
		t.Fatalf("AWS would change or refuse this user data of %d bytes:\n%s", text.Len(), &text)
	}
	return text.String()
}

const (
	nodeConfigType  = "application/node.eks.aws"
	cloudConfigType = "text/cloud-config"
)

// mimeParts returns the parts by their types.
func mimeParts(t *testing.T, data string) map[string][]byte {
	t.Helper()
	message, err := mail.ReadMessage(strings.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	mediaType, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil || mediaType != "multipart/mixed" {
		t.Fatalf("the user data is %s: %v", mediaType, err)
	}
	parts := map[string][]byte{}
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a document that was cut short
			return parts
		} else if err != nil {
			t.Fatal(err)
		}
		if parts[part.Header.Get("Content-Type")], err = io.ReadAll(part); err != nil {
			t.Fatal(err)
		}
	}
}

func amazonLinux(t *testing.T, b *bundle.Bundle, pool string) (nodeConfig, cloudConfig doc) {
	t.Helper()
	parts := mimeParts(t, userData(t, b, pool))
	nodeConfig.t, cloudConfig.t = t, t
	for contentType, into := range map[string]*doc{nodeConfigType: &nodeConfig, cloudConfigType: &cloudConfig} {
		if err := yaml.Unmarshal(parts[contentType], &into.value); err != nil {
			t.Fatalf("%v in\n%s", err, parts[contentType])
		}
	}
	return nodeConfig.at("spec"), cloudConfig
}

func bottlerocket(t *testing.T, b *bundle.Bundle, pool string) doc {
	t.Helper()
	d := doc{t: t}
	if err := toml.Unmarshal([]byte(userData(t, b, pool)), &d.value); err != nil {
		t.Fatal(err)
	}
	return d.at("settings")
}
