package diag

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/plainjson"
)

// Format is a way to write diagnostics.
type Format string

const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	GitHub Format = "github"
)

// ParseFormat checks a format's name.
func ParseFormat(name string) (Format, error) {
	switch format := Format(name); format {
	case Text, JSON, SARIF, GitHub:
		return format, nil
	}
	return "", fmt.Errorf("unknown format %q: use text, json, sarif or github", name)
}

// Write writes the list. JSON and SARIF are a document even if the list is empty.
// Only JSON repeats a fault for each cluster that has it.
func Write(w io.Writer, l List, format Format, colour bool) error {
	if format != JSON {
		l = l.onceAcrossClusters()
	}
	var out []byte
	var err error
	switch format {
	case JSON:
		out, err = plainjson.Indented(asJSON(l))
	case SARIF:
		out, err = plainjson.Indented(asSARIF(l))
	case GitHub:
		out = []byte(asAnnotations(l))
	default:
		out = []byte(painter(colour).text(l))
	}
	if err == nil {
		_, err = w.Write(out)
	}
	return err
}

type jsonPlace struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

type jsonDiagnostic struct {
	Severity Severity `json:"severity"`
	Cluster  string   `json:"cluster,omitempty"`
	jsonPlace
	Notes []jsonPlace `json:"notes,omitempty"`
	Hint  string      `json:"hint,omitempty"`
}

func asJSON(l List) map[string][]jsonDiagnostic {
	place := func(at Position, path Path, message string) jsonPlace {
		return jsonPlace{filepath.ToSlash(at.File), at.Line, at.Column, path.String(), message}
	}
	all := []jsonDiagnostic{}
	for _, d := range l {
		entry := jsonDiagnostic{Severity: d.Severity, Cluster: d.Cluster, jsonPlace: place(d.Position, d.Path, d.Message), Hint: d.Hint}
		for _, note := range d.Notes {
			entry.Notes = append(entry.Notes, place(note.Position, note.Path, note.Message))
		}
		all = append(all, entry)
	}
	return map[string][]jsonDiagnostic{"diagnostics": all}
}

type object = map[string]any

// asSARIF follows SARIF 2.1.0.
func asSARIF(l List) object {
	location := func(at Position) object {
		physical := object{"artifactLocation": object{"uri": (&url.URL{Path: filepath.ToSlash(at.File)}).String()}}
		if at.Line > 0 {
			physical["region"] = object{"startLine": at.Line, "startColumn": max(1, at.Column)}
		}
		return object{"physicalLocation": physical}
	}
	results := []object{}
	for _, d := range l {
		rule := "input"
		if len(d.Path) > 0 {
			rule = d.Path[0]
		}
		result := object{"ruleId": rule, "level": d.Severity, "message": object{"text": fullText(d, slices.DeleteFunc(slices.Clone(d.Notes), isPlaced))}}
		if d.Position.File != "" {
			result["locations"] = []object{location(d.Position)}
		}
		var related []object
		for i, note := range d.Notes {
			if isPlaced(note) {
				place := location(note.Position)
				place["id"], place["message"] = i, object{"text": note.Message}
				related = append(related, place)
			}
		}
		if related != nil {
			result["relatedLocations"] = related
		}
		results = append(results, result)
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": object{"name": "kac"}}, "results": results}},
	}
}

func isPlaced(note Note) bool { return note.Position.File != "" }

// fullText is a fault's message with its hint, and with the notes that a format has no other place for.
func fullText(d *Diagnostic, notes []Note) string {
	lines := []string{d.Summary()}
	for _, note := range notes {
		if isPlaced(note) {
			lines = append(lines, filepath.ToSlash(note.Position.String())+": note: "+note.Message)
		} else {
			lines = append(lines, "note: "+note.summary())
		}
	}
	if d.Hint != "" {
		lines = append(lines, "hint: "+d.Hint)
	}
	return strings.Join(lines, "\n")
}

// asAnnotations writes GitHub Actions' workflow commands.
func asAnnotations(l List) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, d := range l {
		place := ""
		if at := d.Position; at.File != "" {
			place = fmt.Sprintf(" file=%s,line=%d,col=%d", property.Replace(filepath.ToSlash(at.File)), cmp.Or(at.Line, 1), cmp.Or(at.Column, 1))
		}
		fmt.Fprintf(&b, "::%s%s::%s\n", d.Severity, place, data.Replace(fullText(d, d.Notes)))
	}
	return b.String()
}
