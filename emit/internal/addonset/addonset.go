// Package addonset writes a cluster's add-ons as a set: the folder addons/, whose file "list" names the others by their
// hashes. So the list's own hash names the whole set. internal/scripts/addons/apply.sh.d reads the list, which has these lines:
//
//	kubernetes VERSION                                   no controller of an older version may serve; not on EKS
//	file       SHA-256 NAME
//	value      NAME STACK OUTPUT                         a stack value
//	purge      ADDON
//	used       KIND NAMESPACE NAME                       it is not applied, and not removed
//	own        ADDON FATE KIND NAMESPACE NAME            see plan.Owned
//	manifest   ADDON FIELD-MANAGER                       these four are steps, in their order
//	release    ADDON FATE NAMESPACE CHART VERSION [REPOSITORY]
//	crds       ADDON FATE NAMESPACE CHART VERSION [REPOSITORY]
//	ready      ADDON...                                  a first boot waits for these
//
// A step's fate is that of the CRDs which its chart turns out to hold.
package addonset

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/scripts"
	"github.com/kac-project/kac/internal/sorted"
)

// The folder in a bundle, and two of its files.
const (
	Folder  = "addons/"
	List    = "list"
	Applier = "apply.sh"
)

// Set is a cluster's add-ons, written out.
type Set struct {
	Files  map[string]string // by their names in the folder
	Values []Value           // in name order
}

// Value is a stack value, and the output that holds it. No stack imports it, so it can change or go at any time.
type Value struct {
	plan.StackValue
	Stack, Output string // the stack by its base name
	// Declare says that the control-plane stack has the output only for this.
	Declare bool
	// NeededBy names an add-on that a first boot waits for, if one uses the value.
	NeededBy string
}

// Digest is the hash by which a file is named, in the list and in the bucket.
func Digest(contents string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(contents))) }

// Of writes the plan's set.
func Of(p *plan.Plan) Set {
	addons := p.Addons
	if roles := p.AddonSet.Roles; roles != nil {
		addons = append([]plan.Addon{*roles}, addons...)
	}
	set := Set{Files: map[string]string{Applier: scripts.Read("addons/" + Applier)}, Values: valuesOf(p, addons)}
	if p.HasExistingEKS() {
		set.Files[Applier] = scripts.GuestApplier()
	}
	for _, addon := range addons {
		set.Files[addon.Name+".yaml"] = addon.Contents
	}

	var lines []string
	if p.EKS == nil {
		lines = append(lines, "kubernetes v"+string(p.Version))
	}
	for _, name := range sorted.Keys(set.Files) {
		lines = append(lines, line("file", Digest(set.Files[name]), name))
	}
	for _, v := range set.Values {
		lines = append(lines, line("value", v.Name, cfn.StackName(p.Name, v.Stack), v.Output))
	}
	for _, name := range p.AddonSet.Purge {
		lines = append(lines, line("purge", name))
	}
	for _, o := range p.AddonSet.Used {
		lines = append(lines, line("used", o.Kind, o.Namespace, o.Name))
	}
	set.Files[List] = strings.Join(slices.Concat(lines, owned(addons), steps(addons, p.AddonSet.Roles != nil)), "\n") + "\n"
	return set
}

func line(words ...string) string { return strings.TrimRight(strings.Join(words, " "), " ") }

// owned gives what several add-ons define alike to the last of them, unless an earlier one keeps it.
func owned(addons []plan.Addon) (lines []string) {
	places, kept := map[string]int{}, map[string]bool{}
	for _, addon := range addons {
		for _, o := range addon.Owns {
			id := line(o.Kind, o.Namespace, o.Name)
			if _, listed := places[id]; !listed {
				places[id], lines = len(lines), append(lines, "")
			}
			if !kept[id] {
				lines[places[id]], kept[id] = line("own", addon.Name, string(o.Fate), id), o.Fate == plan.FateKeep
			}
		}
	}
	return lines
}

func steps(addons []plan.Addon, rolesFirst bool) (lines []string) {
	ready, readyAt := []string{"ready"}, 0
	for i, addon := range addons {
		fate := plan.FateData
		if addon.Keep {
			fate = plan.FateKeep
		}
		switch r := addon.Release; {
		case i == 0 && rolesFirst:
			// A manifest may define the same account or namespace, and one field manager would undo the other's fields.
			lines = append(lines, line("manifest", addon.Name, "kac-roles"))
		case r == nil:
			lines = append(lines, line("manifest", addon.Name, "kac"))
		case r.OnlyCRDs:
			lines = append(lines, line("crds", addon.Name, string(fate), r.Namespace, r.Chart, r.Version, r.Repository))
		default:
			lines = append(lines, line("release", addon.Name, string(fate), r.Namespace, r.Chart, r.Version, r.Repository))
		}
		if addon.Needed {
			ready, readyAt = append(ready, addon.Name), i+1
		}
	}
	return slices.Insert(lines, readyAt, line(ready...))
}

func valuesOf(p *plan.Plan, addons []plan.Addon) (values []Value) {
	byName := map[string]Value{}
	for _, addon := range addons {
		for _, value := range addon.Values {
			if _, seen := byName[value.Name]; !seen || addon.Needed {
				v := Value{StackValue: value}
				if v.Stack, v.Output = outputOf(p, value.Part); v.Stack == "" {
					v.Stack, v.Output, v.Declare = plan.ControlPlaneStack, "AddonValue"+value.Name[strings.LastIndex(value.Name, "_")+1:], true
				}
				if addon.Needed {
					v.NeededBy = addon.Name
				}
				byName[value.Name] = v
			}
		}
	}
	for _, name := range sorted.Keys(byName) {
		values = append(values, byName[name])
	}
	return values
}

// outputOf returns the output of one of the cluster's stacks that holds the value already, if there is one.
func outputOf(p *plan.Plan, part plan.Part) (stack, output string) {
	switch part.Kind {
	case plan.KindBucket:
		return plan.AssetsStack, "Bucket"
	case plan.KindVPC:
		return plan.NetworkStack, "VPC"
	case plan.KindSubnet:
		return plan.NetworkStack, cfn.SubnetOutput(part.Name)
	case plan.KindServiceAccountRole:
		return plan.ControlPlaneStack, cfn.ServiceAccountRoleOutput(part.Name)
	case plan.KindOutput:
		stack, output, _ = strings.Cut(part.Name, ":")
		return stack, output
	}
	function, _ := part.Expression.(cfn.Object)
	export, _ := function["Fn::ImportValue"].(string)
	name, output, _ := strings.Cut(export, ":")
	// Another cluster's name may start with this one's.
	base, near := strings.CutPrefix(name, cfn.StackName(p.Name, ""))
	if near && (slices.Contains([]string{plan.AssetsStack, plan.NetworkStack, plan.EtcdStack, plan.ControlPlaneStack}, base) ||
		p.Extensions[base] != nil || slices.ContainsFunc(p.Pools, func(pool *plan.Pool) bool { return pool.Role == base })) {
		return base, output
	}
	return "", ""
}
