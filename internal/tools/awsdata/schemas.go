package main

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/sorted"
)

const (
	providersDir = "cfnlint/data/schemas/providers/"
	resourcesDir = "cfnlint/data/schemas/resources/"
)

// schemaArchive writes the format that package cfnschema describes.
func schemaArchive(packages fs.FS) (index, archive []byte, err error) {
	files, err := schemaFiles(packages)
	if err != nil {
		return nil, nil, err
	}
	rules, err := readAttributeRules(packages)
	if err != nil {
		return nil, nil, err
	}
	index = []byte("# type offset length\n")
	for _, name := range sorted.Keys(files) {
		var schema object
		if err := readJSON(packages, resourcesDir+files[name]+".json", &schema); err != nil {
			return nil, nil, err
		}
		entry, err := schemaEntry(schema, rules.attributes(name, schema))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		index = fmt.Appendf(index, "%s %d %d\n", name, len(archive), len(entry))
		archive = append(archive, entry...)
	}
	return index, archive, nil
}

// schemaFiles names each type's file. Where regions differ it takes us-east-1's, which gets new properties first.
func schemaFiles(packages fs.FS) (map[string]string, error) {
	regions, err := fs.Glob(packages, providersDir+"*_*_[0-9].py")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, region := range append(regions, providersDir+"us_east_1.py") {
		if err := readPython(packages, region, "types", &files); err != nil {
			return nil, err
		}
	}
	delete(files, "Module") // cfn-lint's own stand-in
	return files, nil
}

func schemaEntry(schema object, attributes []string) ([]byte, error) {
	s := stripper{source: schema, definitions: map[string]object{}}
	head := object{
		"properties":            s.strip(schema),
		"attributes":            attributes,
		"createOnly":            propertyPaths(schema["createOnlyProperties"]),
		"conditionalCreateOnly": propertyPaths(schema["conditionalCreateOnlyProperties"]),
	}
	if s.err != nil {
		return nil, s.err
	}

	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	if err := lines.Encode(head); err != nil {
		return nil, err
	}
	for _, name := range sorted.Keys(s.definitions) {
		text.WriteString(name + " ")
		if err := lines.Encode(s.definitions[name]); err != nil {
			return nil, err
		}
	}
	return deflate(text.Bytes())
}

func deflate(text []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer, err := flate.NewWriter(&packed, flate.BestCompression)
	if err != nil {
		return nil, err
	}
	if _, err := writer.Write(text); err != nil {
		return nil, err
	}
	err = writer.Close()
	return packed.Bytes(), err
}

// propertyPaths turns pointers such as /properties/A/B into A.B, sorted.
func propertyPaths(pointers any) []string {
	var paths []string
	for _, pointer := range listOf(pointers) {
		paths = append(paths, strings.ReplaceAll(strings.TrimPrefix(fmt.Sprint(pointer), "/properties/"), "/", "."))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
