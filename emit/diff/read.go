package diff

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/manifest"
	"github.com/kac-project/kac/internal/planfile"
	"github.com/kac-project/kac/internal/sorted"
)

// cluster is a bundle, decoded.
type cluster struct {
	name, region, folder string
	manifest             manifest.Manifest
	files                map[string][]byte
	plan                 planfile.Plan
	planDocument         object
	manifestDocument     object
	stacks               []*stack // in deploy order
	byBase               map[string]*stack
	exports              map[string]export
	configs              map[string][]manifest.Object // those under userdata/, by their SHA-256, which roles can share
	unpacked             map[string]contents
}

type stack struct {
	name, base         string
	order              int
	entry              object // in the manifest
	template           object
	resources, outputs map[string]object
	imports            map[string]bool
}

type export struct {
	stack *stack
	value any
}

// stack returns an empty one where the cluster has none, so that added and removed stacks compare like others.
func (c *cluster) stack(base string) *stack {
	if s := c.byBase[base]; s != nil {
		return s
	}
	return &stack{base: base}
}

func (s *stack) exists() bool { return s.name != "" }

// stored is a bundle on disk, of which only the identity is in memory.
type stored struct {
	identity
	dir string
}

func listClusters(dir string) ([]*stored, error) {
	folders, err := bundle.Keys(dir)
	if err != nil {
		return nil, err
	}
	clusters := make([]*stored, len(folders))
	for i, folder := range folders {
		home := filepath.Join(dir, folder)
		b, err := bundle.Read(home)
		if err != nil {
			return nil, err
		}
		clusters[i] = &stored{identity{b.Manifest.Account, b.Manifest.Region, b.Manifest.Cluster, folder}, home}
	}
	return clusters, nil
}

func (from *stored) read() (*cluster, error) {
	b, err := bundle.Read(from.dir)
	if err != nil {
		return nil, err
	}
	m := b.Manifest
	c := &cluster{
		name: m.Cluster, region: m.Region, folder: from.folder, manifest: m, files: b.Files,
		byBase: map[string]*stack{}, exports: map[string]export{}, configs: map[string][]manifest.Object{}, unpacked: map[string]contents{},
	}
	foreign := func(file string, err error) error {
		return fmt.Errorf("%s: kac did not write this: %w; compile again", filepath.Join(from.dir, file), err)
	}
	if err := decode([]byte(show(m)), &c.manifestDocument); err != nil {
		return nil, foreign(manifest.Name, err)
	}
	if err := c.readPlan(); err != nil {
		return nil, foreign(planfile.Name, err)
	}
	for i, entry := range m.Stacks {
		s := &stack{name: entry.Name, base: stem(entry.Template), order: i, imports: map[string]bool{}}
		if s.name != m.Cluster+"-"+s.base || c.byBase[s.base] != nil {
			return nil, foreign(manifest.Name, fmt.Errorf("the stack %q is listed twice, or is not named after its cluster and template", s.name))
		}
		s.entry, _ = listAt(c.manifestDocument, "stacks")[i].(object)
		if err := c.readTemplate(s, b.Files[entry.Template]); err != nil {
			return nil, foreign(entry.Template, err)
		}
		c.stacks, c.byBase[s.base] = append(c.stacks, s), s
	}
	if len(c.stacks) == 0 {
		return nil, foreign(manifest.Name, errors.New("it lists no stacks"))
	}
	for _, asset := range m.Assets {
		if isConfig(asset.File) {
			c.configs[m.Files[asset.File]] = append(c.configs[m.Files[asset.File]], asset)
		}
	}
	return c, nil
}

// contentsOf takes a config apart once. The result is shared: do not change it.
func (c *cluster) contentsOf(file string) contents {
	if c.unpacked[file] == nil {
		c.unpacked[file] = unpack(string(c.files[file]))
	}
	return c.unpacked[file]
}

// shareContents unpacks once the configs that both bundles have, which are most.
func (c *cluster) shareContents(other *cluster) {
	for file, data := range c.files {
		if isConfig(file) && bytes.Equal(data, other.files[file]) {
			other.unpacked[file] = c.contentsOf(file)
		}
	}
}

func isConfig(file string) bool { return path.Dir(file) == "userdata" }

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// decode keeps numbers as they were written.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (c *cluster) readPlan() error {
	data, listed := c.files[planfile.Name]
	if !listed {
		return errors.New("the manifest does not list it")
	}
	if err := json.Unmarshal(data, &c.plan); err != nil {
		return err
	}
	if c.plan.Cluster != c.name || c.plan.Region != c.region {
		return errors.New("it is not of the manifest's cluster and region")
	}
	return decode(data, &c.planDocument)
}

func (c *cluster) readTemplate(s *stack, data []byte) error {
	if err := decode(data, &s.template); err != nil {
		return err
	}
	var err error
	if s.resources, err = section(s.template, "Resources", "Type"); err != nil {
		return err
	}
	if len(s.resources) == 0 {
		return errors.New("it has no Resources")
	}
	if s.outputs, err = section(s.template, "Outputs", "Value"); err != nil {
		return err
	}
	for _, output := range s.outputs {
		if name := textAt(output, "Export", "Name"); name != "" {
			c.exports[name] = export{s, output["Value"]}
		}
	}
	s.findImports(s.template)
	return nil
}

// section returns a template's entries of one kind, each of which must have the required field.
func section(template object, name, required string) (map[string]object, error) {
	all, _ := template[name].(object)
	entries := make(map[string]object, len(all))
	for _, id := range sorted.Keys(all) {
		if entries[id], _ = all[id].(object); entries[id][required] == nil {
			return nil, fmt.Errorf("%s: %q has no %s", name, id, required)
		}
	}
	return entries, nil
}

func (s *stack) findImports(value any) {
	switch value := value.(type) {
	case list:
		for _, element := range value {
			s.findImports(element)
		}
	case object:
		if name, ok := value["Fn::ImportValue"].(string); ok {
			s.imports[name] = true
		}
		for _, field := range value {
			s.findImports(field)
		}
	}
}
