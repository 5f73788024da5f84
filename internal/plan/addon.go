package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// Addon is something that is applied to the cluster once its API server answers: a manifest or a Helm release.
type Addon struct {
	Name     string // its file is addons/<Name>.yaml
	Contents string // the manifest, or the release's values
	Release  *HelmRelease
	// At is the hook of a plugin or of a built-in add-on. It is nil for what the compiler adds itself.
	At diag.Path
	// Values are those whose names stand in Contents, once for each place.
	Values []StackValue
	// Documents are those that Contents was written from, unless the user gave it as text.
	Documents []Added[spec.Document]
	// Owns is what leaves the cluster with it, as far as kac knows before a chart is rendered.
	Owns []Owned
	// Images are those that a manifest names. One may hold the name of a value.
	Images []string
	// Keep says that nothing of it is ever deleted.
	Keep bool
	// Needed says that the first controller signals only once this is applied.
	Needed bool
}

type HelmRelease struct {
	Name       string
	Namespace  string
	Repository string // empty if Chart is an oci:// reference
	Chart      string
	Version    string
	// OnlyCRDs says that the chart is rendered and applied as a manifest, and that Helm keeps no release.
	OnlyCRDs bool
}

// StackValue is text that only a deployed stack knows. Its name stands in an add-on's file, within double quotes.
type StackValue struct {
	Name string
	At   diag.Path
	Part Part
	// Written is the function at At, if it could be plain data instead: it holds no computed reference.
	Written spec.Document
}

// StackValueName follows from the part's meaning, so that no other edit changes it.
func (p Part) StackValueName() string {
	meaning, _ := json.Marshal([]any{p.Kind.String(), p.Name, p.Expression}) // it was decoded from JSON
	sum := sha256.Sum256(meaning)
	return fmt.Sprintf("KAC_VALUE_%X", sum[:6])
}

// LiteralKey wraps data that looks like a function and is none.
const LiteralKey = "Kac::Literal"

// Owned is an object, a Helm release or a service account's role, and what becomes of it when it leaves the bundle.
type Owned struct {
	Fate Fate
	// Kind is an object's kind with its API group, as in "Deployment.apps", or ReleaseKind, or RoleKind.
	Kind string
	// Namespace is "default" if the object names none.
	Namespace, Name string
}

// The kinds of Owned that are no objects. A role is the annotation of a service account on EKS.
const (
	ReleaseKind = "release"
	RoleKind    = "role"
)

// Fate is what the applier does with something that has left the bundle.
type Fate string

const (
	FateRemove Fate = "remove"
	FateData   Fate = "data" // it stays until its add-on is purged
	FateKeep   Fate = "keep"
)

// AddonSet is what is applied beside the add-ons themselves.
type AddonSet struct {
	// Roles tells service accounts their IAM roles. It is nil if none needs telling.
	Roles *Addon
	// Purge names add-ons that have left the bundle, and whose data goes too.
	Purge []string
	// Used is what the bundle needs and does not apply. It stays if an earlier bundle applied it. No entry has a fate.
	Used []Owned
}

// AddonParameter names the parameter, in Parameter Store, that holds the hash of a self-managed cluster's current set.
func AddonParameter(cluster string) string { return "/kac/" + cluster + "/addons" }

// AddonAssets is the folder in the bucket that holds the sets' files, by their hashes. Controllers may read it as they may their configs.
func AddonAssets(cluster string) string { return cluster + "/assets/controllers" }

// AddonResult is the key in the bucket of what came of applying the current set.
func AddonResult(cluster string) string { return cluster + "/addons/result" }
