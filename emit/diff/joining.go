package diff

import (
	"fmt"

	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/spec"
)

// compareJoining follows a move between the shared token and IAM roles. Controllers are updated before pools,
// so the new controllers must admit the old workers.
func (c *comparison) compareJoining(before, after planfile.Plan) {
	was := spec.Joining{NodeJoin: before.NodeJoin, NodeJoinFrom: before.NodeJoinFrom}
	is := spec.Joining{NodeJoin: after.NodeJoin, NodeJoinFrom: after.NodeJoinFrom}
	step := fmt.Sprintf("%s -> %s", was.Way(), is.Way())
	switch {
	case !is.Admits(was.Way()):
		c.find(hazard.JoinStepSkipped, step)
	case was.Way() != is.Way():
		c.find(hazard.JoinMoveStarts, step)
	case was.NodeJoinFrom == spec.JoinByToken && is.NodeJoinFrom == "":
		c.find(hazard.JoinMoveEnds, "the shared token is revoked, and kubelets' serving certificates are verified")
	case was.NodeJoinFrom == spec.JoinByIAM && is.NodeJoinFrom == "":
		c.find(hazard.JoinMoveEnds, "the pools' IAM roles stop working, and no serving certificate is signed")
	}
	if !was.Admits(spec.JoinByToken) && is.Admits(spec.JoinByToken) {
		c.find(hazard.TokenAdmitted, plan.BootstrapToken)
	}
}
