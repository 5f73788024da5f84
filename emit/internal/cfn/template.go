// Package cfn holds CloudFormation templates as values.
package cfn

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

// Object and List are JSON. Their leaves are string, bool, int and json.Number, and nothing else:
// the resource schemas are checked against these values as they are.
type (
	Object = map[string]any
	List   = []any
)

// Stack is a template and how to deploy it.
type Stack struct {
	Name         string    // <cluster>-<Base>
	Base         string    // "network", "pool-general"
	At           diag.Path // the field to blame where a resource names none
	Template     Template
	DependsOn    []string              // stack names
	Images       map[string]plan.Image // by parameter name
	Capabilities []string
	Tags         map[string]string
	Policy       Object
	// ForeignImports are the exports of other people's stacks that the user named.
	ForeignImports []string
	// InText are the user's functions that kac has joined into a text, each with its place.
	InText []Output
}

// Template's fields are in name order, as JSON is written.
type Template struct {
	AWSTemplateFormatVersion string
	Description              string
	Metadata                 Object               `json:",omitempty"`
	Outputs                  map[string]Output    `json:",omitempty"`
	Parameters               map[string]Parameter `json:",omitempty"`
	Resources                map[string]*Resource
	Rules                    Object `json:",omitempty"`
}

type Parameter struct {
	Default     string `json:",omitempty"`
	Description string
	Type        string
}

type Resource struct {
	CreationPolicy      Object   `json:",omitempty"`
	DeletionPolicy      string   `json:",omitempty"`
	DependsOn           []string `json:",omitempty"`
	Metadata            Object   `json:",omitempty"`
	Properties          Object   `json:",omitempty"`
	Type                string
	UpdatePolicy        Object `json:",omitempty"`
	UpdateReplacePolicy string `json:",omitempty"`

	// At is the field that the resource comes from. Verbatim says that the user wrote the
	// resource there, so that a fault's place within it extends the path.
	At       diag.Path `json:"-"`
	Verbatim bool      `json:"-"`
	// Statements are those of a role's inline policy, in its order.
	Statements []plan.Statement `json:"-"`
	// Override is nil unless the user has patched the resource.
	Override *Override `json:"-"`
}

type Output struct {
	Description string  `json:",omitempty"`
	Export      *Export `json:",omitempty"`
	Value       any

	At diag.Path `json:"-"`
	// Unnamed says that the user knows it only by At, so messages leave its name out.
	Unnamed bool `json:"-"`
}

type Export struct {
	Name string
}

func Ref(id string) Object { return Object{"Ref": id} }

func GetAtt(id, attribute string) Object { return Object{"Fn::GetAtt": List{id, attribute}} }

func Import(export string) Object { return Object{"Fn::ImportValue": export} }

// MapLeaves copies a value, with each leaf changed.
func MapLeaves(value any, change func(any) any) any {
	switch value := value.(type) {
	case Object:
		object := make(Object, len(value))
		for name, property := range value {
			object[name] = MapLeaves(property, change)
		}
		return object
	case List:
		list := make(List, len(value))
		for i, element := range value {
			list[i] = MapLeaves(element, change)
		}
		return list
	}
	return change(value)
}

// Strings converts text for use in an Object.
func Strings(texts []string) List {
	list := make(List, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}
