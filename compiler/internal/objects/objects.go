// Package objects reads Kubernetes objects from YAML, and tells them apart.
package objects

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/spec"
)

// ID tells one object of a cluster from every other.
type ID struct{ Group, Kind, Namespace, Name string }

func (id ID) String() string {
	return id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// Identify returns an object's ID, or else the field that it lacks.
func Identify(object spec.Document) (id ID, missing string) {
	apiVersion, _ := object["apiVersion"].(string)
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		id.Group = group
	}
	id.Kind, _ = object["kind"].(string)
	metadata, _ := object["metadata"].(spec.Document)
	id.Namespace, _ = metadata["namespace"].(string)
	id.Name, _ = metadata["name"].(string)
	switch {
	case apiVersion == "":
		missing = "apiVersion"
	case id.Kind == "":
		missing = "kind"
	case id.Name == "" && id.Kind != "List":
		missing = "metadata.name"
	}
	return id, missing
}

// Flatten puts the items of each List in its place.
func Flatten(documents []spec.Document) (objects []spec.Document) {
	for _, document := range documents {
		if document["kind"] != "List" {
			objects = append(objects, document)
			continue
		}
		items, _ := document["items"].([]any)
		for _, item := range items {
			if object, ok := item.(spec.Document); ok {
				objects = append(objects, Flatten([]spec.Document{object})...)
			}
		}
	}
	return objects
}

// Parse reads the documents of a manifest, and leaves out the empty ones.
func Parse(manifest string) ([]spec.Document, error) {
	if limit.TooManySeparators(manifest) {
		return nil, limit.ErrSeparators
	}
	var objects []spec.Document
	var aliases limit.Aliases
	decoder := yaml.NewDecoder(strings.NewReader(manifest))
	for {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, notYAML(err)
		}
		switch root := node.Content[0]; {
		case root.Tag == "!!null":
			continue
		case root.Kind != yaml.MappingNode:
			return nil, fmt.Errorf("the document at line %d of the manifest is not an object", root.Line)
		}
		if aliases.Add(&node); aliases.Bytes > limit.FileBytes {
			alias, _ := aliases.Heaviest()
			return nil, fmt.Errorf("aliases expand the manifest past the limit of %s; most of that is *%s, first on its line %d", diag.Bytes(limit.FileBytes), alias.Value, alias.Line)
		}
		var object spec.Document
		if err := node.Decode(&object); err != nil {
			return nil, notYAML(err)
		}
		objects = append(objects, object)
	}
}

func notYAML(err error) error {
	return fmt.Errorf("the manifest is not valid YAML: %s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}
