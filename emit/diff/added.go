package diff

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/sorted"
)

// This file says what is in the things that a bundle adds.

// propertiesOf returns those of an added resource, with its user data named by what it holds.
func (c *comparison) propertiesOf(s *stack, id string) json.RawMessage {
	// Everything in a new stack is new, so "<new ...>" would only be noise.
	properties := withoutStackName(s.base, newResolver(c.new, neverRenewed).resource(s, id))
	named, _ := cfn.MapLeaves(properties, func(leaf any) any {
		data, isData := leaf.(userData)
		if !isData {
			return leaf
		}
		if _, configs := c.new.withConfigNames(string(data)); configs != nil {
			return "fetches " + strings.Join(configs, ", ")
		}
		config := unpack(string(data))
		c.showNewContents(s.name+" "+id, config)
		return "holds " + firstFew(sorted.Keys(config))
	}).(object)
	if len(named) == 0 {
		return nil
	}
	return json.RawMessage(show(named))
}

// showNewContents lists the files of a new role that no machine had in that form. A new cluster would have too many.
func (c *comparison) showNewContents(source string, config contents) {
	if c.Action == added {
		return
	}
	if c.oldContents == nil {
		c.oldContents = map[[2]string]bool{}
		for _, old := range c.before.allContents() {
			for name, text := range old {
				c.oldContents[[2]string{name, text}] = true
			}
		}
	}
	for _, name := range sorted.Keys(config) {
		if !c.oldContents[[2]string{name, config[name]}] {
			c.listFile(fileKey{name, added, c.unified("", config[name])}, source)
		}
	}
}

// allContents returns what the bundle's configs and launch templates put on machines.
func (r *resolver) allContents() (all []contents) {
	for file := range r.cluster.files {
		if isConfig(file) {
			all = append(all, r.cluster.contentsOf(file))
		}
	}
	for _, s := range r.cluster.stacks {
		for id := range s.resources {
			if data, has := at(r.resource(s, id), "LaunchTemplateData", "UserData").(userData); has {
				all = append(all, unpack(string(data)))
			}
		}
	}
	return all
}

// outline writes a value as lines of "path: value", and takes apart what is too long for one.
func outline(path string, value any) (lines []string) {
	const widest = 110
	fields, isObject := value.(object)
	elements, _ := value.(list)
	line := path + ": " + show(value)
	switch {
	case path != "" && (len(line) <= widest || at(value, "Effect") != nil): // an IAM statement reads best whole
	case isObject:
		for _, key := range sorted.Keys(fields) {
			lines = append(lines, outline(strings.TrimPrefix(path+"."+key, "."), fields[key])...)
		}
		return lines
	case slices.ContainsFunc(elements, func(element any) bool { _, isObject := element.(object); return isObject }):
		for i, element := range elements {
			lines = append(lines, outline(path+"["+strconv.Itoa(i)+"]", element)...)
		}
		return lines
	}
	return []string{line}
}
