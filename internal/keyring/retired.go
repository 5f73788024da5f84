package keyring

import (
	"bytes"
	"crypto/x509"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/plan"
)

// warnOfSurvivors finds the CAs that have left the file of trusted ones while their signer has not. A client can show such a CA
// as an intermediate, so nothing that it has signed, or will sign, is refused.
func (s *folderPass) warnOfSurvivors(k kind, at Position) {
	if !k.isAuthority() {
		return
	}
	trusted := readParsed(s, k.name+".crt", s.read, parseCertificates)
	for n := range at.inUse() + 2 {
		// Numbered files that are not in use may be gone or damaged.
		data, _ := limit.ReadFile(s.path(k.stored(n, 0)))
		gone, err := parseCertificates(data)
		if err != nil || at.accepts(n) {
			continue
		}
		if i := slices.IndexFunc(trusted, func(c *x509.Certificate) bool { return gone[0].CheckSignatureFrom(c) == nil }); i >= 0 {
			s.warn(k.name+".crt", "it still trusts %q, which has signed %s, so that CA's key and certificates go on working; to end them, take it and any CA above it out of this file",
				trusted[i].Subject, k.stored(n, 0))
		}
	}
}

// warnOfLostGenerations names the retired keys that a recall cannot bring back.
func (s *folderPass) warnOfLostGenerations(k kind, retired int) {
	for n := range retired {
		if name := k.stored(n, 0); !s.has(name) {
			s.warn(name, "missing, so a snapshot from its time cannot be read; if you need it, restore it from your backup and recall again")
		}
	}
}

// lacksOnlyKeys reports whether the change is to the list of accepted encryption keys, and takes none from it.
func (s *folderPass) lacksOnlyKeys(change folder.Change) bool {
	if change.Name != plan.EncryptionKey+plan.AcceptedSuffix || !s.has(change.Name) {
		return false
	}
	listed, _ := s.read(change.Name)
	wanted := strings.Fields(string(change.Contents))
	return !slices.ContainsFunc(bytes.Fields(listed), func(key []byte) bool { return !slices.Contains(wanted, string(key)) })
}
