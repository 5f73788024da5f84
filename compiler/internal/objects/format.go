package objects

import (
	"encoding/json"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// Format writes documents as one YAML stream, with sorted keys.
func Format(documents []spec.Document) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		root, err := node(document)
		if err != nil {
			return "", err
		}
		if err := encoder.Encode(root); err != nil {
			return "", err
		}
	}
	if len(documents) == 0 {
		return "", nil
	}
	err := encoder.Close()
	return text.String(), err
}

func node(value any) (*yaml.Node, error) {
	var children []any
	n := &yaml.Node{}
	switch value := value.(type) {
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: style(value)}, nil
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.String()}, nil
	case []any:
		n.Kind, children = yaml.SequenceNode, value
	case spec.Document:
		n.Kind = yaml.MappingNode
		for _, key := range sorted.Keys(value) {
			children = append(children, key, value[key])
		}
	default:
		return n, n.Encode(value)
	}
	for _, child := range children {
		content, err := node(child)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, content)
	}
	return n, nil
}

// style keeps text text for kubectl and Helm, which read YAML 1.1: there "on", "n" and "1:30" are not.
func style(text string) yaml.Style {
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "=", "<<":
		return yaml.DoubleQuotedStyle
	}
	unusual := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	if unusual || strings.ContainsAny(text[:1], " \n+.0123456789") || len(text) > 1 && text[0] == '-' && unicode.IsDigit(rune(text[1])) {
		return yaml.DoubleQuotedStyle
	}
	return 0
}
