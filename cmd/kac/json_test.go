package main

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// json FILE a.0.b VALUE holds a value in a JSON file against VALUE; "! json FILE a.0.b" wants none there.
func jsonCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated && len(args) != 2 || !negated && len(args) != 3 {
		ts.Fatalf("usage: json FILE PATH VALUE, or ! json FILE PATH")
	}
	var document, want any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
	got := lookup(document, args[1])
	if !negated {
		ts.Check(json.Unmarshal([]byte(args[2]), &want))
	}
	if !reflect.DeepEqual(got, want) {
		ts.Fatalf("%s is %v, want %v", args[1], got, want)
	}
}

// lookup follows a dotted path through decoded JSON, and returns nil where it ends early.
func lookup(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i >= len(container) {
				return nil
			}
			value = container[i]
		default:
			return nil
		}
	}
	return value
}
