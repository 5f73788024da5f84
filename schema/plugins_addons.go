package schema

import (
	"embed"
	"fmt"
	"strings"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/unify"
)

//go:embed addons/*.cue
var addonFiles embed.FS

// addons evaluates the built-in add-ons that are on, in name order. The user's plugins may stand in for one.
func (c *cluster) addons(computed spec.Computed, users []spec.Plugin) ([]spec.Plugin, diag.List) {
	on, faults := c.chosenAddons(computed, users)
	// A context of its own, so that the clusters of a fleet need not take turns.
	ctx := newContext()
	unguarded := func(step func() diag.List) diag.List { return step() }
	var plugins []spec.Plugin
	c.addonData = spec.Document{}
	for _, name := range sorted.Keys(on) {
		p := spec.Plugin{Name: name, At: diag.At("addons", name)}
		// With its data in its text an add-on is evaluated once, not before and after filling.
		source := fmt.Appendf(addonSource(name), "\ncomputed: %s\nsettings: %s\n_facts: %s\n",
			asCUE(computed), asCUE(on[name]), asCUE(spec.MapOver(computed.Briefings[name].Facts, spec.Document{})))
		v := ctx.CompileBytes(source)
		_, found := c.plugin(&p, v, unguarded)
		if faults = append(faults, found...); found.HasErrors() {
			continue
		}
		if place := addonPlace(name); place != nil {
			c.addonData[name] = pinned(v, place)
		}
		values, _ := on[name]["values"].(spec.Document)
		for key, release := range p.HelmReleases {
			if release.Values != nil { // a chart of CRDs alone takes none
				release.Values = spec.DocumentOver(values, release.Values)
				p.HelmReleases[key] = release
			}
		}
		plugins = append(plugins, p)
	}
	return plugins, faults
}

// addonPlace returns the schema of an add-on's settings. It is nil if there are none.
func addonPlace(name string) *unify.Place {
	return clusterDefinition.Place().At(diag.At("addons", name))
}

// pinned returns the settings that an add-on has a value of its own for: its images and its chart.
func pinned(addon cue.Value, settings *unify.Place) spec.Document {
	found := spec.Document{}
	if settings.Field("enabled") != nil {
		found["enabled"] = true
	}
	take := func(from cue.Value, field cue.Selector, name string) {
		if text, err := from.LookupPath(cue.MakePath(field)).String(); err == nil && settings.Field(name) != nil {
			found[name] = text
		}
	}
	for _, name := range []string{"image", "pluginImage"} {
		take(addon, cue.Hid("_"+name, "_"), name)
	}
	for releases, _ := addon.LookupPath(cue.MakePath(cue.Str("helmReleases"))).Fields(); releases.Next(); {
		for _, name := range []string{"version", "repository"} {
			take(releases.Value(), cue.Str(name), name)
		}
	}
	return found
}

// addonSource returns an add-on's file with those that it shares.
func addonSource(name string) []byte {
	names := []string{"common", name}
	if place := addonPlace(name); place != nil && place.Field("values") != nil {
		names = append(names, "charts")
	} else if strings.HasSuffix(name, "DevicePlugin") {
		names = append(names, "devices")
	}
	var source []byte
	for _, name := range names {
		text, _ := addonFiles.ReadFile("addons/" + name + ".cue") // they are in the binary
		source = append(source, text...)
	}
	return source
}

// chosenAddons returns the settings of each add-on that is on.
func (c *cluster) chosenAddons(computed spec.Computed, users []spec.Plugin) (map[string]spec.Document, diag.List) {
	on := map[string]spec.Document{}
	cni, _ := c.data["network"].(spec.Document)["cni"].(string)
	if !computed.EKS {
		on[cni] = spec.Document{}
		if !computed.ExistingHosts {
			on["cloudController"] = spec.Document{}
		}
	}
	for name, briefing := range computed.Briefings {
		if briefing.Needed != nil && briefing.Needed(users) {
			on[name] = spec.Document{}
		}
	}
	var faults diag.List
	named, _ := c.data["addons"].(spec.Document)
	for _, name := range sorted.Keys(named) {
		settings, at := named[name].(spec.Document), diag.At("addons", name)
		// A pod network has no switch of its own.
		switch enabled, hasSwitch := settings["enabled"].(bool); {
		case hasSwitch && !enabled:
			delete(on, name)
		case hasSwitch, on[name] != nil:
			on[name] = settings
		case computed.EKS:
			faults.Errorf(at, "on EKS the VPC CNI is the pod network")
		default:
			faults.Errorf(at, "these settings would have no effect, since network.cni is %q", cni).WithHint("set network.cni to %q", name)
		}
	}
	return on, faults
}
