package sealed

import (
	"archive/tar"
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// The property test is seeded and short, unless the command line says otherwise.
func init() {
	must(0, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40"), flag.Set("rapid.nofailfile", "true")))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	teamKey = must(age.GenerateX25519Identity())
	team    = []Recipient{must(ParseRecipient(teamKey.Recipient().String()))}
)

// checkout is one person's credentials folder.
type checkout string

func newCheckout(t *testing.T, contents map[string]string) checkout {
	c := checkout(filepath.Join(t.TempDir(), "credentials"))
	for name, text := range contents {
		c.write(name, text)
	}
	return c
}

func write(name, text string) string {
	must(0, os.MkdirAll(filepath.Dir(name), 0o700))
	return must(name, os.WriteFile(name, []byte(text), 0o600))
}

func (c checkout) write(name, text string)    { write(filepath.Join(string(c), name), text) }
func (c checkout) remove(name string)         { _ = os.Remove(filepath.Join(string(c), name)) }
func (c checkout) sealed() string             { return string(must(os.ReadFile(Path(string(c))))) }
func (c checkout) pull(sealed string)         { write(Path(string(c)), sealed) }
func (c checkout) unseal() (Unsealing, error) { return Unseal(string(c), []Identity{teamKey}) }

func (c checkout) seal() string {
	must(Seal(string(c), team))
	return c.sealed()
}

func (c checkout) contents() map[string]string {
	contents := map[string]string{}
	entries, _ := os.ReadDir(string(c)) // a folder that is not there is empty
	for _, entry := range entries {
		if entry.Name() != recordName {
			contents[entry.Name()] = string(must(os.ReadFile(filepath.Join(string(c), entry.Name()))))
		}
	}
	return contents
}

// colleagues are two people whose folders are the same.
func colleagues(t *testing.T) (checkout, checkout) {
	first, second := newCheckout(t, map[string]string{"ca.key": "one", "token": "one", "empty": ""}), newCheckout(t, nil)
	second.pull(first.seal())
	must(second.unseal())
	return first, second
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func (c checkout) expectRefusal(t *testing.T, want string) {
	t.Helper()
	before := c.contents()
	_, err := c.unseal()
	expectError(t, err, want)
	if diff := cmp.Diff(before, c.contents()); diff != "" {
		t.Error("a refusal changed the folder:", diff)
	}
}

func TestUnsealFollowsTheSeals(t *testing.T) {
	first, second := colleagues(t)
	first.write("token", "two")
	first.seal()
	first.write("new", "three")
	first.remove("empty")
	second.pull(first.seal())
	if diff := cmp.Diff(Unsealing{Written: []string{"new", "token"}, Removed: []string{"empty"}}, must(second.unseal())); diff != "" {
		t.Error(diff)
	}
	if advice, stale := Advice(string(second)); !maps.Equal(first.contents(), second.contents()) || advice != "" || stale {
		t.Errorf("%v, advice %q", second.contents(), advice)
	}
	if mode := must(os.Stat(string(second) + "/token")).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", mode)
	}
}

func TestUnsealKeepsAKeyThatTheSealerHasLost(t *testing.T) {
	first, second := colleagues(t)
	first.write("etcd-ca.key", "key")
	second.pull(first.seal())
	must(second.unseal())
	first.remove("etcd-ca.key")
	second.pull(first.seal())
	if diff := cmp.Diff(Unsealing{Newer: []string{"etcd-ca.key"}}, must(second.unseal())); diff != "" || second.contents()["etcd-ca.key"] != "key" {
		t.Errorf("the folder has %v:\n%s", second.contents(), diff)
	}
}

func TestUnsealKeepsWhatIsNewer(t *testing.T) {
	first, second := colleagues(t)
	old := first.sealed()
	second.write("token", "newer")
	second.remove("ca.key")
	if diff := cmp.Diff(Unsealing{Written: []string{"ca.key"}, Newer: []string{"token"}}, must(second.unseal())); diff != "" || second.contents()["token"] != "newer" {
		t.Error(diff, second.contents())
	}

	first.write("ca.key", "two")
	second.pull(first.seal())
	second.expectRefusal(t, "no seal holds the folder's, so nothing was changed: token")

	first.pull(old)
	first.expectRefusal(t, "older than the folder")

	second.pull(old)
	first.pull(second.seal())
	first.expectRefusal(t, "sealed apart")

	unrelated := newCheckout(t, map[string]string{"ca.key": "another cluster's"})
	unrelated.pull(old)
	unrelated.expectRefusal(t, "nothing was changed: ca.key")
}

// Anyone can seal for a public key.
func TestAStrangersSealReplacesNothing(t *testing.T) {
	victim, _ := colleagues(t)
	victim.pull(newCheckout(t, map[string]string{"ca.key": "forged"}).seal())
	victim.expectRefusal(t, "sealed apart")
	victim.pull(must(encrypt("credentials", files{"ca.key": []byte("forged")}, team)))
	victim.expectRefusal(t, "sealed apart")
}

func TestAKilledUnsealIsFinished(t *testing.T) {
	first, second := colleagues(t)
	first.write("ca.key", "two")
	first.write("token", "two")
	second.pull(first.seal())
	second.write("ca.key", "two")
	second.write(".kac-new", "tw")
	must(second.unseal())
	if diff := cmp.Diff(first.contents(), second.contents()); diff != "" {
		t.Error(diff)
	}
}

func TestSealReplacesNoNewerFile(t *testing.T) {
	first, second := colleagues(t)
	first.write("token", "two")
	if advice, stale := Advice(string(first)); stale || !strings.Contains(advice, "`kac credentials seal`") {
		t.Errorf("advice %q", advice)
	}
	second.pull(first.seal())
	if advice, stale := Advice(string(second)); !stale || !strings.Contains(advice, "`kac credentials unseal`") {
		t.Errorf("advice %q", advice)
	}
	_, err := Seal(string(second), team)
	expectError(t, err, "may hold newer keys")
	if second.sealed() != first.sealed() {
		t.Error("the sealed file changed")
	}
}

func TestSealWritesOnlyChanges(t *testing.T) {
	first, _ := colleagues(t)
	if before := first.sealed(); first.seal() != before {
		t.Error("an unchanged folder was sealed anew")
	}
	other := must(ParseRecipient(must(age.GenerateX25519Identity()).Recipient().String()))
	if result := must(Seal(string(first), []Recipient{team[0], other, other})); !result.Written || result.Recipients != 2 || result.Warnings != nil {
		t.Errorf("%+v", result)
	}
	first.remove("token")
	write(string(first)+"/folder/file", "")
	warnings := strings.Join(must(Seal(string(first), team)).Warnings, "\n")
	for _, want := range []string{"no longer sealed for " + other.name, "folders: token", `folder" is not sealed`} {
		if !strings.Contains(warnings, want) {
			t.Errorf("%q lacks %q", warnings, want)
		}
	}
}

// Whatever two people do, and whichever sealed file they pull, unseal drops only what a seal still holds.
func TestUnsealLosesNothing(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		first, second := colleagues(t)
		seals, everSealed := []string{first.sealed()}, map[string]bool{"one": true}
		for range 8 {
			c := rapid.SampledFrom([]checkout{first, second}).Draw(r, "who")
			before := c.contents()
			switch name := rapid.SampledFrom([]string{"ca.key", "token", "new"}).Draw(r, "file"); rapid.IntRange(0, 3).Draw(r, "what") {
			case 0:
				c.write(name, rand.Text())
			case 1:
				c.remove(name)
			case 2:
				if _, err := Seal(string(c), team); err == nil {
					seals = append(seals, c.sealed())
					for _, text := range before {
						everSealed[text] = true
					}
				}
			default:
				c.pull(seals[rapid.IntRange(0, len(seals)-1).Draw(r, "seal")])
				_, err := c.unseal()
				for name, text := range before {
					if after := c.contents()[name]; after != text && (err != nil || !everSealed[text]) {
						r.Fatalf("%s went from %q to %q, with the error %v", name, text, after, err)
					}
				}
			}
		}
	})
}

// savedAs are the ways in which editors and git change a text file.
var savedAs = map[string]func(string) string{
	"as it is": func(s string) string { return s },
	"CR":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"BOM":      func(s string) string { return "\ufeff" + s },
	"blanks":   func(s string) string { return "\n" + s + "\n\n" },
	"no end":   strings.TrimSpace,
	"pasted":   func(s string) string { return strings.ReplaceAll(s, "\n", " \n  ") },
	"UTF-16": func(s string) string {
		return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
	},
}

func TestKindsOfKeysAsPeopleSaveThem(t *testing.T) {
	sshKey := func(key any, passphrase string) [2]string {
		block := must(ssh.MarshalPrivateKey(key, ""))
		if passphrase != "" {
			block = must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))
		}
		return [2]string{string(ssh.MarshalAuthorizedKey(must(ssh.NewSignerFromKey(key)).PublicKey())), string(pem.EncodeToMemory(block))}
	}
	edwards, hybrid := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), must(age.GenerateHybridIdentity())
	for kind, pair := range map[string][2]string{
		"age":          {teamKey.Recipient().String(), "# created: today\n" + teamKey.String() + " \n"},
		"post-quantum": {hybrid.Recipient().String(), hybrid.String()},
		"ed25519":      sshKey(edwards, ""),
		"rsa":          sshKey(must(rsa.GenerateKey(rand.Reader, 2048)), ""),
		"passphrase":   sshKey(edwards, "open"),
	} {
		for way, save := range savedAs {
			if kind == "passphrase" && way != "CRLF" {
				continue // it is slow on purpose
			}
			t.Run(kind+" "+way, func(t *testing.T) {
				first, second := newCheckout(t, map[string]string{"ca.key": "a\r\nkey"}), newCheckout(t, nil)
				recipients := must(ReadRecipients(write(t.TempDir()+"/team", save("# the team\n\n"+pair[0]+"\n"))))
				must(Seal(string(first), recipients))
				second.pull(save(first.sealed()))
				must(Unseal(string(second), must(ReadIdentities(write(t.TempDir()+"/key", save(pair[1])), func() ([]byte, error) { return []byte("open"), nil }))))
				if !maps.Equal(first.contents(), second.contents()) {
					t.Errorf("%q", second.contents())
				}
				first.pull(second.sealed())
				if must(Seal(string(first), recipients)).Written {
					t.Error("it counts as another sealed file")
				}
			})
		}
	}
}

func TestBadKeys(t *testing.T) {
	public := teamKey.Recipient().String()
	for line, want := range map[string]string{
		teamKey.String():       "it is a private key",
		public[:40]:            "cut short",
		public + "\n" + public: "several lines",
		"hunter2":              "no public key",
	} {
		_, err := ParseRecipient(line)
		if expectError(t, err, want); strings.Contains(err.Error(), line) {
			t.Errorf("the error repeats the key: %v", err)
		}
	}
	_, err := ReadRecipients(write(t.TempDir()+"/team", public+"\n\nssh-ed25519 AAAA\n"))
	expectError(t, err, "team:3: it is no public key")
	_, err = ReadRecipients(write(t.TempDir()+"/team", "# nobody\n"))
	expectError(t, err, "holds no public key")
	_, err = ReadIdentities(write(t.TempDir()+"/key", public), nil)
	expectError(t, err, "not a private key")
}

func TestADamagedFileChangesNothing(t *testing.T) {
	first, second := colleagues(t)
	first.write("token", strings.Repeat("two", 50_000)) // several of age's chunks
	whole := first.seal()
	lines := strings.SplitAfter(whole, "\n")
	lines[len(lines)-5] = lines[len(lines)-6]
	stranger := []Recipient{must(ParseRecipient(must(age.GenerateX25519Identity()).Recipient().String()))}
	for damaged, want := range map[string]string{
		"":                      "cannot open it",
		whole[:len(whole)-100]:  "cannot open it",
		strings.Join(lines, ""): "cannot open it",
		"<<<<<<< HEAD\n" + whole + "=======\n" + whole + ">>>>>>> main\n": "conflict markers",
		"age-encryption.org/v1\n\x00":                                     "binary form",
		strings.Repeat("a", largestText+1):                                "larger than 16 MiB",
		must(encrypt("credentials", files{"a": nil}, stranger)):           "not sealed for this identity",
	} {
		second.pull(damaged)
		second.expectRefusal(t, want)
		fresh := newCheckout(t, nil)
		fresh.pull(damaged)
		fresh.expectRefusal(t, want)
		if _, err := os.Stat(string(fresh)); err == nil {
			t.Error("a folder was made")
		}
	}
}

func tarOf(headers ...tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		must(0, archive.WriteHeader(&header))
		must(archive.Write(make([]byte, header.Size)))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func TestOnlyPlainFilesAreTaken(t *testing.T) {
	for _, headers := range [][]tar.Header{
		{{Name: "../ca.key"}}, {{Name: "/ca.key"}}, {{Name: "a/b/ca.key"}}, {{Name: `..\ca.key`}}, {{Name: "a/\x1b[2J"}}, {{Name: "a/.."}},
		{{Name: "ca.key", Typeflag: tar.TypeSymlink, Linkname: "elsewhere"}},
		{{Name: "a/ca.key"}, {Name: "b/ca.key"}},
	} {
		_, err := untar(tarOf(headers...))
		expectError(t, err, "only plain files")
	}
	_, err := untar(tarOf(tar.Header{Name: "a", Size: largestFiles}, tar.Header{Name: "b", Size: 1}))
	expectError(t, err, "at most 1000 files and 4 MiB")
	_, err = untar([]byte("a letter"))
	expectError(t, err, "holds no tar")
}

func FuzzUntar(f *testing.F) {
	f.Add(tarOf(tar.Header{Name: "credentials/", Typeflag: tar.TypeDir}, tar.Header{Name: "credentials/ca.key", Size: 3}))
	f.Fuzz(func(t *testing.T, plain []byte) {
		contents, _ := untar(plain)
		for name := range contents {
			if filepath.Dir(filepath.Join("folder", name)) != "folder" {
				t.Errorf("%q leaves the folder", name)
			}
		}
	})
}

func TestAFolderTooLargeToSealNamesItsFiles(t *testing.T) {
	c := newCheckout(t, map[string]string{"a.tar": strings.Repeat("a", 3<<20), "b.tar": strings.Repeat("b", 2<<20)})
	_, err := Seal(string(c), team)
	expectError(t, err, "the folder holds a.tar (3072 KiB), b.tar (2048 KiB)")
}

// FuzzKeyFiles gives each reader of the files that people pass around the others' files too.
func FuzzKeyFiles(f *testing.F) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	f.Add("# the team\r\n" + teamKey.Recipient().String() + "\r\n" + string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(public)))))
	f.Add("\ufeff" + teamKey.String())
	f.Add(string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, "")))))
	f.Add(must(encrypt("credentials", files{"ca.key": []byte("key"), recordName: record{History: []string{"a"}}.text()}, team)))
	f.Fuzz(func(t *testing.T, text string) {
		c := newCheckout(t, nil)
		c.pull(text)
		recipients, notRecipients := ReadRecipients(Path(string(c)))
		identities, notIdentities := ReadIdentities(Path(string(c)), nil)
		if (len(recipients) == 0) != (notRecipients != nil) || (len(identities) == 0) != (notIdentities != nil) {
			t.Errorf("a file has neither keys nor a fault: %v, %v", notRecipients, notIdentities)
		}
		_, notSealed := c.unseal()
		if notSealed != nil && len(c.contents()) > 0 {
			t.Errorf("files were written, and yet: %v", notSealed)
		}
		if err := errors.Join(notRecipients, notIdentities, notSealed); err != nil && strings.Contains(err.Error(), teamKey.String()) {
			t.Errorf("a message shows the private key: %v", err)
		}
	})
}
