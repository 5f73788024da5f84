package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/addonset"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// compareAddons says what the applier does with each thing that has left the bundle.
func (c *comparison) compareAddons() {
	oldList, recorded := c.old.files[addonset.Folder+addonset.List]
	newList, removes := c.new.files[addonset.Folder+addonset.List]
	before, after := addonset.Read(string(oldList)), addonset.Read(string(newList))
	// A bundle with no list left no inventory in the cluster, and has no applier that would read one.
	if !recorded || !removes {
		before.Owned = nil
	}

	wanted := map[plan.Owned]bool{}
	for _, entry := range after.Owned {
		entry.Fate = ""
		wanted[entry.Owned] = true
	}
	for _, used := range after.Used {
		wanted[used] = true
	}
	var going []plan.Owned
	deleted, staying, purged := map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, entry := range before.Owned {
		fate := entry.Fate
		if entry.Fate = ""; wanted[entry.Owned] {
			continue
		}
		into := staying
		if fate == plan.FateRemove {
			into, going = deleted, append(going, entry.Owned)
		} else if fate == plan.FateData && slices.Contains(after.Purge, entry.Addon) {
			into, going = purged, append(going, entry.Owned)
		} else if entry.Kind == "Namespace" && (entry.Name == "kube-system" || entry.Name == "default") {
			continue // Every cluster has these.
		}
		into[entry.Addon] = append(into[entry.Addon], describeOwned(entry.Owned))
	}
	for _, addon := range after.Purge {
		if !slices.Contains(before.Purge, addon) && purged[addon] == nil {
			purged[addon] = []string{"any CRDs, namespaces, volumes and claims that it has left"}
		}
	}
	for file := range c.old.files {
		_, stays := c.new.files[file]
		addon := stem(file)
		listed := slices.ContainsFunc(before.Owned, func(e addonset.Entry) bool { return e.Addon == addon })
		if path.Dir(file) == "addons" && path.Ext(file) == ".yaml" && !stays && !listed && purged[addon] == nil {
			staying[addon] = nil
		}
	}
	c.findForAddons(hazard.AddonDataDeleted, purged)
	c.findForAddons(hazard.AddonObjectsDeleted, deleted)
	c.findForAddons(hazard.AddonRemoved, staying)
	c.checkFinalizers(going)
}

func (c *comparison) findForAddons(h hazard.Hazard, things map[string][]string) {
	for _, addon := range sorted.Keys(things) {
		c.find(h, strings.TrimSuffix(addon+": "+strings.Join(things[addon], ", "), ": "))
	}
}

func describeOwned(o plan.Owned) string {
	kind, _, _ := strings.Cut(o.Kind, ".")
	switch kind {
	case plan.ReleaseKind:
		kind = "the Helm release"
	case plan.RoleKind:
		kind = "the role of the service account"
	}
	return fmt.Sprintf("%s %s", kind, strings.TrimPrefix(o.Namespace+"/"+o.Name, "default/"))
}
