package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kac-project/kac/testdata/lab/internal/cloud"
	"github.com/kac-project/kac/testdata/lab/internal/machine"
	"github.com/kac-project/kac/testdata/lab/internal/sandbox"
	"github.com/kac-project/kac/testdata/lab/internal/shell"
	"github.com/kac-project/kac/testdata/lab/internal/supply"
)

// These agree with cluster/overrides.cue.
const (
	region       = "us-west-2"
	mirrorPort   = 8003
	registryPort = 8004
)

// Tests wait for conditions, never for a time. These limits only end a run that has failed.
const (
	patience       = 6 * time.Minute
	deployPatience = 20 * time.Minute
)

// TestLab runs the scenarios on one cluster. Each but the last leaves it healthy, so -run can pick any of them.
func TestLab(t *testing.T) {
	l := newLab(t)
	start := time.Now()
	l.kac(t, "credentials", "init", ".")
	l.compile(t)
	check(t, l.deploy(nil))
	l.writeKubeconfig(t)
	t.Logf("the stacks were complete after %s", time.Since(start).Round(time.Second))

	for _, scenario := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"boot", l.testBoot},
		{"plugin", l.testPlugin},
		{"addons", l.testAddons},
		{"isolation", l.testIsolation},
		{"static-worker", l.testStaticWorker},
		{"reboot", l.testReboot},
		{"replace-controller", l.testReplaceController},
		{"replace-etcd", l.testReplaceEtcd},
		{"lose-volume", l.testLoseVolume},
		{"grow-etcd", l.testGrowEtcd},
		{"snapshots", l.testSnapshots},
		{"restore", l.testRestore},
		{"renew", l.testRenew},
		{"second-ca", l.testSecondCA},
		{"wrong-signature", l.testWrongSignature},
		{"missing-rule", l.testMissingRule},
		{"wrong-checksum", l.testWrongChecksum},
		{"control-plane-hosts", l.testControlPlaneHosts},
	} {
		passed := t.Run(scenario.name, func(t *testing.T) {
			scenario.run(t)
			// A script that gets by in spite of a refusal has still asked for something that its role lacks.
			for _, refusal := range l.cloud.TakeRefusals() {
				t.Errorf("AWS refused %+v", refusal)
			}
		})
		if !passed {
			return // the cluster may be broken, and the others would only run out of time
		}
	}
}

type lab struct {
	setup
	cloud  *cloud.Cloud
	mirror *supply.Mirror
	dir    string // the user's folder: the input, out/ and credentials/
	pods   int    // started so far
}

func newLab(t *testing.T) *lab {
	l := &lab{}
	check(t, json.Unmarshal([]byte(os.Getenv(setupVariable)), &l.setup))
	box, err := sandbox.Enter(machine.Router.String())
	check(t, err)
	host, err := machine.NewHost(box, l.Root, l.Ignition+"/ignition", cloud.Environment())
	check(t, err)
	check(t, host.Lend(l.Conda+"/lib/libseccomp.so.2")) // upstream's runc is static, and conda's looks there
	l.cloud, err = cloud.New(host, region)
	check(t, err)
	l.mirror, err = supply.NewMirror(l.Supplies)
	check(t, err)
	registry, err := supply.NewRegistry(l.Supplies, l.Standin)
	check(t, err)
	check(t, cloud.Serve(mirrorPort, l.mirror))
	check(t, cloud.Serve(registryPort, registry))

	l.dir = filepath.Join(box.Scratch, "work")
	l.prepare(t)
	t.Cleanup(func() {
		if t.Failed() {
			l.report(t)
		}
	})
	return l
}

// prepare fills the user's folder.
func (l *lab) prepare(t *testing.T) {
	check(t, os.CopyFS(l.dir, os.DirFS("cluster")))
	l.copyPlugin(t)
	l.edit(t, "versions", fmt.Sprintf(`
		kubernetes: version: %q
		downloads: versions: {containerd: %q, runc: %q, cniPlugins: %q, etcd: %q, helm: %q}
		downloads: checksums: %q: %q`,
		supply.Kubernetes, supply.Containerd, supply.Runc, supply.CNIPlugins, supply.Etcd, supply.Helm,
		supply.RuncURL, l.mirror.Digest(supply.RuncURL))) // one is pinned, and the others published
}

// report saves every machine's log, and shows where the running ones stand.
func (l *lab) report(t *testing.T) {
	for n, i := range l.cloud.Instances() {
		text := l.cloud.Log(i)
		check(t, os.WriteFile(filepath.Join(l.Logs, fmt.Sprintf("%02d-%s.log", n, strings.ReplaceAll(i.Name, "/", "-"))), []byte(text), 0o600))
		if !i.Running() {
			continue
		}
		if own, err := i.Run("journalctl --quiet --no-hostname --unit 'kac-*'"); err == nil && own != "" {
			text = own
		}
		t.Logf("%s:\n%s", i.Name, shell.Tail(text, 12))
	}
	for _, controller := range l.controllers() {
		if pods, err := controller.Run(localKubectl + " get nodes,pods --all-namespaces --output wide --request-timeout 5s"); err == nil {
			t.Log("\n" + pods)
			break
		}
	}
	t.Logf("AWS refused: %+v\nthe machines' whole logs are in %s", l.cloud.TakeRefusals(), l.Logs)
	if *hold > 0 {
		log.Printf("failed; holding the machines for %s, with the cluster's folder at %s", *hold, l.dir)
		time.Sleep(*hold)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually tries until there is no error.
func eventually(t *testing.T, what string, try func() error) {
	t.Helper()
	start := time.Now()
	for err := try(); err != nil; err = try() {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
		time.Sleep(time.Second)
	}
	if took := time.Since(start); took > 3*time.Second {
		t.Logf("%s after %s", what, took.Round(time.Second))
	}
}

// run runs a script that must succeed.
func run(t *testing.T, i *cloud.Instance, script string) string {
	t.Helper()
	out, err := i.Run(script)
	if err != nil {
		t.Fatalf("%s: %v", i.Name, err)
	}
	return strings.TrimSpace(out)
}

// succeeds is a script as a condition for eventually.
func succeeds(i *cloud.Instance, script string) func() error {
	return func() error {
		_, err := i.Run(script)
		return err
	}
}

// logs is a condition that holds once a machine's boot script has said so.
func logs(i *cloud.Instance, pattern string) func() error {
	return succeeds(i, "journalctl --unit kac-boot | grep '"+pattern+"'")
}

func (l *lab) etcd() (members []*cloud.Instance) {
	for n := 0; ; n++ {
		group := l.cloud.Group("lab-etcd", fmt.Sprintf("Etcd%dGroup", n))
		if len(group) == 0 {
			return members
		}
		members = append(members, group...)
	}
}

func (l *lab) controllers() []*cloud.Instance {
	return l.cloud.Group("lab-control-plane", "ControllerGroup")
}

func (l *lab) worker(pool string) *cloud.Instance { return l.cloud.Group("lab-pool-"+pool, "Group")[0] }

func (l *lab) workers() []*cloud.Instance {
	return []*cloud.Instance{l.worker("ignition"), l.worker("cloudinit")}
}

func (l *lab) nodes() []*cloud.Instance { return append(l.controllers(), l.workers()...) }

func (l *lab) machines() []*cloud.Instance { return append(l.etcd(), l.nodes()...) }

// replace has Auto Scaling replace machines, all at once.
func (l *lab) replace(t *testing.T, old ...*cloud.Instance) (successors []*cloud.Instance) {
	t.Helper()
	l.cloud.Terminate(old...)
	for _, i := range old {
		successor, err := l.cloud.LaunchSuccessor(i)
		check(t, err)
		successors = append(successors, successor)
	}
	return successors
}

func awaitSuccess(t *testing.T, instances ...*cloud.Instance) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for _, i := range instances {
		check(t, i.AwaitSignal(ctx))
	}
}

// awaitBoot waits until each machine's boot script has come to its end.
func awaitBoot(t *testing.T, instances ...*cloud.Instance) {
	t.Helper()
	eventually(t, "the machines have booted", func() error {
		for _, i := range instances {
			if _, err := i.Run("systemctl is-active kac-boot.service"); err != nil {
				return fmt.Errorf("%s: %w", i.Name, err)
			}
		}
		return nil
	})
}
