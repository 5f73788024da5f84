// Package cloudformation writes a plan as sibling stacks that are joined by exports.
//
// Logical IDs and output names are frozen: a changed ID replaces a running resource. An ID is a
// fixed word for the kind, then cfn.ID of the thing's name. No such word starts another.
package cloudformation

import (
	"maps"
	"slices"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

type builder struct {
	plan   *plan.Plan
	stubs  map[string]string
	stacks []*stack       // in deploy order
	places map[string]int // in stacks, by name
	report diag.List
}

// Stacks returns the plan's stacks in deploy order. stubs holds, by role, the user data of
// self-managed machines, with a ${NAME} placeholder for each of their settings.
func Stacks(p *plan.Plan, stubs map[string]string) ([]*cfn.Stack, diag.List) {
	b := &builder{plan: p, stubs: stubs, places: map[string]int{}}
	b.assets()
	b.network()
	b.pluginStacks()
	if p.EKS != nil {
		b.eks()
	} else {
		b.etcd()
		b.controlPlane()
		for _, pool := range p.Pools {
			s := b.poolStack(pool)
			s.machines("", &pool.Group, s.stub(&pool.Group))
		}
	}
	b.extend()
	b.order()
	b.addons()
	b.override()
	b.checkRoleDefaults()
	b.spareOwners()

	stacks := make([]*cfn.Stack, len(b.stacks))
	for i, s := range b.stacks {
		s.finish()
		stacks[i] = &s.Stack
	}
	return stacks, b.report
}

// stack is a stack that is being built.
type stack struct {
	cfn.Stack
	*builder
}

func (b *builder) stackName(base string) string { return cfn.StackName(b.plan.Name, base) }

func (b *builder) newStack(base, description string, at diag.Path) *stack {
	s := &stack{builder: b, Stack: cfn.Stack{
		Name: b.stackName(base),
		Base: base,
		At:   at,
		Tags: maps.Clone(b.plan.Tags),
		Template: cfn.Template{
			AWSTemplateFormatVersion: "2010-09-09",
			Description:              description + cfn.DescriptionSuffix(b.plan.Name),
			Resources:                map[string]*cfn.Resource{},
			Outputs:                  map[string]cfn.Output{},
			Rules:                    accountRule(b.plan.Account),
		},
	}}
	b.places[s.Name], b.stacks = len(b.stacks), append(b.stacks, s)
	return s
}

// accountRule makes CloudFormation refuse the template in any other account, before it touches a resource.
func accountRule(account string) cfn.Object {
	if account == "" {
		return nil
	}
	return cfn.Object{"Account": cfn.Object{"Assertions": cfn.List{cfn.Object{
		"Assert":            cfn.Object{"Fn::Equals": cfn.List{cfn.Ref("AWS::AccountId"), account}},
		"AssertDescription": "This stack belongs in the account " + account + ".",
	}}}}
}

func (b *builder) poolStack(pool *plan.Pool) *stack {
	s := b.newStack(pool.Role, "The pool "+pool.Name, pool.At)
	s.after(plan.ControlPlaneStack)
	return s
}

// after orders the stack behind another, if the cluster has that one.
func (s *stack) after(base string) {
	name := s.stackName(base)
	if _, exists := s.places[name]; exists && base != s.Base && !slices.Contains(s.DependsOn, name) {
		s.DependsOn = append(s.DependsOn, name)
	}
}

func (s *stack) add(id, resourceType string, properties cfn.Object) *cfn.Resource {
	if _, taken := s.Template.Resources[id]; taken {
		s.report.Errorf(s.At, "two resources of the stack %s would have the logical ID %s", s.Name, id).WithHint("rename one of the two things")
	}
	resource := &cfn.Resource{Type: resourceType, Properties: properties}
	s.Template.Resources[id] = resource
	return resource
}

func (s *stack) output(name, description string, value any) {
	s.Template.Outputs[name] = cfn.Output{Description: description, Value: value}
}

// export is unconditional, so that no stack's text depends on who imports from it.
func (s *stack) export(name, description string, value any) {
	s.Template.Outputs[name] = cfn.Output{Description: description, Value: value, Export: &cfn.Export{Name: s.Name + ":" + name}}
}

func (s *stack) finish() {
	if len(s.Template.Resources) == 0 {
		// A stack needs a resource, and this one still has outputs to give.
		s.add("Nothing", "AWS::CloudFormation::WaitConditionHandle", nil)
	}
	slices.Sort(s.DependsOn)
	for _, resource := range s.Template.Resources {
		slices.Sort(resource.DependsOn)
	}
	s.Capabilities = capabilities(s.Template)
	for _, output := range s.Template.Outputs {
		if holdsImport(output.Value) {
			// cfn-lint warns of an output that repeats another stack's. Here that is meant: a reader
			// finds a cluster's IDs in one place, whoever made the things.
			s.Template.Metadata = cfn.Object{"cfn-lint": cfn.Object{"config": cfn.Object{"ignore_checks": cfn.List{"W6001"}}}}
		}
	}
}

func holdsImport(value any) bool {
	switch value := value.(type) {
	case cfn.Object:
		return value["Fn::ImportValue"] != nil || slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsImport)
	case cfn.List:
		return slices.ContainsFunc(value, holdsImport)
	}
	return false
}

// inFixedZone tells cfn-lint that the resource names its zone on purpose: one looked up at deploy time could move it.
func inFixedZone(resource *cfn.Resource) *cfn.Resource {
	resource.Metadata = cfn.Object{"cfn-lint": cfn.Object{"config": cfn.Object{"ignore_checks": cfn.List{"W3010"}}}}
	return resource
}

func retain(resource *cfn.Resource) {
	resource.DeletionPolicy, resource.UpdateReplacePolicy = "RetainExceptOnCreate", "Retain"
}

func tagList(tags map[string]string) cfn.List {
	var list cfn.List
	for _, key := range sorted.Keys(tags) {
		list = append(list, cfn.Object{"Key": key, "Value": tags[key]})
	}
	return list
}

// nameTag is what the console shows in place of a generated name.
func (s *stack) nameTag(name string) cfn.List {
	return tagList(map[string]string{"Name": s.plan.Name + "-" + name})
}

// setIf sets an optional property unless its value is zero.
func setIf[T comparable](properties cfn.Object, name string, value T) {
	var zero T
	if value != zero {
		properties[name] = value
	}
}

func setList(properties cfn.Object, name string, list cfn.List) {
	if len(list) > 0 {
		properties[name] = list
	}
}
