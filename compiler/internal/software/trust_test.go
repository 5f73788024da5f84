package software

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
)

// FuzzTrustedCAs wants each block either taken or reported, and what is taken to read back the same.
func FuzzTrustedCAs(f *testing.F) {
	key, authority := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), &x509.Certificate{SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(nil, authority, authority, key.Public(), key)
	if err != nil {
		f.Fatal(err)
	}
	block := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	f.Add("# a comment\n" + block + block)
	f.Add("\ufeff" + strings.ReplaceAll(block, "\n", "\r\n  "))
	f.Fuzz(func(t *testing.T, bundle string) {
		var faults diag.List
		cas := TrustedCAs(bundle, &faults)
		if len(cas) == 0 && !faults.HasErrors() && strings.Contains(bundle, "-----BEGIN") {
			t.Error("a block was passed over in silence")
		}
		if again := TrustedCAs(plan.CABundle(cas), &faults); !slices.Equal(cas, again) {
			t.Errorf("%v reads back as %v", cas, again)
		}
	})
}
