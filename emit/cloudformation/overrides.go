package cloudformation

import (
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

const groupType = "AWS::AutoScaling::AutoScalingGroup"

// override applies the user's patches, once every resource is there and the stacks are in order.
func (b *builder) override() {
	for _, base := range sorted.Keys(b.plan.Overrides) {
		at, patches := diag.At("overrides", base), b.plan.Overrides[base]
		place, exists := b.places[b.stackName(base)]
		if !exists {
			b.refuseStack(at, base)
			continue
		}
		s := b.stacks[place]
		for _, id := range sorted.Keys(patches) {
			if resource := s.Template.Resources[id]; resource != nil {
				s.patch(at.Field(id), resource, patches[id])
			} else if d := b.report.Errorf(at.Field(id), "the stack %s has no resource %q", s.Name, id); !d.Suggest(id, sorted.Keys(s.Template.Resources)) {
				d.WithHint("cloudformation/%s.json in the bundle has its resources", base)
			}
		}
	}
}

func (b *builder) refuseStack(at diag.Path, base string) {
	var bases []string
	for _, s := range b.stacks {
		bases = append(bases, s.Base)
	}
	d := b.report.Errorf(at, "the cluster has no stack %s", b.stackName(base))
	// People write a stack's whole name, or a pool's own.
	if !d.Suggest(strings.TrimPrefix(base, b.stackName("")), bases) && !d.Suggest("pool-"+base, bases) {
		d.WithHint("it has %s", strings.Join(bases, ", "))
	}
}

func (s *stack) patch(at diag.Path, resource *cfn.Resource, patch spec.Document) {
	if len(patch) == 0 {
		s.report.Warnf(at, "this patch changes nothing").WithHint("an override cannot remove a resource")
	}
	before := attributesOf(resource)
	after := maps.Clone(before)
	for _, name := range sorted.Keys(patch) {
		if s.checkAttribute(at.Field(name), name, patch[name]) {
			s.mergeField(at, after, name, s.expression(patch[name]))
		}
	}
	if s.refuseLaterImports(at) {
		return
	}
	if !resource.Verbatim {
		s.checkReliances(at, resource.Type, before, after)
		s.checkGroupPolicies(at, resource.Type, after)
	}
	resource.Override = &cfn.Override{At: at, Patch: patch, Unpatched: resource.Properties}
	setAttributes(resource, after)
}

// checkGroupPolicies covers what a type's schema leaves out. Of kac's own resources, only groups take these two.
func (s *stack) checkGroupPolicies(at diag.Path, resourceType string, after cfn.Object) {
	if resourceType == groupType {
		policy, _ := after["UpdatePolicy"].(cfn.Object)
		for _, fault := range cfnschema.GroupUpdatePolicy().Validate(policy) {
			s.report.Errorf(at.Field("UpdatePolicy").Field(fault.Path...), "%s", fault.Message).Hint = fault.Hint
		}
		return
	}
	for _, name := range []string{"CreationPolicy", "UpdatePolicy"} {
		if after[name] != nil {
			s.report.Errorf(at.Field(name), "the type %s takes none", resourceType)
		}
	}
}

// mergeField is RFC 7386 for one field of target, which it changes. It copies all below that, since resources share values.
// A function is one value, so it is never merged with anything.
func (s *stack) mergeField(at diag.Path, target cfn.Object, name string, patch any) {
	at = at.Field(name)
	fields, isObject := patch.(cfn.Object)
	switch {
	case cfnschema.IsNoValue(patch): // Left in, it would look like a change to kac diff and the guards.
		delete(target, name)
	case patch == nil && target[name] == nil:
		s.report.Errorf(at, "null removes a property, and the resource has none of this name").Suggest(name, sorted.Keys(target))
	case patch == nil:
		delete(target, name)
	case !isObject:
		target[name] = patch
	case cfnschema.IsFunction(spec.WithoutNulls(fields)):
		target[name] = spec.WithoutNulls(fields)
	default:
		merged := cfn.Object{}
		if old, _ := target[name].(cfn.Object); !cfnschema.IsFunction(old) {
			maps.Copy(merged, old)
		}
		for _, field := range sorted.Keys(fields) {
			s.mergeField(at, merged, field, fields[field])
		}
		target[name] = merged
	}
}

// checkAttribute reports whether a resource can take the value under that name.
func (s *stack) checkAttribute(at diag.Path, name string, value any) bool {
	structs, texts := []string{"Properties", "Metadata", "CreationPolicy", "UpdatePolicy"}, []string{"DeletionPolicy", "UpdateReplacePolicy"}
	var fits bool
	var form string
	switch {
	case name == "Properties" && value == nil:
		s.report.Errorf(at, "null, as a YAML section with nothing under it is, would remove every property").WithHint("leave it out, or give each property that should go the value null")
		return false
	case slices.Contains(structs, name):
		object, isObject := value.(cfn.Object)
		fits, form = isObject && !cfnschema.IsFunction(spec.WithoutNulls(object)), "a struct of its fields"
	case slices.Contains(texts, name):
		text, _ := value.(string)
		fits, form = text != "", `text such as "Retain"`
	case name == "DependsOn":
		list, isList := value.(cfn.List)
		fits, form = isList && len(textsIn(list)) == len(list), "a list of logical IDs"
	case name == "Type":
		s.report.Errorf(at, "a resource's type cannot be overridden").WithHint("a plugin can add a resource of any type")
		return false
	default:
		known := slices.Concat(structs, texts, []string{"DependsOn"})
		if d := s.report.Errorf(at, "an override has no field %q", name); !d.Suggest(name, known) {
			d.WithHint("a property goes under Properties; the other fields are %s", strings.Join(known[1:], ", "))
		}
		return false
	}
	if !fits && value != nil {
		s.report.Errorf(at, "must be %s, or null", form)
	}
	return fits || value == nil
}

func textsIn(value any) (texts []string) {
	list, _ := value.(cfn.List)
	for _, element := range list {
		if text, isText := element.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// attributesOf returns a resource as its template has it, but for its type.
func attributesOf(r *cfn.Resource) cfn.Object {
	attributes := cfn.Object{}
	for name, object := range map[string]cfn.Object{"Properties": r.Properties, "Metadata": r.Metadata, "CreationPolicy": r.CreationPolicy, "UpdatePolicy": r.UpdatePolicy} {
		if len(object) > 0 {
			attributes[name] = object
		}
	}
	setIf(attributes, "DeletionPolicy", r.DeletionPolicy)
	setIf(attributes, "UpdateReplacePolicy", r.UpdateReplacePolicy)
	setList(attributes, "DependsOn", cfn.Strings(r.DependsOn))
	return attributes
}

func setAttributes(r *cfn.Resource, attributes cfn.Object) {
	r.Properties, _ = attributes["Properties"].(cfn.Object)
	r.Metadata, _ = attributes["Metadata"].(cfn.Object)
	r.CreationPolicy, _ = attributes["CreationPolicy"].(cfn.Object)
	r.UpdatePolicy, _ = attributes["UpdatePolicy"].(cfn.Object)
	r.DeletionPolicy, _ = attributes["DeletionPolicy"].(string)
	r.UpdateReplacePolicy, _ = attributes["UpdateReplacePolicy"].(string)
	r.DependsOn = sorted.Set(textsIn(attributes["DependsOn"]))
}
