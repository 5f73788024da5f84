package software

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
)

// conversions are for the other forms in which authorities hand out their certificates.
var conversions = map[string]string{
	"PKCS7":               "openssl pkcs7 -print_certs -in FILE converts it",
	"TRUSTED CERTIFICATE": "openssl x509 -in FILE converts it",
}

// TrustedCAs reads the certificates. Text between them, such as a bundle's comments, is left out.
func TrustedCAs(bundle string, report *diag.List) (cas []plan.TrustedCA) {
	const begin = "-----BEGIN"
	at, blocks := diag.At("trustedCAs"), strings.Split(bundle, begin)[1:]
	if strings.Count(bundle, "-----END") > len(blocks) {
		report.Errorf(at, "a block has lost its first line, %s CERTIFICATE-----", begin)
	}
	// Each is decoded alone, since a decoder passes over a damaged block in silence.
	for i, text := range blocks {
		block, _ := pem.Decode([]byte(begin + unindented(text)))
		if block == nil {
			report.Errorf(at, "block %d is damaged or cut short", i+1)
			continue
		}
		if block.Type != "CERTIFICATE" {
			report.Errorf(at, "block %d is of the kind %s, and only certificates belong here", i+1, block.Type).Hint = conversions[block.Type]
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			report.Errorf(at, "certificate %d cannot be read: %v", i+1, err)
			continue
		}
		ca := plan.TrustedCA{
			PEM:     string(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})),
			Subject: certificate.Subject.String(), SHA256: fmt.Sprintf("%x", sha256.Sum256(block.Bytes)),
		}
		if !certificate.IsCA && certificate.Subject.String() != certificate.Issuer.String() {
			report.Warnf(at, "%q is a server's certificate, which curl does not take for an authority", ca.Subject).WithHint("give that of its issuer, %q", certificate.Issuer.String())
		}
		cas = append(cas, ca)
	}
	// Their order means nothing, and so must replace no machine.
	slices.SortFunc(cas, func(a, b plan.TrustedCA) int { return strings.Compare(a.SHA256, b.SHA256) })
	return slices.Compact(cas)
}

func unindented(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(strings.TrimSpace(line) + "\n")
	}
	return " " + lines.String()
}

// WriteAnchors puts each certificate where the OS's tool looks for it. Debian's takes only one from a file.
func (c Contents) WriteAnchors(cas []plan.TrustedCA, store distro.TrustStore) {
	for _, ca := range cas {
		c.Write(store.Folder+"/kac-"+ca.SHA256[:16]+store.Suffix, ca.PEM)
	}
}
