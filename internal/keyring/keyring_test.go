package keyring

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kac-project/kac/internal/plan"
)

var birth = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func after(days int) time.Time { return birth.AddDate(0, 0, days) }

func cluster(members int) *plan.Plan {
	p := &plan.Plan{Credentials: plan.Credentials{CAValidityDays: 3650, CertificateValidityDays: 365}}
	p.Hosts = []*plan.Host{{Boot: plan.Boot{Credentials: plan.CredentialSet{Files: []string{"bootstrap-token"}}}}}
	for i := range members {
		p.Etcd.Members = append(p.Etcd.Members, plan.EtcdMember{
			Name: fmt.Sprint("etcd-", i), IP: netip.AddrFrom4([4]byte{10, 0, 0, byte(4 + i)}), Hostname: fmt.Sprintf("ip-10-0-0-%d.ec2.internal", 4+i),
		})
	}
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files map[string]string

func load(dir string) files {
	found := files{}
	for _, entry := range must(os.ReadDir(dir)) {
		found[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
	}
	return found
}

// save writes the files, and removes those that are "".
func (f files) save(t *testing.T, dir string) string {
	for name, contents := range f {
		err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600)
		if contents == "" {
			err = os.Remove(filepath.Join(dir, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func fresh() files {
	dir := must(os.MkdirTemp("", "kac"))
	defer func() { _ = os.RemoveAll(dir) }()
	must(Init(dir, cluster(3), birth))
	return load(dir)
}

// Two clusters' credentials, made once, as RSA keys take a while.
var own, other = sync.OnceValue(fresh), sync.OnceValue(fresh)

func wantWritten(t *testing.T, report Report, want ...string) {
	t.Helper()
	if !slices.Equal(report.Written, want) || report.Faults != nil {
		t.Fatalf("wrote %v with the faults %q, want %v", report.Written, report.Faults, want)
	}
}

// handshake is mutual TLS as etcd does it.
func (f files) handshake(server, client, name string, now time.Time) error {
	config := func(own string) *tls.Config {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(f["etcd-ca.crt"]))
		return &tls.Config{
			Certificates: []tls.Certificate{must(tls.X509KeyPair([]byte(f[own+".crt"]), []byte(f[own+".key"])))},
			RootCAs:      roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert, ServerName: name,
			Time: func() time.Time { return now }, MaxVersion: tls.VersionTLS12,
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = tls.Server(conn, config(server)).Handshake()
			_ = conn.Close()
		}
	}()
	conn, err := tls.Dial("tcp", listener.Addr().String(), config(client))
	if err == nil {
		_ = conn.Close()
	}
	return err
}

func TestWhoCanReachEtcd(t *testing.T) {
	for _, c := range []struct {
		client, name string
		day          int
		want         bool
	}{
		{"etcd-client", "10.0.0.5", 0, true},
		{"etcd-0", "ip-10-0-0-5.ec2.internal", 364, true},
		{"etcd-1", "127.0.0.1", 0, true},
		{"etcd-1", "localhost", 0, true},
		{"etcd-client", "10.0.0.4", 0, false},
		{"etcd-client", "10.0.0.5", 366, false},
		{"admin", "10.0.0.5", 0, false},
	} {
		if err := own().handshake("etcd-1", c.client, c.name, after(c.day)); (err == nil) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestInitAddsOnlyWhatIsMissing(t *testing.T) {
	dir := own().save(t, t.TempDir())
	wantWritten(t, must(Init(dir, cluster(3), after(1))))
	wantWritten(t, must(Init(dir, cluster(5), after(1))), "etcd-3.key", "etcd-3.crt", "etcd-4.key", "etcd-4.crt")
	grown := load(dir)
	for name, contents := range own() {
		if grown[name] != contents && name != "history" {
			t.Errorf("%s changed", name)
		}
	}
	if err := grown.handshake("etcd-4", "etcd-0", "10.0.0.8", after(2)); err != nil {
		t.Error(err)
	}
}

func TestAFirstInitMakesPrivateFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "credentials")
	if written := must(Init(dir, cluster(1), birth)).Written; written[0] != ".gitignore" {
		t.Errorf("git is kept away too late: %v", written)
	}
	for name := range load(dir) {
		if info := must(os.Stat(filepath.Join(dir, name))); info.Mode() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}

// A folder of the released kac has no history, and one that was never sealed or renewed may have little else.
func TestALostKeyIsNotMadeAgain(t *testing.T) {
	for _, lost := range []string{"encryption-key", "ca.crt ca.key", "etcd-ca.crt etcd-ca.key", "front-proxy-ca.crt front-proxy-ca.key", "sa.key sa.pub"} {
		for _, also := range []string{"", "history", "history jwks.json", "admin.crt jwks.json"} {
			edit := files{}
			for _, name := range strings.Fields(lost + " " + also) {
				edit[name] = ""
			}
			dir, first := edit.save(t, own().save(t, t.TempDir())), strings.Fields(lost)[0]
			report := must(Init(dir, cluster(3), birth))
			if len(report.Faults) != 1 || !strings.Contains(report.Faults[0], first+": missing, though") || load(dir)[first] != "" {
				t.Errorf("without %s and %q: %+v", lost, also, report)
			}
		}
	}
}

func TestAFirstInitWithAFaultCanBeRepeated(t *testing.T) {
	dir := files{"front-proxy-ca.key": "damaged"}.save(t, t.TempDir())
	if report := must(Init(dir, cluster(1), birth)); len(report.Faults) != 1 {
		t.Fatalf("%+v", report)
	}
	must(Init(files{"front-proxy-ca.key": ""}.save(t, dir), cluster(1), birth))
	wantWritten(t, must(Status(dir, cluster(1), birth)))
}

func TestRenewKeepsEveryKey(t *testing.T) {
	dir := own().save(t, t.TempDir())
	wantWritten(t, must(Renew(dir, cluster(3), after(300), after(330))))
	leaves := []string{"etcd-0.crt", "etcd-1.crt", "etcd-2.crt", "etcd-client.crt", "admin.crt"}
	wantWritten(t, must(Renew(dir, cluster(3), after(340), after(370))), leaves...)
	renewed := load(dir)
	for name, contents := range own() {
		if (renewed[name] != contents) != (slices.Contains(leaves, name) || name == "history") {
			t.Errorf("%s: changed is %v", name, renewed[name] != contents)
		}
	}
	if err := renewed.handshake("etcd-0", "etcd-client", "10.0.0.4", after(700)); err != nil {
		t.Error(err)
	}

	late := must(Renew(dir, cluster(3), after(3600), after(3600)))
	if last := late.Certificates[len(late.Certificates)-1]; !last.Expires.Equal(after(3650)) || len(late.Warnings) != len(leaves) {
		t.Errorf("near its CA's end, a leaf expires on %v with the warnings %q", last.Expires, late.Warnings)
	}
}

func TestAMovedMemberIsNoticedAndRenewed(t *testing.T) {
	dir, moved := own().save(t, t.TempDir()), cluster(3)
	moved.Etcd.Members[2].IP = netip.MustParseAddr("10.0.9.9")
	report := must(Init(dir, moved, birth))
	if report.Written != nil || len(report.Faults) != 1 || !strings.Contains(report.Faults[0], "etcd-2.crt: it no longer fits the member: it is not for 10.0.9.9") {
		t.Fatalf("%+v", report)
	}
	wantWritten(t, must(Renew(dir, moved, birth, birth)), "etcd-2.crt")
	if err := load(dir).handshake("etcd-2", "etcd-0", "10.0.9.9", birth); err != nil {
		t.Error(err)
	}
}

func TestAnExistingCAIsUsed(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "ours"}, IsCA: true, BasicConstraintsValid: true, NotBefore: birth, NotAfter: after(999)}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	dir := files{
		"ca.crt": strings.ReplaceAll(string(certificate), "\n", "\r\n") + other()["ca.crt"],
		"ca.key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		"sa.key": own()["admin.key"],
	}.save(t, t.TempDir())
	must(Init(dir, cluster(1), birth))
	wantWritten(t, must(Status(dir, cluster(1), birth)))
	made := load(dir)
	if issuer := must(parseCertificates([]byte(made["admin.crt"])))[0].Issuer.CommonName; issuer != "ours" {
		t.Errorf("%q signed admin.crt", issuer)
	}
	if !strings.Contains(made["jwks.json"], `"ES256"`) {
		t.Errorf("for an ECDSA key, jwks.json is %s", made["jwks.json"])
	}
}

func TestFaultsAreNamedAndNothingIsOverwritten(t *testing.T) {
	for want, edit := range map[string]files{
		"ca.key: it is not the key of the first":  {"ca.crt": other()["ca.crt"] + own()["ca.crt"]},
		"ca.key: missing":                         {"ca.key": ""},
		"ca.crt: missing, though admin.crt":       {"ca.crt": "", "ca.key": ""},
		"may not sign others":                     {"ca.crt": own()["admin.crt"], "ca.key": own()["admin.key"]},
		`a block of type "PRIVATE KEY"`:           {"ca.crt": own()["ca.crt"] + own()["ca.key"]},
		"cut short":                               {"ca.crt": own()["ca.crt"] + other()["ca.crt"][:200]},
		"byte order mark":                         {"ca.crt": "\ufeff" + own()["ca.crt"]},
		"passphrase":                              {"ca.key": strings.ReplaceAll(own()["ca.key"], "PRIVATE", "ENCRYPTED PRIVATE")},
		"no authority in ca.crt signed it":        {"admin.crt": other()["admin.crt"], "admin.key": other()["admin.key"]},
		"it is not for the key in admin.key":      {"admin.key": other()["admin.key"]},
		"cannot be issued without etcd-ca.key":    {"etcd-ca.key": "", "etcd-1.crt": ""},
		"history: its line 2 is damaged":          {"history": own()["history"] + "<<<<<<< HEAD\n", "bootstrap-token": ""},
		"history: its line 3 is damaged":          {"history": own()["history"] + " \r\n2030-01-01T00:00:00Z id\tca 1 trust\n"},
		"history: its line 1 is damaged":          {"history": "2030-01-01T00:00:00Z id ca 2 switch\n"},
		"history: it is missing or too old":       {"ca.0.crt": own()["ca.crt"]},
		"sa.key: missing, though":                 {"sa.key": ""},
		"sa.pub: it does not hold":                {"sa.pub": other()["sa.pub"]},
		"jwks.json: it does not list":             {"sa.pub": own()["sa.pub"] + other()["sa.pub"]},
		"ends its lines with CR alone":            {"ca.crt": strings.ReplaceAll(own()["ca.crt"], "\n", "\r")},
		"bootstrap-token: it has a Windows":       {"bootstrap-token": "abcdef.0123456789abcdef\r\n"},
		"encryption-key: it must be one line: th": {"encryption-key": "c2hvcnQ=\n"},
	} {
		report := must(Init(edit.save(t, own().save(t, t.TempDir())), cluster(3), birth))
		if report.Written != nil || len(report.Faults) != 1 || !strings.Contains(report.Faults[0], want) {
			t.Errorf("want %q, got %q, having written %v", want, report.Faults, report.Written)
		}
	}
}

func TestTheKeySetIsThatOfTheSigningKey(t *testing.T) {
	var set struct{ Keys []map[string]string }
	if err := json.Unmarshal([]byte(own()["jwks.json"]), &set); err != nil {
		t.Fatal(err)
	}
	decode := func(field string) []byte { return must(base64.RawURLEncoding.DecodeString(set.Keys[0][field])) }
	published := &rsa.PublicKey{N: new(big.Int).SetBytes(decode("n")), E: int(new(big.Int).SetBytes(decode("e")).Int64())}
	block, _ := pem.Decode([]byte(own()["sa.pub"]))
	if id := sha256.Sum256(block.Bytes); !slices.Equal(id[:], decode("kid")) || !isKeyOf(must(parseKey([]byte(own()["sa.key"]))), published) {
		t.Errorf("jwks.json is %s", own()["jwks.json"])
	}
}
