// Package diff says what deploying one bundle over another does to the running cluster.
//
// It plays CloudFormation's part on the two sets of templates (resolve.go, stacks.go), judges each
// resource's fate (resources.go, machines.go) and the order of the work (order.go), and takes from
// plan.json what templates do not show (cluster.go). It also surveys the access that each bundle
// gives (access.go). Package hazard lists all that it can find.
package diff

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kac-project/kac/internal/hazard"
)

// Compare reads two folders, each of one bundle or of a fleet. An empty oldDir stands for a first deployment.
// If any names are given, only the clusters with those names or folders are reported.
func Compare(oldDir, newDir string, only ...string) (*Report, error) {
	var before []*stored
	if entries, err := os.ReadDir(oldDir); err != nil || len(entries) > 0 {
		if before, err = listClusters(oldDir); err != nil {
			return nil, err
		}
	}
	after, err := listClusters(newDir)
	if err != nil {
		return nil, err
	}
	pairs := pairUp(before, after)
	for _, name := range only {
		if !slices.ContainsFunc(pairs, func(p pair) bool { return p.named(name) }) {
			return nil, fmt.Errorf("neither %s nor %s holds a cluster %q", oldDir, newDir, name)
		}
	}

	// Each worker holds one pair's bundles at a time, so that a fleet's are never all in memory.
	reports, failures := make([]*clusterReport, len(pairs)), make([]error, len(pairs))
	running := sync.OnceValues(func() (importers, error) { return importersIn(before) })
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range pairs {
		workers.Go(func() error {
			was, is, err := p.read()
			if err == nil && (len(only) == 0 || slices.ContainsFunc(only, p.named)) {
				reports[i], err = compareClusters(was, is, running)
			}
			failures[i] = err
			return nil
		})
	}
	_ = workers.Wait() // The failures are kept in order, so that each run names the same one.
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	report := &Report{clusters: slices.DeleteFunc(reports, func(c *clusterReport) bool { return c == nil })}
	report.conclude()
	return report, nil
}

// pair is a cluster before and after. One of the two can be nil.
type pair struct{ old, new *stored }

func (p pair) named(name string) bool {
	return slices.ContainsFunc([]*stored{p.old, p.new}, func(s *stored) bool { return s != nil && (s.name == name || s.folder == name) })
}

func (p pair) read() (before, after *cluster, err error) {
	if p.old != nil {
		before, err = p.old.read()
	}
	if p.new != nil && err == nil {
		after, err = p.new.read()
	}
	return before, after, err
}

// compareClusters takes nil for a cluster that is not there.
func compareClusters(before, after *cluster, running func() (importers, error)) (*clusterReport, error) {
	subject := cmp.Or(after, before)
	report := &clusterReport{
		Name: subject.name, Region: subject.region, Folder: subject.folder,
		Findings: []*finding{}, Rolls: []roll{}, Stacks: []stackChange{}, Plan: []change{}, Files: []*fileChange{},
	}
	switch {
	case before == nil:
		report.Action = added
		c := newComparison(report, &cluster{}, after)
		c.compareStacks()
		c.compareAccess()
		c.highlight()
	case after == nil:
		report.Action = removed
		report.find(hazard.ClusterRemoved, before.whereabouts())
		report.listStacks(before, removed)
	case after.isAnother(before):
		report.Action = replaced
		report.find(hazard.AnotherCluster, before.whereabouts()+" -> "+after.whereabouts())
		report.listStacks(after, added)
		report.listStacks(before, removed)
	default:
		report.Action = updated
		c := newComparison(report, before, after)
		c.comparePlans()
		c.compareFiles()
		c.compareStacks()
		if err := c.checkExports(running); err != nil {
			return nil, err
		}
		c.checkCollisions()
		c.compareManifests()
		c.checkEffects()
		c.compareIssuers()
		c.compareBuckets()
		c.compareAccess()
		c.highlight()
	}
	report.conclude()
	return report, nil
}

func (c *clusterReport) listStacks(of *cluster, what action) {
	for _, s := range of.stacks {
		c.Stacks = append(c.Stacks, stackChange{Name: s.name, Action: what})
	}
}
