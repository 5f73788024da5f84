package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/kac-project/kac/emit/kubeconfig"
	"github.com/kac-project/kac/internal/folder"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/person"
	"github.com/kac-project/kac/internal/plan"
)

var kubeconfigCommand = command{
	name:      "kubeconfig",
	arguments: "INPUT... [--outputs FILE]",
	summary:   "Print a self-contained kubeconfig",
	details: `
It holds the admin's key, so keep it secret. With --user it holds a new, short-lived
certificate for one person instead. With --outputs, the names that AWS chose come from
the file that deploy.sh saves beside the bundle. A fleet's clusters are contexts of
one kubeconfig.

  kac kubeconfig cluster.cue --outputs dev-outputs.json > kubeconfig
  kac kubeconfig cluster.cue --user dev@example.com --group developers --ttl 8h > kubeconfig
  kac kubeconfig cluster.cue --oidc > for-everyone.kubeconfig`,
	setup: func(flags *pflag.FlagSet) action {
		dir := credentialsFlag(flags)
		oidc := flags.Bool("oidc", false, "log in through kubernetes.oidc only, which needs no file but ca.crt")
		var someone person.Person
		flags.StringVar(&someone.Name, "user", "", "issue a certificate for the person `NAME`, and leave the admin's key out")
		flags.StringArrayVar(&someone.Groups, "group", nil, "put that person in `GROUP`; repeat it for more")
		flags.DurationVar(&someone.Lifetime, "ttl", 8*time.Hour, "the `TIME` that this certificate lasts, as 30m or 12h; at most 168h")
		in := inputFlags(flags)
		return func(c console, args []string) error {
			if err := checkPersonFlags(flags, someone, *oidc); err != nil {
				return err
			}
			plans, err := in.plans(c, args)
			if err != nil {
				return err
			}
			deployments := map[*plan.Plan]kubeconfig.Deployment{}
			for _, p := range plans {
				d := kubeconfig.Deployment{Credential: credentialReader(dir(p), *oidc), Stacks: in.stacks, OIDCOnly: *oidc, User: someone.Name}
				if someone.Name != "" {
					if d.Credential, err = inPlaceOfAdmin(c, someone, p, d.Credential); err != nil {
						return err
					}
				}
				deployments[p] = d
			}
			text, placeholders, err := kubeconfig.Complete(plans, func(p *plan.Plan) kubeconfig.Deployment { return deployments[p] })
			if err != nil {
				return err
			}
			if placeholders {
				c.warn("warning: a server is a .invalid placeholder, as AWS will name it; add --outputs with the file that deploy.sh saves\n")
			}
			c.say("%s", text)
			return nil
		}
	},
}

// checkPersonFlags makes sure that a slip, such as an empty variable, never hands out the admin's key.
func checkPersonFlags(flags *pflag.FlagSet, someone person.Person, oidc bool) error {
	switch {
	case !flags.Changed("user") && (flags.Changed("group") || flags.Changed("ttl")):
		return usageError("--group and --ttl go with --user")
	case !flags.Changed("user"):
		return nil
	case oidc:
		return usageError("--oidc logs in with no certificate, so it takes no --user")
	}
	if err := someone.Check(); err != nil {
		return usageError(err.Error())
	}
	return nil
}

type readCredential = func(name string) ([]byte, error)

// inPlaceOfAdmin issues the person's certificate, which is never written to the folder.
func inPlaceOfAdmin(c console, someone person.Person, p *plan.Plan, read readCredential) (readCredential, error) {
	name := cmp.Or(p.FleetKey, p.Name)
	if p.EKS != nil {
		return nil, fmt.Errorf("%s is an EKS cluster, where people sign in through IAM; leave --user out, or pick the other clusters with --cluster", name)
	}
	ca, err := read("ca.crt")
	key, keyErr := read("ca.key")
	if err := cmp.Or(err, keyErr); err != nil {
		return nil, err
	}
	issued, err := someone.Issue(ca, key, time.Now().UTC())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	c.warn("The certificate of %s for %s ends at %s.\n", someone.Name, name, issued.Expires.Format(time.RFC3339))
	files := map[string][]byte{"ca.crt": ca, "admin.crt": issued.Certificate, "admin.key": issued.Key}
	return func(name string) ([]byte, error) { return files[name], nil }, nil
}

func credentialReader(dir string, publicOnly bool) readCredential {
	return func(name string) ([]byte, error) {
		if _, err := os.Stat(filepath.Join(dir, folder.JournalName)); err == nil {
			return nil, fmt.Errorf("kac was killed while it changed %s; `kac credentials init` completes that", dir)
		}
		path := filepath.Join(dir, name)
		contents, err := limit.ReadFile(path)
		switch {
		case !errors.Is(err, fs.ErrNotExist):
			return contents, err
		case publicOnly:
			return nil, fmt.Errorf("%s is missing; it is no secret, so ask whoever has the keys for a copy, or name its folder with --dir", path)
		case isSealed(dir):
			return nil, fmt.Errorf("%s is missing; run `kac credentials unseal`", path)
		}
		return nil, fmt.Errorf("%s is missing; run `kac credentials init`, or name the folder with --dir", path)
	}
}
