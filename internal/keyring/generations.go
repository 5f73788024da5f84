package keyring

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/plan"
)

// kind is a key that can be rotated. Its files are its name with each of the suffixes.
type kind struct {
	name     string
	suffixes []string
}

func kindOf(what string) kind {
	switch what {
	case "sa":
		return kind{what, []string{".key"}}
	case plan.EncryptionKey, plan.BootstrapToken:
		return kind{what, []string{""}}
	}
	return kind{what, []string{".crt", ".key"}}
}

func (k kind) isAuthority() bool { return k.suffixes[0] == ".crt" }
func (k kind) isSecret() bool    { return k.suffixes[0] == "" }

func (k kind) generation(n int) string { return fmt.Sprintf("%s.%d", k.name, n) }

// stored names one file of a generation.
func (k kind) stored(generation, suffix int) string {
	return k.generation(generation) + k.suffixes[suffix]
}

// inUse returns one file of the key that signs or encrypts. Of a CA's certificates, that is the first.
func (s *folderPass) inUse(k kind, suffix string) ([]byte, bool) {
	if !s.has(k.name + suffix) {
		return nil, false
	}
	if suffix == ".crt" {
		return encodePEM("CERTIFICATE", s.blocks(k.name + suffix)[0]), true
	}
	return s.read(k.name + suffix)
}

// newGeneration makes the next key, or checks the one that the user, or a rotation that was backed out, has left under its name.
func (s *folderPass) newGeneration(k kind, n int) {
	name := k.generation(n)
	for i, suffix := range k.suffixes {
		if left := k.stored(n, i); s.has(left) {
			s.warn(left, "it was there already, and is taken as the new key")
			if live, ok := s.inUse(k, suffix); ok && s.holds(left, live) {
				s.fault(left, "it is the key that is in use")
			}
			break
		}
	}
	s.create = true
	switch k.name {
	case "sa":
		s.key(name+".key", newSigningKey)
	case plan.EncryptionKey:
		s.encryptionKey(name)
	case plan.BootstrapToken:
		s.bootstrapToken(name)
	default:
		s.authority(name, fmt.Sprintf("%s-%d", commonNames[k.name], n))
	}
	s.create = false
}

// arrange returns the files that machines get, as far as they differ from what the rotation needs.
// open says that the generations old and old+1 matter. Between rotations they do not, and the user may have deleted them.
func (s *folderPass) arrange(k kind, r Rotation, old int, open bool) (changes []folder.Change) {
	want := func(name string, contents []byte) {
		if !s.holds(name, contents) {
			changes = append(changes, folder.Change{Name: name, Contents: contents})
		}
	}
	if open {
		inUse := r.Position.inUse()
		if !s.needs(k.stored(old, 0)) || !s.needs(k.stored(old+1, 0)) {
			return nil
		}
		// A CA's key may be kept elsewhere for as long as that CA goes on signing.
		last := len(k.suffixes) - 1
		if live := k.name + k.suffixes[last]; s.has(live) && s.needs(k.stored(inUse, last)) || s.has(k.stored(inUse, last)) {
			contents, _ := s.readSecret(k.stored(inUse, last))
			want(live, contents)
		}
		switch {
		case k.isAuthority():
			s.arrangeTrusted(k.name+".crt", "CERTIFICATE", r, old, want, func(n int) []byte { return s.firstCertificate(k.stored(n, 0)) })
		case k.name == "sa":
			s.arrangeTrusted("sa.pub", "PUBLIC KEY", r, old, want, func(n int) []byte { return s.publicKey(k.stored(n, 0)) })
		}
		if k.name == "ca" && s.Faults == nil {
			want(plan.BridgeFile, s.bridge(k, r.Position, old))
		}
	}
	if k.isSecret() {
		want(k.name+plan.AcceptedSuffix, s.acceptedSecrets(k, r, old))
	}
	return changes
}

// arrangeTrusted leaves alone what else the user trusts in that file.
func (s *folderPass) arrangeTrusted(name, blockType string, r Rotation, old int, want func(string, []byte), entry func(generation int) []byte) {
	trusted, at := s.blocks(name), r.Position
	for _, n := range []int{old, old + 1} {
		own := entry(n)
		i := slices.IndexFunc(trusted, func(der []byte) bool { return bytes.Equal(der, own) })
		switch {
		case own == nil:
			return
		case i < 0 && at.accepts(n):
			trusted, i = append(trusted, own), len(trusted)
		case !at.accepts(n):
			trusted = slices.DeleteFunc(trusted, func(der []byte) bool { return bytes.Equal(der, own) })
		}
		// The first step may only add to the file, wherever it has the key in use.
		if n == at.inUse() && r.Last != Trust {
			trusted = slices.Insert(slices.Delete(trusted, i, i+1), 0, own)
		}
	}
	want(name, encodePEM(blockType, trusted...))
}

var storedEncryptionKey = regexp.MustCompile(`^` + plan.EncryptionKey + `(\.[0-9]+){1,2}$`)

// acceptedSecrets lists the secret in use too, so that the list holds both before and after a switch.
func (s *folderPass) acceptedSecrets(k kind, r Rotation, old int) []byte {
	var names, lines []string
	if r.Position.Taken() > 0 {
		names = []string{k.stored(old, 0), k.stored(old+1, 0)}
	}
	if r.Recalled {
		names = append(names, slices.DeleteFunc(s.names(), func(name string) bool { return !storedEncryptionKey.MatchString(name) })...)
	}
	for _, name := range names {
		if line := s.secret(k, name); !slices.Contains(lines, line+"\n") {
			lines = append(lines, line+"\n")
		}
	}
	return []byte(strings.Join(lines, ""))
}

func (s *folderPass) secret(k kind, name string) string {
	if k.name == plan.EncryptionKey {
		return s.encryptionKey(name)
	}
	return s.bootstrapToken(name)
}

// mostBridges keeps the API server's handshake small. A program may run through that many rotations without a restart.
const mostBridges = 4

// bridge returns the chain, newest first, in which each CA is signed by the one before it. It proves the
// API server's certificate to whoever trusts only an earlier CA, and gives that CA no say in the cluster.
func (s *folderPass) bridge(k kind, at Position, old int) []byte {
	var chain [][]byte
	if s.has(plan.BridgeFile) {
		chain = s.blocks(plan.BridgeFile)
	}
	next := readParsed(s, k.stored(old+1, 0), s.read, parseCertificates)[0]
	has := false
	if len(chain) > 0 {
		first, err := x509.ParseCertificate(chain[0])
		has = err == nil && bytes.Equal(first.RawSubjectPublicKeyInfo, next.RawSubjectPublicKeyInfo)
	}
	switch {
	case has && !at.accepts(old+1):
		chain = chain[1:]
	case !has && at.accepts(old+1):
		chain = slices.Insert(chain[:min(len(chain), mostBridges-1)], 0, s.crossSign(next, k.generation(old)))
	}
	return encodePEM("CERTIFICATE", chain...)
}

func (s *folderPass) crossSign(next *x509.Certificate, signer string) []byte {
	parent, key := readParsed(s, signer+".crt", s.read, parseCertificates)[0], s.readKey(signer+".key")
	if key == nil {
		return nil
	}
	if parent.MaxPathLenZero {
		s.warn(signer+".crt", "it may sign no other CA, so restart every pod that calls the API between the first step and the second")
	}
	template := x509.Certificate{
		RawSubject: next.RawSubject, SubjectKeyId: next.SubjectKeyId, IsCA: true, KeyUsage: x509.KeyUsageCertSign,
		// Every handshake shows the bridge. If it led to clients too, a CA that was backed out could still sign them in.
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		// Go leaves this out if both CAs have one name, and the bridge then looks self-signed.
		AuthorityKeyId: parent.SubjectKeyId,
		NotAfter:       slices.MinFunc([]time.Time{parent.NotAfter, next.NotAfter}, time.Time.Compare),
	}
	return s.certify(plan.BridgeFile, &template, parent, next.PublicKey, key)
}

func (s *folderPass) firstCertificate(name string) []byte {
	if certificates := readParsed(s, name, s.read, parseCertificates); certificates != nil {
		return certificates[0].Raw
	}
	return nil
}

// needs reports whether a stored key is there.
func (s *folderPass) needs(name string) bool {
	if !s.has(name) {
		s.fault(name, "missing, and the rotation needs it; restore it from your backup")
	}
	return s.has(name)
}

func (s *folderPass) holds(name string, contents []byte) bool {
	if !s.has(name) {
		return false
	}
	data, _ := s.read(name)
	// Text around PEM blocks is no part of them.
	if blocks := decodePEM(contents); blocks != nil {
		return slices.EqualFunc(decodePEM(data), blocks, bytes.Equal)
	}
	return sameText(data, contents)
}

func (s *folderPass) blocks(name string) [][]byte {
	data, _ := s.read(name)
	return decodePEM(data)
}

func decodePEM(data []byte) (blocks [][]byte) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block.Bytes)
	}
	return blocks
}

func encodePEM(blockType string, blocks ...[]byte) (text []byte) {
	for _, der := range blocks {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der})...)
	}
	return text
}
