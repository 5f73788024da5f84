package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/module"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/schema/internal/datafile"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/weight"
)

// fileFault is a fault of a file as a whole.
func fileFault(name string, err error) *diag.Diagnostic {
	return &diag.Diagnostic{Severity: diag.Error, Position: diag.Position{File: name}, Message: err.Error()}
}

// read parses the arguments, and returns their values, which CUE evaluates when they are used.
func read(ctx *cue.Context, set *files.Set, opens opening, options ...cue.BuildOption) ([]cue.Value, diag.List) {
	var values []cue.Value
	var faults diag.List
	var cueArguments []files.Argument
	for _, arg := range set.Arguments {
		if arg.Path == arg.Folder {
			if loose, err := looseFiles(set, arg); err != nil {
				faults = append(faults, fileFault(arg.Name, err))
			} else if loose != nil {
				cueArguments = append(cueArguments, loose...)
			} else {
				cueArguments = append(cueArguments, arg)
			}
			continue
		}
		parse, isData := dataParser(arg.Path)
		if !isData && filepath.Ext(arg.Path) != ".cue" {
			faults = append(faults, fileFault(arg.Name, errors.New("the name must end in .cue, .yaml, .yml or .json")))
			continue
		}
		text, err := set.Text(arg.Path)
		if err != nil {
			faults = append(faults, fileFault(arg.Name, err))
			continue
		}
		if !isData {
			cueArguments = append(cueArguments, arg)
			continue
		}
		syntax, err := parse(arg.Path, text)
		if err == nil {
			err = datafile.CheckNesting(syntax)
		}
		if err != nil {
			faults = append(faults, set.Faults(err)...)
			continue
		}
		set.Parsed(arg.Path, syntax)
		values = append(values, ctx.BuildExpr(syntax))
	}
	if len(cueArguments) == 0 {
		for _, tag := range set.Tags {
			faults.Errorf(nil, "-t %s: tags fill @tag attributes in CUE, and the input has no CUE file", tag)
		}
		return values, faults
	}
	for _, instance := range loadInstances(set, cueArguments, opens) {
		if instance.Err != nil {
			faults = append(faults, set.Faults(instance.Err)...)
			continue
		}
		// CUE embeds only in a module's packages, lest a file reach too far. Here the Set sees to that.
		instance.Module = cmp.Or(instance.Module, "kac.invalid/input")
		instance.Root = cmp.Or(instance.Root, instance.Dir)
		values = append(values, ctx.BuildInstance(instance, options...))
	}
	return values, faults
}

// looseFiles returns a folder's CUE files if they have no package clause, as the one from `kac init`
// has none. CUE would pass over such files, so beside a package they are an error.
func looseFiles(set *files.Set, folder files.Argument) ([]files.Argument, error) {
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return nil, err
	}
	var loose []files.Argument
	packaged := false
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".cue" || strings.IndexAny(name, "._") == 0 {
			continue
		}
		path := filepath.Join(folder.Path, name)
		text, err := set.Text(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if head, err := parser.ParseFile(path, text, parser.PackageClauseOnly); err != nil || head.PackageName() != "" {
			packaged = true // loading reports the error
		} else {
			loose = append(loose, files.Argument{Name: name, Path: path, Folder: folder.Path})
		}
	}
	switch {
	case packaged && loose != nil:
		return nil, fmt.Errorf("%s has no package clause, and other files in the folder have one; add it", loose[0].Name)
	case !packaged && loose == nil:
		return nil, errors.New("the folder has no .cue files; name YAML and JSON files one by one")
	}
	return loose, nil
}

func dataParser(path string) (func(name, text string) (ast.Expr, error), bool) {
	if files.IsYAML(path) {
		return datafile.YAML, true
	}
	return datafile.JSON, strings.EqualFold(filepath.Ext(path), ".json")
}

func loadInstances(set *files.Set, arguments []files.Argument, opens opening) []*build.Instance {
	disk, first := set.FS(), arguments[0]
	var names []string
	for _, arg := range arguments {
		name, _ := filepath.Rel(first.Folder, arg.Path) // on another volume it is not found
		if name = filepath.ToSlash(name); !strings.HasPrefix(name+"/", "../") {
			name = "./" + name
		}
		names = append(names, name)
	}
	return load.Instances(names, &load.Config{
		FS:                  disk,
		FromFSPath:          disk.Path,
		Dir:                 disk.Name(first.Folder),
		Tags:                set.Tags,
		AcceptLegacyModules: true,
		Registry:            noRegistry{},
		Env:                 []string{},
		ParseFile: func(name string, source any, config parser.Config) (*ast.File, error) {
			return parseCUE(set, name, source, config, opens)
		},
	})
}

func parseCUE(set *files.Set, path string, source any, config parser.Config, opens opening) (*ast.File, error) {
	file, err := parser.ParseFile(path, source, config)
	if err != nil {
		first := cueerrors.Errors(err)[0] // the rest follow from it
		if strings.Contains(first.Error(), "nest") {
			return nil, cueerrors.Newf(first.Position(), "%v", limit.ErrNesting)
		}
		return nil, first
	}
	if err := datafile.CheckNesting(file); err != nil {
		return nil, err
	}
	if err := weight.CheckRepeats(file); err != nil {
		return nil, err
	}
	if text, _ := set.Text(path); strings.HasPrefix(text, packageHeader) {
		openStructs(file, opens)
	}
	// In a module, the loader first reads only the top of each file, to find its imports.
	if config.Mode&(parser.ImportsOnly|parser.PackageClauseOnly) == 0 {
		set.Parsed(path, file)
	}
	return file, nil
}

// noRegistry keeps the output a function of the input's files.
type noRegistry struct{}

var errNoRegistry = errors.New("kac reads no CUE registry; copy the package into the module, or into cue.mod/pkg")

func (noRegistry) ModFile(context.Context, module.Version) (*modfile.File, error) {
	return nil, errNoRegistry
}

func (noRegistry) Fetch(context.Context, module.Version) (module.SourceLoc, error) {
	return module.SourceLoc{}, errNoRegistry
}

func (noRegistry) ModuleVersions(context.Context, string) ([]string, error) {
	return nil, errNoRegistry
}
