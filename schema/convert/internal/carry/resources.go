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

// ExampleID returns a stand-in that differs from all others.
func (r *Resources) ExampleID(prefix string) string {
	r.examples++
	return fmt.Sprintf("%s-%017x", prefix, r.examples)
}

// ID carries an ID that starts with prefix.
func (r *Resources) ID(v *draft.Value, n *source.Node, prefix string) {
	if v.Text(n).Like(r.ExampleID(prefix)); prefix == "sg" {
		r.belongsToVPC(v, "security group")
	}
}

func (r *Resources) belongsToVPC(v *draft.Value, what string) {
	if r.NewVPC {
		v.Remark("a " + what + " belongs to one VPC, and this cluster makes a new one, so the stack would fail; remove it, or replace it once that VPC exists")
	}
}

// SecurityGroups adds a list of IDs to v, each once.
func (r *Resources) SecurityGroups(v *draft.Value, n *source.Node) {
	for _, item := range n.Items() {
		if !v.Holds(item.Text()) {
			r.ID(v.Append(), item, "sg")
		}
	}
}

// ARN carries the ARN of a kind of resource: role, policy, instance-profile, key or targetgroup.
func (r *Resources) ARN(v *draft.Value, n *source.Node, kind string) {
	if v.Text(n).Like(r.ExampleARN(kind)); kind == "targetgroup" {
		r.belongsToVPC(v, "target group")
	}
}

// ARNs adds a list of ARNs to v, each once.
func (r *Resources) ARNs(v *draft.Value, n *source.Node, kind string) {
	for _, item := range n.Items() {
		if !v.Holds(item.Text()) {
			r.ARN(v.Append(), item, kind)
		}
	}
}

// ExampleARN returns a stand-in that differs from all others.
func (r *Resources) ExampleARN(kind string) string {
	service, region := "iam", ""
	switch kind {
	case "key":
		service, region = "kms", r.Region
	case "targetgroup":
		service, region = "elasticloadbalancing", r.Region
	}
	return fmt.Sprintf("arn:%s:%s:%s:000000000000:%s/%s", aws.PartitionOf(r.Region).Name, service, region, kind, r.ExampleID("example"))
}
