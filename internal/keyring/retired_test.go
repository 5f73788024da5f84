package keyring

import (
	"crypto/rand"
	"crypto/x509"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kac-project/kac/internal/plan"
)

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

// signedBy returns the folder's CA of that name with the same key, as one of another folder's signs it.
func (f files) signedBy(name string, issuers files, issuer string, end time.Time) string {
	ca, parent := must(parseCertificates([]byte(f[name+".crt"])))[0], must(parseCertificates([]byte(issuers[issuer+".crt"])))[0]
	ca.NotAfter = end
	return string(encodePEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, ca, parent, ca.PublicKey, must(parseKey([]byte(issuers[issuer+".key"])))))))
}

func TestARootKeepsItsRetiredIntermediateAlive(t *testing.T) {
	for what, root := range map[string]string{"ca": "etcd-ca", "etcd-ca": "ca", "front-proxy-ca": "ca"} {
		dir := files{what + ".crt": own().signedBy(what, other(), root, after(3000)) + other()[root+".crt"]}.save(t, own().save(t, t.TempDir()))
		warning := "which has signed " + what + ".0.crt"
		for step := 1; step <= StepsOfRotation; step++ {
			if report := must(Rotate(dir, cluster(3), after(1), what, "")); report.Faults != nil || mentions(report.Warnings, warning) != (step == StepsOfRotation) {
				t.Errorf("%s, step %d: %q %q", what, step, report.Faults, report.Warnings)
			}
		}
		if !mentions(must(Status(dir, cluster(3), after(1))).Warnings, warning) {
			t.Errorf("%s: the status is silent", what)
		}
		files{what + ".crt": load(dir)[what+".1.crt"]}.save(t, dir)
		if status := must(Status(dir, cluster(3), after(1))); status.Faults != nil || status.Warnings != nil {
			t.Errorf("%s without the root: %q %q", what, status.Faults, status.Warnings)
		}
	}
}

func TestARecallTakesAKeyThatComesBack(t *testing.T) {
	const first, list = plan.EncryptionKey + ".0", plan.EncryptionKey + plan.AcceptedSuffix
	dir := own().save(t, t.TempDir())
	for range StepsOfRotation {
		rotate(t, dir, plan.EncryptionKey, "")
	}
	files{first: ""}.save(t, dir)
	if report := must(Rotate(dir, cluster(3), after(1), plan.EncryptionKey, Recall)); !mentions(report.Warnings, first+": missing") || load(dir).accepts(own(), plan.EncryptionKey) {
		t.Errorf("a recall without the key: %q", report.Warnings)
	}
	files{first: own()[plan.EncryptionKey]}.save(t, dir)
	if status := must(Status(dir, cluster(3), after(1))); !mentions(status.Faults, "--recall` again") {
		t.Errorf("with the key back: %q", status.Faults)
	}
	recalled := rotate(t, dir, plan.EncryptionKey, Recall)
	if !recalled.accepts(own(), plan.EncryptionKey) {
		t.Error("the second recall lacks the key")
	}
	// Secrets may be written with any key on the list, so a recall takes none from it.
	files{first: ""}.save(t, dir)
	if report := must(Rotate(dir, cluster(3), after(1), plan.EncryptionKey, Recall)); report.Faults == nil || load(dir)[list] != recalled[list] {
		t.Error("a recall dropped a key")
	}
}

func TestAKeyWithoutItsCertificateIsNotTakenSilently(t *testing.T) {
	dir := files{"ca.1.key": other()["ca.key"]}.save(t, own().save(t, t.TempDir()))
	if report := must(Rotate(dir, cluster(3), after(1), "ca", "")); !mentions(report.Warnings, "ca.1.key: it was there already") {
		t.Errorf("%q", report.Warnings)
	}
	dir = files{"ca.1.key": own()["ca.key"]}.save(t, own().save(t, t.TempDir()))
	if report := must(Rotate(dir, cluster(3), after(1), "ca", "")); !mentions(report.Faults, "ca.1.key: it is the key that is in use") {
		t.Errorf("%q", report.Faults)
	}
}

// These are the manual's steps, before a rotation and after its first step.
func TestAnExpiredCACanBeSignedAnew(t *testing.T) {
	for taken := range 2 {
		dir := files{"ca.crt": own().signedBy("ca", own(), "ca", after(2))}.save(t, own().save(t, t.TempDir()))
		edit := files{"ca.crt": own().signedBy("ca", own(), "ca", after(400))}
		if taken > 0 {
			edit["ca.0.crt"] = edit["ca.crt"]
			edit["ca.crt"] += rotate(t, dir, "ca", "")["ca.1.crt"]
		}
		if report := must(Rotate(dir, cluster(3), after(3), "ca", "")); !mentions(report.Faults, "have it signed anew") {
			t.Errorf("%q", report.Faults)
		}
		edit.save(t, dir)
		must(Renew(dir, cluster(3), after(3), after(9999)))
		for range StepsOfRotation - taken {
			if report := must(Rotate(dir, cluster(3), after(3), "ca", "")); report.Faults != nil {
				t.Fatalf("%q", report.Faults)
			}
		}
		if load(dir).accepts(own(), "ca") {
			t.Error("the old CA is still accepted")
		}
	}
}
