package selfmanaged

import (
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// planJoining writes the roster, once the pools and the hosts are planned. A pool's entry is in its own stack, so pool edits stay local.
func (c *cluster) planJoining() {
	j, at := c.spec.Kubernetes.Joining, diag.At("kubernetes", "nodeJoin")
	c.plan.Joining = j
	if from := diag.At("kubernetes", "nodeJoinFrom"); j.NodeJoinFrom == j.NodeJoin {
		c.report.Errorf(from, "nodeJoin is %q too, so nothing moves", j.NodeJoin).
			WithNote(at, "nodeJoin is the way that the cluster moves to").WithHint("change nodeJoin, or remove this")
		return
	} else if j.NodeJoinFrom == spec.JoinByIAM {
		at = from
	}
	if !j.Admits(spec.JoinByIAM) {
		return
	}
	if c.onHosts() {
		c.report.Errorf(at, "controllers on existing hosts have no IAM role of kac's, with which to ask AWS about a node").
			WithNote(controllersField("hosts"), "the hosts are here").WithHint(`use nodeJoin: "token" alone`)
		return
	}

	roster := &c.plan.Controllers.Roster
	if !j.Admits(spec.JoinByToken) {
		*roster = append(*roster, plan.Text("kac:token:revoked"))
	}
	for _, pool := range c.plan.Pools {
		arn := pool.IAM.ExistingRole
		if arn == nil {
			arn = plan.Expression(spec.Document{"Fn::GetAtt": []any{plan.RoleID, "Arn"}})
		}
		pool.Roster = []plan.Value{plan.Join(plan.Text("kac:role:"), arn)}
	}
	for _, host := range c.plan.Hosts {
		*roster = append(*roster, plan.Text("kac:host:"+host.PrivateAddress.String()+":"+host.Hostname))
		if j.Way() == spec.JoinByIAM {
			host.TokenGroup = "system:bootstrappers:kac:" + dashed(host.PrivateAddress)
		}
	}
}

// checkExistingRole is for a role or an instance profile that the user supplies.
func (c *cluster) checkExistingRole(r *role.Role) {
	profile, named := r.IAM.InstanceProfileARN != "", r.IAM.RoleARN != ""
	switch byIAM := c.spec.Kubernetes.Admits(spec.JoinByIAM); {
	case !byIAM && profile && named:
		c.report.Errorf(r.At("iam", "roleARN"), "give instanceProfileARN or roleARN, not both: a profile has its role already")
	case !byIAM || r.Kind != role.Worker:
	case named:
		c.report.Warnf(r.At("iam", "roleARN"), "whoever else may assume this role chooses its session's name, and so can be any node").
			WithHint("let its trust policy name only %s", c.plan.Partition.EC2Principal())
	case profile:
		c.report.Errorf(r.At("iam", "instanceProfileARN"), "controllers admit a pool by its IAM role, and a profile's ARN does not tell the role").
			WithHint("name it in iam.roleARN too")
	}
}
