package manifest

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFieldsAreSortedAndDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/pipelines.md")
	if err != nil {
		t.Fatal(err)
	}
	var walk func(reflect.Type)
	walk = func(typ reflect.Type) {
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, typ.Kind()) {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct || typ.PkgPath() != reflect.TypeFor[Manifest]().PkgPath() {
			return
		}
		var names []string
		for field := range typ.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !regexp.MustCompile("[`\"]" + name + "[`\"[]").Match(page) {
				t.Errorf("docs/pipelines.md does not mention %s.%s", typ.Name(), name)
			}
			names = append(names, name)
			walk(field.Type)
		}
		if !slices.IsSorted(names) {
			t.Errorf("%s's fields are out of order: %v", typ.Name(), names)
		}
	}
	walk(reflect.TypeFor[Manifest]())
}
