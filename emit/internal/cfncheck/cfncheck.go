// Package cfncheck finds what CloudFormation would refuse in a bundle's stacks.
package cfncheck

import (
	"cmp"
	"slices"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
)

// bundle is the state of one check.
type bundle struct {
	stacks  map[string]*stack // by name
	exports map[string]export // by name
	// typeHints remembers searches of all type names, which are too slow to repeat for each pool.
	typeHints map[string]string
	report    diag.List
}

type stack struct {
	*cfn.Stack
	*bundle
	position int
	needs    map[string][]string // the resources that each resource waits for
	earlier  map[string]bool     // the stacks that this one waits for, however indirectly; filled on demand
}

// Check returns the faults of stacks that are given in deploy order. It does not change them.
func Check(stacks []*cfn.Stack) diag.List {
	b := &bundle{stacks: map[string]*stack{}, exports: map[string]export{}, typeHints: map[string]string{}}
	ordered := make([]*stack, len(stacks))
	for i, given := range stacks {
		ordered[i] = &stack{Stack: given, bundle: b, position: i, needs: map[string][]string{}}
		ordered[i].declare()
	}
	b.checkOrder(ordered)
	for _, s := range ordered {
		s.check()
	}
	return distinct(b.report)
}

func (s *stack) check() {
	s.checkLimits()
	ids := sorted.Keys(s.Template.Resources)
	for _, id := range ids {
		s.checkResource(id, s.Template.Resources[id])
	}
	for _, name := range sorted.Keys(s.Template.Outputs) {
		w, start := walker{stack: s, origin: s.outputOrigin(name)}, len(s.report)
		w.field("Value", s.Template.Outputs[name].Value)
		sortFaults(s.report[start:])
	}
	for _, function := range s.InText {
		w, start := walker{stack: s, origin: origin{at: function.At}}, len(s.report)
		w.field("Value", function.Value)
		sortFaults(s.report[start:])
	}
	for _, cycle := range cycles(ids, s.needs) {
		// Blame one that the user wrote, since kac's own resources form no cycle.
		culprit := max(0, slices.IndexFunc(cycle, func(id string) bool {
			return s.Template.Resources[id].Verbatim || s.Template.Resources[id].Override != nil
		}))
		cycle = slices.Concat(cycle[culprit:], cycle[:culprit])
		s.errorf(s.resourceOrigin(cycle[0]), nil, "waits for itself: %s", chain(cycle))
	}
}

func (s *stack) checkResource(id string, resource *cfn.Resource) {
	at, start := s.resourceOrigin(id), len(s.report)
	if schema, known := cfnschema.Lookup(resource.Type); known {
		for _, fault := range schema.Validate(resource.Properties) {
			blamed := at
			if o := resource.Override; o != nil && !slices.ContainsFunc(schema.Validate(o.Unpatched), fault.Equal) {
				blamed = origin{at: o.At, verbatim: true} // A patch can spoil a property that it does not name.
			}
			s.errorf(blamed, diag.At("Properties").Field(fault.Path...), "%s", fault.Message).Hint = fault.Hint
		}
	} else {
		s.unknownType(at, resource.Type)
	}
	s.checkPolicies(at, resource)

	w := walker{stack: s, origin: at, resource: id}
	w.section("Properties", resource.Properties)
	w.section("Metadata", resource.Metadata)
	w.section("CreationPolicy", resource.CreationPolicy)
	w.section("UpdatePolicy", resource.UpdatePolicy)
	for _, other := range resource.DependsOn {
		if s.Template.Resources[other] == nil {
			s.errorf(at, diag.At("DependsOn"), "the stack %s has no resource %q", s.Name, other).Suggest(other, sorted.Keys(s.Template.Resources))
		} else {
			s.needs[id] = append(s.needs[id], other)
		}
	}
	// Objects are walked in no fixed order.
	s.needs[id] = sorted.Set(s.needs[id])
	sortFaults(s.report[start:])
}

func sortFaults(faults diag.List) {
	slices.SortFunc(faults, func(a, b *diag.Diagnostic) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
}

// distinct drops repeats, which come from a resource that is written once and added to many stacks.
func distinct(faults diag.List) diag.List {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(faults, func(d *diag.Diagnostic) bool {
		key := [2]string{d.Path.String(), d.Message}
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}
