package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/quota"
	"github.com/kac-project/kac/internal/text"
)

// summary is what compile says when it is done.
type summary struct {
	job      compileJob
	clusters []clusterSummary
	changed  int
	departed []string
}

type clusterSummary struct {
	key, name, region, version string
	credentials                string // the folder, as seen from the bundle; empty under EKS
	failure                    error  // why the bundle could not be written
	usage                      quota.Usage
	publicIssuer               bool
	bill
}

// bill counts what a bundle holds, and what of it AWS charges for by the hour.
type bill struct {
	files, stacks, hosts                    int
	minMachines, maxMachines                int
	natGateways, loadBalancers, eksClusters int
}

func summarize(p *plan.Plan, b *bundle.Bundle) clusterSummary {
	s := clusterSummary{key: p.FleetKey, name: p.Name, region: p.Region, version: string(p.Version), credentials: b.Manifest.CredentialsPath}
	s.files, s.stacks, s.hosts = len(b.Files)+1, len(b.Manifest.Stacks), len(p.Hosts)
	s.natGateways, s.loadBalancers = len(p.Network.NATGateways), len(p.LoadBalancers)
	s.usage, s.publicIssuer = quota.Of(p), p.Issuer != nil && p.Issuer.CreateBucket
	for _, group := range p.Groups() {
		s.minMachines += group.Min
		s.maxMachines += group.Max
	}
	if p.EKS != nil && !p.HasExistingEKS() {
		s.eksClusters = 1
	}
	return s
}

func (b *bill) add(other bill) {
	b.files += other.files
	b.stacks += other.stacks
	b.hosts += other.hosts
	b.minMachines += other.minMachines
	b.maxMachines += other.maxMachines
	b.natGateways += other.natGateways
	b.loadBalancers += other.loadBalancers
	b.eksClusters += other.eksClusters
}

func (b bill) String() string {
	machines := text.Count(b.maxMachines, "machine")
	if b.minMachines != b.maxMachines {
		machines = fmt.Sprintf("%d to %s", b.minMachines, machines)
	}
	items := []string{machines, text.Count(b.natGateways, "NAT gateway"), text.Count(b.loadBalancers, "load balancer")}
	if b.eksClusters > 0 {
		items = append(items, text.Count(b.eksClusters, "EKS control plane"))
	}
	return strings.Join(items, ", ")
}

func (s summary) print(c console) {
	var total bill
	for _, cluster := range s.clusters {
		total.add(cluster.bill)
	}
	what := text.Count(len(s.clusters), "cluster")
	if len(s.clusters) == 1 {
		only := s.clusters[0]
		what = fmt.Sprintf("%s (Kubernetes %s, %s)", only.name, only.version, only.region)
	}
	c.say("Compiled %s to %s: %s, %s", what, s.job.out, text.Count(total.stacks, "stack"), text.Count(total.files, "file"))
	if s.changed != total.files-len(s.clusters) {
		c.say(", %d changed", s.changed)
	}
	c.say(".\nAWS will bill for %s.\n", total)
	s.printQuotas(c)
	s.printIssuers(c)
	if total.hosts > 0 {
		c.say("manifest.json lists the configs and credentials to bring to %s.\n", text.Count(total.hosts, "existing host"))
	}
	for _, key := range s.departed {
		c.say("Removed %s, which has left the fleet. If it is deployed, its stacks are still there: run its old deploy.sh destroy.\n", filepath.Join(s.job.out, key))
	}
	if len(s.clusters) > 0 {
		s.printSteps(c, s.clusters[0])
	}
}

func (s summary) printSteps(c console, first clusterSummary) {
	input := s.job.in.commandLine()
	if len(s.clusters) > 1 {
		c.say("\nNext, for %s and likewise for the others:\n", first.key)
	} else {
		c.say("\nNext:\n")
	}
	if first.key != "" {
		input += " --cluster " + shellWord(first.key)
	}
	dir := filepath.Join(s.job.out, first.key)
	if first.credentials != "" {
		credentials := credentialsFrom(dir, first.credentials)
		if credentials != credentialsFrom(filepath.Join(defaultOut, first.key), first.credentials) {
			input += " --dir " + shellWord(fleetParent(credentials, first.key))
		}
		if _, err := os.Stat(filepath.Join(credentials, "ca.crt")); err != nil {
			c.say("  kac credentials init %s\n", input)
		}
	}
	script := filepath.Join(dir, "deploy.sh")
	if dir == "." {
		script = "./deploy.sh"
	}
	outputs := filepath.Join(s.job.out, "..", cmp.Or(first.key, first.name)+"-outputs.json")
	c.say("  %s\n  kac kubeconfig %s --outputs %s > kubeconfig\n", shellWord(script), input, shellWord(outputs))
}

// credentialsFrom resolves credentials.path, which is relative to the bundle's folder.
func credentialsFrom(bundleDir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(bundleDir, path)
}

// fleetParent is the --dir under which a cluster's credentials are in dir.
func fleetParent(dir, key string) string {
	if key != "" && filepath.Base(dir) == key {
		return filepath.Dir(dir)
	}
	return dir
}

func shellWord(word string) string {
	if strings.ContainsAny(word, " \t\n'\"$`&|;<>()*?[]{}#~!") {
		return text.ShellQuote(word)
	}
	return word
}
