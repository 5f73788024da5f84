package software

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
)

// Contents gathers the files and units that kac itself puts on a machine.
type Contents struct {
	Files map[string]plan.File // by path
	Units map[string]plan.Unit // by name
}

func NewContents() Contents { return Contents{map[string]plan.File{}, map[string]plan.Unit{}} }

func (c Contents) Write(path, contents string) {
	c.Files[path] = plan.File{Path: path, Mode: 0o644, Contents: contents}
}

func (c Contents) WriteProgram(path, contents string) {
	c.Files[path] = plan.File{Path: path, Mode: 0o755, Contents: contents}
}

// Config joins kac's files and units with the role's, in sorted lists. CheckPaths refuses those that clash.
func (c Contents) Config(name string, r *role.Role) *plan.Config {
	files, units := maps.Clone(c.Files), maps.Clone(c.Units)
	for path, file := range r.Files {
		mode, _ := strconv.ParseUint(file.Mode, 8, 32) // the schema has checked it
		files[path] = plan.File{Path: path, Mode: fs.FileMode(mode), Contents: file.Contents}
	}
	for name, s := range r.Units {
		unit, own := units[name]
		if !own {
			unit = plan.Unit{Name: name, Contents: s.Contents, Enabled: cmp.Or(s.Enabled, EnabledByDefault(name, s.Contents))}
		}
		unit.Dropins = slices.Clone(unit.Dropins)
		for _, dropin := range sorted.Keys(s.Dropins) {
			unit.Dropins = append(unit.Dropins, plan.Dropin{Name: dropin, Contents: s.Dropins[dropin]})
		}
		units[name] = unit
	}
	config := &plan.Config{Name: name, Role: name, At: r.Path(), OS: r.OS, AuthorizedKeys: r.AuthorizedKeys()}
	config.Files, config.Units = slices.Grow(config.Files, len(files)), slices.Grow(config.Units, len(units))
	for _, path := range sorted.Keys(files) {
		config.Files = append(config.Files, files[path])
	}
	for _, name := range sorted.Keys(units) {
		config.Units = append(config.Units, units[name])
	}
	return config
}
