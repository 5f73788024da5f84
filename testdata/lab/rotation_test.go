package lab

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kac-project/kac/testdata/lab/internal/cloud"
	"github.com/kac-project/kac/testdata/lab/internal/supply"
)

var _ = register(
	scenario{name: "rotate", long: true, run: (*lab).testRotate},
	scenario{name: "rotate-back", long: true, needs: supply.Needs{Authenticator: true, MetricsServer: true}, run: (*lab).testRotateBack},
)

var rotatable = []string{"ca", "etcd-ca", "front-proxy-ca", "sa", "encryption-key", "bootstrap-token"}

// The lab's load balancer checks ten times as often as AWS's.
const shortShutdown = `kubernetes: apiServer: flags: "shutdown-delay-duration": "8s"`

func (l *lab) rotate(t *testing.T, keys []string, flags ...string) {
	t.Helper()
	for _, what := range keys {
		l.kac(t, append([]string{"credentials", "rotate", what, "."}, flags...)...)
	}
}

func (l *lab) deployCredentials(t *testing.T, flags ...string) {
	t.Helper()
	out, err := l.deployScript(append([]string{"credentials"}, flags...)...)
	check(t, err)
	t.Log(out)
}

func (l *lab) refusesCredentials(t *testing.T, reason string, flags ...string) {
	t.Helper()
	if out, err := l.deployScript(append([]string{"credentials"}, flags...)...); err == nil || !strings.Contains(out, reason) {
		t.Fatalf("deploy.sh must refuse with %q. It said:\n%s", reason, out)
	}
}

// uploadStep and awaitReports are what docs/credentials.md tells a pipeline other than deploy.sh to do.
func (l *lab) uploadStep(t *testing.T) {
	t.Helper()
	m := l.manifest(t)
	l.cloud.PutObject(l.bucket(m)+"/"+m.Rotation.History, l.read(t, "credentials", "history"))
	for _, last := range []bool{false, true} {
		for _, object := range slices.Concat(m.Credentials, m.Rotation.Files) {
			if data, err := os.ReadFile(l.path("credentials", object.File)); err == nil && last == (object.File == "history") {
				l.cloud.PutObject(l.bucket(m)+"/"+object.Key, data)
			}
		}
	}
}

func (l *lab) awaitReports(t *testing.T) {
	t.Helper()
	m := l.manifest(t)
	var digests []string
	for _, object := range slices.Concat(m.Credentials, m.Rotation.Files) {
		digests = append(digests, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(l.cloud.Object(l.bucket(m)+"/"+object.Key))), object.File))
	}
	for _, i := range l.machines() {
		eventuallyWithin(t, deployPatience, i.Name+" reports the deployed credentials", func() error {
			paths, _ := l.cloud.Objects(l.bucket(m) + "/" + m.Rotation.Reports)
			n := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, ":"+i.ID) })
			if n < 0 {
				return errors.New("it has sent no report")
			}
			for line := range strings.Lines(l.cloud.Object(paths[n])) {
				if !slices.Contains(digests, line) {
					return fmt.Errorf("it reports %q", line)
				}
			}
			return nil
		})
	}
}

// carryReport does for an existing host what docs/credentials.md tells a pipeline to.
func (l *lab) carryReport(t *testing.T, i *cloud.Instance, h host) {
	t.Helper()
	l.awaitReport(t, i)
	m := l.manifest(t)
	l.cloud.PutObject(l.bucket(m)+"/"+m.Rotation.Reports+"host:"+h.Name, []byte(run(t, i, "cat /var/lib/kac/report")))
}

func (l *lab) awaitReport(t *testing.T, i *cloud.Instance) {
	t.Helper()
	eventuallyWithin(t, deployPatience, i.Name+" has taken the step up", succeeds(i, "cat /var/lib/kac/report >&2; cd /etc/kac/credentials && sha256sum --check /var/lib/kac/report"))
}

// testRotate rotates all six keys at once. Nothing prods a machine, and no pod is restarted.
func (l *lab) testRotate(t *testing.T) {
	l.edit(t, "small", shortShutdown+"\n"+oneHost)
	l.create(t)
	h := l.manifest(t).Hosts[0]
	static, err := l.cloud.AddExisting(h.Hostname, h.PrivateAddress, l.read(t, "out", h.Configs[0]))
	check(t, err)
	eventually(t, "the host waits for its credentials", logs(static, "waiting for the credentials"))
	l.provision(t, static, h)
	awaitBoot(t, static)
	pod := l.startPod(t, l.worker("ignition").ID)
	old := l.presentKeys(t, pod)
	old.check(t, true)
	l.storedToken(t, "kept")

	// The writers never learn of the new CA, like a pod that has read its trusted CAs once.
	server, client := l.adminClient(t)
	var admin atomic.Pointer[tls.Certificate]
	admin.Store(l.keyPair(t, "admin"))
	client.Transport.(*http.Transport).TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return admin.Load(), nil }
	streams := []*writes{l.startWritesOf(t, "configmaps", 150*time.Millisecond, server, client), l.startWritesOf(t, "secrets", 4*time.Second, server, client)}
	machines := nodeNames(l.machines())
	deployStep := func(t *testing.T) {
		l.deployCredentials(t)
		l.copyCredentials(t, static, h)
		l.awaitReports(t)
		l.carryReport(t, static, h)
	}

	runSteps(t, step{"trust", func(t *testing.T) {
		l.rotate(t, rotatable)
		l.deployCredentials(t)
		l.rotate(t, rotatable)
		l.refusesCredentials(t, "comes too early")
		l.rotate(t, rotatable, "--back")
		deployStep(t)
	}}, step{"switch", func(t *testing.T) {
		l.rotate(t, rotatable)
		deployStep(t)
		old.check(t, true)
		admin.Store(l.keyPair(t, "admin"))
		l.writeKubeconfig(t)
	}}, step{"retire", func(t *testing.T) {
		l.rotate(t, rotatable)
		deployStep(t)
	}})
	for _, stream := range streams {
		l.checkWrites(t, stream)
		// A load balancer cuts the connections of a target that turns unhealthy, and an etcd member those that it has, so a write in flight can fail.
		if stream.longestFailure > 1 || len(stream.failures) > 3 {
			t.Errorf("the rotation was an outage: %v", errors.Join(stream.failures...))
		}
	}
	if now := nodeNames(l.machines()); !slices.Equal(now, machines) {
		t.Errorf("the rotation replaced machines: %v became %v", machines, now)
	}
	l.checkReadable(t, streams[1])
	old.check(t, false)
	now := l.presentKeys(t, pod)
	now["a renewed stored token"] = l.signsIn(t, &tls.Certificate{}, bearer(l.storedToken(t, "kept")))
	now.check(t, true)
	eventually(t, "cluster-info has only the new CA", l.shows("data: "+base64.StdEncoding.EncodeToString(l.read(t, "credentials", "ca.crt"))+"\n",
		"get", "configmap", "cluster-info", "--namespace", "kube-public", "--output", "jsonpath={.data.kubeconfig}"))
	eventually(t, "the pod has run throughout", l.prints("0", "get", "pod", pod, "--output", "jsonpath={.status.containerStatuses[0].restartCount}"))
	l.awaitWorking(t, l.worker("ignition").ID, h.Hostname, l.controllers()[0].ID)
	l.checkReportsAreOwn(t)

	// docs/security.md revokes the token this way. A colleague's copy from before must not bring it back.
	check(t, os.CopyFS(l.path("stale"), os.DirFS(l.path("credentials"))))
	check(t, os.Remove(l.path("credentials", "bootstrap-token")))
	l.kac(t, "credentials", "init", ".")
	l.deployCredentials(t)
	l.refusesCredentials(t, "older than the deployed", "--credentials", l.path("stale"))
	keys{"the revoked token": now["bootstrap-token"]}.check(t, false)
	keys{"its successor": l.signsIn(t, &tls.Certificate{}, bearer(string(l.read(t, "credentials", "bootstrap-token"))))}.check(t, true)
}

// checkReadable has an API server decrypt every Secret that was acknowledged.
func (l *lab) checkReadable(t *testing.T, w *writes) {
	t.Helper()
	for _, name := range []string{w.acknowledged[0], w.acknowledged[len(w.acknowledged)-1]} {
		eventually(t, name+" is read from etcd", l.prints("secret/"+name, "get", "secret", name, "--namespace", w.namespace, "--output", "name"))
	}
	names, err := l.kubectl("get", "secrets", "--namespace", w.namespace, "--output", "name")
	check(t, err)
	for _, name := range w.acknowledged {
		if !slices.Contains(strings.Fields(names), "secret/"+name) {
			t.Errorf("the Secret %s cannot be read", name)
		}
	}
}

func (l *lab) checkReportsAreOwn(t *testing.T) {
	t.Helper()
	const write = "source /opt/kac/lib/common.sh; source /opt/kac/lib/report.sh; bucket_put \"$KAC_REPORTS_PREFIX/%s%%3A%s\" $REPORT"
	own, other := l.controllers()[0], l.controllers()[1]
	role, _, _ := strings.Cut(run(t, own, "cat /run/kac/user-id"), ":")
	run(t, own, fmt.Sprintf(write, role, own.ID))
	if _, err := own.Run(fmt.Sprintf(write, role, other.ID)); err == nil || len(l.cloud.TakeRefusals()) != 1 {
		t.Errorf("a controller's report under another's name: %v", err)
	}
}

// testRotateBack switches all keys, starts new machines, and backs out. It then restores a snapshot from between, whose key is retired by then.
func (l *lab) testRotateBack(t *testing.T) {
	l.edit(t, "single", shortShutdown+"\ncontrollers: count: 1")
	// The API server and metrics-server then verify the kubelets' serving certificates. No machine has the token.
	l.setJoining(t, "iam", "")
	l.edit(t, "metrics", `addons: metricsServer: repository: "http://192.0.2.1:8003/kubernetes-sigs.github.io/metrics-server"`)
	inUse := rotatable[:len(rotatable)-1]
	l.create(t)
	pod := l.startPod(t, l.worker("ignition").ID)
	first := l.presentKeys(t, pod)
	delete(first, "bootstrap-token")
	var second keys
	var snapshot string

	runSteps(t, step{"switch", func(t *testing.T) {
		l.bringOwnCA(t, "ca.1", "kubernetes", nil) // the name of the one before it
		for range 2 {
			l.rotate(t, inUse)
			l.uploadStep(t)
			l.awaitReports(t)
		}
		second = l.presentKeys(t, pod)
		delete(second, "bootstrap-token")
		second.check(t, true)
		l.awaitMetricsSince(t, time.Now())
		l.apply(t, "a Secret", "{apiVersion: v1, kind: Secret, metadata: {name: saved}, data: {value: c2F2ZWQ=}}")
	}}, step{"new-machines", func(t *testing.T) {
		gone := l.controllers()[0]
		awaitSuccess(t, l.replace(t, gone)...)
		l.forget(t, gone.ID)
		first.check(t, true)
		snapshot = run(t, l.etcd()[0], "/opt/kac/bin/snapshot now 2>&1 | sed -n 's/^kac: saved //p'")
		_, err := l.kubectl("delete", "secret", "saved")
		check(t, err)
	}}, step{"back", func(t *testing.T) {
		for range 2 {
			l.rotate(t, inUse, "--back")
			l.deployCredentials(t, "--wait")
		}
		first.check(t, true)
		second.check(t, false)
	}}, step{"restore", func(t *testing.T) {
		saved := l.prints("c2F2ZWQ=", "get", "secret", "saved", "--output", "jsonpath={.data.value}")
		l.rotate(t, []string{"encryption-key"}, "--recall")
		l.deployCredentials(t)
		l.cloud.PutObject(l.etcdPrefix(t)+"restore", []byte(path.Base(snapshot)+"\n"))
		awaitSuccess(t, l.replace(t, l.etcd()...)...)
		awaitBoot(t, l.etcd()...)
		check(t, l.cloud.Reboot(l.controllers()...))
		awaitBoot(t, l.controllers()...)
		l.deployCredentials(t, "--wait")
		eventually(t, "the Secret is back", saved)
		l.rotate(t, []string{"encryption-key"})
		l.deployCredentials(t, "--wait")
		eventually(t, "the Secret outlasts its key", saved)
		second.check(t, false)
		l.awaitHealthy(t)
	}})
}

// bringOwnCA puts a CA in the folder, with an RSA key unlike one of kac's. It signs itself unless it has a parent.
func (l *lab) bringOwnCA(t *testing.T, file, name string, parent *tls.Certificate) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(3650 * day),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: ca, PrivateKey: key}
	}
	check(t, os.MkdirAll(l.path("credentials"), 0o700))
	l.write(t, "credentials/"+file+".crt", sign(t, ca, parent.Leaf, key.Public(), parent.PrivateKey))
	l.write(t, "credentials/"+file+".key", pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// bringIntermediates starts a folder with three CAs whose root no machine knows.
func (l *lab) bringIntermediates(t *testing.T) {
	t.Helper()
	l.bringOwnCA(t, "root", "company", nil)
	root := l.keyPair(t, "root")
	check(t, os.RemoveAll(l.path("credentials")))
	for _, name := range []string{"ca", "etcd-ca", "front-proxy-ca"} {
		l.bringOwnCA(t, name, "company's "+name, root)
	}
}

// awaitMetricsSince shows that the API server reaches metrics-server through the front proxy, and that one the worker's kubelet.
func (l *lab) awaitMetricsSince(t *testing.T, since time.Time) {
	t.Helper()
	eventually(t, "metrics-server has read the kubelet again", func() error {
		out, err := l.kubectl("get", "nodes.metrics.k8s.io", l.worker("ignition").ID, "--output", "jsonpath={.timestamp}")
		if read, _ := time.Parse(time.RFC3339, out); err == nil && read.Before(since) {
			return fmt.Errorf("its last reading is of %s", out)
		}
		return err
	})
}
