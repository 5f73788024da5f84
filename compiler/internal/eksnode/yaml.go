package eksnode

import (
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// asciiYAML writes a document in ASCII that nowhere spells a dynamic reference, so that neither
// CloudFormation nor a MIME reader changes what it says. Such text is escaped within double quotes.
func asciiYAML(d spec.Document) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(yamlNode(d)); err != nil {
		panic(err) // the nodes are well formed, and a Builder takes every write
	}
	var ascii strings.Builder
	for _, r := range strings.ReplaceAll(text.String(), aws.DynamicReference, `{\x7b`+aws.DynamicReference[2:]) {
		if r > unicode.MaxASCII {
			fmt.Fprintf(&ascii, `\U%08x`, r)
		} else {
			ascii.WriteRune(r)
		}
	}
	return ascii.String()
}

func yamlNode(value any) *yaml.Node {
	switch value := value.(type) {
	case spec.Document:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range sorted.Keys(value) {
			node.Content = append(node.Content, yamlNode(key), yamlNode(value[key]))
		}
		return node
	case []any:
		return yamlSequence(value)
	case []string:
		return yamlSequence(value)
	case command:
		node := yamlSequence(value)
		node.Style = yaml.FlowStyle
		return node
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: styleOf(value)}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)} // a bool or a number
}

func yamlSequence[T any](list []T) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, element := range list {
		node.Content = append(node.Content, yamlNode(element))
	}
	return node
}

// styleOf quotes whatever a YAML 1.1 reader, which both nodeadm and cloud-init have, could take for something else.
func styleOf(text string) yaml.Style {
	word := func(r rune) bool {
		return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./-", r))
	}
	printable := func(r rune) bool { return r == '\n' || r == '\t' || ' ' <= r && r <= '~' }
	all := func(is func(rune) bool) bool { return !strings.ContainsFunc(text, func(r rune) bool { return !is(r) }) }
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return yaml.DoubleQuotedStyle
	}
	switch first := rune(text[0]); {
	case all(word) && (unicode.IsLetter(first) || first == '/'):
		return 0
	case all(printable) && first > ' ' && strings.Contains(text, "\n") && !strings.HasSuffix(text, "\n\n") && !strings.Contains(text, aws.DynamicReference):
		return yaml.LiteralStyle
	}
	return yaml.DoubleQuotedStyle
}
