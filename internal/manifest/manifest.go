// Package manifest defines manifest.json: all that a pipeline needs to deploy a bundle.
package manifest

import (
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// FormatVersion is the version of the bundle's layout.
const FormatVersion = 1

type Manifest struct {
	FormatVersion int               `json:"formatVersion"`
	Cluster       string            `json:"cluster"`
	Region        string            `json:"region"`
	Files         map[string]string `json:"files"`  // path to SHA-256
	Stacks        []Stack           `json:"stacks"` // in deploy order
	Assets        []Object          `json:"assets"`
	Credentials   []Object          `json:"credentials"`
}

type Stack struct {
	Name         string               `json:"name"`
	Template     string               `json:"template"`
	DependsOn    []string             `json:"dependsOn"`
	Parameters   map[string]Parameter `json:"parameters"`
	Capabilities []string             `json:"capabilities"`
	Tags         map[string]string    `json:"tags"`
	Policy       spec.Document        `json:"policy"`
}

// Parameter is an image that the pipeline looks up when it first needs it.
type Parameter struct {
	OS           spec.OS           `json:"os"`
	Architecture spec.Architecture `json:"architecture"`
	plan.ImageLookup
}

// Object is a file and its key in the bucket.
type Object struct {
	File string `json:"file"`
	Key  string `json:"key"`
}
