// Package eksnode decides the files, units and settings of EKS nodes, in a form that knows no output format.
package eksnode

import (
	"fmt"
	"slices"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Node is all that the machines of one pool are told.
type Node struct {
	Role  *role.Role
	Pool  spec.EKSPool
	Disks []plan.Disk // the root volume is the first

	Cluster     string
	Region      string
	ServiceCIDR plan.Value
	DNS         plan.Value
	Proxy       *plan.Proxy
	TrustedCAs  []plan.TrustedCA

	// Logins are in the bucket, below the prefix.
	Logins       plan.Logins
	Bucket       plan.Value
	LoginsPrefix string

	// EKSAddsCluster says that EKS adds the cluster's name, address and certificate, and the taints.
	EKSAddsCluster bool
	Labels         map[string]string
	// MaxPods is zero if the image, EKS or the user sets the limit.
	MaxPods int
	// SignalMinutes is how long CloudFormation waits to hear from the node; zero if it does not.
	SignalMinutes int
}

// builder decides one pool's nodes.
type builder struct {
	Node
	report *diag.List
}

// Plan describes the user data of a pool whose OS is one for EKS.
func Plan(n Node, report *diag.List) plan.EKSNode {
	b := &builder{Node: n, report: report}
	b.refuse("Butane is for "+distro.Titles(distro.Ignition), "butane")
	b.refuse("EKS's nodes always can pull from ECR", "pullFromECR")
	if distro.Of(n.Role.OS).Format == distro.BottlerocketSettings {
		return plan.EKSNode{Settings: b.bottlerocket(), Merged: n.EKSAddsCluster, SettingsAt: n.Role.Path().Field(bottlerocketField), LargestAt: b.largest(), Shares: b.shares}
	}
	b.refuse(fmt.Sprintf("these are Bottlerocket's settings; set os: %q", bottlerocketField), bottlerocketField)
	return plan.EKSNode{NodeConfig: b.nodeConfig(), Config: b.config(), LargestAt: b.largest(), Shares: b.shares}
}

// refuse reports a field that the role has, be it its own or inherited.
func (b *builder) refuse(why string, fields ...string) {
	if b.Role.Given(fields...) {
		b.refuseAt(b.Role.At(fields...), why)
	}
}

// refuseAt names the pool too, if the field is one that it inherits.
func (b *builder) refuseAt(at diag.Path, why string) *diag.Diagnostic {
	d := b.report.Errorf(at, "%s", why)
	if own := b.Role.Path(); len(at) < len(own) || !slices.Equal(at[:len(own)], own) {
		d.WithNote(own, "this pool runs %s", b.Role.OS)
	}
	return d
}
