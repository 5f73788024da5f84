// Package stages takes one cluster of an input through the schema, the compiler and the emitters.
// The diagnostics still need Source.Locate.
package stages

import (
	"github.com/kac-project/kac/compiler"
	"github.com/kac-project/kac/emit"
	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/schema"
)

// Plan is nil if the list holds errors.
func Plan(source *schema.Source, key string) (*plan.Plan, diag.List) {
	cluster, faults := source.Cluster(key)
	if faults.HasErrors() {
		return nil, faults
	}
	p, more := compiler.Compile(cluster)
	return p, append(faults, more...)
}

// Bundle is nil if the list holds errors.
func Bundle(source *schema.Source, key string) (*bundle.Bundle, diag.List) {
	p, faults := Plan(source, key)
	if p == nil {
		return nil, faults
	}
	b, more := emit.Render(p)
	return b, append(faults, more...)
}
