package main

import (
	"slices"
	"strings"
	"testing"
)

func TestCompletionOffersEveryFormat(t *testing.T) {
	for _, g := range grammars() {
		for _, o := range g.options {
			if o.long == "format" && len(o.value.words) < 2 {
				t.Errorf("kac %s --format: call offerChoices", g.name)
			}
			for _, word := range o.value.words {
				if !strings.Contains(o.usage, word) {
					t.Errorf("kac %s --%s offers %q, which its help does not name", g.name, o.long, word)
				}
			}
		}
	}
}

func TestCompletionKnowsWhatArgumentsAre(t *testing.T) {
	all := grammars()
	of := func(name string) grammar {
		return all[slices.IndexFunc(all, func(g grammar) bool { return g.name == name })]
	}
	if g := of("diff"); !g.first.folders || g.first.files {
		t.Errorf("diff takes %+v", g.first)
	}
	if g := of("credentials"); !slices.Contains(g.first.words, "renew") || !g.rest.files {
		t.Errorf("credentials takes %+v, then %+v", g.first, g.rest)
	}
	if g := of("init"); g.first.files || g.first.folders {
		t.Errorf("init takes %+v", g.first)
	}
}
