//go:build unix

package bundle

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const childDir = "KAC_TEST_WRITE_FOREVER"

func TestMain(m *testing.M) {
	if dir := os.Getenv(childDir); dir != "" {
		_, _ = os.Stdout.WriteString("started")
		for parent := os.Getppid(); os.Getppid() == parent; {
			if write(dir, sample("", "new")) != nil || write(dir, sample("", "old")) != nil {
				break
			}
		}
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestAKilledWriterLeavesOldNewOrIncomplete(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	must(t, write(dir, sample("", "old")))
	for range 20 {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), childDir+"="+dir)
		started, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, err = started.Read(make([]byte, 1))
		must(t, err)
		time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond))))
		must(t, child.Process.Kill())
		wantError(t, child.Wait(), "killed")

		// Read checks every hash, so a bundle that it returns is one edition, whole.
		if _, err := Read(dir); err != nil {
			wantError(t, err, "incomplete")
		}
		must(t, write(dir, sample("", "mended")))
		wantExactly(t, dir, sample("", "mended"), nil)
	}
}

func TestAFailedWriteLeavesTheOldBundle(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, sample("", "old")))
	large := sample("", "new")
	large.Files["userdata/new-3.ign"] = []byte(strings.Repeat("x", 5<<20))

	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: usual.Max}))
	err := write(dir, large)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))

	wantError(t, err, "which is unchanged")
	wantExactly(t, dir, sample("", "old"), nil)
}

func TestLinksDoNotLeadOut(t *testing.T) {
	for link, refusal := range map[string]string{
		"userdata":                   "where the bundle has a folder",
		".kac-lock":                  "not a plain file",
		".kac-staging":               "",
		".kac-incomplete":            "",
		"manifest.json":              "",
		"cloudformation/pool-0.json": "",
		"userdata/old-0.ign":         "",
	} {
		for _, target := range []string{".", "old-0.ign", "absent"} {
			dir, outside := t.TempDir(), t.TempDir()
			put(t, outside, "old-0.ign", "mine")
			must(t, write(dir, sample("", "old")))
			must(t, os.RemoveAll(filepath.Join(dir, link)))
			must(t, os.Symlink(filepath.Join(outside, target), filepath.Join(dir, link)))

			if err := write(dir, sample("", "new")); refusal != "" {
				wantError(t, err, refusal)
			} else {
				must(t, err)
			}
			if left := tree(t, outside); len(left) != 1 || left["old-0.ign"] != "mine" {
				t.Errorf("through %s, the folder outside became %v", link, left)
			}
		}
	}
}
