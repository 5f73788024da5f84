package manifest

// Existing is what a pipeline reads from an EKS cluster that another tool owns, and what it checks there.
type Existing struct {
	Facts []Fact `json:"facts"`
	// The bundle's roles need these, and it does not make them.
	NeedsOIDCProvider     bool `json:"needsOIDCProvider,omitempty"`
	NeedsPodIdentityAgent bool `json:"needsPodIdentityAgent,omitempty"`
	// Stack takes the facts' parameters.
	Stack string `json:"stack"`
	// Version is the oldest that the cluster may run.
	Version string `json:"version"`
}

// Fact is one value in what DescribeCluster says of the cluster.
type Fact struct {
	Field     string `json:"field"` // of the input
	Parameter string `json:"parameter,omitempty"`
	Path      string `json:"path"`
	// Value is what the input states, if it does. It is then the parameter's default.
	Value string `json:"value,omitempty"`
}
