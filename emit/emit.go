// Package emit turns a plan into a checked bundle in memory.
package emit

import (
	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/emit/cloudformation"
	"github.com/kac-project/kac/emit/internal/addonset"
	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfncheck"
	"github.com/kac-project/kac/emit/internal/guard"
	"github.com/kac-project/kac/emit/kubeconfig"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/plainjson"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/subject"
)

// rendering gathers one bundle's files.
type rendering struct {
	plan    *plan.Plan
	addons  addonset.Set
	files   map[string][]byte
	configs map[*plan.Config]plan.StubAsset
	assets  []manifest.Object
	report  diag.List
}

// Render writes every file of the plan's bundle, and checks them. The bundle is nil if the list holds errors.
func Render(p *plan.Plan) (*bundle.Bundle, diag.List) {
	b, _, faults := render(p)
	return b, faults
}

func render(p *plan.Plan) (*bundle.Bundle, []*cfn.Stack, diag.List) {
	p, faults := withNodeClassUserData(p)
	r := &rendering{plan: p, report: faults, addons: addonset.Of(p), files: map[string][]byte{}, configs: map[*plan.Config]plan.StubAsset{}}

	stacks, faults := cloudformation.Stacks(p, r.userData())
	guard.Record(p, stacks)
	r.report = append(r.report, faults...)
	r.report = append(r.report, cfncheck.Check(stacks)...)
	if amended, warnings := keepAsData(p, r.report); amended != nil {
		b, stacks, faults := render(amended)
		return b, stacks, append(warnings, faults...)
	}
	for _, stack := range stacks {
		r.checkSizes(stack, r.addJSON(templatePath(stack), subject.Data(stack.Template)))
	}
	r.addAddons()
	r.addJSON(planfile.Name, describe(p))
	r.files["kubeconfig"] = kubeconfig.Render(p)

	if r.report.HasErrors() {
		return nil, nil, r.report
	}
	return bundle.New(r.describeAddons(manifestOf(p, stacks, r.assets)), r.files), stacks, r.report
}

func (r *rendering) addJSON(path string, value any) []byte {
	text, err := plainjson.Indented(value)
	if err != nil {
		r.report.Errorf(nil, "cannot write %s: %v", path, err)
	}
	r.files[path] = text
	return text
}

func configPath(config *plan.Config) string {
	if config.Ignition() {
		return "userdata/" + config.Name + ".ign"
	}
	return "userdata/" + config.Name + ".yaml"
}

func templatePath(stack *cfn.Stack) string { return "cloudformation/" + stack.Base + ".json" }

func addonPath(addon plan.Addon) string { return addonset.Folder + addon.Name + ".yaml" }
