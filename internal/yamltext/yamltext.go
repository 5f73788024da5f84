// Package yamltext writes all of kac's YAML. It sorts keys, and quotes text that a reader of YAML 1.1, such as
// kubectl, Helm, nodeadm or cloud-init, would take for something else: there "on", "n" and "1:30" are not text.
package yamltext

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/sorted"
)

// Line is a list that is written on one line.
type Line []any

// Quoted is text that is always written on one line within double quotes, so that a script can put escaped text into it.
type Quoted string

// Pairs is a map whose keys keep their order: a key, its value, the next key, and so on.
type Pairs []any

// Stream writes documents with few quotes, for people to read. It fails on text that is not UTF-8.
func Stream[T any](documents ...T) (string, error) {
	texts := make([]string, len(documents))
	for i, document := range documents {
		var err error
		if texts[i], err = encode(document, fewQuotes); err != nil {
			return "", err
		}
	}
	return strings.Join(texts, "---\n"), nil
}

// ASCII writes a document in ASCII that nowhere spells a dynamic reference, so that neither
// CloudFormation nor a MIME reader changes what it says. Such text is escaped within double quotes.
func ASCII(document map[string]any) (string, error) {
	text, err := encode(document, manyQuotes)
	var ascii strings.Builder
	ascii.Grow(len(text))
	for _, r := range strings.ReplaceAll(text, aws.DynamicReference, `{\x7b`+aws.DynamicReference[2:]) {
		if r > unicode.MaxASCII {
			fmt.Fprintf(&ascii, `\U%08x`, r)
		} else {
			ascii.WriteRune(r)
		}
	}
	return ascii.String(), err
}

func encode(document any, style func(string) yaml.Style) (string, error) {
	root, err := node(document, style)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(root)
	return text.String(), err
}

func node(value any, style func(string) yaml.Style) (*yaml.Node, error) {
	var children []any
	n := &yaml.Node{Kind: yaml.SequenceNode}
	switch value := value.(type) {
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: style(value)}, nil
	case Quoted:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: string(value), Style: yaml.DoubleQuotedStyle}, nil
	case json.Number, int, bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}, nil
	case Line:
		n.Style, children = yaml.FlowStyle, value
	case Pairs:
		n.Kind, children = yaml.MappingNode, value
	case []any:
		children = value
	case []string:
		for _, element := range value {
			children = append(children, element)
		}
	case map[string]any:
		n.Kind = yaml.MappingNode
		for _, key := range sorted.Keys(value) {
			children = append(children, key, value[key])
		}
	default:
		return n, n.Encode(value)
	}
	for _, child := range children {
		content, err := node(child, style)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, content)
	}
	return n, nil
}

func isKeyword(text string) bool {
	return slices.Contains([]string{"", "y", "n", "yes", "no", "on", "off", "=", "<<"}, strings.ToLower(text))
}

// fewQuotes adds to the library's own quoting, which is that of YAML 1.2.
func fewQuotes(text string) yaml.Style {
	unusual := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	if isKeyword(text) || unusual || strings.ContainsAny(text[:1], " \n+.0123456789") || len(text) > 1 && text[0] == '-' && unicode.IsDigit(rune(text[1])) {
		return yaml.DoubleQuotedStyle
	}
	return 0
}

// manyQuotes leaves only words, paths and plain lines unquoted, so that ASCII can escape all the rest.
func manyQuotes(text string) yaml.Style {
	word := func(r rune) bool {
		return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./-", r))
	}
	printable := func(r rune) bool { return r == '\n' || r == '\t' || ' ' <= r && r <= '~' }
	all := func(is func(rune) bool) bool { return !strings.ContainsFunc(text, func(r rune) bool { return !is(r) }) }
	switch {
	case isKeyword(text) || slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)):
	case all(word) && (unicode.IsLetter(rune(text[0])) || text[0] == '/'):
		return 0
	case all(printable) && text[0] > ' ' && strings.Contains(text, "\n") && !strings.HasSuffix(text, "\n\n") && !strings.Contains(text, aws.DynamicReference):
		return yaml.LiteralStyle
	}
	return yaml.DoubleQuotedStyle
}
