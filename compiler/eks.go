package compiler

import (
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/plan"
)

// planEKS plans the control plane that AWS runs, and refuses the fields of the mode that is not in use.
func (c *compilation) planEKS() {}

// planEKSPool adds a pool's image, IAM, the cluster's security group and its boot.
func (c *compilation) planEKSPool(r *role.Role, pool *plan.Pool) {}
