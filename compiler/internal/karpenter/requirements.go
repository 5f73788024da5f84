package karpenter

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/schedule"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

var (
	requirementsPath = diag.At("template", "spec", "requirements")
	labelsPath       = diag.At("template", "metadata", "labels")
)

const instanceTypeLabel = "node.kubernetes.io/instance-type"

// requirement limits the machines of a NodePool by one of their labels.
type requirement struct {
	Key, Operator string
	Values        []string
	MinValues     int
}

// readList reads what it can: the checker reports a value of another type.
func readList[T any](list any) (all []T) {
	text, _ := json.Marshal(list)
	_ = json.Unmarshal(text, &all)
	return all
}

func requirementsOf(nodePool spec.Document) []requirement {
	return readList[requirement](spec.ValueAt(nodePool, requirementsPath))
}

// Labels reports whether a NodePool gives its nodes a label.
func Labels(s *spec.Karpenter, key, value string) bool {
	for _, nodePool := range s.NodePools {
		if spec.ValueAt(nodePool, labelsPath.Field(key)) == value {
			return true
		}
	}
	return false
}

// HasStaticPool reports whether a NodePool has a fixed number of machines.
func HasStaticPool(s *spec.Karpenter) bool {
	for _, nodePool := range s.NodePools {
		if nodePool["replicas"] != nil {
			return true
		}
	}
	return false
}

// RepelsCoreDNS reports whether there are NodePools, and each has a taint that CoreDNS does not tolerate.
func RepelsCoreDNS(s *spec.Karpenter, inherited []spec.Taint) bool {
	for _, nodePool := range s.NodePools {
		taints := inherited
		if own := spec.ValueAt(nodePool, diag.At("template", "spec", "taints")); own != nil {
			taints = readList[spec.Taint](own)
		}
		if !slices.ContainsFunc(taints, func(t spec.Taint) bool { return t.Effect != "PreferNoSchedule" && t.Key != schedule.CriticalKey }) {
			return false
		}
	}
	return len(s.NodePools) > 0
}

// AsksFor reports whether a NodePool names machines that have an accelerator. One that only fails to rule them out does not.
func AsksFor(s *spec.Karpenter, wanted spec.Accelerator) bool {
	labels, maker := awsGroup+"/instance-gpu-", "nvidia"
	if wanted == spec.Neuron {
		labels, maker = awsGroup+"/instance-accelerator-", "aws"
	}
	// names reports whether one of the values is the part of an accelerated type's name that `part` returns.
	names := func(values []string, part func(name string) string) bool {
		return slices.ContainsFunc(aws.InstanceTypeNames(), func(name string) bool {
			return slices.Contains(values, part(name)) && spec.AcceleratorOf(name) == wanted
		})
	}
	asks := func(r requirement) bool {
		switch {
		case r.Key == labels+"manufacturer" && r.Operator == "In":
			return slices.Contains(r.Values, maker)
		case strings.HasPrefix(r.Key, labels):
			return slices.Contains([]string{"In", "Exists", "Gt", "Gte"}, r.Operator)
		case r.Operator != "In":
			return false
		case r.Key == instanceTypeLabel:
			return names(r.Values, func(name string) string { return name })
		case r.Key == awsGroup+"/instance-family":
			return names(r.Values, aws.Family)
		case r.Key == awsGroup+"/instance-category":
			return names(r.Values, func(name string) string { return name[:strings.IndexAny(name, "0123456789-.")] })
		}
		return false
	}
	for _, nodePool := range s.NodePools {
		if slices.ContainsFunc(requirementsOf(nodePool), asks) {
			return true
		}
	}
	return false
}

// Architectures returns those that any NodePool allows. Without NodePools, they are made elsewhere, and may allow both.
func Architectures(s *spec.Karpenter) []spec.Architecture {
	return slices.DeleteFunc([]spec.Architecture{spec.AMD64, spec.ARM64}, func(architecture spec.Architecture) bool {
		rulesOut := func(r requirement) bool {
			listed := slices.Contains(r.Values, string(architecture))
			return r.Key == "kubernetes.io/arch" && (r.Operator == "In" && !listed || r.Operator == "NotIn" && listed)
		}
		for _, nodePool := range s.NodePools {
			if !slices.ContainsFunc(requirementsOf(nodePool), rulesOut) {
				return false
			}
		}
		return len(s.NodePools) > 0
	})
}
