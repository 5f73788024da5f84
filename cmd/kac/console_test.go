package main

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
)

// fullDisk takes so many bytes, and refuses the write that would pass them. Then it has room again.
type fullDisk struct {
	room    int
	refused bool
	after   string
}

func (d *fullDisk) Write(text []byte) (int, error) {
	if d.refused {
		d.after += string(text)
	} else if d.room -= len(text); d.room < 0 {
		d.refused = true
		return 0, errors.New("no space left")
	}
	return len(text), nil
}

func TestEveryCommandFailsIfItsOutputIsLost(t *testing.T) {
	t.Chdir(t.TempDir())
	key, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	const eksctl = "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: demo, region: us-west-2}}"
	if err := errors.Join(os.WriteFile("key", []byte(key.String()), 0o600), os.WriteFile("eksctl.yaml", []byte(eksctl), 0o600), os.Mkdir("empty", 0o700)); err != nil {
		t.Fatal(err)
	}
	// In this order, each line finds the files that it needs.
	lines := []string{
		"init --name demo --region us-west-2", "import eksctl.yaml -o -",
		"validate cluster.cue", "validate cluster.cue --format sarif", "resolve cluster.cue",
		"compile cluster.cue", "compile cluster.cue --check", "compile cluster.cue --check -o empty", "diff out out", "diff empty out",
		"credentials init cluster.cue", "credentials status cluster.cue", "credentials renew cluster.cue", "credentials rotate sa cluster.cue",
		"credentials seal cluster.cue --recipient " + key.Recipient().String(), "credentials unseal cluster.cue --identity key",
		"kubeconfig cluster.cue", "artifacts cluster.cue", "explain etcd", "schema", "graph cluster.cue", "completion bash", "version",
		"help", "--version", "__complete val",
	}
	wanted := commandNames()
	for _, verb := range credentialsVerbs {
		wanted = append(wanted, "credentials "+verb)
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line+" ", name+" ") }) {
			t.Errorf("add a line that runs kac %s", name)
		}
	}
	for _, name := range commandNames() {
		lines = append(lines, name+" --help")
	}
	for _, line := range lines {
		var stderr strings.Builder
		disk := &fullDisk{}
		code := run(console{disk, &stderr}, strings.Fields(line))
		if code != 1 || strings.Count(stderr.String(), "cannot write to standard output: no space left") != 1 || disk.after != "" {
			t.Errorf("kac %s exits %d, writes %q after the failure, and says:\n%s", line, code, disk.after, &stderr)
		}
	}
}

func TestOutputThatIsCutShortFails(t *testing.T) {
	t.Chdir(t.TempDir())
	var whole, stderr strings.Builder
	for _, line := range []string{"init --name demo --region us-west-2", "graph cluster.cue"} {
		if whole.Reset(); run(console{&whole, &stderr}, strings.Fields(line)) != 0 {
			t.Fatal(&stderr)
		}
	}
	for room, want := range map[int]int{whole.Len(): 0, whole.Len() - 1: 1} {
		if code := run(console{&fullDisk{room: room}, &stderr}, []string{"graph", "cluster.cue"}); code != want {
			t.Errorf("with room for %d of %d bytes it exits %d", room, whole.Len(), code)
		}
	}
}
