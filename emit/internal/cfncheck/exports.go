package cfncheck

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/sorted"
)

type export struct {
	stack  *stack
	output string
}

// declare records the stack and its exports.
func (s *stack) declare() {
	if other := s.stacks[s.Name]; other != nil {
		s.report.Errorf(s.At, "two stacks would be named %s", s.Name).WithNote(other.At, "the other comes from here")
		return
	}
	s.stacks[s.Name] = s
	for _, id := range sorted.Keys(s.Template.Outputs) {
		exported := s.Template.Outputs[id].Export
		if exported == nil {
			continue
		}
		if other, taken := s.exports[exported.Name]; taken {
			s.errorf(s.outputOrigin(id), nil, "the export %s is declared twice", exported.Name).
				WithNote(other.stack.outputOrigin(other.output).at, "the output %s of %s has it too", other.output, other.stack.Name)
			continue
		}
		s.exports[exported.Name] = export{s, id}
	}
}

// checkOrder makes sure that the stacks can be deployed as they are listed.
func (b *bundle) checkOrder(ordered []*stack) {
	names, edges := make([]string, len(ordered)), make(map[string][]string, len(ordered))
	for i, s := range ordered {
		names[i], edges[s.Name] = s.Name, s.DependsOn
	}
	loops := cycles(names, edges)
	for _, cycle := range loops {
		b.report.Errorf(b.stacks[cycle[0]].At, "the stacks wait for each other: %s", chain(cycle)).
			WithHint("a stack can import only from those that are deployed before it")
	}
	for _, s := range ordered {
		for _, name := range s.DependsOn {
			if other := b.stacks[name]; other == nil {
				b.report.Errorf(s.At, "the stack %s depends on %s, which is not one of the cluster's", s.Name, name)
			} else if other.position > s.position && loops == nil {
				b.report.Errorf(s.At, "the stack %s depends on %s, which is deployed after it", s.Name, name)
			}
		}
	}
}

// follows reports whether the stack waits for another, directly or not.
func (s *stack) follows(name string) bool {
	if slices.Contains(s.DependsOn, name) {
		return true
	}
	if s.earlier == nil {
		s.earlier = map[string]bool{}
		for queue := slices.Clone(s.DependsOn); len(queue) > 0; queue = queue[1:] {
			if next := s.stacks[queue[0]]; next != nil && !s.earlier[next.Name] {
				s.earlier[next.Name] = true
				queue = append(queue, next.DependsOn...)
			}
		}
	}
	return s.earlier[name]
}

// importOf resolves an import by name. Of other people's exports nothing can be known.
func (w *walker) importOf(name string) {
	found, exists := w.exports[name]
	stackName, _, qualified := strings.Cut(name, ":")
	clusterPrefix := strings.TrimSuffix(w.Name, w.Base)
	switch {
	case exists && found.stack.Name == w.Name:
		w.faultf("the stack %s cannot import its own export %s", w.Name, name)
	case exists && !w.follows(found.stack.Name):
		w.faultf("imports %s, but %s does not depend on %s", name, w.Name, found.stack.Name)
	case exists:
	case qualified && w.stacks[stackName] != nil:
		w.faultf("the stack %s has no export %s", stackName, name).Suggest(name, sorted.Keys(w.exports))
	case qualified && strings.HasPrefix(name, clusterPrefix) && !slices.Contains(w.ForeignImports, name):
		w.faultf("imports %s, but the cluster has no stack %s", name, stackName).
			WithHint(`if that is a stack of your own, write the name as {"Fn::Sub": %q}`, name)
	}
}
