package objects

import (
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/spec"
)

// Of returns the documents of an add-on that is a manifest. Only one that was given as text has to be read.
func Of(addon plan.Addon) (documents []spec.Document) {
	if addon.Documents == nil {
		documents, _ = Parse(addon.Contents) // a fault has been reported
	}
	for _, document := range addon.Documents {
		documents = append(documents, document.Value)
	}
	return documents
}
