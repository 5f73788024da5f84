package keyring

import (
	"crypto/x509"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/plan"
)

// rotate takes a step that must succeed, and returns the folder's files.
func rotate(t *testing.T, dir, what string, step Step) files {
	t.Helper()
	report, err := Rotate(dir, cluster(3), after(1), what, step)
	if err != nil || report.Faults != nil {
		t.Fatalf("%s %q: %v %q", what, step, err, report.Faults)
	}
	wantWritten(t, must(Status(dir, cluster(3), after(1))))
	return load(dir)
}

// keys returns the key that machines use and all that they accept, as a machine would read them.
func (f files) keys(what string) (inUse string, accepted []string) {
	switch what {
	case plan.EncryptionKey, plan.BootstrapToken:
		return strings.TrimSpace(f[what]), strings.Fields(f[what] + f[what+".accepted"])
	case "sa":
		for _, der := range decodePEM([]byte(f["sa.pub"])) {
			accepted = append(accepted, keyID(der))
		}
	default:
		for _, c := range must(parseCertificates([]byte(f[what+".crt"]))) {
			accepted = append(accepted, keyID(c.RawSubjectPublicKeyInfo))
		}
	}
	return keyID(must(x509.MarshalPKIXPublicKey(must(parseKey([]byte(f[what+".key"]))).Public()))), accepted
}

func (f files) accepts(other files, what string) bool {
	inUse, _ := other.keys(what)
	_, accepted := f.keys(what)
	return slices.Contains(accepted, inUse)
}

func (f files) uses(other files, what string) bool {
	own, _ := f.keys(what)
	others, _ := other.keys(what)
	return own == others
}

func TestThreeStepsReplaceAKey(t *testing.T) {
	touched := map[string]string{
		"ca": "admin.crt admin.key ca.bridge ca.crt ca.key", "front-proxy-ca": "front-proxy-ca.crt front-proxy-ca.key", "sa": "jwks.json sa.key sa.pub",
		"etcd-ca":          "etcd-0.crt etcd-0.key etcd-1.crt etcd-1.key etcd-2.crt etcd-2.key etcd-ca.crt etcd-ca.key etcd-client.crt etcd-client.key",
		plan.EncryptionKey: plan.EncryptionKey, plan.BootstrapToken: plan.BootstrapToken,
	}
	for _, what := range Rotatable {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			start := own()
			dir := start.save(t, t.TempDir())
			trusting, switched, retired := rotate(t, dir, what, ""), rotate(t, dir, what, ""), rotate(t, dir, what, "")
			for claim, holds := range map[string]bool{
				"the first step uses the old key":     trusting.uses(start, what),
				"the first step accepts the new key":  trusting.accepts(switched, what),
				"the second step uses a new key":      !switched.uses(start, what) && !start.accepts(switched, what),
				"the second step accepts the old key": switched.accepts(start, what),
				"the third step uses the new key":     retired.uses(switched, what),
				"the third step refuses the old key":  !retired.accepts(start, what),
			} {
				if !holds {
					t.Errorf("it is not so that %s", claim)
				}
			}
			var changed []string
			for _, name := range slices.Sorted(maps.Keys(retired)) {
				if retired[name] != start[name] && !strings.HasPrefix(name, what+".0") && !strings.HasPrefix(name, what+".1") && name != "history" {
					changed = append(changed, name)
				}
			}
			if got := strings.Join(changed, " "); got != touched[what] {
				t.Errorf("it changed %s", got)
			}
		})
	}
}

// Machines take a step up one by one, so each state must work with the one before, in whatever order steps are taken and undone.
func TestAnyWalkKeepsEveryKeyAndItsNeighbours(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	dir := own().save(t, t.TempDir())
	before, seen, at := own(), map[string]files{}, map[string]int{}
	for range 70 {
		what, step, move := Rotatable[random.IntN(len(Rotatable))], Step(""), 1
		if at[what] > 0 && random.IntN(3) == 0 {
			step, move = Back, -1
		}
		seen[fmt.Sprint(what, at[what])] = before
		now := rotate(t, dir, what, step)
		at[what] += move
		if !now.accepts(before, what) || !before.accepts(now, what) || !strings.HasPrefix(now["history"], before["history"]) {
			t.Fatalf("the last step does not fit the one before:\n%s", now["history"])
		}
		if earlier := seen[fmt.Sprint(what, at[what])]; earlier != nil && !now.uses(earlier, what) {
			t.Fatalf("it has come back to another key:\n%s", now["history"])
		}
		mixed := maps.Clone(before)
		mixed["etcd-client.crt"], mixed["etcd-client.key"] = now["etcd-client.crt"], now["etcd-client.key"]
		if err := mixed.handshake("etcd-0", "etcd-client", "10.0.0.4", after(1)); err != nil {
			t.Fatalf("%v, after\n%s", err, now["history"])
		}
		for _, name := range []string{"ca.key", "etcd-ca.key", "front-proxy-ca.key", "sa.key", plan.EncryptionKey, plan.BootstrapToken} {
			if !slices.Contains(slices.Collect(maps.Values(now)), before[name]) {
				t.Fatalf("%s is lost after\n%s", name, now["history"])
			}
		}
		before = now
	}
}

func TestBackingOutLeavesWhatWasThere(t *testing.T) {
	for _, what := range Rotatable {
		dir := own().save(t, t.TempDir())
		rotate(t, dir, what, "")
		switched := rotate(t, dir, what, "")
		rotate(t, dir, what, Back)
		out := rotate(t, dir, what, Back)
		if !out.uses(own(), what) || out.accepts(switched, what) || out["ca.bridge"] != "" || out["jwks.json"] != own()["jwks.json"] {
			t.Errorf("%s is not backed out", what)
		}
		if _, err := Rotate(dir, cluster(3), after(1), what, Back); err == nil || !maps.Equal(load(dir), out) {
			t.Errorf("%s went back from the start: %v", what, err)
		}
	}
}

// verifiesFor reports whether one folder's admin.crt leads to the CAs of a third, over the bridge of a second.
func verifiesFor(usage x509.ExtKeyUsage, leaf, bridge, trusted files) bool {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: after(1), KeyUsages: []x509.ExtKeyUsage{usage}}
	options.Roots.AppendCertsFromPEM([]byte(trusted["ca.crt"]))
	options.Intermediates.AppendCertsFromPEM([]byte(bridge["ca.bridge"]))
	certificate := must(parseCertificates([]byte(leaf["admin.crt"])))[0]
	certificate.ExtKeyUsage = []x509.ExtKeyUsage{usage}
	_, err := certificate.Verify(options)
	return err == nil
}

func TestTheBridgeSignsNoClientIn(t *testing.T) {
	// The user's new CA has the name of the old one.
	dir := files{"ca.1.crt": other()["ca.crt"], "ca.1.key": other()["ca.key"]}.save(t, own().save(t, t.TempDir()))
	rotate(t, dir, "ca", "")
	switched := rotate(t, dir, "ca", "")
	if !verifiesFor(x509.ExtKeyUsageServerAuth, switched, switched, own()) || verifiesFor(x509.ExtKeyUsageClientAuth, switched, switched, own()) {
		t.Error("whoever trusts only the old CA must take the new one's servers, and not its clients")
	}
	bridge, old := must(parseCertificates([]byte(switched["ca.bridge"])))[0], must(parseCertificates([]byte(own()["ca.crt"])))[0]
	if !slices.Equal(bridge.AuthorityKeyId, old.SubjectKeyId) {
		t.Errorf("the bridge names the key %x as its signer", bridge.AuthorityKeyId)
	}
}

func TestTheBridgeLeadsOnlyFromOldToNew(t *testing.T) {
	verifies := func(leaf, bridge, trusted files) bool {
		return verifiesFor(x509.ExtKeyUsageServerAuth, leaf, bridge, trusted)
	}
	dir, ends := own().save(t, t.TempDir()), []files{own()}
	for n := 1; n <= mostBridges+1; n++ {
		rotate(t, dir, "ca", "")
		rotate(t, dir, "ca", "")
		last := rotate(t, dir, "ca", "")
		for m, earlier := range ends {
			if verifies(last, last, earlier) != (n-m <= mostBridges) || verifies(last, nil, earlier) || verifies(earlier, last, last) {
				t.Errorf("the CAs %d and %d are wrongly bridged", m, n)
			}
		}
		ends = append(ends, last)
	}
}

func TestRecallBringsBackEveryEncryptionKey(t *testing.T) {
	dir := own().save(t, t.TempDir())
	if _, err := Rotate(dir, cluster(3), after(1), plan.EncryptionKey, Recall); err == nil {
		t.Error("it recalled keys before any was retired")
	}
	var states []files
	for range 6 {
		states = append(states, rotate(t, dir, plan.EncryptionKey, ""))
	}
	// A key that was replaced by hand has encrypted Secrets too.
	files{plan.EncryptionKey: other()[plan.EncryptionKey]}.save(t, dir)
	for _, open := range []bool{false, true} {
		if open {
			rotate(t, dir, plan.EncryptionKey, "")
		}
		recalled := rotate(t, dir, plan.EncryptionKey, Recall)
		if !recalled.uses(other(), plan.EncryptionKey) || slices.ContainsFunc(states, func(f files) bool { return !recalled.accepts(f, plan.EncryptionKey) }) {
			t.Errorf("after a recall it accepts %q", recalled[plan.EncryptionKey+".accepted"])
		}
		if open && !rotate(t, dir, plan.EncryptionKey, "").accepts(own(), plan.EncryptionKey) {
			t.Error("a switch ended the recall")
		}
		if retired := rotate(t, dir, plan.EncryptionKey, ""); retired[plan.EncryptionKey+".accepted"] != "" || retired.uses(other(), plan.EncryptionKey) == open {
			t.Errorf("the step after a recall left\n%s", retired["history"])
		}
	}
}

func TestNumberedFilesCanGoBetweenRotations(t *testing.T) {
	dir := own().save(t, t.TempDir())
	for _, what := range Rotatable {
		for range 2 {
			before := load(dir)
			rotate(t, dir, what, "")
			rotate(t, dir, what, "")
			if rotate(t, dir, what, "").accepts(before, what) {
				t.Errorf("the earlier %s is still accepted", what)
			}
			for _, name := range must(filepath.Glob(filepath.Join(dir, what+".[0-9]*"))) {
				must(0, os.Remove(name))
			}
		}
	}
}

func TestTheUsersOwnKeysAndEntries(t *testing.T) {
	dir := files{
		"ca.crt": strings.ReplaceAll(own()["ca.crt"]+other()["etcd-ca.crt"], "\n", "\r\n"), "ca.1.crt": other()["ca.crt"], "ca.1.key": other()["ca.key"],
		"sa.pub": other()["sa.pub"] + own()["sa.pub"], "etcd-ca.key": "", "history": "",
	}.save(t, own().save(t, t.TempDir()))
	must(Renew(dir, cluster(3), birth, birth))
	var last files
	for step := range 3 {
		for _, what := range []string{"ca", "sa", "etcd-ca"} {
			last = rotate(t, dir, what, "")
		}
		if step == 0 && !strings.HasPrefix(last["sa.pub"], other()["sa.pub"]+own()["sa.pub"]) {
			t.Error("the first step did more than add to sa.pub")
		}
		if step == 1 {
			if report := must(Rotate(dir, cluster(3), after(1), "etcd-ca", Back)); len(report.Faults) != 1 || !strings.Contains(report.Faults[0], "etcd-ca.0.key: missing") {
				t.Errorf("going back to a CA whose key is elsewhere: %q", report.Faults)
			}
		}
	}
	if last["ca.crt"] != other()["ca.crt"]+other()["etcd-ca.crt"] || !last.accepts(other(), "sa") || last.accepts(own(), "sa") {
		t.Errorf("it left\n%s%s", last["ca.crt"], last["sa.pub"])
	}
}

func TestAFaultyFolderTakesNoStep(t *testing.T) {
	base := own().save(t, t.TempDir())
	for _, what := range []string{"ca", "sa", plan.EncryptionKey, plan.BootstrapToken} {
		rotate(t, base, what, "")
	}
	open := load(base)
	for want, edit := range map[string]files{
		"ca.1.key: missing":                                  {"ca.1.key": ""},
		"ca.0.crt: missing":                                  {"ca.0.crt": ""},
		"ca.1.crt: it holds no certificate":                  {"ca.1.crt": "damaged"},
		"ca.crt: it is missing, or not what":                 {"ca.crt": own()["ca.crt"]},
		"ca.bridge: it is missing, or not what":              {"ca.bridge": ""},
		"ca.key: it is not the key of the first":             {"ca.1.key": other()["ca.key"]},
		"sa.pub: missing, though":                            {"sa.pub": ""},
		"encryption-key.accepted: it is missing, or not":     {"encryption-key.accepted": ""},
		"encryption-key: it is missing, or not what":         {plan.EncryptionKey: other()[plan.EncryptionKey]},
		"encryption-key.1: it must be one line":              {"encryption-key.1": "short\n"},
		"bootstrap-token: missing, though":                   {plan.BootstrapToken: ""},
		"history: its line 2 is damaged":                     {"history": strings.Replace(open["history"], "trust", "tru", 1)},
		"history: its line 3 is damaged":                     {"history": open["history"][:strings.Index(open["history"], " sa 1 trust ")+20]},
		"history: it is missing or too old, as ca.0.crt sho": {"history": ""},
	} {
		dir := edit.save(t, open.save(t, t.TempDir()))
		before := load(dir)
		report := must(Rotate(dir, cluster(3), after(1), "ca", ""))
		must(Init(dir, cluster(3), after(1)))
		if len(report.Faults) == 0 || !strings.Contains(report.Faults[0], want) || !maps.Equal(load(dir), before) {
			t.Errorf("want %q and no change, got %q", want, report.Faults)
		}
	}
	same := files{"encryption-key.1": own()[plan.EncryptionKey]}.save(t, own().save(t, t.TempDir()))
	if report := must(Rotate(same, cluster(3), after(1), plan.EncryptionKey, "")); len(report.Faults) != 1 {
		t.Errorf("a rotation to the key in use: %+v", report)
	}
	withoutToken := cluster(3)
	withoutToken.Hosts = nil
	if _, err := Rotate(own().save(t, t.TempDir()), withoutToken, after(1), plan.BootstrapToken, ""); err == nil {
		t.Error("it rotated a token that no machine uses")
	}
}

// A folder in the place of a file stops the writing just there, and leaves what a kill would.
func TestAStepThatIsCutShortAtAnyFileIsWhole(t *testing.T) {
	base := own().save(t, t.TempDir())
	trusting := rotate(t, base, "etcd-ca", "")
	switched := rotate(t, base, "etcd-ca", "")
	var changes []folder.Change
	for _, name := range slices.Sorted(maps.Keys(switched)) {
		if switched[name] != trusting[name] {
			changes = append(changes, folder.Change{Name: name, Contents: []byte(switched[name])})
		}
	}
	for n, stop := range changes {
		dir := trusting.save(t, t.TempDir())
		obstacle := filepath.Join(dir, stop.Name)
		locked := must(folder.Lock(dir, 0o700))
		_, _ = os.Remove(obstacle), os.MkdirAll(obstacle+"/full", 0o700)
		if err := locked.Commit(changes); err == nil {
			t.Fatalf("%s was written", stop.Name)
		}
		locked.Unlock()
		_ = os.RemoveAll(obstacle)
		files{stop.Name: trusting[stop.Name]}.save(t, dir)

		if status := must(Status(dir, cluster(3), after(1))); status.Faults != nil || !status.Resumed || status.Rotations[0].Last != Switch {
			t.Errorf("cut short at %s: %+v", stop.Name, status)
		}
		if n%2 == 0 {
			must(Init(dir, cluster(3), after(1)))
		} else {
			must(Rotate(dir, cluster(3), after(1), "etcd-ca", ""))
		}
		if !maps.Equal(load(dir), switched) {
			t.Errorf("cut short at %s, the next run did more or less than finish", stop.Name)
		}
	}
}
