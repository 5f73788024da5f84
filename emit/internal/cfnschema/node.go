package cfnschema

import (
	"regexp"
	"sync"
)

// node is a JSON Schema, in the subset that internal/tools/awsdata writes.
type node struct {
	Ref  string   `json:"$ref"` // a definition's name
	Type []string `json:"type"`

	AllOf []*node `json:"allOf"`
	AnyOf []*node `json:"anyOf"`
	OneOf []*node `json:"oneOf"`

	Enum      []string `json:"enum"`
	Pattern   string   `json:"pattern"`
	MinLength int      `json:"minLength"`
	MaxLength *int64   `json:"maxLength"`
	Minimum   *float64 `json:"minimum"`
	Maximum   *float64 `json:"maximum"`

	Items       *node  `json:"items"`
	MinItems    int    `json:"minItems"`
	MaxItems    *int64 `json:"maxItems"`
	UniqueItems bool   `json:"uniqueItems"`

	Properties           map[string]*node    `json:"properties"`
	PatternProperties    map[string]*node    `json:"patternProperties"`
	AdditionalProperties *bool               `json:"additionalProperties"`
	MinProperties        int                 `json:"minProperties"`
	MaxProperties        *int64              `json:"maxProperties"`
	Required             []string            `json:"required"`
	DependentRequired    map[string][]string `json:"dependentRequired"`

	// These are cfn-lint's additions.
	EnumCaseInsensitive []string            `json:"enumCaseInsensitive"`
	UniqueKeys          []string            `json:"uniqueKeys"`
	RequiredOr          []string            `json:"requiredOr"`
	RequiredXor         []string            `json:"requiredXor"`
	DependentExcluded   map[string][]string `json:"dependentExcluded"`
}

// patterns are shared between types, many of which have the same rules for tags.
var patterns sync.Map // text to *regexp.Regexp

func matches(pattern, text string) bool {
	compiled, ok := patterns.Load(pattern)
	if !ok {
		compiled, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return compiled.(*regexp.Regexp).MatchString(text)
}
