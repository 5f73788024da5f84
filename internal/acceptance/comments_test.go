package acceptance

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/clustertest"
)

// User data is hashed, so a comment in it would replace machines whenever it is reworded.
func TestGoldenUserDataHoldsNoComment(t *testing.T) {
	var comments []string
	line := regexp.MustCompile(`(?m)^ *(# .{12,})$`)
	sources := os.DirFS(root + "/internal/scripts")
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".go" {
			return err
		}
		source, err := fs.ReadFile(sources, name)
		for _, match := range line.FindAllStringSubmatch(string(source), -1) {
			comments = append(comments, match[1])
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(comments) < 50 {
		t.Fatalf("found only %q", comments)
	}
	eachGolden(t, func(t *testing.T, _ string, b *bundle.Bundle) {
		shipped := stubs(t, b)
		for name, contents := range b.Files {
			if name != "deploy.sh" {
				shipped = append(shipped, string(contents))
			}
			if config, ok := strings.CutPrefix(name, "userdata/"); ok && b.Manifest.EKS == nil {
				for _, file := range clustertest.Machine(t, b, config) {
					shipped = append(shipped, file)
				}
			}
		}
		all := strings.Join(shipped, "\n")
		for _, comment := range comments {
			if strings.Contains(all, comment) {
				t.Errorf("machines get the comment %q", comment)
			}
		}
	})
}
