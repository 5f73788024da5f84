// Package source holds another tool's YAML file, and keeps account of which keys a converter has
// dealt with, so that it can name the rest.
package source

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
)

// Aliases can make a short file expand without end.
const (
	mostNodes = 200_000
	mostBytes = 16 << 20
	deepest   = 100
)

// Dialect is what differs in how tools read YAML. All of them read YAML 1.1.
type Dialect struct {
	Tool string
	// Strict refuses a repeated key. Otherwise the later value wins, and mappings merge.
	Strict bool
	// ViaJSON gives a scalar its type before the field is known, so that `yes` is the text "true",
	// and matches a field's name in any case.
	ViaJSON bool
}

// File is a parsed file.
type File struct {
	Documents []*Document
	name      string
	lines     []string
	report    *diag.List
}

// Document is one of a file's YAML documents that is not empty.
type Document struct {
	file    *File
	yaml    *yaml.Node
	dialect Dialect
	// homes lists, for each key that the converter knows, the mappings where it looked for it.
	homes        map[string][]*Node
	aliased      map[*yaml.Node]bool
	nodes, bytes int
}

// Parse splits text into documents. All faults, now and later, go to report.
func Parse(name, text string, report *diag.List) *File {
	f := &File{name: name, lines: strings.Split(text, "\n"), report: report}
	decoder := yaml.NewDecoder(strings.NewReader(withoutJSONEscapes(text)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f
		} else if err != nil {
			f.reportSyntax(err)
			return f
		}
		if top := document.Content[0]; top.Tag != nullTag {
			f.Documents = append(f.Documents, &Document{file: f, yaml: top})
		}
	}
}

const (
	nullTag     = "!!null"
	mergeTag    = "!!merge"
	linePattern = `^yaml: (?:line (\d+): )?`
)

// withoutJSONEscapes rewrites the two escapes of JSON that the YAML parser lacks: surrogate pairs and \/.
func withoutJSONEscapes(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\[\\/]`).ReplaceAllStringFunc(text, func(escape string) string {
		var character string
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &character) // the whole text is valid
		return strings.Trim(strconv.QuoteToASCII(character), `"`)
	})
}

func (f *File) reportSyntax(err error) {
	message, line := err.Error(), 1
	if found := regexp.MustCompile(linePattern).FindStringSubmatch(message); found != nil {
		message = message[len(found[0]):]
		line, _ = strconv.Atoi(found[1])
	}
	d := f.report.Errorf(nil, "this is not valid YAML: %s", message)
	d.Position = f.position(max(line, 1), 1, 0)
	// The parser names the line where the construct began, or one beside it.
	for i := max(line-2, 0); i < min(line+1, len(f.lines)); i++ {
		text := f.lines[i]
		if name := placeholder(text); strings.Contains(text, "\u00a0") {
			d.WithHint("line %d has a no-break space (U+00A0), as text copied from a web page can; type a plain one", i+1)
		} else if strings.HasPrefix(text, "```") {
			d.WithHint("remove the Markdown fence around the YAML")
		} else if name != "" && i >= line-1 {
			d.WithHint("%s was never filled in; %s", name, expandFirst)
		} else if strings.HasPrefix(strings.TrimLeft(text, " "), "\t") {
			d.WithHint("YAML is indented with spaces, not tabs")
		}
	}
}

// position converts the parser's column, which counts characters, to bytes.
func (f *File) position(line, column, width int) diag.Position {
	at := diag.Position{File: f.name, Line: line, Column: column, Width: width}
	if line >= 1 && line <= len(f.lines) {
		at.Text = f.lines[line-1]
		characters := 0
		for offset := range at.Text {
			if characters++; characters == column {
				at.Column = offset + 1
				break
			}
		}
	}
	return at
}

// Position is where the document starts.
func (d *Document) Position() diag.Position { return d.file.position(d.yaml.Line, d.yaml.Column, 0) }

// Peek returns the scalar under a top-level key, and whether there is such a key.
func (d *Document) Peek(key string) (string, bool) {
	for i := 0; d.yaml.Kind == yaml.MappingNode && i+1 < len(d.yaml.Content); i += 2 {
		if d.yaml.Content[i].Value == key {
			return d.yaml.Content[i+1].Value, true
		}
	}
	return "", false
}

// Open expands the document's aliases and merge keys, as the tool would have, and returns its top.
func (d *Document) Open(dialect Dialect) *Node {
	d.dialect, d.homes, d.aliased = dialect, map[string][]*Node{}, map[*yaml.Node]bool{}
	top := &Node{document: d, at: d.yaml}
	d.fill(top, d.yaml, 0)
	return top
}

// spend counts y towards the limit on what aliases may expand to, and reports whether it fits.
func (d *Document) spend(n *Node, y *yaml.Node, depth int) bool {
	if d.nodes > mostNodes {
		return false
	}
	d.nodes, d.bytes = d.nodes+1, d.bytes+len(y.Value)
	if d.nodes <= mostNodes && d.bytes <= mostBytes && depth <= deepest {
		return true
	}
	d.nodes = mostNodes + 1
	d.file.report.Errorf(nil, "with its aliases expanded, the file holds more than %d values, %d MiB or %d levels", mostNodes, mostBytes>>20, deepest).
		Position = n.Position()
	return false
}

func (d *Document) resolve(y *yaml.Node) *yaml.Node {
	if y.Kind != yaml.AliasNode {
		return y
	}
	d.aliased[y.Alias] = true
	return y.Alias
}

func (d *Document) fill(n *Node, y *yaml.Node, depth int) {
	n.isAlias = y.Kind == yaml.AliasNode
	if y = d.resolve(y); !d.spend(n, y, depth) {
		return
	}
	if y.Kind != yaml.MappingNode || !n.IsMapping() {
		n.children, n.byKey = nil, nil
	}
	n.value = y
	if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		n.Errorf("%s does not know the tag %s", d.dialect.Tool, y.Tag).WithHint("write the value itself")
	}
	switch y.Kind {
	case yaml.SequenceNode:
		for i, item := range y.Content {
			child := &Node{document: d, parent: n, at: item, key: diag.Path{}.Index(i)[0]}
			n.children = append(n.children, child)
			d.fill(child, item, depth+1)
		}
	case yaml.MappingNode:
		d.fillMapping(n, y, depth, false)
	}
}

// fillMapping adds y's keys to n. Merged keys give way to those that are there.
func (d *Document) fillMapping(n *Node, y *yaml.Node, depth int, merged bool) {
	var merges []*yaml.Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, value := d.resolve(y.Content[i]), y.Content[i+1]
		switch earlier := n.byKey[key.Value]; {
		case !d.spend(n, key, depth):
			return
		case key.Tag == mergeTag:
			merges = append(merges, d.resolve(value))
		case key.Kind != yaml.ScalarNode:
			n.Errorf("this is a {{ template }} that was never filled in, or a key that is not text").WithHint("write the value itself")
		case earlier == nil:
			child := n.child(key.Value)
			child.at = key
			n.children = append(n.children, child)
			d.fill(child, value, depth+1)
		case !merged:
			d.repeat(earlier, key)
			d.fill(earlier, value, depth+1)
		}
	}
	for _, merge := range merges {
		mappings := []*yaml.Node{merge}
		if merge.Kind == yaml.SequenceNode {
			mappings = merge.Content
		}
		for _, mapping := range mappings {
			if mapping = d.resolve(mapping); mapping.Kind != yaml.MappingNode {
				n.Errorf("<< merges a mapping, or a list of mappings")
			} else if d.spend(n, mapping, depth) {
				d.fillMapping(n, mapping, depth+1, true)
			}
		}
	}
}

func (d *Document) repeat(n *Node, key *yaml.Node) {
	first := []diag.Note{{Position: n.Position(), Message: "it is first set here"}}
	n.at = key
	if d.dialect.Strict {
		n.Errorf("the key is set twice, which %s refuses", d.dialect.Tool).Notes = first
	} else {
		n.add(d.file.report.Warnf(n.Path(), "the key is set twice; as in %s, the later value wins and mappings merge", d.dialect.Tool)).Notes = first
	}
}
