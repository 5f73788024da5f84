package diff

import "github.com/kac-project/kac/internal/hazard"

// identity is what tells clusters apart, or some part of it.
type identity struct{ account, region, name, folder string }

// pairUp matches clusters as AWS does, by account, region and name, so that a bundle can change its folder or join a
// fleet. One side may not name its account. What is left over is matched by folder.
func pairUp(before, after []*stored) []pair {
	pairs := make([]pair, len(after))
	paired := map[*stored]bool{}
	for _, key := range []func(*stored) identity{
		func(c *stored) identity { return identity{c.account, c.region, c.name, ""} },
		func(c *stored) identity { return identity{"", c.region, c.name, c.folder} },
		func(c *stored) identity { return identity{"", c.region, c.name, ""} },
		func(c *stored) identity { return identity{folder: c.folder} },
	} {
		index := map[identity]*stored{}
		for _, c := range before {
			if !paired[c] {
				index[key(c)] = c
			}
		}
		for i, c := range after {
			pairs[i].new = c
			if old := index[key(c)]; old != nil && !paired[old] && pairs[i].old == nil {
				pairs[i].old, paired[old] = old, true
			}
		}
	}
	for _, c := range before {
		if !paired[c] {
			pairs = append(pairs, pair{old: c})
		}
	}
	return pairs
}

// otherAccounts reports whether two accounts are known to differ.
func otherAccounts(a, b string) bool { return a != "" && b != "" && a != b }

// isAnother reports whether deploying c would leave the old cluster's stacks alone.
func (c *cluster) isAnother(old *cluster) bool {
	return c.name != old.name || c.region != old.region || otherAccounts(c.manifest.Account, old.manifest.Account)
}

// whereabouts is "dev in us-west-2", with the account if the bundle names one.
func (c *cluster) whereabouts() string {
	if c.manifest.Account == "" {
		return c.name + " in " + c.region
	}
	return c.name + " in " + c.region + " of " + c.manifest.Account
}

func (c *comparison) checkAccount() {
	if was := c.old.manifest.Account; was != "" && c.new.manifest.Account == "" {
		c.find(hazard.AccountUnpinned, "it was "+was)
	}
}
