// Package supply gathers what the machines run: a Debian root, the programs that they download,
// and their container images. It alone uses the network, and only to fill its cache.
package supply

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// The versions that the lab runs. Its cluster asks for the same ones.
const (
	Kubernetes = "1.34.3"
	Etcd       = "3.6.17"
	Containerd = "2.3.7"
	Runc       = "1.4.1"
	CNIPlugins = "1.3.0"
	Helm       = "4.2.0"
	ignition   = "2.24.0"
	flannel    = "0.28.10"
	coreDNS    = "1.14.6"
)

// Supplies are folders in the cache.
type Supplies struct {
	Root       string // a Debian 12 root file system
	Conda      string // bin/ holds Kubernetes, runc, the CNI plugins and Helm
	Etcd       string // each of these holds its programs
	Containerd string
	Ignition   string
	Flannel    string
	CoreDNS    string
}

type cache struct{ dir string }

// Gather builds what the cache in dir lacks.
func Gather(dir string) (Supplies, error) {
	for _, tool := range []string{"apt-get", "dpkg-deb", "micromamba", "gcc", "unshare", "nsenter", "chroot"} {
		if _, err := exec.LookPath(tool); err != nil {
			return Supplies{}, fmt.Errorf("the lab needs %s on PATH", tool)
		}
	}
	c := cache{dir}
	var s Supplies
	var group errgroup.Group
	group.Go(func() (err error) { s.Root, err = c.root(); return err })
	group.Go(func() (err error) { s.Conda, err = c.conda(); return err })
	group.Go(func() (err error) { s.Ignition, err = c.ignition(); return err })
	group.Go(func() error {
		// In turn: each build keeps every core busy.
		var faults [4]error
		s.Etcd, faults[0] = c.build(etcdPrograms)
		s.Containerd, faults[1] = c.build(containerdPrograms)
		s.Flannel, faults[2] = c.build(flannelPrograms)
		s.CoreDNS, faults[3] = c.build(coreDNSPrograms)
		return errors.Join(faults[:]...)
	})
	err := group.Wait()
	return s, err
}

// entry returns the folder that fill makes from recipe. A changed recipe gets a new folder,
// and one that an interrupted run left half full is made again.
func (c cache) entry(name string, recipe any, fill func(dir string) error) (string, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%v", recipe))
	dir := filepath.Join(c.dir, fmt.Sprintf("%s-%x", name, digest[:4]))
	if _, err := os.Stat(dir + ".done"); err == nil {
		return dir, nil
	}

	start := time.Now()
	log.Printf("making %s", dir)
	const tries = 2 // a download can break off
	var err error
	for range tries {
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
			return "", err
		}
		if err = fill(dir); err == nil {
			log.Printf("made %s in %s", name, time.Since(start).Round(time.Second))
			return dir, os.WriteFile(dir+".done", nil, 0o644)
		}
	}
	return "", fmt.Errorf("making %s: %w", name, err)
}
