package cfncheck

import (
	"slices"
	"strings"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/emit/internal/cfnschema"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
)

// CloudFormation's quotas.
const (
	mostResources        = 500
	mostOutputs          = 200
	mostParameters       = 200
	longestStackName     = 128
	longestName          = 255 // of a logical ID or an export
	mostDescriptionBytes = 1024
)

func (s *stack) checkLimits() {
	t := &s.Template
	if !isName(s.Name, "-", longestStackName) || !isLetter(rune(s.Name[0])) {
		s.report.Errorf(s.At, "a stack's name is a letter, then letters, digits and hyphens, %d at most; %q is not", longestStackName, s.Name)
	}
	if len(t.Resources) == 0 {
		s.report.Errorf(s.At, "the stack %s has no resources", s.Name)
	}
	atMost(s, mostResources, t.Resources, "resources", func(_ string, r *cfn.Resource) diag.Share { return r.Share(1) })
	atMost(s, mostOutputs, t.Outputs, "outputs", func(_ string, o cfn.Output) diag.Share { return o.Share(1) })
	atMost(s, mostParameters, t.Parameters, "parameters", func(id string, _ cfn.Parameter) diag.Share { return diag.Share{Name: id, Size: 1} })
	if len(t.Description) > mostDescriptionBytes {
		s.tooMany(mostDescriptionBytes, len(t.Description), "bytes of description")
	}

	for _, id := range sorted.Keys(t.Parameters) {
		s.checkLogicalID(origin{at: s.At, kind: "parameter", name: id})
		if t.Resources[id] != nil {
			s.errorf(s.resourceOrigin(id), nil, "a parameter of the stack has the same logical ID")
		}
	}
	for _, id := range sorted.Keys(t.Resources) {
		s.checkLogicalID(s.resourceOrigin(id))
	}
	for _, id := range sorted.Keys(t.Outputs) {
		at, output := s.outputOrigin(id), t.Outputs[id]
		s.checkLogicalID(at)
		if size := len(output.Description); size > mostDescriptionBytes {
			s.errorf(at, diag.At("Description"), "takes at most %d bytes, and has %d", mostDescriptionBytes, size)
		}
		if output.Export != nil && isName(id, "", longestName) && !isName(output.Export.Name, ":-", longestName) {
			s.errorf(at, nil, "an export's name is 1 to %d letters, digits, colons and hyphens; %q is not", longestName, output.Export.Name)
		}
	}
}

// atMost holds a section of the template to its quota, and says where the entries come from.
func atMost[T any](s *stack, limit int, section map[string]T, what string, share func(id string, entry T) diag.Share) {
	if len(section) <= limit {
		return
	}
	var shares []diag.Share
	for id, entry := range section {
		shares = append(shares, share(id, entry))
	}
	s.tooMany(limit, len(section), what).WithMost(shares)
}

func (s *stack) tooMany(limit, count int, what string) *diag.Diagnostic {
	return s.report.Errorf(s.At, "CloudFormation takes %d %s in a stack, and %s would have %d", limit, what, s.Name, count)
}

func (s *stack) checkLogicalID(o origin) {
	if !isName(o.name, "", longestName) {
		s.errorf(o, nil, "a logical ID is 1 to %d letters and digits", longestName)
	}
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// isName reports whether a name is of ASCII letters, digits and the given punctuation, and of a lawful length.
func isName(name, punctuation string, longest int) bool {
	return name != "" && len(name) <= longest && !strings.ContainsFunc(name, func(r rune) bool {
		return !isLetter(r) && (r < '0' || r > '9') && !strings.ContainsRune(punctuation, r)
	})
}

func (s *stack) checkPolicies(at origin, resource *cfn.Resource) {
	check := func(field, policy string, choices ...string) {
		if policy != "" && !slices.Contains(choices, policy) {
			s.errorf(at, diag.At(field), "%q is not one of %s", policy, strings.Join(choices, ", "))
		}
	}
	check("DeletionPolicy", resource.DeletionPolicy, "Delete", "Retain", "RetainExceptOnCreate", "Snapshot")
	check("UpdateReplacePolicy", resource.UpdateReplacePolicy, "Delete", "Retain", "Snapshot")
}

// unknownType only warns of a well-formed name: AWS adds types, and accounts register their own.
func (s *stack) unknownType(at origin, name string) {
	parts := strings.Split(strings.TrimSuffix(name, "::MODULE"), "::")
	var d *diag.Diagnostic
	if len(parts) != 3 || slices.Contains(parts, "") {
		d = s.errorf(at, diag.At("Type"), "%q is not a resource type, which is written like AWS::S3::Bucket", name)
	} else {
		d = s.errorf(at, diag.At("Type"), "kac does not know the resource type %s, and cannot check its properties", name)
		d.Severity = diag.Warning
	}
	if _, cached := s.typeHints[name]; !cached {
		d.Suggest(name, cfnschema.Names())
		s.typeHints[name] = d.Hint
	}
	d.Hint = s.typeHints[name]
}
