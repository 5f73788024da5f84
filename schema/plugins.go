package schema

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// Plugins implements spec.Input.
func (c *cluster) Plugins(spec.Computed) ([]spec.Plugin, diag.List) { return nil, nil }
