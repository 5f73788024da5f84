package diff

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/emit/diff/internal/grant"
	"github.com/kac-project/kac/internal/hazard"
	"github.com/kac-project/kac/internal/sorted"
)

// This file finds what widens access. Each bundle is surveyed by itself (access_*.go), and the surveys are compared.

// A holder is whatever has access or admits it: a pool, an endpoint, an IAM role, a subject of RBAC.
type holder struct {
	ingress         []grant.Ingress
	allowed, denied map[hazard.Hazard][]grant.Permission
	// An opening widens access when it comes or its level rises, and a safeguard when it goes or its level falls.
	openings, safeguards map[trait]degree
	// narrows is set if the holder as a whole only takes access away, so that nothing of a new one is news.
	narrows bool
}

type trait struct {
	kind hazard.Hazard
	name string
}

type degree struct {
	level int
	text  string // what the report says if access widens by this trait; empty if others say it better
}

func (h *holder) open(kind hazard.Hazard, text string) { h.openTo(kind, text, 0, text) }

func (h *holder) openTo(kind hazard.Hazard, name string, level int, text string) {
	h.openings[trait{kind, name}] = degree{level, text}
}

// guard records a safeguard by the words for its loss.
func (h *holder) guard(kind hazard.Hazard, loss string) { h.guardAt(kind, loss, 0, loss) }

// guardAt also takes the words for having fallen to this level.
func (h *holder) guardAt(kind hazard.Hazard, loss string, level int, fallen string) {
	h.safeguards[trait{kind, loss}] = degree{level, fallen}
}

func (h *holder) allow(kind hazard.Hazard, p grant.Permission) {
	h.allowed[kind] = append(h.allowed[kind], p)
}

// survey is all the access that a bundle gives. Its resolver renews nothing, so a replaced resource stays the same holder.
type survey struct {
	*resolver
	holders map[string]*holder
}

// wholeCluster holds what belongs to nothing smaller, and what would take its own holder along when it goes.
const wholeCluster = "the cluster"

func surveyOf(c *cluster) *survey {
	s := &survey{newResolver(c, neverRenewed), map[string]*holder{wholeCluster: newHolder()}}
	s.addStacks()
	s.addConfigs()
	s.addManifests()
	for digest, subject := range c.plan.TrustedCAs {
		s.holder(wholeCluster).open(hazard.CATrusted, "trusts "+strconv.Quote(subject)+", SHA-256 "+digest)
	}
	return s
}

func newHolder() *holder {
	return &holder{
		allowed: map[hazard.Hazard][]grant.Permission{}, denied: map[hazard.Hazard][]grant.Permission{},
		openings: map[trait]degree{}, safeguards: map[trait]degree{},
	}
}

func (s *survey) holder(name string) *holder {
	if s.holders[name] == nil {
		s.holders[name] = newHolder()
	}
	return s.holders[name]
}

// baselines returns what a holder is measured against. For a new pool, member, host or node class these are the others of its
// kind, so that the report leaves out what all of them have.
func (s *survey) baselines(name string) (found []*holder) {
	if h := s.holders[name]; h != nil {
		return []*holder{h}
	}
	for _, family := range []string{"pool-", "etcd-", "static-", nodeClassFamily} {
		for other, h := range s.holders {
			// A name with a space is of some other resource in a pool's stack.
			if strings.HasPrefix(name, family) && strings.HasPrefix(other, family) && !strings.Contains(name+other, " ") {
				found = append(found, h)
			}
		}
	}
	if found == nil {
		return []*holder{newHolder()}
	}
	return found
}

// widening is one way in which a holder gains.
type widening struct {
	kind hazard.Hazard
	text string
}

func (c *comparison) compareAccess() {
	if len(c.Stacks)+len(c.Files) == 0 {
		return
	}
	c.old.shareContents(c.new)
	before, after := surveyOf(c.old), surveyOf(c.new)
	holders := map[widening][]string{}
	var order []widening
	for _, name := range sorted.Keys(after.holders) {
		h := after.holders[name]
		if h.narrows && before.holders[name] == nil {
			continue
		}
		if old := before.holders[name]; old != nil {
			c.noteFirewall(name, old, h)
		}
		baselines := before.baselines(name)
		for _, w := range slices.Concat(h.newTraits(baselines), c.newIngress(h, baselines), h.newPermissions(baselines)) {
			// All of a new cluster is new. What its reviewer must see is where it meets the internet.
			if w.text == "" || c.Action == added && w.kind != hazard.IngressOpened && w.kind != hazard.MadePublic {
				continue
			}
			if holders[w] == nil {
				order = append(order, w)
			}
			holders[w] = append(holders[w], name)
		}
	}
	for _, w := range order {
		c.find(w.kind, c.new.crowd(holders[w])+": "+w.text)
	}
}

func (c *comparison) newIngress(h *holder, baselines []*holder) (found []widening) {
	rules := slices.DeleteFunc(slices.Clone(h.ingress), func(rule grant.Ingress) bool {
		covered := !slices.ContainsFunc(baselines, func(old *holder) bool { return !rule.CoveredBy(old.ingress) })
		inside := rule.Source != "" || rule.Range.Addr().IsPrivate()
		return covered || c.isNewGroup(rule.Source) || c.Action == added && inside
	})
	for i, rule := range rules {
		if group, ours := c.new.resourceOf(rule.Source); ours {
			rules[i].Source = c.new.ownerOf(group)
		}
	}
	opened := originsByPorts(rules)
	for _, ports := range sorted.Keys(opened) {
		found = append(found, widening{hazard.IngressOpened, "admits " + ports + " from " + opened[ports]})
	}
	return found
}

func originsByPorts(rules []grant.Ingress) map[string]string {
	origins, joined := map[string][]string{}, map[string]string{}
	for _, rule := range rules {
		origins[rule.Ports()] = append(origins[rule.Ports()], rule.Origin())
	}
	for ports, all := range origins {
		joined[ports] = strings.Join(sorted.Set(all), ", ")
	}
	return joined
}

// noteFirewall keeps for the highlights how the ranges that a holder admits change, be that wider or narrower.
func (c *comparison) noteFirewall(name string, before, after *holder) {
	ranges := func(h *holder) map[string]string {
		return originsByPorts(slices.DeleteFunc(slices.Clone(h.ingress), func(rule grant.Ingress) bool { return rule.Source != "" }))
	}
	was, is := ranges(before), ranges(after)
	for _, ports := range keysOf(was, is) {
		if was[ports] != is[ports] {
			c.firewall.add(name, ports+" from "+cmp.Or(was[ports], "no range")+" -> "+cmp.Or(is[ports], "no range"))
		}
	}
}

// isNewGroup reports whether the deployment makes the security group. Whom that admits is reported by itself.
func (c *comparison) isNewGroup(token string) bool {
	resource, ours := c.new.resourceOf(token)
	return ours && c.fate(resource.stack, resource.id).Action == added
}

func (h *holder) newPermissions(baselines []*holder) (found []widening) {
	for _, kind := range []hazard.Hazard{hazard.IAMWidened, hazard.TrustWidened, hazard.ClusterAccess, hazard.RBACWidened} {
		var before [][]grant.Permission
		for _, old := range baselines {
			before = append(before, old.allowed[kind])
		}
		for _, p := range h.allowed[kind] {
			if excess, widens := p.Beyond(before...); widens {
				text := permissionText(kind, excess)
				if _, others := (grant.Permission{Facets: excess.Facets}).Beyond(unconditional(before)...); !others {
					text += ", which had stricter conditions"
				}
				found = append(found, widening{kind, text})
			}
		}
		if len(baselines) > 1 {
			continue // Others' Deny statements are no measure for a new holder.
		}
		for _, p := range baselines[0].denied[kind] {
			if lifted, widens := p.Beyond(h.denied[kind]); widens {
				found = append(found, widening{kind, "loses a Deny: " + strings.Replace(permissionText(kind, lifted), "may ", "may not ", 1)})
			}
		}
	}
	return found
}

func unconditional(baselines [][]grant.Permission) [][]grant.Permission {
	bare := make([][]grant.Permission, len(baselines))
	for i, baseline := range baselines {
		for _, p := range baseline {
			bare[i] = append(bare[i], grant.Permission{Facets: p.Facets})
		}
	}
	return bare
}

func permissionText(kind hazard.Hazard, p grant.Permission) string {
	switch kind {
	case hazard.ClusterAccess:
		return accessPolicyText(p)
	case hazard.RBACWidened:
		return ruleText(p)
	}
	return statementText(p)
}

func (h *holder) newTraits(baselines []*holder) (found []widening) {
	for _, t := range inOrder(h.openings) {
		if slices.ContainsFunc(baselines, func(old *holder) bool { return !reaches(old.openings, t, h.openings[t].level) }) {
			found = append(found, widening{t.kind, h.openings[t].text})
		}
	}
	for _, t := range inOrder(baselines[0].safeguards) {
		// The holder falls short only if every baseline has more of the safeguard.
		above := 0
		if now, kept := h.safeguards[t]; kept {
			above = now.level + 1
		}
		if !slices.ContainsFunc(baselines, func(old *holder) bool { return !reaches(old.safeguards, t, above) }) {
			found = append(found, widening{t.kind, cmp.Or(h.safeguards[t].text, t.name)})
		}
	}
	return found
}

func reaches(traits map[trait]degree, t trait, level int) bool {
	d, has := traits[t]
	return has && d.level >= level
}

func inOrder(traits map[trait]degree) []trait {
	return slices.SortedFunc(maps.Keys(traits), func(a, b trait) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind.Code, b.kind.Code))
	})
}
