package carry

import (
	"fmt"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// Resources carries references to what exists in AWS. One that kac refuses, such as a
// tutorial's "vpc-xxxxx", is marked for the user to fill in.
type Resources struct {
	Region string
	// NewVPC is whether kac makes the VPC, in which no existing group can be.
	NewVPC   bool
	examples int
}

// Example returns a stand-in that differs from all others: an ARN for the kinds of resource that
// are named by one, and else an ID that starts with kind, such as "vpc".
func (r *Resources) Example(kind string) string {
	r.examples++
	service := map[string]string{
		"role": "iam:", "policy": "iam:", "instance-profile": "iam:",
		"key": "kms:" + r.Region, "targetgroup": "elasticloadbalancing:" + r.Region,
	}[kind]
	if service == "" {
		return fmt.Sprintf("%s-%017x", kind, r.examples)
	}
	return fmt.Sprintf("arn:%s:%s:000000000000:%s/example-%017x", aws.PartitionOf(r.Region).Name, service, kind, r.examples)
}

// Reference carries the ID or ARN of a resource over.
func (r *Resources) Reference(v *draft.Value, n *source.Node, kind string) {
	v.Text(n).Like(r.Example(kind))
	if what := map[string]string{"sg": "security group", "targetgroup": "target group"}[kind]; what != "" && r.NewVPC {
		// A malformed one is left out, since no ID that the user has yet could take its place.
		v.Optional().Remark("a " + what + " belongs to one VPC, and this cluster makes a new one, so the stack would fail; remove it, or replace it once that VPC exists")
	}
}

// References adds a list of IDs or ARNs to v, each once.
func (r *Resources) References(v *draft.Value, n *source.Node, kind string) {
	for _, item := range n.Items() {
		if !v.Holds(item.Text()) {
			r.Reference(v.Append(), item, kind)
		}
	}
}
