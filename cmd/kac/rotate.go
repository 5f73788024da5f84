package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/internal/keyring"
	"github.com/kac-project/kac/internal/plan"
)

// rotateFlags are those of `kac credentials rotate`.
type rotateFlags struct{ back, recall bool }

func declareRotateFlags(flags *pflag.FlagSet) *rotateFlags {
	f := &rotateFlags{}
	flags.BoolVar(&f.back, "back", false, "for rotate, undo the last step")
	flags.BoolVar(&f.recall, "recall", false, "for rotate encryption-key, accept the retired keys again, to restore an old snapshot")
	return f
}

// read tells the job what to rotate, and returns the arguments that are left.
func (f *rotateFlags) read(job *credentialsJob, args []string) ([]string, error) {
	switch {
	case job.verb != "rotate" && (f.back || f.recall):
		return nil, usageError("--back and --recall are for rotate")
	case job.verb != "rotate":
		return args, nil
	case len(args) == 0 || !slices.Contains(keyring.Rotatable, args[0]):
		return nil, usageError("say what to rotate before the input: " + strings.Join(keyring.Rotatable, ", "))
	case f.recall && (f.back || args[0] != plan.EncryptionKey):
		return nil, usageError("--recall is for encryption-key, and does not go with --back")
	case f.back:
		job.step = keyring.Back
	case f.recall:
		job.step = keyring.Recall
	}
	job.what = args[0]
	return args[1:], nil
}

// standing says where a rotation is.
func standing(r keyring.Rotation) string {
	state := []string{
		"no rotation is under way",
		"step 1 of 3, the new key is accepted and the old one is in use",
		"step 2 of 3, the new key is in use and the old one is accepted",
	}[r.Position.Taken()]
	switch {
	case r.Recalled:
		state += "; the folder's retired keys are accepted too"
	case r.Position.Taken() == 0 && r.Last == keyring.Retire:
		state = "step 3 of 3, the old key is retired"
	case r.Position.Taken() == 0:
		state = "the rotation is backed out"
	}
	return state
}

func isOpen(r keyring.Rotation) bool { return r.Next() != keyring.Trust }

func printRotations(c console, rotations []keyring.Rotation) {
	for _, r := range rotations {
		next := ""
		if isOpen(r) {
			next = fmt.Sprintf("; once that is deployed, run `kac credentials rotate %s`", r.What)
		}
		c.say("%s, since %s: %s%s\n", r.What, r.Since.Format(time.DateOnly), standing(r), next)
	}
}

// afterSwitch is what only the user can do before the old key is retired.
var afterSwitch = map[string]string{
	"ca":                "Give everyone a new kubeconfig from `kac kubeconfig`: the next step ends the old ones.",
	"sa":                "Replace the service account tokens that are kept outside the cluster: the next step ends them.",
	"etcd-ca":           "Give your own clients of etcd, if you have any, certificates of the new CA.",
	plan.BootstrapToken: "Give the new token to whatever joins machines without kac.",
}

func (j credentialsJob) printStep(c console, dir string, report keyring.Report) {
	if report.Resumed {
		c.say("Completed in %s what a killed run had begun, and took no further step.\n", dir)
		printRotations(c, report.Rotations)
		return
	}
	if len(report.Faults) > 0 {
		c.warn("error: no step was taken, as the folder has faults\n")
		return
	}
	r := report.Rotations[slices.IndexFunc(report.Rotations, func(r keyring.Rotation) bool { return r.What == j.what })]
	c.say("%s in %s: %s.\n", r.What, dir, standing(r))
	if r.Last == keyring.Back && r.Position.Taken() == keyring.StepsOfRotation-1 {
		c.warn("warning: this undoes a rotation's last step. If that has been deployed, deploy.sh refuses: rotate forward again\n")
	}
	next := []string{"Back the folder up."}
	if r.Last == keyring.Retire && r.What == plan.EncryptionKey {
		next[0] += " Keep its numbered encryption keys: earlier snapshots need them."
	}
	next = append(next, "Run the bundle's `deploy.sh credentials --wait`, which ends when every machine has taken this up.")
	switch {
	case r.Last == keyring.Recall:
		next[1] = "Run the bundle's `deploy.sh credentials`, and then restore the snapshot."
	case r.Last == keyring.Switch && afterSwitch[r.What] != "":
		next = append(next, afterSwitch[r.What])
	case r.Last == keyring.Back && r.What == "ca" && r.Position.Taken() == 1:
		next = append(next, "Replace the kubeconfigs that were made since the switch.")
	}
	if isOpen(r) {
		next = append(next, fmt.Sprintf("Run `kac credentials rotate %s` again.", r.What))
		if r.Position.Taken() > 0 {
			next[len(next)-1] += " With --back, it goes the other way."
		}
	}
	c.say("Next:\n")
	for n, line := range next {
		c.say("  %d. %s\n", n+1, line)
	}
}
