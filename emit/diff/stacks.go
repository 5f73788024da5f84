package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/sorted"
)

// comparison is the state of comparing one cluster's two bundles.
type comparison struct {
	*clusterReport
	old, new      *cluster
	before, after *resolver
	fates         map[address]*resourceChange
	sharedDiffs   map[[2]string]string
	fileChanges   map[fileKey]*fileChange
	oldContents   map[[2]string]bool // the name and text of all that the old bundle puts on machines
	firewall      notes
	software      []string // the programs whose versions change
}

func newComparison(report *clusterReport, before, after *cluster) *comparison {
	c := &comparison{
		clusterReport: report, old: before, new: after,
		fates: map[address]*resourceChange{}, sharedDiffs: map[[2]string]string{}, fileChanges: map[fileKey]*fileChange{},
	}
	c.before = newResolver(before, neverRenewed)
	c.after = newResolver(after, c.renewed)
	c.after.restated = restatedFacts(before, after)
	return c
}

func (c *comparison) renewed(stack, id, attribute string) bool {
	fate := c.fate(stack, id)
	if fate.Action == updated && fate.Type == launchTemplateType && strings.HasSuffix(attribute, "VersionNumber") {
		return touched(fate.Changes, "LaunchTemplateData") || touched(fate.Changes, "VersionDescription")
	}
	return fate.Action == added || fate.Action == replaced
}

// fate works out what the deployment does to a resource. That depends on the resources that it refers to, so it recurses.
func (c *comparison) fate(base, id string) *resourceChange {
	if fate, known := c.fates[address{base, id}]; known {
		return fate
	}
	oldStack, newStack := c.old.stack(base), c.new.stack(base)
	was, is := oldStack.resources[id], newStack.resources[id]
	fate := &resourceChange{ID: id, Type: textAt(is, "Type"), Action: kept}
	c.fates[address{base, id}] = fate // It is stored before references are followed, so that a cycle ends.

	switch {
	case was == nil:
		fate.Action = added
	case is == nil:
		fate.Action, fate.Type, fate.Retained = removed, textAt(was, "Type"), retains(was["DeletionPolicy"])
	case textAt(was, "Type") != fate.Type:
		fate.Action, fate.Changes = replaced, []change{{Path: "Type", Old: was["Type"], New: fate.Type, Replaces: true}}
	default:
		fate.Changes = compare(c.before.resource(oldStack, id), c.after.resource(newStack, id))
		for i := range fate.Changes {
			if fate.Changes[i].Replaces = replaces(fate.Type, fate.Changes[i]); fate.Changes[i].Replaces {
				fate.Action, fate.Retained = replaced, retains(is["UpdateReplacePolicy"])
			} else {
				fate.Changes[i].MayReplace = mayReplace(fate.Type, fate.Changes[i])
			}
		}
		for _, attribute := range compare(c.before.value(oldStack, without(was, "Properties")), c.after.value(newStack, without(is, "Properties"))) {
			attribute.fields = []string{notAProperty}
			fate.Changes = append(fate.Changes, attribute)
		}
		if fate.Action == kept && len(fate.Changes) > 0 {
			fate.Action = updated
		}
	}
	return fate
}

// notAProperty marks a change outside Properties, as to DependsOn or UpdatePolicy, so that no property's name matches it.
const notAProperty = ""

func retains(policy any) bool { return policy == "Retain" || policy == "RetainExceptOnCreate" }

func replaces(resourceType string, c change) bool {
	return touchesAny(cfnschema.Replacing(resourceType)...)(c)
}

// mayReplace reports whether AWS decides only during the update. For a group the update policy decides, which judgeGroup reads.
func mayReplace(resourceType string, c change) bool {
	schema, known := cfnschema.Lookup(resourceType)
	return known && resourceType != groupType && touchesAny(schema.ConditionalCreateOnly...)(c)
}

// touchesAny matches a change to one of the properties. It takes their names, or paths such as "A.*.B".
func touchesAny(paths ...string) func(change) bool {
	return func(c change) bool {
		return slices.ContainsFunc(paths, func(path string) bool {
			return c.touches(slices.DeleteFunc(strings.Split(path, "."), func(field string) bool { return field == "*" })...)
		})
	}
}

// compareStacks goes through the stacks in deploy order, and then through those that are left over.
func (c *comparison) compareStacks() {
	for _, s := range c.new.stacks {
		c.compareStack(c.old.stack(s.base), s)
	}
	for _, s := range c.old.stacks {
		if gone := c.new.stack(s.base); !gone.exists() {
			c.find(hazard.StackRemoved, s.name)
			c.compareStack(s, gone)
		}
	}
}

func (c *comparison) compareStack(before, after *stack) {
	result := stackChange{Name: after.name, Action: updated}
	switch {
	case !before.exists():
		result.Action = added
	case !after.exists():
		result.Name, result.Action = before.name, removed
	default:
		result.Changes = c.readable(after, "", append(compare(c.before.settings(before), c.after.settings(after)), compareOutputs(before, after)...))
	}
	for _, id := range keysOf(before.resources, after.resources) {
		fate := *c.fate(after.base, id)
		if fate.Action == kept {
			continue
		}
		fate.Changes = c.readable(after, id, fate.Changes)
		if fate.Action == added {
			fate.Properties = c.propertiesOf(after, id)
		}
		c.judge(edit{fate, result.Name + " " + id, before, after})
		result.Resources = append(result.Resources, fate)
	}
	if len(result.Changes)+len(result.Resources) > 0 {
		c.Stacks = append(c.Stacks, result)
	}
}

// compareOutputs covers the exports and descriptions of the outputs that stay. settings has their values.
func compareOutputs(before, after *stack) (changes []change) {
	for _, name := range keysOf(before.outputs, after.outputs) {
		if was, is := before.outputs[name], after.outputs[name]; was != nil && is != nil {
			changes = change{Path: "Outputs." + name, Old: without(was, "Value"), New: without(is, "Value")}.split(changes)
		}
	}
	return changes
}

// settings is all of a stack but its resources: the rest of its template, and its entry in the manifest.
func (r *resolver) settings(s *stack) object {
	settings := without(s.entry, "name", "template", "desiredSize")
	maps.Copy(settings, without(s.template, "Resources"))
	metadata, _ := settings["Metadata"].(object)
	settings["Metadata"] = without(metadata, "kac") // That part repeats plan.json for deploy.sh.
	outputs := object{}
	for name, output := range s.outputs {
		outputs[name] = r.value(s, output["Value"])
	}
	settings["Outputs"] = outputs
	parameters, _ := settings["Parameters"].(object)
	settings["Parameters"] = without(parameters, slices.DeleteFunc(sorted.Keys(parameters), func(name string) bool { return !isKeptSize(name) })...)
	return settings
}

// readable shortens tokens, and turns changes of user data into changes of files.
func (c *comparison) readable(s *stack, id string, changes []change) []change {
	changes = slices.Clone(changes)
	for i := range changes {
		change := &changes[i]
		change.Old, change.New = withoutStackName(s.base, change.Old), withoutStackName(s.base, change.New)
		before, wasData := change.Old.(userData)
		after, isData := change.New.(userData)
		if (wasData || change.Old == nil) && (isData || change.New == nil) && (wasData || isData) {
			change.Old, change.New, change.Note = nil, nil, c.compareUserData(s.name+" "+id, string(before), string(after))
		}
	}
	return changes
}
