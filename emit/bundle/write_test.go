package bundle

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kac-project/kac/internal/manifest"
)

// sample has files that all editions share, that differ between them, and that only this one has.
func sample(key, edition string) *Bundle {
	files := map[string][]byte{"plan.json": []byte("{}\n")}
	for i := range 5 {
		files[fmt.Sprintf("cloudformation/pool-%d.json", i)] = []byte(edition + "\n")
		files[fmt.Sprintf("userdata/%s-%d.ign", edition, i)] = []byte("only here\n")
	}
	return New(manifest.Manifest{Cluster: "demo", FleetKey: key, FormatVersion: manifest.FormatVersion}, files)
}

func write(dir string, bundles ...*Bundle) error {
	w, err := NewWriter(dir, bundles[0].Manifest.FleetKey != "")
	if err != nil {
		return err
	}
	defer w.Close()
	for _, b := range bundles {
		if err := w.Stage(b); err != nil {
			return err
		}
	}
	_, err = w.Commit()
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func put(t *testing.T, dir, name, contents string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666))
}

func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var contents []byte
			contents, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(contents)
		}
		return err
	}))
	return files
}

// wantExactly fails unless the folder holds the bundle, the other files and nothing else.
func wantExactly(t *testing.T, dir string, b *Bundle, others map[string]string) {
	t.Helper()
	text, err := b.manifestText()
	must(t, err)
	want := map[string]string{"manifest.json": string(text)}
	for name, contents := range b.Files {
		want[name] = string(contents)
	}
	maps.Copy(want, others)
	if difference := cmp.Diff(want, tree(t, dir)); difference != "" {
		t.Fatal(difference)
	}
}

func TestStaleFilesGoAndOthersStay(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, sample("", "old")))
	others := map[string]string{"README.md": "mine", "userdata/notes.txt": "mine too"}
	for name, contents := range others {
		put(t, dir, name, contents)
	}
	before, err := os.Stat(filepath.Join(dir, "plan.json"))
	must(t, err)

	must(t, write(dir, sample("", "new")))
	wantExactly(t, dir, sample("", "new"), others)
	if after, _ := os.Stat(filepath.Join(dir, "plan.json")); !os.SameFile(before, after) {
		t.Error("an unchanged file was written again")
	}
}

func TestForeignFoldersAreRefused(t *testing.T) {
	for name, c := range map[string]struct{ file, contents, want string }{
		"a file":             {"notes.txt", "", "holds no bundle"},
		"a folder":           {"src/main.go", "", "holds no bundle"},
		"another's manifest": {"manifest.json", `{"name": "my app"}`, "holds no bundle"},
		"another's script":   {"deploy.sh", "#!/bin/sh\n", "holds no bundle"},
		"a newer bundle":     {"manifest.json", `{"formatVersion": 2, "files": []}`, "a newer kac"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			put(t, dir, c.file, c.contents)
			wantError(t, write(dir, sample("", "new")), c.want)
			if difference := cmp.Diff(map[string]string{c.file: c.contents}, tree(t, dir)); difference != "" {
				t.Error(difference)
			}
		})
	}
}

func TestAUsersFileIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, sample("", "old")))
	put(t, dir, "userdata/new-1.ign", "mine")
	wantError(t, write(dir, sample("", "new")), "is not in the manifest")
	wantExactly(t, dir, sample("", "old"), map[string]string{"userdata/new-1.ign": "mine"})
}

func TestAMergeConflictIsMended(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, sample("", "old")))
	put(t, dir, "manifest.json", "<<<<<<< HEAD\n"+tree(t, dir)["manifest.json"]+"=======\n>>>>>>> main\n")
	must(t, write(dir, sample("", "new")))
	wantExactly(t, dir, sample("", "new"), nil)
}

func TestAManifestCannotNameOthersFiles(t *testing.T) {
	for _, name := range []string{"../victim", "userdata/../../victim", "/victim", ".git/config", "README.md", `userdata/..\\..\\victim`} {
		parent := t.TempDir()
		dir := filepath.Join(parent, "out")
		must(t, write(dir, sample("", "old")))
		others := map[string]string{".git/config": "mine", "README.md": "mine"}
		for name, contents := range others {
			put(t, dir, name, contents)
		}
		put(t, parent, "victim", "mine")
		entry := fmt.Sprintf(`"files": {"%s": "%s",`, name, digest([]byte("mine")))
		put(t, dir, "manifest.json", strings.Replace(tree(t, dir)["manifest.json"], `"files": {`, entry, 1))

		_, err := Read(dir)
		wantError(t, err, "no place for a bundle's file")
		must(t, write(dir, sample("", "new")))
		wantExactly(t, dir, sample("", "new"), others)
		if tree(t, parent)["victim"] != "mine" {
			t.Errorf("%s reached out of the folder", name)
		}
	}
}

// The commit is stopped at each of its renames in turn, and then again with a third edition. The later rounds start
// from an empty folder, into which whole folders move.
func TestEveryInterruptedCommitIsRecognisedAndMended(t *testing.T) {
	for stop := range 14 {
		dir := t.TempDir()
		if stop < 10 {
			must(t, write(dir, sample("", "old")))
		}
		for _, edition := range []string{"second", "third"} {
			w, err := NewWriter(dir, false)
			must(t, err)
			must(t, w.Stage(sample("", edition)))
			staged := slices.Sorted(maps.Values(w.updates[0].moves))
			must(t, w.root.RemoveAll(staged[stop%len(staged)]))
			_, err = w.Commit()
			w.Close()
			wantError(t, err, "incomplete")
			_, err = Read(dir)
			wantError(t, err, "incomplete")
		}
		must(t, write(dir, sample("", "last")))
		wantExactly(t, dir, sample("", "last"), nil)
	}
}

func TestWritersOnOneFolderTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			for range 5 {
				if err := write(dir, sample("", fmt.Sprint("writer", i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	b, err := Read(dir)
	must(t, err)
	wantExactly(t, dir, b, nil)
}

func TestPruneRemovesOnlyTheFleetsOwn(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, sample("kept", "a"), sample("gone", "a"), sample("annotated", "a")))
	must(t, write(filepath.Join(dir, "solo"), sample("", "a")))
	put(t, dir, "annotated/notes.txt", "mine")

	w, err := NewWriter(dir, true)
	must(t, err)
	departed, err := w.Prune([]string{"kept"})
	w.Close()
	must(t, err)
	keys, err := Keys(dir)
	must(t, err)
	if !slices.Equal(departed, []string{"annotated", "gone"}) || !slices.Equal(keys, []string{"kept", "solo"}) {
		t.Errorf("removed %v and left %v", departed, keys)
	}
	if difference := cmp.Diff(map[string]string{"notes.txt": "mine"}, tree(t, filepath.Join(dir, "annotated"))); difference != "" {
		t.Error(difference)
	}
}

func TestWindowsLineEndsAreReadAndNamed(t *testing.T) {
	dir, b := t.TempDir(), sample("", "old")
	must(t, write(dir, b))
	for name, contents := range tree(t, dir) {
		put(t, dir, name, strings.ReplaceAll(contents, "\n", "\r\n"))
	}
	read, err := Read(dir)
	must(t, err)
	if difference := cmp.Diff(b.Files, read.Files); difference != "" {
		t.Error(difference)
	}
	found, err := b.Check(dir)
	must(t, err)
	if len(found) != len(b.Files)+1 || !strings.Contains(found[0].Problem, "Windows line ends") {
		t.Errorf("Check found %q", found)
	}
}

// Whatever a manifest holds, reading it does not panic, and a compile over it refuses or mends the folder and leaves other files alone.
func FuzzManifest(f *testing.F) {
	sound, err := sample("", "old").manifestText()
	must(f, err)
	f.Add(sound)
	f.Add(sound[:len(sound)/2])
	f.Add([]byte(`{"formatVersion":1,"cluster":"x","files":{"userdata/..":"","notes.txt":""},"stacks":[{}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := t.TempDir()
		must(t, write(dir, sample("", "old")))
		put(t, dir, "notes.txt", "mine")
		put(t, dir, "manifest.json", string(data))
		_, _ = Read(dir)
		_, err := sample("", "new").Check(dir)
		must(t, err)
		if write(dir, sample("", "new")) == nil {
			_, err := Read(dir)
			must(t, err)
		}
		if tree(t, dir)["notes.txt"] != "mine" {
			t.Error("the user's file is gone")
		}
	})
}
