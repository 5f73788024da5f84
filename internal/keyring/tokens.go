package keyring

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/plainjson"
)

// The key that signs service account tokens is RSA, as every verifier of them takes RS256.
func newSigningKey() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 2048) }

func (s *folderPass) serviceAccountKeys() {
	const private, public = "sa.key", "sa.pub"
	if s.isLost(private, public) || !s.has(private) && !s.mayCreate(private) {
		return
	}
	key := s.key(private, newSigningKey)
	if key == nil {
		return
	}
	if !s.has(public) {
		// During a rotation the file holds more than sa.key can tell.
		if (s.history.of("sa").Position.Taken() == 0 || !s.isLost(public)) && s.mayCreate(public) {
			s.add(public, encodePEM("PUBLIC KEY", s.publicKey(private)))
			s.keySet([]any{key.Public()})
		}
		return
	}
	parse := func(data []byte) ([]any, error) { return parseBlocks(data, "PUBLIC KEY", x509.ParsePKIXPublicKey) }
	switch trusted := readParsed(s, public, s.read, parse); {
	case trusted == nil:
	case !slices.ContainsFunc(trusted, func(k any) bool { return isKeyOf(key, k) }):
		s.fault(public, "it does not hold the public half of %s", private)
	default:
		s.keySet(trusted)
	}
}

// publicKey returns the public half of the file's key in PKIX form, or nil after a fault.
func (s *folderPass) publicKey(name string) (der []byte) {
	if key := s.readKey(name); key != nil {
		der, _ = x509.MarshalPKIXPublicKey(key.Public()) // RSA and ECDSA keys always marshal
	}
	return der
}

// keyID names a key as the API server does in its tokens: by the SHA-256 of its PKIX form.
func keyID(der []byte) string {
	id := sha256.Sum256(der)
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// webKey is a JSON Web Key (RFC 7517).
type webKey struct {
	Algorithm string `json:"alg"`
	Curve     string `json:"crv,omitempty"`
	E         string `json:"e,omitempty"`
	ID        string `json:"kid"`
	Type      string `json:"kty"`
	N         string `json:"n,omitempty"`
	Use       string `json:"use"`
	X         string `json:"x,omitempty"`
	Y         string `json:"y,omitempty"`
}

type webKeySet struct {
	Keys []webKey `json:"keys"`
}

// keySet keeps jwks.json, which deploy.sh publishes, in step with sa.pub.
func (s *folderPass) keySet(keys []any) {
	const name = "jwks.json"
	var want, got webKeySet
	for _, key := range keys {
		web, err := webKeyOf(key)
		if err != nil {
			s.fault("sa.pub", "%v", err)
			return
		}
		want.Keys = append(want.Keys, web)
	}
	if s.has(name) {
		data, ok := s.read(name)
		if !ok || json.Unmarshal(data, &got) == nil && slices.Equal(got.Keys, want.Keys) {
			return
		}
		if !s.renew {
			s.fault(name, "it does not list the keys of sa.pub; run `kac credentials renew`")
			return
		}
	} else if !s.renew && !s.mayCreate(name) {
		return
	}
	text, err := plainjson.Indented(want)
	s.err = errors.Join(s.err, err)
	s.add(name, text)
}

func webKeyOf(key crypto.PublicKey) (webKey, error) {
	encode := base64.RawURLEncoding.EncodeToString
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return webKey{}, err
	}
	web := webKey{ID: keyID(der), Use: "sig"}
	switch key := key.(type) {
	case *rsa.PublicKey:
		web.Type, web.Algorithm = "RSA", "RS256"
		web.N, web.E = encode(key.N.Bytes()), encode(big.NewInt(int64(key.E)).Bytes())
		return web, nil
	case *ecdsa.PublicKey:
		web.Type, web.Curve = "EC", key.Params().Name
		web.Algorithm = map[string]string{"P-256": "ES256", "P-384": "ES384", "P-521": "ES512"}[web.Curve]
		if point, err := key.Bytes(); err == nil && web.Algorithm != "" {
			size := len(point) / 2 // a byte for the form, then x and y
			web.X, web.Y = encode(point[1:1+size]), encode(point[1+size:])
			return web, nil
		}
	}
	return web, errors.New("the API server takes only RSA keys, and ECDSA keys on P-256, P-384 or P-521")
}

func (s *folderPass) bootstrapToken(name string) string {
	return s.oneLineSecret(name, "6 and 16 lower-case letters or digits, joined by a dot",
		regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`).MatchString,
		func() string {
			random := strings.ToLower(rand.Text())
			return random[:6] + "." + random[6:22]
		})
}

func (s *folderPass) encryptionKey(name string) string {
	const size = 32
	return s.oneLineSecret(name, "the base64 of 32 bytes",
		func(line string) bool {
			key, err := base64.StdEncoding.DecodeString(line)
			return err == nil && len(key) == size
		},
		func() string {
			key := make([]byte, size)
			_, _ = rand.Read(key) // it never fails
			return base64.StdEncoding.EncodeToString(key)
		})
}

// oneLineSecret checks or makes a secret that is one line of text, and returns that line.
func (s *folderPass) oneLineSecret(name, form string, valid func(string) bool, generate func() string) string {
	if !s.has(name) {
		if !s.mayCreate(name) {
			return ""
		}
		s.add(name, []byte(generate()+"\n"))
	}
	data, ok := s.readSecret(name)
	line := strings.TrimSuffix(string(data), "\n")
	switch {
	case !ok:
	case bytes.ContainsRune(data, '\r'):
		s.fault(name, "it has a Windows line end, which machines would take for a part of it")
	case strings.Contains(line, "\n") || !valid(line):
		s.fault(name, "it must be one line: %s", form)
	}
	return line
}
