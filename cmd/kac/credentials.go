package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/kac-project/kac/emit/credentials"
	"github.com/kac-project/kac/internal/keyring"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sealed"
	"github.com/kac-project/kac/internal/text"
)

const (
	day          = 24 * time.Hour
	longestDays  = 100_000
	statusWindow = 30 * day
)

var credentialsVerbs = []string{"init", "status", "renew", "rotate", "seal", "unseal"}

var credentialsCommand = command{
	name:      "credentials",
	arguments: "init|status|renew|rotate|seal|unseal INPUT... [--dir DIR]",
	summary:   "Make, check, renew, rotate or share a cluster's keys and certificates",
	details: `
  init    adds what the folder lacks and overwrites nothing. It uses a CA that is there.
  status  lists when each certificate expires. It exits 1 if one does so within the
          window (30 days unless given), is missing or no longer fits the cluster.
  renew   reissues the etcd and admin certificates: all, or those within the window.
          Every key and CA stays. deploy.sh then takes them to the machines.
  rotate  takes the next of three steps to replace a key, and says what to run next. Name
          ca, etcd-ca, front-proxy-ca, sa, encryption-key or bootstrap-token before INPUT.
  seal    encrypts the folder as credentials.age beside it, which is safe to commit.
  unseal  restores the folder from that file, and overwrites nothing newer.

  kac credentials init cluster.cue
  kac credentials status cluster.cue --within 60d
  kac credentials rotate ca cluster.cue
  kac credentials seal cluster.cue --recipients-file team.keys
  kac credentials unseal cluster.cue --identity ~/.ssh/id_ed25519`,
	words: credentialsVerbs,
	setup: func(flags *pflag.FlagSet) action {
		dir := credentialsFlag(flags)
		within := flags.String("within", "", "for status and renew, the `WINDOW`: days, as 30d, or hours, as 12h")
		sealing, rotating := declareSealFlags(flags), declareRotateFlags(flags)
		in := inputFlags(flags)
		return func(c console, args []string) error {
			if len(args) == 0 || !slices.Contains(credentialsVerbs, args[0]) {
				return usageError("say init, status, renew, rotate, seal or unseal first")
			}
			job := credentialsJob{verb: args[0], dir: dir, now: time.Now().UTC()}
			if err := job.setWindow(*within); err != nil {
				return err
			}
			share, err := sealing.action(c, job.verb)
			if err != nil {
				return err
			}
			inputs, err := rotating.read(&job, args[1:])
			if err != nil {
				return err
			}
			plans, err := in.plans(c, inputs)
			if err != nil {
				return err
			}
			if err := job.checkOwnFolders(plans); err != nil {
				return err
			}
			if share != nil {
				return job.inTurn(c, plans, share)
			}
			return job.run(c, plans)
		}
	},
}

// credentialsFlag declares --dir, and returns what finds a cluster's folder once the flags are parsed.
func credentialsFlag(flags *pflag.FlagSet) func(*plan.Plan) string {
	given := flags.String("dir", "", "keep the keys in `DIR`, and a fleet's in DIR/<name> (default: credentials, or credentials.path as seen from out/)")
	return func(p *plan.Plan) string {
		if *given != "" {
			return filepath.Join(*given, p.FleetKey)
		}
		return credentialsFrom(filepath.Join(defaultOut, p.FleetKey), p.Credentials.Path)
	}
}

type credentialsJob struct {
	verb   string
	dir    func(*plan.Plan) string
	now    time.Time
	window time.Duration
	// what and step are for rotate. No step means the next.
	what string
	step keyring.Step
}

func (j *credentialsJob) setWindow(within string) error {
	switch {
	case within == "" && j.verb == "renew":
		j.window = longestDays * day
	case within == "":
		j.window = statusWindow
	case j.verb != "status" && j.verb != "renew":
		return usageError("--within is for status and renew")
	default:
		if days, err := strconv.Atoi(strings.TrimSuffix(within, "d")); err == nil && days >= 0 && days <= longestDays {
			j.window = time.Duration(days) * day
		} else if j.window, err = time.ParseDuration(within); err != nil || j.window < 0 || !strings.HasSuffix(within, "h") {
			return usageError(fmt.Sprintf("--within %s: write it in days, as 30d, or in hours, as 12h", within))
		}
	}
	return nil
}

func (j credentialsJob) checkOwnFolders(plans []*plan.Plan) error {
	owners := map[string]string{}
	for _, p := range plans {
		if other, shared := owners[j.dir(p)]; shared {
			return fmt.Errorf("the clusters %s and %s would share the keys in %s; give each its own credentials.path", other, p.FleetKey, j.dir(p))
		}
		owners[j.dir(p)] = p.FleetKey
	}
	return nil
}

// applies is false for an EKS cluster, unless it has logins, of which kac can rotate none.
func (j credentialsJob) applies(p *plan.Plan) bool {
	return p.EKS == nil || p.HasCredentials() && j.verb != "rotate"
}

// inTurn goes through the clusters that have a folder. One's failure does not hide another's.
func (j credentialsJob) inTurn(c console, plans []*plan.Plan, act folderAction) (result error) {
	for _, p := range plans {
		if !j.applies(p) {
			c.say("%s is an EKS cluster: AWS keeps its keys.\n", cmp.Or(p.FleetKey, p.Name))
		} else if err := act(j.dir(p), p); err != nil {
			if !errors.Is(err, exitFailure) {
				c.warn("error: %v\n", err)
			}
			result = exitFailure
		}
	}
	return result
}

// run makes a fleet's keys side by side, as that is slow, and reports on them in order.
func (j credentialsJob) run(c console, plans []*plan.Plan) error {
	reports, failures := make([]credentials.Report, len(plans)), make([]error, len(plans))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range plans {
		if j.applies(p) {
			workers.Go(func() error {
				reports[i], failures[i] = j.apply(p)
				return nil
			})
		}
	}
	_ = workers.Wait() // the failures are kept by cluster
	return j.inTurn(c, plans, func(dir string, p *plan.Plan) error {
		i := slices.Index(plans, p)
		if failures[i] != nil {
			return failures[i]
		}
		sound := j.print(c, dir, reports[i])
		if advice, _ := sealed.Advice(dir); advice != "" {
			c.warn("warning: %s\n", advice)
		}
		if !sound {
			return exitFailure
		}
		return nil
	})
}

func (j credentialsJob) apply(p *plan.Plan) (credentials.Report, error) {
	if err := awaitsUnseal(j.dir(p), p, j.verb != "status"); err != nil {
		return credentials.Report{}, err
	}
	switch j.verb {
	case "init":
		return credentials.Init(j.dir(p), p, j.now)
	case "rotate":
		return keyring.Rotate(j.dir(p), p, j.now, j.what, j.step)
	case "renew":
		return credentials.Renew(j.dir(p), p, j.now, j.now.Add(j.window))
	}
	return credentials.Status(j.dir(p), p, j.now)
}

// print reports whether all is well.
func (j credentialsJob) print(c console, dir string, report credentials.Report) bool {
	switch written := strings.Join(report.Written, " "); {
	case j.verb == "status":
		report.Faults = append(report.Faults, j.printExpiry(c, dir, report.Certificates)...)
		printRotations(c, report.Rotations)
	case j.verb == "rotate":
		j.printStep(c, dir, report)
	case written == "" && len(report.Faults) == 0:
		c.say("%s is up to date.\n", dir)
	case written == "":
	case report.Resumed:
		c.say("Completed in %s what a killed run had begun: %s\n", dir, written)
	case j.verb == "renew":
		c.say("Renewed in %s: %s\nRun the bundle's deploy.sh to take them to the machines, and `kac kubeconfig` for a new kubeconfig.\n", dir, written)
	case slices.Contains(report.Written, "ca.key"):
		c.say("Made %s in %s, which git ignores. Back it up: it holds the cluster's only keys.\n", text.Count(len(report.Written), "file"), dir)
	default:
		c.say("Added to %s: %s\n", dir, written)
	}
	for _, warning := range slices.Compact(report.Warnings) {
		c.warn("warning: %s\n", warning)
	}
	for _, fault := range report.Faults {
		c.warn("error: %s\n", fault)
	}
	return len(report.Faults) == 0
}

// printExpiry returns a fault for each certificate that ends within the window.
func (j credentialsJob) printExpiry(c console, dir string, certificates []credentials.Certificate) (faults []string) {
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	c.stdout = table
	c.say("FILE\tEXPIRES\tDAYS LEFT\tSUBJECT\n")
	for _, cert := range certificates {
		file, left := filepath.Join(dir, cert.File), cert.Expires.Sub(j.now)
		c.say("%s\t%s\t%d\t%q\n", file, cert.Expires.Format(time.DateOnly), left/day, cert.Subject)
		if left > 0 && left <= j.window {
			advice := "run `kac credentials renew`"
			if cert.Authority {
				advice = fmt.Sprintf("run `kac credentials rotate %s` until it is retired", strings.TrimSuffix(cert.File, ".crt"))
			}
			faults = append(faults, fmt.Sprintf("%s: it expires in %s; %s", file, text.Count(int(left/day), "day"), advice))
		}
	}
	_ = table.Flush()
	return faults
}
