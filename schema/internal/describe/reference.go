package describe

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue/token"

	"github.com/kac-project/kac/internal/shape"
)

const referenceHead = `# Field reference

<!-- Generated from schema/*.cue by: KAC_UPDATE=1 go test ./schema -->

Every field of a cluster. ` + "`kac explain FIELD`" + ` prints the same in a terminal, and [Input](input.md) covers
file formats and fleets. ` + "`<name>`" + ` stands for a key of your choice and ` + "`[]`" + ` for a list's elements. A field that
several places share is described at the first.
`

// Reference returns the Markdown page of all fields.
func Reference(cluster *shape.Shape) string {
	r := reference{described: map[token.Pos]description{}}
	r.page.WriteString(referenceHead)
	r.section(nil, cluster.Doc, cluster)
	return r.page.String()
}

type reference struct {
	page      strings.Builder
	described map[token.Pos]description
}

type description struct {
	section []string
	field   *shape.Field
}

// section describes the struct that s is or holds, and then the structs in it.
func (r *reference) section(at []string, doc string, s *shape.Shape) {
	heading := "##"
	if len(at) > 1 {
		heading = "###"
	}
	for s.Fields == nil && s.Elem != nil {
		at, s = slices.Concat(at, []string{into(s)}), s.Elem
	}
	if s.Fields == nil {
		return
	}
	fmt.Fprintf(&r.page, "\n%s %s\n\n%s\n", heading, title(at), prose(doc))
	var own []*shape.Field
	var homes []string
	shared := map[string][]string{}
	for _, field := range s.Fields {
		first, seen := r.described[field.Origin]
		if !seen {
			r.described[field.Origin] = description{at, field}
		}
		if !seen || differs(field, first.field) {
			own = append(own, field)
			continue
		}
		home := link(title(first.section), first.section)
		if shared[home] == nil {
			homes = append(homes, home)
		}
		shared[home] = append(shared[home], "`"+field.Name+"`")
	}
	r.table(at, own)
	for _, home := range homes {
		fmt.Fprintf(&r.page, "\nAs in %s: %s.\n", home, strings.Join(shared[home], ", "))
	}
	for _, field := range own {
		r.section(slices.Concat(at, []string{field.Name}), field.Doc, field.Shape)
	}
}

func differs(field, first *shape.Field) bool {
	return field.Shape.Default != nil && !reflect.DeepEqual(field.Shape.Default, first.Shape.Default) ||
		field.Needed() != first.Needed()
}

func (r *reference) table(at []string, fields []*shape.Field) {
	if len(fields) > 0 {
		r.page.WriteString("\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n")
	}
	for _, field := range fields {
		name, kind, fallback := "`"+field.Name+"`", typeWords(field.Shape), ""
		path, s := slices.Concat(at, []string{field.Name}), field.Shape
		for ; s.Fields == nil && s.Elem != nil; s = s.Elem {
			path = append(path, into(s))
		}
		if s.Fields != nil {
			name = link(name, path)
		}
		if key := field.Shape.Key; key != nil && key.Expect != "" {
			kind += ", each key " + key.Expect
		}
		if field.Shape.Default != nil {
			fallback = "`" + shape.Spell(field.Shape.Default) + "`"
		} else if field.Needed() {
			fallback = "required"
		}
		fmt.Fprintf(&r.page, "| %s | %s | %s | %s |\n", name, cell(kind), cell(fallback), cell(field.Doc))
	}
}

// cell also keeps text from being read as a table's border.
func cell(s string) string { return prose(strings.ReplaceAll(s, "|", `\|`)) }

// prose keeps text outside code from being read as HTML.
func prose(s string) string {
	parts := strings.Split(s, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "<", "&lt;")
	}
	return strings.Join(parts, "`")
}

func title(at []string) string {
	if len(at) == 0 {
		return "Cluster"
	}
	return "`" + dotted(at) + "`"
}

// link points at a section by the anchor that GitHub gives its heading.
func link(label string, at []string) string {
	anchor := strings.NewReplacer("`", "", ".", "", "<", "", ">", "", "[", "", "]", "").Replace(title(at))
	return fmt.Sprintf("[%s](#%s)", label, strings.ToLower(anchor))
}
