package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/kac-project/kac/emit/credentials"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sealed"
	"github.com/kac-project/kac/internal/text"
)

// sealFlags are those of `kac credentials seal` and `unseal`.
type sealFlags struct{ recipients, recipientFiles, identities []string }

func declareSealFlags(flags *pflag.FlagSet) *sealFlags {
	f := &sealFlags{}
	flags.StringArrayVar(&f.recipients, "recipient", nil, "for seal, an age or SSH public `KEY`; repeat it for more")
	flags.StringArrayVar(&f.recipientFiles, "recipients-file", nil, "for seal, a `FILE` with a public key on each line")
	flags.StringArrayVar(&f.identities, "identity", nil, "for unseal, a `FILE` with your age or SSH private key")
	return f
}

// folderAction is done to one cluster's credentials folder.
type folderAction func(dir string, p *plan.Plan) error

// action reads the keys that the flags name. It returns nil for the verbs that take none.
func (f *sealFlags) action(c console, verb string) (folderAction, error) {
	if named := len(f.recipients)+len(f.recipientFiles) > 0; named != (verb == "seal") {
		return nil, usageError("seal takes --recipient or --recipients-file, for everyone who may open the file, and no other verb does")
	}
	if named := len(f.identities) > 0; named != (verb == "unseal") {
		return nil, usageError("unseal takes --identity, the file with your private key, and no other verb does")
	}
	switch verb {
	case "seal":
		recipients, err := f.readRecipients()
		return func(dir string, p *plan.Plan) error { return seal(c, dir, p, recipients) }, err
	case "unseal":
		identities, err := f.readIdentities(c)
		return func(dir string, _ *plan.Plan) error { return unseal(c, dir, identities) }, err
	}
	return nil, nil
}

func (f *sealFlags) readRecipients() (all []sealed.Recipient, err error) {
	for n, line := range f.recipients {
		recipient, err := sealed.ParseRecipient(line)
		if err != nil {
			if _, notThere := os.Stat(line); notThere == nil {
				err = errors.New("it names a file; use --recipients-file")
			}
			return nil, usageError(fmt.Sprintf("--recipient number %d: %v", n+1, err))
		}
		all = append(all, recipient)
	}
	for _, file := range f.recipientFiles {
		recipients, err := sealed.ReadRecipients(file)
		if err != nil {
			return nil, err
		}
		all = append(all, recipients...)
	}
	return all, nil
}

func (f *sealFlags) readIdentities(c console) (all []sealed.Identity, err error) {
	for _, file := range f.identities {
		if strings.Contains(file, "AGE-SECRET-KEY-") || strings.Contains(file, "PRIVATE KEY-----") {
			return nil, usageError("--identity takes a file's name, not the key; to read it from standard input, give /dev/stdin")
		}
		identities, err := sealed.ReadIdentities(file, func() ([]byte, error) { return askPassphrase(c, file) })
		if err != nil {
			return nil, err
		}
		all = append(all, identities...)
	}
	return all, nil
}

func askPassphrase(c console, file string) ([]byte, error) {
	keyboard := int(os.Stdin.Fd())
	if !term.IsTerminal(keyboard) {
		return nil, fmt.Errorf("%s has a passphrase, and there is no terminal to ask on", file)
	}
	c.warn("Passphrase of %s: ", file)
	defer c.warn("\n")
	return term.ReadPassword(keyboard)
}

// seal takes only a sound folder, since unseal would pass its faults on to everyone.
func seal(c console, dir string, p *plan.Plan, recipients []sealed.Recipient) error {
	status, err := credentials.Status(dir, p, time.Now())
	if err != nil {
		return err
	}
	if len(status.Faults) > 0 {
		return fmt.Errorf("nothing was sealed, as the folder has faults:\n  %s", strings.Join(status.Faults, "\n  "))
	}
	result, err := sealed.Seal(dir, recipients)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		c.warn("warning: %s\n", warning)
	}
	if result.Written {
		c.say("Sealed %s in %s, for %s. It is safe to commit.\n", text.Count(result.Files, "file"), sealed.Path(dir), text.Count(result.Recipients, "recipient"))
	} else {
		c.say("%s is up to date.\n", sealed.Path(dir))
	}
	return nil
}

func unseal(c console, dir string, identities []sealed.Identity) error {
	if !isSealed(dir) {
		return fmt.Errorf("there is no %s; whoever has the folder makes it with `kac credentials seal`", sealed.Path(dir))
	}
	result, err := sealed.Unseal(dir, identities)
	if err != nil {
		return err
	}
	if len(result.Written) > 0 {
		c.say("Restored in %s: %s\n", dir, strings.Join(result.Written, " "))
	}
	if len(result.Removed) > 0 {
		c.say("Removed from %s, as %s no longer has them: %s\n", dir, sealed.Path(dir), strings.Join(result.Removed, " "))
	}
	if len(result.Newer) > 0 {
		c.warn("warning: these in %s are newer than the seal, and stay: %s. Seal again to share them, or delete one to get the sealed one\n", dir, strings.Join(result.Newer, " "))
	} else if len(result.Written)+len(result.Removed) == 0 {
		c.say("%s is up to date.\n", dir)
	}
	return nil
}

func isSealed(dir string) bool {
	_, err := os.Stat(sealed.Path(dir))
	return !errors.Is(err, fs.ErrNotExist)
}

// awaitsUnseal stops a colleague from making new keys in a fresh checkout, and from changing a folder that another has moved on from.
func awaitsUnseal(dir string, p *plan.Plan, writes bool) error {
	sign := filepath.Join(dir, "ca.key")
	if p.EKS != nil { // It has only logins.
		sign = dir
	}
	if _, err := os.Stat(sign); errors.Is(err, fs.ErrNotExist) && isSealed(dir) {
		return fmt.Errorf("the cluster's keys are in %s; run `kac credentials unseal`, or delete that file to start a new cluster", sealed.Path(dir))
	}
	if !writes {
		return nil
	}
	if advice, stale := sealed.Advice(dir); stale {
		return fmt.Errorf("nothing was changed, as %s first", advice)
	}
	return nil
}
