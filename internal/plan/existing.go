package plan

import "github.com/kac-project/kac/internal/diag"

// ExistingEKS is a cluster that another tool owns.
type ExistingEKS struct {
	Facts []ClusterFact
	// What the bundle's roles need of the owner.
	NeedsPodIdentityAgent, NeedsOIDCProvider bool
}

// ClusterFact is something that EKS knows of an existing cluster.
type ClusterFact struct {
	Path  string // in what DescribeCluster says of it, with dots
	At    diag.Path
	Value string // empty if the input leaves it out
	// Output is the control-plane stack's output for it, if stacks use it. The stack takes it as a parameter of that name.
	Output, Description string
}

// HasExistingEKS reports whether another tool owns the cluster.
func (p *Plan) HasExistingEKS() bool { return p.EKS != nil && p.EKS.Existing != nil }
