package keyring

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/kac-project/kac/internal/plan"
)

// Rotatable names the keys that can be rotated.
var Rotatable = []string{"ca", "etcd-ca", "front-proxy-ca", "sa", plan.EncryptionKey, plan.BootstrapToken}

// Rotate takes one step in the rotation of a key: Back, Recall, or if the step is empty the next one.
// If it finds that a killed run has left a change half made, it only completes that.
//
// Each key that the cluster has had stays in the folder under the number of its generation, as ca.0.key. The files that machines get are
// made from those. So no step loses a key, and any can be undone while it has not been deployed.
func Rotate(dir string, p *plan.Plan, now time.Time, what string, step Step) (Report, error) {
	if _, err := os.Stat(dir); err != nil {
		return Report{}, missingFolder(dir)
	}
	s := &folderPass{dir: dir, plan: p, now: now, recall: step == Recall}
	return s.update(func() {
		if s.run(); s.Faults != nil || s.Resumed {
			return
		}
		words := s.takeStep(s.history.of(what), step)
		if s.Faults == nil && s.err == nil {
			// A second pass issues what depends on the key, and checks the result.
			s.Certificates, s.Rotations, s.renew = nil, nil, true
			s.add(plan.HistoryFile, s.history.with(now, words...))
			s.run()
		}
		if s.Faults != nil {
			s.made = nil
		}
	})
}

// takeStep returns the words for the history.
func (s *folderPass) takeStep(from Rotation, step Step) []string {
	if step == "" {
		step = from.Next()
	}
	k, to := kindOf(from.What), from.after(step, s.now)
	switch {
	case to.Position < 0, step == Back && from.onlyRecalled():
		s.err = fmt.Errorf("no rotation of %s is under way in %s", k.name, s.dir)
	case step == Recall && (k.name != plan.EncryptionKey || from.Last == ""):
		s.err = fmt.Errorf("%s holds no retired encryption key to recall", s.dir)
	case step == Trust && k.name == plan.BootstrapToken && !s.plan.UsesCredential(plan.BootstrapToken):
		s.err = fmt.Errorf("no machine of %s uses the bootstrap token, so there is nothing to rotate", s.plan.Name)
	}
	if s.err != nil {
		return nil
	}
	s.store(k, from.Position.inUse())
	old := int(min(from.Position, to.Position)) / StepsOfRotation
	if step == Trust {
		s.newGeneration(k, old+1)
	}
	if s.Faults != nil {
		return nil
	}
	if step == Recall {
		s.warnOfLostGenerations(k, old)
	}
	for _, f := range s.arrange(k, to, old, to.Position != from.Position) {
		s.add(f.Name, f.Contents)
	}
	if from.Position.inUse() != to.Position.inUse() {
		s.rekey = k.name
	}
	unused := ""
	if k.name == "sa" {
		unused = keyID(s.publicKey(k.stored(old+(old+1-to.Position.inUse()), 0)))
	}
	return []string{k.name, strconv.Itoa(int(to.Position)), string(step), unused}
}

// store keeps the key in use under its generation's name. Another key of that name, as after a replacement by hand, is kept too.
func (s *folderPass) store(k kind, generation int) {
	for i, suffix := range k.suffixes {
		live, ok := s.inUse(k, suffix)
		if !ok {
			continue // etcd-ca.key may be kept elsewhere
		}
		name := k.stored(generation, i)
		if s.has(name) {
			stored, ok := s.read(name)
			if !ok || sameText(stored, live) {
				continue
			}
			s.add(name+"."+s.now.Format("20060102150405"), stored)
		}
		s.add(name, live)
	}
}

// checkRotations lists the keys that have been rotated, and checks that the machines' files are those of each one's last step.
func (s *folderPass) checkRotations() {
	sound := s.Faults == nil
	for _, what := range Rotatable {
		r := s.history.of(what)
		if r.Last == "" {
			continue
		}
		s.Rotations = append(s.Rotations, r)
		if !sound {
			continue
		}
		for _, f := range s.arrange(kindOf(what), r, int(r.Position)/StepsOfRotation, r.Position.Taken() > 0) {
			if !r.Recalled || !s.lacksOnlyKeys(f) {
				s.fault(f.Name, "it is missing, or not what the last step of rotating %s left; restore the folder from your backup", what)
			} else if !s.recall {
				s.fault(f.Name, "it lacks a key that has come into the folder since the recall; run `kac credentials rotate %s --recall` again", what)
			}
		}
		s.warnOfSurvivors(kindOf(what), r.Position)
	}
}

// sameText is blind to line ends.
func sameText(a, b []byte) bool {
	return slices.EqualFunc(bytes.Fields(a), bytes.Fields(b), bytes.Equal)
}
