package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
)

var (
	pythonComment = regexp.MustCompile(`(?m)^\s*#.*$`)
	trailingComma = regexp.MustCompile(`,(\s*[\]}])`)
)

// readPython decodes a module's top-level list or dict of plain strings, which is JSON but for comments and commas.
func readPython(packages fs.FS, path, variable string, value any) error {
	source, err := fs.ReadFile(packages, path)
	if err != nil {
		return err
	}
	match := regexp.MustCompile(`(?ms)^` + variable + `(?::[^=\n]*)? = ([\[{].*?^[\]}])`).FindSubmatch(source)
	if match == nil {
		return fmt.Errorf("%s does not set %s", path, variable)
	}
	text := trailingComma.ReplaceAll(pythonComment.ReplaceAll(match[1], nil), []byte("$1"))
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s: %s: %w", path, variable, err)
	}
	return nil
}
