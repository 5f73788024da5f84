package compiler

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
)

// refuse reports each of the fields below at that the user wrote, so that none is silently ignored.
func (c *compilation) refuse(at diag.Path, why string, fields ...string) {
	for _, field := range fields {
		if c.given(at.Field(field)) {
			c.report.Errorf(at.Field(field), "%s", why)
		}
	}
}

// repeats reports element i of a list if it stands earlier in the list too.
func repeats[T comparable](c *compilation, at diag.Path, list []T, i int) bool {
	first := slices.Index(list, list[i])
	if first < i {
		c.report.Errorf(at.Index(i), "%v is listed twice", list[i]).WithNote(at.Index(first), "it is first listed here")
	}
	return first < i
}

func checkDistinct[T comparable](c *compilation, at diag.Path, list []T) {
	for i := range list {
		repeats(c, at, list, i)
	}
}

// checkText refuses text that would not stay text in a template.
func (c *compilation) checkText(at diag.Path, text string) {
	if strings.Contains(text, aws.DynamicReference) {
		c.refuseDynamicReference(at)
	}
}

func (c *compilation) refuseDynamicReference(at diag.Path) {
	c.report.Errorf(at, "CloudFormation would expand %q as a dynamic reference, and it has no escape for that", aws.DynamicReference)
}
