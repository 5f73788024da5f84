//go:build linux && judges

package scripts

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"slices"
	"testing"
)

// The table gives OpenSSL's answers by heart. Here the real one reads requests that Go has made, as a kubelet does.
func TestJudgeRequestsWithOpenSSL(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	own, other := net.IP{10, 0, 0, 5}, net.IP{10, 0, 0, 6}
	request := func(change func(*x509.CertificateRequest)) string {
		template := &x509.CertificateRequest{
			Subject:  pkix.Name{CommonName: "system:node:i-1", Organization: []string{"system:nodes"}},
			DNSNames: []string{"i-1", "ip-5.internal"}, IPAddresses: []net.IP{own},
		}
		change(template)
		der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
		if err != nil {
			t.Fatal(err)
		}
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}))
	}
	sound := request(func(*x509.CertificateRequest) {})
	foreign := request(func(r *x509.CertificateRequest) { r.IPAddresses = []net.IP{own, other} })

	var cases rows
	for _, c := range []struct{ name, text, reason string }{
		{"a kubelet's", sound, ""},
		{"another address", foreign, "i-1 does not have IP Address:10.0.0.6"},
		{"a dual-stack kubelet's", request(func(r *x509.CertificateRequest) { r.IPAddresses = []net.IP{own, net.ParseIP("2001:db8:0:ab::5")} }), ""},
		{"another IPv6 address", request(func(r *x509.CertificateRequest) { r.IPAddresses = []net.IP{net.ParseIP("2001:db8::ab:5")} }), "does not have IP Address:2001:DB8:0:0:0:0:AB:5"},
		{"a wildcard", request(func(r *x509.CertificateRequest) { r.DNSNames = []string{"*.internal"} }), notAKubelets},
		{"no names", request(func(r *x509.CertificateRequest) { r.DNSNames, r.IPAddresses = nil, nil }), notAKubelets},
		{"another subject", request(func(r *x509.CertificateRequest) { r.Subject.CommonName += "0" }), notAKubelets},
		{"a line end that hides an address", request(func(r *x509.CertificateRequest) { r.DNSNames, r.IPAddresses = []string{"i-1\n"}, []net.IP{other} }), notAKubelets},
		{"a further extension", request(func(r *x509.CertificateRequest) {
			r.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 19}, Value: []byte{0x30, 3, 1, 1, 0xff}}}
		}), notAKubelets},
		// OpenSSL skips the mark and reads the first. Go skips the first.
		{"two requests behind a byte order mark", "\uFEFF" + sound + foreign, notAKubelets},
	} {
		cases = append(cases, judged(c.name, c.reason, says(listRequests, "csr-1 "+servingKind+" "+encoded(c.text)+" system%3Anode%3Ai-1 ,system%3Anodes,\n")))
	}
	shell := requestsTable.shell()
	shell.StandIns = slices.DeleteFunc(shell.StandIns, func(name string) bool { return name == "openssl" })
	shell.Tools = append(shell.Tools, "openssl")
	shell.Test(t, cases)
}
