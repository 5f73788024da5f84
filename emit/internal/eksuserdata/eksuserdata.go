// Package eksuserdata writes the user data of EKS nodes. It stands in the launch template whole,
// because EKS merges its own settings into it and Bottlerocket can fetch no other.
package eksuserdata

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/kac-project/kac/emit/cloudconfig"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/tomltext"
	"github.com/kac-project/kac/internal/yamltext"
)

// deployTimeBytes is left for the cluster's address and CA certificate, whether kac or EKS puts them in.
const deployTimeBytes = 2560

// hopelessBytes of files are refused unwritten: their exact size in YAML helps nobody, and takes many times their memory to find.
const hopelessBytes = 1 << 20

// mimeBoundary cannot start a line of either part: in YAML that kac writes, users' text is indented.
const mimeBoundary = "kac-part"

// writer lets the YAML and TOML writers, which know only text, write values that only a deployment knows.
// It gives them a placeholder for each: the marker and the index in values, in three digits.
type writer struct {
	marker string
	values []plan.Value
	report *diag.List
}

// Render returns a MIME document for nodeadm and cloud-init, or TOML for Bottlerocket.
func Render(role string, node plan.EKSNode, report *diag.List) plan.Value {
	if size := fileBytes(node); size > hopelessBytes {
		return refuse(role, node, "at least "+diag.Bytes(size), report)
	}
	// The marker is a digest of all that is written, so no user's text holds it.
	written, _ := json.Marshal(node)
	w := &writer{marker: fmt.Sprintf("kac%x", sha256.Sum256(written)), report: report}
	write := w.mime
	if node.Settings != nil {
		write = w.toml
	}
	data, size := w.fillIn(write(node))
	if size > aws.MostUserDataBytes-deployTimeBytes {
		return refuse(role, node, strconv.Itoa(size), report)
	}
	return data
}

// fileBytes returns the size of the files that cloud-init is to write.
func fileBytes(node plan.EKSNode) (size int) {
	if node.Settings == nil {
		for _, file := range node.Config.Files {
			size += len(file.Contents)
		}
	}
	return size
}

func refuse(role string, node plan.EKSNode, size string, report *diag.List) plan.Value {
	report.Errorf(node.LargestAt, "EC2 takes %d bytes of user data, of which the cluster's address and certificate need %d, and the rest of %s has %s",
		aws.MostUserDataBytes, deployTimeBytes, role, size).
		WithLargest(node.Shares()).WithHint(limit.LargeFilesHint)
	return plan.Text("too large") // so that the check of the template's sizes does not report it again
}

func (w *writer) mime(node plan.EKSNode) string {
	part := func(contentType, body string) string {
		return "\n--" + mimeBoundary + "\nContent-Type: " + contentType + "\n\n" + body
	}
	nodeConfig, err := yamltext.ASCII(w.document(node.NodeConfig))
	if err != nil {
		w.report.Errorf(node.Config.At, "cannot write the NodeConfig of %s: %v", node.Config.Name, err)
	}
	text := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + mimeBoundary + "\"\n" + part("application/node.eks.aws", nodeConfig)

	config := *node.Config
	config.Commands = make([]plan.Command, len(config.Commands))
	for i, command := range node.Config.Commands {
		for _, word := range command {
			config.Commands[i] = append(config.Commands[i], plan.Text(w.text(word)))
		}
	}
	if len(config.Files)+len(config.Units)+len(config.Commands)+len(config.AuthorizedKeys) > 0 {
		body, faults := cloudconfig.Render(&config, nil)
		*w.report = append(*w.report, faults...)
		text += part("text/cloud-config", string(body))
	}
	return text + "\n--" + mimeBoundary + "--\n"
}

func (w *writer) toml(node plan.EKSNode) string {
	marshal := tomltext.Marshal
	if node.Merged {
		marshal = tomltext.MarshalForMerge
	}
	text := marshal(spec.Document{"settings": w.document(node.Settings)})
	for line := range strings.Lines(text) {
		if strings.Contains(line, aws.DynamicReference) {
			w.report.Errorf(node.SettingsAt, "CloudFormation would expand %q as a dynamic reference in the setting %s", aws.DynamicReference, strings.TrimSpace(line))
		}
	}
	return text
}

// document returns a copy with text in place of each field that is a Value.
func (w *writer) document(document spec.Document) spec.Document {
	document = maps.Clone(document)
	for key, field := range document {
		switch field := field.(type) {
		case plan.Value:
			document[key] = w.text(field)
		case spec.Document:
			document[key] = w.document(field)
		}
	}
	return document
}

// text returns the value's text if that is known now, and else a placeholder.
func (w *writer) text(value plan.Value) string {
	if text, known := value.Literal(); known {
		return text
	}
	w.values = append(w.values, value)
	return fmt.Sprintf("%s%03d", w.marker, len(w.values)-1)
}

// fillIn replaces the placeholders by their values. The size is that of the text around them.
func (w *writer) fillIn(text string) (data plan.Value, size int) {
	for i, piece := range strings.Split(text, w.marker) {
		if i > 0 {
			index, _ := strconv.Atoi(piece[:3])
			data, piece = plan.Join(data, w.values[index]), piece[3:]
		}
		data, size = plan.Join(data, plan.Text(piece)), size+len(piece)
	}
	return data, size
}
