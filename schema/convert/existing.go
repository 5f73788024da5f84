package convert

import (
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/eksctl"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// fromEksctl reads what the AWS CLI has said. If a stack's outputs are among that, the conversion adds to its cluster.
func (in Input) fromEksctl(report *diag.List) (convert func(*source.Document) *draft.Value, existing bool) {
	var deployed eksctl.Deployed
	for _, name := range sorted.Keys(in.Outputs) {
		isStacks, err := deployed.Read(in.Outputs[name])
		if existing = existing || isStacks; err != nil {
			report.Errorf(nil, "%v", err).Position.File = name
		}
	}
	if existing {
		return func(d *source.Document) *draft.Value { return eksctl.ConvertExisting(d, &deployed) }, true
	}
	return func(d *source.Document) *draft.Value { return eksctl.Convert(d, &deployed) }, false
}
