package cfncheck

import (
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/diag"
)

// walker visits the values of one resource or output, to find its functions.
type walker struct {
	*stack
	origin    origin
	resource  string // empty in an output
	path      []step
	importing bool // within the name of an import
}

// step is a field's name, or else an index. A diag.Path is built only for a fault.
type step struct {
	name  string
	index int // -1 for a name
}

func (w *walker) faultf(format string, args ...any) *diag.Diagnostic {
	var path diag.Path
	for _, s := range w.path {
		if s.index < 0 {
			path = path.Field(s.name)
		} else {
			path = path.Index(s.index)
		}
	}
	return w.errorf(w.origin, path, format, args...)
}

// section visits an optional part of a resource.
func (w *walker) section(name string, object cfn.Object) {
	if len(object) > 0 {
		w.field(name, object)
	}
}

func (w *walker) field(name string, value any) { w.descend(step{name, -1}, value) }

func (w *walker) descend(s step, value any) {
	w.path = append(w.path, s)
	if isNull(value) {
		w.faultf("CloudFormation does not take null").WithHint("leave it out")
	}
	switch value := value.(type) {
	case cfn.List:
		for i, element := range value {
			w.descend(step{index: i}, element)
		}
	case cfn.Object:
		w.object(value)
	}
	w.path = w.path[:len(w.path)-1]
}

// isNull reports whether a value is written as null, as nil slices and maps are.
func isNull(value any) bool {
	switch value := value.(type) {
	case cfn.List:
		return value == nil
	case cfn.Object:
		return value == nil
	}
	return value == nil
}

func (w *walker) object(object cfn.Object) {
	isFunction := cfnschema.IsFunction(object)
	for name, value := range object {
		switch {
		case isFunction:
			w.function(name, value)
		case strings.HasPrefix(name, "Fn::") && name != "Fn::Transform":
			w.faultf("%s must be the only field of its object", name)
		default:
			w.field(name, value)
		}
	}
}
