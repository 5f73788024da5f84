// Package emit turns a plan into a checked bundle in memory.
package emit

import (
	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/emit/cloudformation"
	"github.com/kac-project/kac/emit/internal/cfncheck"
	"github.com/kac-project/kac/emit/kubeconfig"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
)

// rendering gathers one bundle's files.
type rendering struct {
	plan    *plan.Plan
	files   map[string][]byte
	configs map[*plan.Config]plan.StubAsset
	assets  []manifest.Object
	report  diag.List
}

// Render writes every file of the plan's bundle, and checks them. The bundle is nil if the list holds errors.
func Render(p *plan.Plan) (*bundle.Bundle, diag.List) {
	r := &rendering{plan: p, files: map[string][]byte{}, configs: map[*plan.Config]plan.StubAsset{}}

	stacks, faults := cloudformation.Stacks(p, r.userData())
	r.report = append(r.report, faults...)
	r.report = append(r.report, cfncheck.Check(stacks)...)
	for _, stack := range stacks {
		r.checkSizes(stack, r.addJSON("cloudformation/"+stack.Base+".json", stack.Template))
	}
	for _, addon := range p.Addons {
		r.files["addons/"+addon.Name+".yaml"] = []byte(addon.Contents)
	}
	r.addJSON(planfile.Name, describe(p))
	r.files["kubeconfig"] = kubeconfig.Render(p)

	if r.report.HasErrors() {
		return nil, r.report
	}
	return bundle.New(p, stacks, r.files, r.assets), r.report
}

func (r *rendering) addJSON(path string, value any) []byte {
	text, err := plainjson.Indented(value)
	if err != nil {
		r.report.Errorf(nil, "cannot write %s: %v", path, err)
	}
	r.files[path] = text
	return text
}
