package diff

// The effects_*.go files find what an edit does to a running cluster beyond replacing resources and machines.
// internal/acceptance/testdata/verdicts.yaml says which field has which effect.

// judgeEffects is given each resource that changes.
func (c *comparison) judgeEffects(e edit) {
	var before, after object // nil on the side that lacks the resource
	if e.Action != added {
		before = c.before.resource(e.old, e.ID)
	}
	if e.Action != removed {
		after = c.after.resource(e.new, e.ID)
	}
	c.judgeTraffic(e, before, after)
	c.judgeIdentity(e, before, after)
	c.judgeCompute(e, before, after)
	c.judgePodSubnets(e, before, after)
}

// checkEffects finds those that no one resource shows.
func (c *comparison) checkEffects() {
	c.checkAccount()
	c.checkHosts()
	c.checkArchitectures()
	c.checkKarpenter()
	c.checkAddonHandovers()
	c.checkDevicePlugins()
	c.checkNamedRoles()
	c.checkAnnotatedRoles()
}

// has reports whether any resource of the type has that value of the property.
func (r *resolver) has(resourceType, property string, value any) bool {
	for _, s := range r.cluster.stacks {
		for id, resource := range s.resources {
			if textAt(resource, "Type") == resourceType && same(r.resource(s, id)[property], value) {
				return true
			}
		}
	}
	return false
}
