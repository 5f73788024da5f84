package eksnode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/tomltext"
)

// checkMergeable refuses the settings that have no form in the TOML that EKS can merge with its own.
func (b *builder) checkMergeable(at diag.Path, value any) {
	refuse := func(at diag.Path, what string) {
		b.report.Errorf(at, "EKS merges a managed pool's TOML with its own, and cannot read %s", what).WithHint("change it, or set managed: false")
	}
	switch value := value.(type) {
	case spec.Document:
		for _, key := range sorted.Keys(value) {
			if strings.Contains(key, `"`) {
				refuse(at.Field(key), "a key with a quote in it")
			}
			b.checkMergeable(at.Field(key), value[key])
		}
	case []any:
		if slices.ContainsFunc(value, func(element any) bool { return tomlType(element) != tomlType(value[0]) }) {
			refuse(at, "a list of several types, such as whole numbers and fractions")
		}
		for i, element := range value {
			b.checkMergeable(at.Index(i), element)
		}
	case string:
		if _, ok := tomltext.WithoutEscapedQuotes(value); !ok {
			refuse(at, `text that has a " beside three ' in a row, a final ' or a control character`)
		}
	}
}

func tomlType(value any) string {
	if number, ok := value.(json.Number); ok && strings.ContainsAny(number.String(), ".eE") {
		return "float"
	}
	return fmt.Sprintf("%T", value)
}
