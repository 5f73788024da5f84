package cfnschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/kac-project/kac/emit/internal/cfn"
	"github.com/kac-project/kac/internal/sorted"
)

// This file holds the shortcut of compile.go to the library's full run. The full run starts from the stored JSON, restates
// CloudFormation's rules in standard JSON Schema, and gives the whole document to the library's Compiler.

// fullRun is a schema for values whose scalars are all text, as CloudFormation holds them.
type fullRun struct{ *jsonschema.Schema }

func newFullRun(t testing.TB, root cfn.Object, definitions cfn.Object) fullRun {
	compiler := jsonschema.NewCompiler()
	compiler.Draft, compiler.AssertFormat = jsonschema.Draft2019, true
	compiler.RegisterExtension("uniqueKeys", nil, uniqueKeysKeyword{})
	document, restated := restate(compiler, root), cfn.Object{}
	for name, definition := range definitions {
		restated[definitionName(name)] = restate(compiler, definition.(cfn.Object))
	}
	document["$defs"] = restated
	text, err := json.Marshal(document)
	if err == nil {
		err = compiler.AddResource("type.json", strings.NewReader(string(text)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return fullRun{compiler.MustCompile("type.json")}
}

func fullRunOf(t testing.TB, typeName string) fullRun {
	entry, _ := find(typeName)
	first, rest, _ := strings.Cut(inflate(entry), "\n")
	definitions := cfn.Object{}
	for line := range strings.Lines(rest) {
		name, text, _ := strings.Cut(line, " ")
		definitions[name] = *decode[cfn.Object](text)
	}
	return newFullRun(t, (*decode[cfn.Object](first))["properties"].(cfn.Object), definitions)
}

func (f fullRun) accepts(properties cfn.Object) bool { return f.Validate(deployed(properties)) == nil }

// deployed drops AWS::NoValue, and turns scalars into text.
func deployed(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case cfn.Object:
		object := cfn.Object{}
		for name, field := range value {
			if !IsNoValue(field) {
				object[name] = deployed(field)
			}
		}
		return object
	case cfn.List:
		list := cfn.List{}
		for _, element := range value {
			if !IsNoValue(element) {
				list = append(list, deployed(element))
			}
		}
		return list
	}
	return fmt.Sprint(value)
}

func definitionName(name string) string { return fmt.Sprintf("%x", name) }

// unknowable matches null, a dynamic reference and a function, each of which may stand for any value.
var unknowable = decode[cfn.Object](`{"type": ["null", "string", "object"], "pattern": "\\{\\{resolve:",
	"minProperties": 1, "maxProperties": 1, "propertyNames": {"pattern": "^(Ref$|Fn::)"}}`)

func restate(compiler *jsonschema.Compiler, schema cfn.Object) cfn.Object {
	var rules cfn.List
	rule := func(keyword string, value any) { rules = append(rules, cfn.Object{keyword: value}) }
	orUnknowable := func(inner any) any {
		return cfn.Object{"anyOf": cfn.List{restate(compiler, inner.(cfn.Object)), unknowable}}
	}
	each := func(list any, change func(any) any) (changed cfn.List) {
		for _, element := range list.(cfn.List) {
			changed = append(changed, change(element))
		}
		return changed
	}
	required := func(name any) any { return cfn.Object{"required": cfn.List{name}} }
	exactlyOne := func(branches cfn.List) {
		rules = append(rules, cfn.Object{"if": cfn.Object{"type": "object"}, "then": cfn.Object{"oneOf": branches}})
	}
	types, _ := schema["type"].(cfn.List)
	restated := cfn.Object{}
	for keyword, value := range schema {
		switch keyword {
		case "$ref":
			restated[keyword] = "#/$defs/" + definitionName(value.(string))
		case "type":
			rule("anyOf", each(value, func(name any) any {
				if spelling, ok := spellings[name.(string)]; ok {
					return cfn.Object{"type": "string", "pattern": spelling}
				}
				return cfn.Object{"type": name}
			}))
		case "enum":
			switch {
			case slices.Contains(types, "boolean"):
				rule("pattern", anyCase(value.(cfn.List)))
			case !slices.Contains(types, "array") && !slices.Contains(types, "object"):
				restated[keyword] = value
			}
		case "enumCaseInsensitive":
			rule("pattern", anyCase(value.(cfn.List)))
		case "minimum", "maximum":
			format := fmt.Sprint(keyword, value)
			compiler.Formats[format] = func(text any) bool {
				n, err := strconv.ParseFloat(fmt.Sprint(text), 64)
				return err != nil || keyword == "minimum" && n >= value.(float64) || keyword == "maximum" && n <= value.(float64)
			}
			rule("format", format)
		case "items":
			restated[keyword] = orUnknowable(value)
		case "properties", "patternProperties":
			properties := cfn.Object{}
			for name, property := range value.(cfn.Object) {
				properties[name] = orUnknowable(property)
			}
			restated[keyword] = properties
		case "allOf", "anyOf", "oneOf":
			branches := each(value, func(branch any) any { return restate(compiler, branch.(cfn.Object)) })
			text, _ := json.Marshal(value)
			if keyword != "oneOf" {
				rule(keyword, branches)
			} else if namesOnly(*decode[[]*node](string(text))) {
				exactlyOne(branches)
			} else {
				rule("anyOf", branches)
			}
		case "requiredOr":
			rule("anyOf", each(value, required))
		case "requiredXor":
			exactlyOne(each(value, required))
		case "dependentExcluded":
			for name, others := range value.(cfn.Object) {
				for _, other := range others.(cfn.List) {
					rule("not", cfn.Object{"type": "object", "required": cfn.List{name, other}})
				}
			}
		default:
			restated[keyword] = value
		}
	}
	if rules != nil {
		restated["allOf"] = rules
	}
	return restated
}

var spellings = map[string]string{"integer": `^-?\d+$`, "number": `^-?\d+(\.\d+)?(e-?\d+)?$`, "boolean": `(?i)^(true|false)$`}

func anyCase(choices cfn.List) string {
	var quoted []string
	for _, choice := range choices {
		quoted = append(quoted, regexp.QuoteMeta(choice.(string)))
	}
	return "(?i)^(" + strings.Join(quoted, "|") + ")$"
}

// uniqueKeysKeyword teaches the library the one keyword that JSON Schema cannot restate.
type uniqueKeysKeyword struct{}

func (uniqueKeysKeyword) Compile(_ jsonschema.CompilerContext, schema cfn.Object) (jsonschema.ExtSchema, error) {
	var keys uniqueKeys
	list, _ := schema["uniqueKeys"].(cfn.List)
	for _, key := range list {
		keys = append(keys, key.(string))
	}
	if keys == nil {
		return nil, nil
	}
	return keys, nil
}

// goldenResources returns the resources of the golden clusters that match a pattern, in a fixed order.
func goldenResources(t testing.TB, clusters string) (resources []*cfn.Resource) {
	files, _ := filepath.Glob("../../../testdata/clusters/" + clusters + "/out/cloudformation/*.json")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var template cfn.Template
		parse(t, string(text), &template)
		for _, id := range sorted.Keys(template.Resources) {
			resources = append(resources, template.Resources[id])
		}
	}
	if resources == nil {
		t.Fatal("no golden templates")
	}
	return resources
}

var oddValues = cfn.List{
	"", "no such (word)", strings.Repeat("x", 1100), "{{resolve:ssm:a}}", "7", "True", 0, -2, 1 << 30, json.Number("1.5"), false,
	cfn.List{}, cfn.List{"a", "a"}, cfn.List{cfn.Object{}}, cfn.Object{}, cfn.Object{"Unknown": 1}, cfn.Ref("Other"), cfn.Ref("AWS::NoValue"),
}

// spoil calls try with copies of a value in which one place is changed. It skips the places that are in seen, and adds to it.
func spoil(value any, place string, seen map[string]bool, try func(any)) {
	if !seen[place] {
		seen[place] = true
		for _, odd := range oddValues {
			try(odd)
		}
	}
	switch value := value.(type) {
	case cfn.Object:
		for _, name := range sorted.Keys(value) {
			if !IsFunction(value) {
				spoil(value[name], place+"."+name, seen, func(changed any) {
					object := maps.Clone(value)
					object[name] = changed
					try(object)
				})
			}
		}
	case cfn.List:
		for i, element := range value {
			spoil(element, place+"[]", seen, func(changed any) { try(slices.Replace(slices.Clone(value), i, i+1, changed)) })
		}
	}
}

// agreement counts the values that both ways accept, and those that both refuse.
type agreement map[bool]int

func (a agreement) compare(t *testing.T, name string, shortcut *Type, full fullRun, value any) {
	t.Helper()
	properties, ok := value.(cfn.Object)
	if !ok || IsFunction(properties) {
		return
	}
	faults, want := shortcut.Validate(properties), full.accepts(properties)
	if a[want]++; want != (len(faults) == 0) {
		t.Errorf("%s: the full run accepts: %t, and the shortcut finds %v in %.600s", name, want, faults, fmt.Sprint(properties))
	}
}

func TestTheShortcutAgreesWithTheFullRunOnSpoiltResources(t *testing.T) {
	fullRuns, seen, verdicts := map[string]fullRun{}, map[string]bool{}, agreement{}
	for _, resource := range goldenResources(t, "*") {
		if _, compiled := fullRuns[resource.Type]; !compiled {
			fullRuns[resource.Type] = fullRunOf(t, resource.Type)
		}
		try := func(value any) {
			verdicts.compare(t, resource.Type, lookup(t, resource.Type), fullRuns[resource.Type], value)
		}
		try(resource.Properties)
		spoil(resource.Properties, resource.Type, seen, try)
	}
	if t.Logf("%d types: %v", len(fullRuns), verdicts); verdicts[true] < 1000 || verdicts[false] < 1000 {
		t.Error("too few values of one kind were tried")
	}
}

func TestTheShortcutAgreesWithTheFullRunOnEveryKeyword(t *testing.T) {
	values := slices.Clone(oddValues)
	for _, c := range keywordCases {
		var pair cfn.List
		parse(t, "["+c.good+","+c.bad+"]", &pair)
		values = append(values, pair...)
	}
	for _, c := range keywordCases {
		root, shortcut := `{"properties": {"P": `+c.schema+`}}`, &Type{}
		parse(t, root, &shortcut.root)
		full := newFullRun(t, *decode[cfn.Object](root), nil)
		for _, value := range values {
			agreement{}.compare(t, c.schema, shortcut, full, cfn.Object{"P": value})
		}
	}
}

// BenchmarkFirstUse is what one compile pays: a small cluster's resources, with no type loaded yet.
func BenchmarkFirstUse(b *testing.B) {
	resources := goldenResources(b, "minimal")
	b.Run("shortcut", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			loaded.Clear()
			patterns.Clear()
			for _, resource := range resources {
				lookup(b, resource.Type).Validate(resource.Properties)
			}
		}
	})
	b.Run("full run", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			fullRuns := map[string]fullRun{}
			for _, resource := range resources {
				if _, compiled := fullRuns[resource.Type]; !compiled {
					fullRuns[resource.Type] = fullRunOf(b, resource.Type)
				}
				fullRuns[resource.Type].accepts(resource.Properties)
			}
		}
	})
}

// BenchmarkRepeatedUse is what each further cluster of a fleet pays.
func BenchmarkRepeatedUse(b *testing.B) {
	resources := goldenResources(b, "minimal")
	b.ReportAllocs()
	for b.Loop() {
		for _, resource := range resources {
			lookup(b, resource.Type).Validate(resource.Properties)
		}
	}
}
