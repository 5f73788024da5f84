// Package keyring makes, checks, renews and rotates a cluster's keys and certificates. It is the only
// part of kac that uses randomness, and it is handed the clock.
package keyring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/text"
)

// Report is what a pass over a credentials folder found and did.
type Report struct {
	Certificates []Certificate
	Written      []string // files
	// Faults would keep the cluster from working. Each starts with the file's path.
	Faults   []string
	Warnings []string
	// Rotations are of the keys that have ever been rotated.
	Rotations []Rotation
	// Resumed is true if the pass found a change that a killed run had begun.
	Resumed bool
}

// Certificate is one certificate of a file.
type Certificate struct {
	File, Subject string
	Authority     bool
	Expires       time.Time
}

// Status checks the folder against the plan, and writes nothing.
func Status(dir string, p *plan.Plan, now time.Time) (Report, error) {
	if _, err := os.Stat(dir); err != nil {
		return Report{}, missingFolder(dir)
	}
	pending, err := folder.Pending(dir)
	if err != nil {
		return Report{}, err
	}
	s := &folderPass{dir: dir, plan: p, now: now, made: pending}
	if s.Resumed = pending != nil; s.Resumed {
		s.warn(folder.JournalName, "a run was killed while it wrote; `kac credentials init` completes its change, which is shown here as made")
	}
	s.run()
	s.checkLogins()
	return s.Report, nil
}

// Init adds what the folder lacks, and overwrites nothing.
func Init(dir string, p *plan.Plan, now time.Time) (Report, error) {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return Report{}, fmt.Errorf("%s is the top of a git repository; keys need a folder of their own", dir)
	}
	return (&folderPass{dir: dir, plan: p, now: now, create: true}).complete("init")
}

// Renew reissues the certificates that expire by the deadline or no longer fit the plan. It keeps
// every key, so that a machine never fetches a certificate and a key that do not match.
func Renew(dir string, p *plan.Plan, now, deadline time.Time) (Report, error) {
	if _, err := os.Stat(dir); err != nil {
		return Report{}, missingFolder(dir)
	}
	return (&folderPass{dir: dir, plan: p, now: now, renew: true, deadline: deadline}).complete("renew")
}

func missingFolder(dir string) error {
	return fmt.Errorf("there is no folder %s; run `kac credentials init`, or name the folder with --dir", dir)
}

// folderPass is one pass over every credential. What it makes stays in memory until the pass is over.
type folderPass struct {
	Report
	dir           string
	plan          *plan.Plan
	now, deadline time.Time
	create, renew bool
	recall        bool   // the pass lists the accepted encryption keys anew
	rekey         string // the authority whose certificates all get new keys
	history       history
	witness       string // a file that shows that the folder has been whole, or empty
	made          []folder.Change
	err           error // it keeps the pass from writing
}

func (s *folderPass) run() {
	if s.plan.EKS != nil || !s.readHistory() {
		return
	}
	s.findWitness()
	cluster := s.ownAuthority("ca")
	s.ownAuthority("front-proxy-ca")
	etcd := s.ownAuthority("etcd-ca", "etcd-client.crt")
	for _, member := range s.plan.Etcd.Members {
		s.leaf(memberLeaf(member), etcd)
	}
	s.leaf(etcdClientLeaf, etcd)
	s.leaf(adminLeaf, cluster)
	s.serviceAccountKeys()
	// Outside a rotation a new token does no harm: the controllers take it up, and revoke the old one.
	if s.history.of(plan.BootstrapToken).Position.Taken() == 0 || !s.isLost(plan.BootstrapToken) {
		s.bootstrapToken(plan.BootstrapToken)
	}
	if !s.isLost(plan.EncryptionKey) {
		s.encryptionKey(plan.EncryptionKey)
	}
	s.checkRotations()
}

// findWitness looks for what kac makes and a user would not bring. A folder that has one may belong to a running cluster.
func (s *folderPass) findWitness() {
	for _, name := range []string{"admin.crt", "jwks.json", plan.HistoryFile} {
		if s.witness == "" && s.has(name) {
			s.witness = name
		}
	}
}

// isLost reports a missing key that a cluster cannot do without. A new one would hide the loss until it is too late.
func (s *folderPass) isLost(name string, issued ...string) bool {
	if s.has(name) {
		return false
	}
	for _, witness := range append(issued, s.witness) {
		if witness != "" && s.has(witness) {
			s.fault(name, "missing, though %s is there; restore it from your backup, or empty the folder to start a new cluster", witness)
			return true
		}
	}
	return false
}

// complete runs a pass that adds files, and notes it in the history if there were any.
func (s *folderPass) complete(verb string) (Report, error) {
	return s.update(func() {
		s.run()
		// A first run with faults leaves no witness, so that the next can make the rest.
		if s.witness == "" && s.Faults != nil {
			s.made = nil
		}
		if s.made != nil {
			s.add(plan.HistoryFile, s.history.with(s.now, verb))
		}
		s.checkLogins() // A login that is still to be written holds up no key.
	})
}

// update writes all that the work makes, or none of it.
func (s *folderPass) update(work func()) (Report, error) {
	root, err := folder.Lock(s.dir, 0o700)
	if err != nil {
		return Report{}, err
	}
	defer root.Unlock()
	resumed, err := root.Finish()
	if err != nil {
		return Report{}, err
	}
	s.Resumed = resumed != nil
	work()
	if s.err != nil {
		return Report{}, s.err
	}
	if err := s.ignoreInGit(root); err != nil {
		return Report{}, err
	}
	if err := root.Commit(s.made); err != nil {
		return Report{}, err
	}
	for _, change := range slices.Concat(resumed, s.made) {
		if change.Name != plan.HistoryFile {
			s.Written = append(s.Written, change.Name)
		}
	}
	return s.Report, nil
}

// ignoreInGit comes before any key, and so before the journal, which holds them.
func (s *folderPass) ignoreInGit(root *folder.Locked) error {
	const name = ".gitignore"
	if !s.has(name) {
		s.Written = append(s.Written, name)
		return root.Commit([]folder.Change{{Name: name, Contents: []byte("# Keys do not belong in git.\n*\n")}})
	}
	if rules, _ := limit.ReadFile(s.path(name)); !slices.Contains(strings.Fields(string(rules)), "*") {
		s.warn(name, "it has no line `*`, so git may not ignore the keys")
	}
	return nil
}

func (s *folderPass) path(name string) string { return filepath.Join(s.dir, name) }

// changed returns the index of the file among those that the pass has made, or -1. The pass sees them as if they were written.
func (s *folderPass) changed(name string) int {
	return slices.IndexFunc(s.made, func(c folder.Change) bool { return c.Name == name })
}

func (s *folderPass) has(name string) bool {
	if i := s.changed(name); i >= 0 {
		return !s.made[i].Remove
	}
	_, err := os.Lstat(s.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// names lists the folder's files in order.
func (s *folderPass) names() (names []string) {
	entries, _ := os.ReadDir(s.dir) // a folder that cannot be read shows as missing files
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, change := range s.made {
		names = append(names, change.Name)
	}
	return sorted.Set(names)
}

// mayCreate reports whether to make a file that is missing, and if not, says that it is.
func (s *folderPass) mayCreate(name string) bool {
	if !s.create {
		s.fault(name, "missing; run `kac credentials init`")
	}
	return s.create
}

func (s *folderPass) add(name string, contents []byte) {
	if i := s.changed(name); i >= 0 {
		s.made[i].Contents = contents
	} else {
		s.made = append(s.made, folder.Change{Name: name, Contents: contents})
	}
}

func (s *folderPass) fault(name, format string, args ...any) { s.note(&s.Faults, name, format, args) }
func (s *folderPass) warn(name, format string, args ...any)  { s.note(&s.Warnings, name, format, args) }

// note says each thing once, however often a file is read.
func (s *folderPass) note(list *[]string, name, format string, args []any) {
	if line := s.path(name) + ": " + fmt.Sprintf(format, args...); !slices.Contains(*list, line) {
		*list = append(*list, line)
	}
}

// read returns a file's contents. It refuses encodings that machines cannot read, because they get the file byte for byte.
func (s *folderPass) read(name string) ([]byte, bool) {
	if i := s.changed(name); i >= 0 {
		return s.made[i].Contents, true
	}
	data, err := limit.ReadFile(s.path(name))
	if err != nil {
		s.fault(name, "%v", errors.Unwrap(err))
		return nil, false
	}
	if decoded, err := text.Decode(data); err != nil || decoded != string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) {
		s.fault(name, "it is binary or UTF-16, starts with a byte order mark, or ends its lines with CR alone; save it as plain text (certificates and keys as PEM)")
		return nil, false
	}
	return data, true
}

func (s *folderPass) readSecret(name string) ([]byte, bool) {
	if info, err := os.Stat(s.path(name)); err == nil && info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
		s.warn(name, "others can read it; run chmod 600 on it")
	}
	return s.read(name)
}
