package plugins

import (
	"slices"

	"github.com/kac-project/kac/compiler/internal/objects"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// AddManifest adds objects that the compiler has made for the built-in add-on at `at`. They are applied right after the add-on `after`.
func (h *Hooks) AddManifest(name string, at diag.Path, after string, all []plan.Added[spec.Document]) {
	defined := map[objects.ID]diag.Path{}
	for _, other := range h.Addons {
		if other.Name == name {
			h.report.Errorf(other.At, "%s writes addons/%s.yaml too", at, name).WithHint("give this another name")
		}
		documents, _ := objects.Parse(other.Contents) // a fault has been reported
		for _, object := range objects.Flatten(documents) {
			id, _ := objects.Identify(object)
			defined[id] = other.At
		}
	}
	values := &stackValues{report: h.report}
	var documents []spec.Document
	for _, object := range all {
		if id, _ := objects.Identify(object.Value); defined[id] != nil {
			h.report.Errorf(defined[id], "%s defines the %s too", at, id).WithHint("move it to %s", object.At)
		}
		h.checkPassable(object.At, object.Value)
		documents = append(documents, values.document(object.At, object.Value))
	}
	addon := plan.Addon{Name: name, At: at, Contents: h.yaml(at, documents...), Values: values.all(), Documents: values.documents}
	h.Addons = slices.Insert(h.Addons, 1+slices.IndexFunc(h.Addons, func(a plan.Addon) bool { return a.Name == after }), addon)
}
