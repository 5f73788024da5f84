// Package convert turns another tool's cluster file into kac's input.
package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/text"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/eksctl"
	"github.com/kac-project/kac/schema/convert/internal/kubeaws"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// mostRounds bounds the mending. Each round gets past at least one stage of the compile, or one fault that hid another.
const mostRounds = 50

// Input is a kube-aws cluster.yaml or an eksctl ClusterConfig, as YAML or JSON.
type Input struct {
	Name string // for diagnostics
	Data []byte
	// Cluster picks among the clusters of a file with several documents, counting from 1. Zero is the first.
	Cluster int
	// Outputs holds, by file name, what the AWS CLI has said of subnets, VPCs and eksctl's stack. With the last, the result adds to its cluster.
	Outputs map[string][]byte
	// Compile compiles CUE as far as `kac validate` does, and returns the faults with their paths.
	Compile func(cue []byte) diag.List
}

// Result is a converted file.
type Result struct {
	Tool string // the one that the input was for
	CUE  []byte
	// Existing is whether the CUE adds to a running cluster.
	Existing bool
	// Missing counts the values that the CUE marks for the user to fill in. With none, it compiles.
	Missing int
}

// Import converts a file. The diagnostics point into it, and the result is nil if they hold errors.
func Import(in Input) (*Result, diag.List) {
	var report diag.List
	result, err := in.convert(&report)
	if err != nil {
		report.Errorf(nil, "%v", err).Position.File = in.Name
	}
	if report.HasErrors() {
		// Warnings about the conversion would only bury the errors, so they wait until those are mended.
		result, report = nil, slices.DeleteFunc(report, func(d *diag.Diagnostic) bool { return d.Severity != diag.Error && !source.IsUnknownKey(d) })
	}
	slices.SortStableFunc(report, func(a, b *diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Position.Line, b.Position.Line), cmp.Compare(a.Position.Column, b.Position.Column), cmp.Compare(a.Summary(), b.Summary()))
	})
	return result, slices.CompactFunc(report, func(a, b *diag.Diagnostic) bool { return a.Position == b.Position && a.Summary() == b.Summary() })
}

func (in Input) convert(report *diag.List) (*Result, error) {
	decoded, err := text.Decode(in.Data)
	if err != nil {
		return nil, err
	}
	if limit.TooManySeparators(decoded) {
		return nil, limit.ErrSeparators
	}
	file := source.Parse(in.Name, decoded, report)
	if report.HasErrors() {
		return nil, nil
	}
	document, err := in.choose(file.Documents, report)
	if err != nil {
		return nil, err
	}
	tool, convert, existing := kubeaws.Tool, kubeaws.Convert, false
	if eksctl.Recognise(document) {
		tool = eksctl.Tool
		if convert, existing = in.fromEksctl(report); report.HasErrors() {
			return nil, nil
		}
	} else if len(in.Outputs) > 0 {
		return nil, fmt.Errorf("kac can add only to a running cluster of eksctl's, so a file of %s takes no outputs", tool)
	}
	heading := fmt.Sprintf("Imported from %s. This describes a new cluster: it adopts none of the old one's stacks or data.\n", tool)
	if existing {
		heading = "Imported from eksctl, which keeps the cluster. Each pool is new, and can take the place of a node group.\n"
	}
	cluster := convert(document)
	if report.HasErrors() {
		return nil, nil
	}
	if err := in.settle(cluster); err != nil {
		return nil, err
	}
	result := &Result{Tool: tool, Existing: existing, Missing: cluster.ReportMissing()}
	result.CUE, err = cluster.CUE(heading)
	return result, err
}

// choose returns the document to convert, and names the others.
func (in Input) choose(documents []*source.Document, report *diag.List) (*source.Document, error) {
	clusters := slices.DeleteFunc(slices.Clone(documents), func(d *source.Document) bool { return !eksctl.Recognise(d) && !kubeaws.Recognise(d) })
	switch {
	case len(documents) == 0:
		return nil, fmt.Errorf("the file holds nothing but comments and blank lines")
	case len(clusters) == 0:
		return nil, unrecognised(documents[0])
	case in.Cluster < 0 || in.Cluster > len(clusters):
		return nil, fmt.Errorf("there is no cluster %d: the file holds %d", in.Cluster, len(clusters))
	}
	chosen := clusters[max(in.Cluster, 1)-1]
	for _, document := range documents {
		switch i := slices.Index(clusters, document); {
		case i < 0:
			report.Warnf(nil, "this document describes no cluster, so it is left out").Position = document.Position()
		case document != chosen && in.Cluster == 0:
			report.Warnf(nil, "this document is another cluster, so it is left out").WithHint("import it with --cluster %d", i+1).Position = document.Position()
		}
	}
	return chosen, nil
}

func unrecognised(d *source.Document) error {
	const wanted = "a kube-aws cluster.yaml, which has clusterName, nor an eksctl ClusterConfig, which has apiVersion: eksctl.io/v1alpha5"
	if version, ok := d.Peek("apiVersion"); ok {
		return fmt.Errorf("with the apiVersion %q, this is neither %s", version, wanted)
	}
	return fmt.Errorf("this is neither %s", wanted)
}

// settle compiles the draft and mends it until kac has no more objections that can be met, and reports the rest.
func (in Input) settle(cluster *draft.Value) error {
	for round := 0; ; round++ {
		trial, err := cluster.Trial()
		if err != nil {
			return err
		}
		if faults := in.Compile(trial); round == mostRounds || !cluster.Mend(faults) {
			cluster.Report(faults)
			return nil
		}
	}
}
