package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"cuelang.org/go/cue/build"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/subject"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/policy"
)

// Policy is a CUE file or package that can refuse a cluster, and never changes one. It is safe for concurrent use.
type Policy struct {
	files *files.Set
	rules *policy.Policy
	// abandoned is set once an evaluation has passed a limit. That one runs on, so no other may start.
	abandoned atomic.Pointer[error]
}

// LoadPolicy reads a policy, and checks its names against the schema and the outlines of the plan and the stacks.
// The diagnostics have their positions; with an error among them, the Policy is nil.
func LoadPolicy(path string, outlines map[string]subject.Outline) (*Policy, diag.List) {
	p := &Policy{files: &files.Set{}}
	arguments, err := p.find(path)
	if err != nil {
		return nil, diag.List{fileFault(path, fmt.Errorf("cannot read the policy: %w", err))}
	}
	outlines = maps.Clone(outlines)
	outlines[subject.Cluster] = subject.OfShape(clusterShape())
	faults := p.watch(func() (faults diag.List) {
		instances := loadInstances(p.files, arguments, allStructs)
		if i := slices.IndexFunc(instances, func(instance *build.Instance) bool { return instance.Err != nil }); i >= 0 {
			return p.files.Faults(instances[i].Err)
		}
		instance := instances[0]
		for _, file := range instance.IgnoredFiles {
			if file.ExcludeReason != nil && strings.Contains(file.ExcludeReason.Error(), "@if") {
				return diag.List{fileFault(p.files.Name(p.files.FS().Path(file.Filename)), errors.New("-t does not reach a policy, so @if would always leave this file out"))}
			}
		}
		instance.Module, instance.Root = cmp.Or(instance.Module, "kac.invalid/policy"), cmp.Or(instance.Root, instance.Dir)
		p.rules, faults = policy.New(p.files, instance, outlines, newContext)
		return faults
	})
	if faults == nil {
		return p, nil
	}
	for _, d := range faults {
		d.Position = cmp.Or(d.Position, p.files.Start())
	}
	return nil, tidy(faults)
}

// find returns the files of a policy, or its folder if that holds a package.
func (p *Policy) find(path string) ([]files.Argument, error) {
	if path == "" {
		return nil, errors.New("its name is empty")
	}
	if err := p.files.Add(path); err != nil {
		return nil, err
	}
	switch arg := p.files.Arguments[0]; {
	case arg.Path == arg.Folder:
		if found, _ := fs.Glob(os.DirFS(arg.Path), "*.cue"); found == nil {
			return nil, errors.New("the folder has no .cue files")
		}
		if loose, err := looseFiles(p.files, arg); err != nil || loose != nil {
			return loose, err
		}
	case filepath.Ext(arg.Path) != ".cue":
		return nil, errors.New("a policy is CUE, so its name must end in .cue")
	default:
		if _, err := p.files.Text(arg.Path); err != nil {
			return nil, err
		}
	}
	return p.files.Arguments, nil
}

// watch runs an evaluation under the limits of an input.
func (p *Policy) watch(evaluate func() diag.List) diag.List {
	if p.abandoned.Load() == nil {
		var faults diag.List
		err := limit.Watch(func() { faults = evaluate() })
		if err == nil {
			return faults
		}
		p.abandoned.Store(&err)
	}
	return diag.List{{Severity: diag.Error, Position: p.files.NoLine(), Message: "in this policy, " + (*p.abandoned.Load()).Error(),
		Hint: "look for a comprehension over a huge range, or for definitions that expand each other"}}
}

// Judge holds the cluster that has one of Keys to the policies. The diagnostics still need Locate.
func (s *Source) Judge(key string, policies []*Policy, resolve func() *spec.Resolved, output subject.Output) (faults diag.List) {
	var resolved *spec.Resolved
	values := maps.Clone(output.Values)
	if slices.ContainsFunc(policies, func(p *Policy) bool { return p.rules.Mentions(subject.Cluster, nil) }) {
		resolved = resolve()
		values[subject.Cluster] = resolved.Used
	}
	for _, p := range policies {
		found := p.watch(func() diag.List { return append(p.rules.Judge(values), p.judgeAlternates(values, resolved)...) })
		if len(found) > 0 && resolved == nil {
			resolved = resolve()
		}
		for _, d := range found {
			s.clusters[key].blame(d, resolved, output)
		}
		faults = append(faults, found...)
	}
	return faults
}

// judgeAlternates holds a rule for a field such as instanceType against each further value that plays its part.
func (p *Policy) judgeAlternates(values map[string]any, resolved *spec.Resolved) (faults diag.List) {
	if resolved == nil {
		return nil
	}
	left := slices.DeleteFunc(slices.Clone(resolved.Alternates), func(a spec.Alternate) bool { return !p.rules.Mentions(subject.Cluster, a.At) })
	for len(left) > 0 {
		// One evaluation takes the next alternate of every field.
		variant, from := any(values), map[string]diag.Path{}
		left = slices.DeleteFunc(left, func(a spec.Alternate) bool {
			at := diag.At(subject.Cluster).Field(a.At...)
			if from[at.String()] != nil {
				return false
			}
			variant, from[at.String()] = policy.With(variant, at, a.Value), diag.At(subject.Cluster).Field(a.From...)
			return true
		})
		for _, d := range p.rules.Judge(variant.(map[string]any)) {
			if at := from[d.Path.String()]; at != nil {
				d.Path = at
			}
			faults = append(faults, d) // Locate drops those that the first evaluation has found too.
		}
	}
	return faults
}

// blame moves a violation from the policy's line to the user's, if there is one, and keeps the policy's as a note.
func (c *cluster) blame(d *diag.Diagnostic, resolved *spec.Resolved, output subject.Output) {
	if len(d.Path) == 0 {
		return
	}
	field := output.Origin(d.Path)
	var whence []diag.Note
	if d.Path[0] == subject.Cluster {
		d.Path, field = d.Path[1:], d.Path[1:]
		_, isStruct := spec.ValueAt(resolved.Used, field).(spec.Document)
		if spec.ValueAt(resolved.Used, field) != nil && !isStruct && !slices.Equal(resolved.Origin(field), field) {
			whence = append(whence, diag.Note{Message: resolved.Whence(field).Message})
		}
	} else if field != nil && field[len(field)-1] != d.Path[len(d.Path)-1] {
		whence = append(whence, diag.Note{Message: "kac makes this from " + field.String()})
	}
	if len(field) > 0 && resolved.Origin(field) != nil {
		field = resolved.Origin(field)
	}
	for ; len(field) > 0; field = field[:len(field)-1] {
		if at := c.position(field); at.File != "" {
			d.Notes, d.Position = append(d.Notes, diag.Note{Position: d.Position, Message: "the policy's rule is here"}), at
			break
		}
	}
	d.Notes = append(d.Notes, whence...)
}
