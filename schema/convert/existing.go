package convert

import (
	"fmt"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/eksctl"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// existing reads the saved outputs, and returns the conversion for the cluster that they describe.
func (in Input) existing(tool string, report *diag.List) (func(*source.Document) *draft.Value, error) {
	if tool != eksctl.Tool {
		return nil, fmt.Errorf("kac can add only to a running cluster of eksctl's, so a file of %s takes no outputs", tool)
	}
	var deployed eksctl.Deployed
	for _, name := range sorted.Keys(in.Outputs) {
		if err := deployed.Read(in.Outputs[name]); err != nil {
			report.Errorf(nil, "%v", err).Position.File = name
		}
	}
	return func(d *source.Document) *draft.Value { return eksctl.ConvertExisting(d, &deployed) }, nil
}
