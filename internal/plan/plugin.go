package plan

// Addon is something that is applied to the cluster once its API server answers: a manifest or a Helm release.
type Addon struct {
	Name     string // its file is addons/<Name>.yaml
	Contents string // the manifest, or the release's values
	Release  *HelmRelease
}

type HelmRelease struct {
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	Repository string `json:"repository,omitempty"` // empty if Chart is an oci:// reference
	Chart      string `json:"chart"`
	Version    string `json:"version"`
}

// Extensions is what plugins add to the stacks.
type Extensions struct{}
