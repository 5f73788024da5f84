package schema

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/internal/constraint"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/tree"
)

// Input names what to load.
type Input struct {
	Paths     []string // CUE, YAML and JSON files, and folders of CUE packages; they unify
	Tags      []string // KEY=VALUE, for @tag attributes
	Terraform []string // files of saved Terraform outputs
	Outputs   []string // files of saved CloudFormation outputs
}

// Source is an evaluated input. Its methods are safe for concurrent use.
type Source struct {
	files    *files.Set
	outside  *outside
	scope    []cue.BuildOption // puts outside in sight of the user's CUE
	mentions *constraint.Mentions
	root     *tree.Node
	clusters map[string]*cluster
	errors   error // all that CUE found

	// Of a fleet that has had to be weighed: see size.go.
	weighOnce sync.Once
	fleetSize int
	largest   string

	mu        sync.Mutex   // guards CUE, and what follows
	context   *cue.Context // A value finds its imports only in the context that has built it.
	value     cue.Value
	whole     cue.Value        // see imported.go
	defaults  constraint.Shown // those that value has in sight
	abandoned error            // why an evaluation that is still running was given up
}

// Load reads and evaluates the input. The diagnostics have their positions; with an error among them, the Source is nil.
func Load(in Input) (*Source, diag.List) {
	s := &Source{files: &files.Set{Tags: in.Tags}}
	var faults diag.List
	for _, path := range in.Paths {
		if err := s.files.Add(path); err != nil {
			faults = append(faults, fileFault(path, err))
		}
	}
	if len(in.Paths) == 0 {
		faults.Errorf(nil, "there is no input")
	}
	var more diag.List
	s.outside, more = readOutside(s.files, in)
	if faults = append(faults, more...); faults.HasErrors() {
		return nil, faults
	}
	for _, step := range []func() diag.List{s.evaluate, s.showDefaults} {
		var found diag.List
		if err := limit.Watch(func() { found = step() }); err != nil {
			return nil, diag.List{s.overLimit(err)}
		}
		if found != nil {
			return nil, s.Locate("", found)
		}
	}
	// Wording an error writes out the values in it, which may be large.
	var helpers diag.List
	if s.errors != nil || s.root.Kind == tree.Broken {
		if err := limit.Watch(func() { helpers = s.helperFaults() }); err != nil {
			return nil, diag.List{s.overLimit(err)}
		}
	}
	top := slices.Concat(s.checkTop(), helpers, s.outside.unclaimed(s.root))
	if faults = append(faults, s.Locate("", top)...); !faults.HasErrors() {
		return s, faults
	}
	// The caller stops here, so this is the time to name the clusters' own faults too.
	for _, key := range s.Keys() {
		_, found := s.Cluster(key)
		// A field that uses a faulty helper has the helper's fault, which is named already.
		found = slices.DeleteFunc(found, func(d *diag.Diagnostic) bool {
			return slices.ContainsFunc(helpers, func(h *diag.Diagnostic) bool { return h.Position == d.Position && h.Message == d.Message })
		})
		faults = append(faults, s.Locate(key, found)...)
	}
	return nil, tidy(faults)
}

func (s *Source) overLimit(err error) *diag.Diagnostic {
	at := s.files.NoLine()
	if past, ok := errors.AsType[*tree.PastLimit](err); ok {
		at = cmp.Or(s.files.Position(past.Pos), at)
	}
	return &diag.Diagnostic{Severity: diag.Error, Position: at, Message: err.Error(),
		Hint: "look for a comprehension over a huge range, or for definitions that expand each other"}
}

// newContext returns an evaluator that CUE's environment variables do not steer.
func newContext() *cue.Context {
	return cuecontext.New(cuecontext.EvaluatorVersion(cuecontext.EvalStable), cuecontext.CUE_DEBUG(""))
}

func (s *Source) evaluate() diag.List {
	s.context = newContext()
	s.scope = s.outside.scope(s.context)
	values, faults := read(s.context, s.files, allStructs, s.scope...)
	if faults.HasErrors() {
		return faults
	}
	if faults := s.outside.names.Link(); faults != nil {
		return faults
	}
	s.value, s.mentions = unifyAll(values), constraint.Scan(s.files)
	return s.copyValue()
}

// evaluateAgain lends out the input's CUE value, to one goroutine at a time and under the limits.
func (s *Source) evaluateAgain(use func(cue.Value) diag.List) diag.List {
	s.mu.Lock()
	defer s.mu.Unlock()
	var faults diag.List
	if s.abandoned == nil {
		s.abandoned = limit.Watch(func() { faults = use(s.value) })
	}
	if s.abandoned != nil {
		return diag.List{s.overLimit(s.abandoned)}
	}
	return faults
}

// unifyAll unifies in halves, because each step evaluates its operands anew.
func unifyAll(values []cue.Value) cue.Value {
	if len(values) == 1 {
		return values[0]
	}
	half := len(values) / 2
	return unifyAll(values[:half]).Unify(unifyAll(values[half:]))
}

// isPlugin reports whether a path from the top of the input is a plugin's. Plugins wait for the plan.
func isPlugin(path diag.Path) bool {
	return len(path) == 2 && path[0] == "plugins" || len(path) == 4 && path[0] == "clusters" && path[2] == "plugins"
}

// copyValue takes the clusters out of s.value.
func (s *Source) copyValue() diag.List {
	root, err := tree.Copy(s.value, isPlugin)
	if err != nil {
		return diag.List{s.overLimit(err)}
	}
	s.root, s.clusters, s.errors = root, map[string]*cluster{}, s.value.Validate()
	switch {
	case s.Fleet():
		for key, written := range root.Child("clusters").Fields {
			s.clusters[key] = newCluster(s, key, written)
		}
	case root.Kind != tree.Broken || root.Fields != nil:
		s.clusters[""] = newCluster(s, "", root)
	}
	return nil
}

// helperFaults returns the errors that no cluster's field shows: those in hidden fields and
// definitions, and those that keep CUE from evaluating at all.
func (s *Source) helperFaults() diag.List {
	if s.root.Kind == tree.Broken && s.clusters[""] == nil {
		return s.files.Faults(s.root.Err)
	}
	return slices.DeleteFunc(s.files.Faults(s.errors), func(d *diag.Diagnostic) bool {
		return !slices.ContainsFunc(d.Path, files.IsHelper)
	})
}

// Fleet reports whether the input has `clusters`.
func (s *Source) Fleet() bool { return s.root.Child("clusters") != nil }

// Keys returns the keys of a fleet's clusters in order. Outside a fleet there is one, the empty key.
func (s *Source) Keys() []string { return sorted.Keys(s.clusters) }
