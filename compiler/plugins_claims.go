package compiler

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// claim is what plugins have set at one place. A spec.Document merges by key; anything else is one value.
type claim struct {
	at     diag.Path
	value  any
	fields map[string]*claim
}

// stake records what a plugin sets, and reports where it differs from what an earlier one did.
func (c *compilation) stake(held *claim, at diag.Path, value any) {
	document, isDocument := value.(spec.Document)
	if held.at == nil {
		held.at, held.value = at, value
		if isDocument {
			held.fields = map[string]*claim{}
		}
	}
	if !isDocument || held.fields == nil {
		c.compare(held, at, value)
		return
	}
	for _, key := range sorted.Keys(document) {
		if held.fields[key] == nil {
			held.fields[key] = &claim{}
		}
		c.stake(held.fields[key], at.Field(key), document[key])
	}
}

// respect reports where the user's value differs from the plugins'. It records nothing, since two pools may differ.
func (c *compilation) respect(held *claim, at diag.Path, value any) {
	if held == nil || held.at == nil {
		return
	}
	document, isDocument := value.(spec.Document)
	if !isDocument || held.fields == nil {
		c.compare(held, at, value)
		return
	}
	for _, key := range sorted.Keys(document) {
		c.respect(held.fields[key], at.Field(key), document[key])
	}
}

func (c *compilation) compare(held *claim, at diag.Path, value any) {
	if reflect.DeepEqual(held.value, value) {
		return
	}
	mine, theirs := brief(value), brief(held.value)
	if mine == "" || theirs == "" {
		c.report.Errorf(at, "%s sets this differently", author(held.at)).WithNote(held.at, "%s sets it here", author(held.at))
		return
	}
	c.report.Errorf(at, "%s disagrees with %s, which sets %s", mine, author(held.at), theirs).WithNote(held.at, "%s is set here", theirs)
}

// brief quotes a value that is short enough for a message, and else returns "".
func brief(value any) string {
	const longest = 60
	switch value := value.(type) {
	case string:
		if len(value) <= longest {
			return strconv.Quote(value)
		}
	case bool, json.Number:
		return fmt.Sprint(value)
	}
	return ""
}

// author names the plugin or add-on that a path leads into.
func author(at diag.Path) string {
	if at[0] == "addons" {
		return "the add-on " + at[1]
	}
	return "the plugin " + at[1]
}

// mergeAdded gathers one map of every plugin, in name order. An entry that several plugins have alike counts once.
func mergeAdded[T any](c *compilation, field string, of func(spec.Plugin) map[string]T) []plan.Added[T] {
	var held claim
	for _, p := range c.plugins.all {
		c.stake(&held, p.At.Field(field), spec.DocumentOf(of(p)))
	}
	return claimed[T](&held)
}

// claimed lists what was staked from a map of T, in name order.
func claimed[T any](held *claim) []plan.Added[T] {
	var added []plan.Added[T]
	for name, entry := range held.fields {
		added = append(added, plan.Added[T]{Name: name, At: entry.at, Value: entry.value.(T)})
	}
	slices.SortFunc(added, func(a, b plan.Added[T]) int { return cmp.Compare(a.Name, b.Name) })
	return added
}
