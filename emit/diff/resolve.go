package diff

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
)

// A resolver evaluates a template's functions as far as that can be done offline. What AWS names
// becomes a token, such as <network/VPC>, or <new network/VPC> once the deployment has made another.
// So two values are equal just when AWS would see the same one, however they were written, and a
// replacement shows up in every value that refers to it.
type resolver struct {
	cluster *cluster
	// renewed reports whether the deployment gives a resource, or that attribute of it, a new value.
	renewed func(stack, id, attribute string) bool
	// restated holds the parameters that get a new value.
	restated   map[string]bool
	exports    map[string]any
	properties map[address]object
}

// address is a resource in a stack, by the stack's base name.
type address struct{ stack, id string }

// userData is text that a template encodes in base64.
type userData string

func neverRenewed(_, _, _ string) bool { return false }

func newResolver(c *cluster, renewed func(stack, id, attribute string) bool) *resolver {
	return &resolver{cluster: c, renewed: renewed, exports: map[string]any{}, properties: map[address]object{}}
}

func (r *resolver) resource(s *stack, id string) object {
	key := address{s.base, id}
	properties, done := r.properties[key]
	if !done {
		properties, _ = r.value(s, at(s.resources[id], "Properties")).(object)
		if data, ok := properties["LaunchTemplateData"].(object); ok {
			if encoded, ok := data["UserData"].(string); ok {
				if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
					data["UserData"] = userData(decoded)
				}
			}
		}
		if s.resources[id]["Type"] == nodeGroupType {
			dropUsualSize(properties)
		}
		r.properties[key] = properties
	}
	return properties
}

func (r *resolver) export(name string) any {
	value, done := r.exports[name]
	if !done {
		value = "<export " + name + ">"
		r.exports[name] = value // ends a cycle, which kac never writes
		if e, ours := r.cluster.exports[name]; ours {
			value = r.value(e.stack, e.value)
			r.exports[name] = value
		}
	}
	return value
}

func (r *resolver) value(s *stack, value any) any {
	switch value := value.(type) {
	case list:
		resolved := make(list, len(value))
		for i, element := range value {
			resolved[i] = r.value(s, element)
		}
		return resolved
	case object:
		resolved := make(object, len(value))
		for key, field := range value {
			resolved[key] = r.value(s, field)
			if len(value) == 1 {
				if result, ok := r.call(s, key, resolved[key]); ok {
					return result
				}
			}
		}
		return resolved
	}
	return value
}

// call evaluates a function. One that it does not know stays as it is, around its resolved arguments.
func (r *resolver) call(s *stack, function string, argument any) (any, bool) {
	text, isText := argument.(string)
	var first, second any
	if pair, _ := argument.(list); len(pair) == 2 {
		first, second = pair[0], pair[1]
	}
	switch function {
	case "Ref":
		return r.reference(s, text), isText
	case "Fn::GetAtt":
		if !isText {
			text = show(first) + "." + show(second)
		}
		return r.reference(s, text), true
	case "Fn::ImportValue":
		return r.export(show(argument)), true
	case "Fn::Base64":
		return userData(asText(argument)), true
	case "Fn::Join":
		parts, isList := second.(list)
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = asText(part)
		}
		return strings.Join(texts, asText(first)), isList
	case "Fn::Select":
		// kac selects only to cut a value that AWS chooses, so the result is a token too.
		split := listAt(second, "Fn::Split")
		if len(split) == 2 {
			return fmt.Sprintf("<part %s of %s, cut at %s>", show(first), show(split[1]), show(split[0])), true
		}
	case "Fn::Sub":
		if !isText {
			text, isText = first.(string)
		}
		return r.substitute(s, text, second), isText
	}
	return nil, false
}

// asText is like show, except that it writes empty text as nothing and not as "".
func asText(value any) string {
	if value == "" {
		return ""
	}
	return show(value)
}

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

func (r *resolver) substitute(s *stack, text string, variables any) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, escaped := strings.CutPrefix(name, "!"); escaped {
			return "${" + literal + "}"
		}
		if value := at(variables, name); value != nil {
			return asText(value)
		}
		return r.reference(s, name)
	})
}

// reference resolves "ID" or "ID.Attribute".
func (r *resolver) reference(s *stack, name string) string {
	id, attribute, _ := strings.Cut(name, ".")
	switch {
	case s.resources[id] == nil && r.restated[name]:
		return "<new " + name + ">"
	case s.resources[id] == nil: // a parameter, whose value deploy.sh keeps
		return "<" + name + ">"
	case r.renewed(s.base, id, attribute):
		return "<new " + s.base + "/" + name + ">"
	}
	return "<" + s.base + "/" + name + ">"
}

// withoutStackName drops a stack's name from the tokens of its own resources, for people to read.
func withoutStackName(stack string, value any) any {
	shorten := strings.NewReplacer("<"+stack+"/", "<", "<new "+stack+"/", "<new ").Replace
	return cfn.MapLeaves(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case string:
			return shorten(leaf)
		case userData:
			return userData(shorten(string(leaf)))
		}
		return leaf
	})
}
