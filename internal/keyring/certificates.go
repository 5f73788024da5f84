package keyring

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/kac-project/kac/internal/plan"
)

// clockSkew lets a machine whose clock is behind accept a new certificate.
const clockSkew = time.Hour

// authority is a file of trusted certificates. The first signs.
type authority struct {
	name    string
	trusted []*x509.Certificate
	key     crypto.Signer // nil if it is kept elsewhere
}

// leaf is a certificate that the cluster needs, as <name>.crt and <name>.key.
type leaf struct {
	name     string
	template x509.Certificate
}

func memberLeaf(member plan.EtcdMember) leaf {
	// A member is a client of its peers too.
	l := leaf{member.Name, x509.Certificate{
		Subject:     pkix.Name{CommonName: member.Name},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses: []net.IP{member.IP.AsSlice(), net.IPv4(127, 0, 0, 1)},
		DNSNames:    []string{"localhost"},
	}}
	if member.Hostname != "" && net.ParseIP(member.Hostname) == nil {
		l.template.DNSNames = []string{member.Hostname, "localhost"}
	}
	return l
}

var etcdClientLeaf = clientLeaf("etcd-client", pkix.Name{CommonName: "kube-apiserver-etcd-client"})

// adminLeaf is in the group that kubeadm binds to cluster-admin. Unlike system:masters, that can be revoked.
var adminLeaf = clientLeaf("admin", pkix.Name{CommonName: "kubernetes-admin", Organization: []string{"kubeadm:cluster-admins"}})

func clientLeaf(name string, subject pkix.Name) leaf {
	return leaf{name, x509.Certificate{Subject: subject, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}}
}

var commonNames = map[string]string{"ca": "kubernetes", "front-proxy-ca": "front-proxy-ca", "etcd-ca": "etcd-ca"}

// ownAuthority is authority for one of the cluster's three. It makes none in the place of one that was lost.
func (s *folderPass) ownAuthority(name string, issued ...string) *authority {
	if s.isLost(name+".crt", issued...) {
		return nil
	}
	return s.authority(name, commonNames[name])
}

// authority checks or makes a CA, and returns nil after a fault.
func (s *folderPass) authority(name, commonName string) *authority {
	crt, key := name+".crt", name+".key"
	a := &authority{name: name}
	if !s.has(crt) {
		if !s.mayCreate(crt) {
			return nil
		}
		if a.key = s.key(key, newCertificateKey); a.key == nil {
			return nil
		}
		template := x509.Certificate{
			Subject: pkix.Name{CommonName: commonName}, IsCA: true, NotAfter: s.now.AddDate(0, 0, s.plan.Credentials.CAValidityDays),
			KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		}
		a.trusted = s.sign(crt, &template, &template, a.key, a.key)
	} else {
		a.trusted = readParsed(s, crt, s.read, parseCertificates)
	}
	s.list(crt, a.trusted)
	if a.trusted == nil || !s.checkAuthority(a) {
		return nil
	}
	return a
}

func (s *folderPass) checkAuthority(a *authority) bool {
	crt, key, first := a.name+".crt", a.name+".key", a.trusted[0]
	switch {
	case !first.IsCA || first.KeyUsage != 0 && first.KeyUsage&x509.KeyUsageCertSign == 0:
		s.fault(crt, "its first certificate, %q, may not sign others", first.Subject)
	case !first.NotAfter.After(s.now):
		s.fault(crt, "its first certificate expired on %s; have it signed anew with the same key and subject, and run `kac credentials renew`", first.NotAfter.Format(time.DateOnly))
	case !s.has(key) && a.name == "etcd-ca":
		s.warn(key, "missing; no machine needs it, but without it etcd gets no new certificate")
		return true
	case !s.has(key):
		s.fault(key, "missing; controllers sign their own certificates with it")
	default:
		if a.key = s.readKey(key); a.key != nil && !isKeyOf(a.key, first.PublicKey) {
			s.fault(key, "it is not the key of the first certificate in %s; the one that signs must come first", crt)
			return false
		}
		return a.key != nil
	}
	return false
}

func (s *folderPass) leaf(l leaf, issuer *authority) {
	if issuer == nil {
		return
	}
	crt := l.name + ".crt"
	if !s.has(crt) || s.rekey == issuer.name {
		if s.renew || s.mayCreate(crt) {
			s.issue(l, issuer)
		}
		return
	}
	chain, misfit := s.inspect(l, issuer)
	switch {
	case s.renew && (misfit != nil || chain != nil && !chain[0].NotAfter.After(s.deadline)):
		s.issue(l, issuer)
		return
	case misfit != nil:
		s.fault(crt, "%v; run `kac credentials renew`", misfit)
	}
	if chain != nil {
		s.list(crt, chain[:1])
	}
}

// inspect returns the leaf's certificates, and the reason if the cluster could not use them.
func (s *folderPass) inspect(l leaf, issuer *authority) ([]*x509.Certificate, error) {
	data, ok := s.read(l.name + ".crt")
	if !ok {
		return nil, nil
	}
	chain, err := parseCertificates(data)
	if err != nil {
		return nil, err
	}
	c := chain[0]
	if !s.has(l.name + ".key") {
		return chain, fmt.Errorf("its key, %s.key, is missing", l.name)
	}
	if key := s.readKey(l.name + ".key"); key == nil {
		return nil, nil
	} else if !isKeyOf(key, c.PublicKey) {
		return chain, fmt.Errorf("it is not for the key in %s.key", l.name)
	}
	if !c.NotAfter.After(s.now) {
		return chain, fmt.Errorf("it expired on %s", c.NotAfter.Format(time.DateOnly))
	}
	names := slices.Clone(l.template.DNSNames)
	for _, ip := range slices.Backward(l.template.IPAddresses) {
		names = slices.Insert(names, 0, ip.String())
	}
	for _, name := range names {
		if c.VerifyHostname(name) != nil {
			return chain, fmt.Errorf("it no longer fits the member: it is not for %s", name)
		}
	}
	for _, usage := range l.template.ExtKeyUsage {
		options := x509.VerifyOptions{Roots: pool(issuer.trusted), Intermediates: pool(chain[1:]), CurrentTime: s.now, KeyUsages: []x509.ExtKeyUsage{usage}}
		if _, err := c.Verify(options); errors.As(err, &x509.UnknownAuthorityError{}) {
			return chain, fmt.Errorf("no authority in %s.crt signed it", issuer.name)
		} else if err != nil {
			return chain, err
		}
	}
	return chain, nil
}

func pool(certificates []*x509.Certificate) *x509.CertPool {
	p := x509.NewCertPool()
	for _, c := range certificates {
		p.AddCert(c)
	}
	return p
}

func (s *folderPass) issue(l leaf, issuer *authority) {
	crt, parent := l.name+".crt", issuer.trusted[0]
	if issuer.key == nil {
		s.fault(crt, "it cannot be issued without %s.key", issuer.name)
		return
	}
	// Whoever had the old CA's key may have had this one too, and a certificate is public.
	if s.rekey == issuer.name {
		s.newKey(l.name+".key", newCertificateKey)
	}
	key := s.key(l.name+".key", newCertificateKey)
	if key == nil {
		return
	}
	l.template.KeyUsage = x509.KeyUsageDigitalSignature
	l.template.NotAfter = s.now.AddDate(0, 0, s.plan.Credentials.CertificateValidityDays)
	if s.plan.Credentials.EtcdLastsAsItsCA && issuer.name == "etcd-ca" {
		l.template.NotAfter = parent.NotAfter
	}
	if l.template.NotAfter.Truncate(time.Second).After(parent.NotAfter) {
		l.template.NotAfter = parent.NotAfter
		s.warn(crt, "it ends early, with %s.crt, on %s", issuer.name, parent.NotAfter.Format(time.DateOnly))
	}
	s.list(crt, s.sign(crt, &l.template, parent, key, issuer.key))
}

func (s *folderPass) sign(name string, template, parent *x509.Certificate, key, parentKey crypto.Signer) []*x509.Certificate {
	der := s.certify(name, template, parent, key.Public(), parentKey)
	if der == nil {
		return nil
	}
	s.add(name, encodePEM("CERTIFICATE", der))
	signed, err := x509.ParseCertificates(der)
	s.err = errors.Join(s.err, err)
	return signed
}

func (s *folderPass) certify(name string, template, parent *x509.Certificate, key crypto.PublicKey, parentKey crypto.Signer) []byte {
	template.NotBefore, template.BasicConstraintsValid = s.now.Add(-clockSkew), true
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key, parentKey)
	if err != nil {
		s.err = fmt.Errorf("cannot sign %s: %w", s.path(name), err)
	}
	return der
}

func (s *folderPass) list(name string, certificates []*x509.Certificate) {
	for _, c := range certificates {
		s.Certificates = append(s.Certificates, Certificate{File: name, Subject: c.Subject.String(), Authority: c.IsCA, Expires: c.NotAfter})
	}
}

func parseCertificates(data []byte) ([]*x509.Certificate, error) {
	return parseBlocks(data, "CERTIFICATE", x509.ParseCertificate)
}
