// Package pipeline holds the one way from input files to checked bundles. Every command and test takes it.
package pipeline

import (
	"context"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/kac-project/kac/compiler"
	"github.com/kac-project/kac/emit"
	"github.com/kac-project/kac/emit/bundle"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema"
)

// Stage names how far a run takes each cluster.
type Stage int

// The stages, from the last to the first, so that a Job which names none runs them all.
const (
	Rendered Stage = iota // There is a bundle, and it has passed every check.
	Planned               // The compiler has made its decisions.
	Resolved              // The input has its defaults.
)

// Job says what to compile. Only Input is required.
type Job struct {
	Input schema.Input
	Until Stage
	// Policies are CUE files or packages, each of which must accept every bundle.
	Policies []string
	// Out is the folder that the bundles are meant for. The run reads it, to warn of etcd members that would move.
	Out string
	// Choose picks the clusters to compile, by their keys, once the input has loaded.
	Choose func(*schema.Source) ([]string, error)
	// Progress is called as each cluster is done, from several goroutines.
	Progress func()
}

// Cluster holds what the stages made of one cluster. The parts past the Job's last stage are nil.
type Cluster struct {
	Spec   *spec.Cluster
	Plan   *plan.Plan
	Bundle *bundle.Bundle
}

// Run loads the input and takes its clusters through the stages, several at a time. It hands each cluster that has no
// errors to keep, and holds on only to what keep returns, so that a fleet's bundles are never all in memory.
//
// The results are in the order of the keys, and are complete only if the diagnostics hold no error. The error is Choose's.
func Run[T any](job Job, keep func(Cluster) T) ([]T, diag.List, error) {
	source, all := schema.Load(job.Input)
	policies, broken := loadPolicies(job.Policies)
	if all = append(broken, all...); source == nil {
		return nil, all, nil
	}
	keys := source.Keys()
	if job.Choose != nil {
		var err error
		if keys, err = job.Choose(source); err != nil {
			return nil, nil, err
		}
	}

	kept, faults, claims := make([]T, len(keys)), make([]diag.List, len(keys)), make([]compiler.Claims, len(keys))
	// A bundle takes several times its input's size in memory, so large ones are made one after another.
	room := semaphore.NewWeighted(limit.ClusterBytes)
	job.inParallel(len(keys), func(i int) {
		var c Cluster
		var found diag.List
		// reaches records what the last stage found, and reports whether the cluster goes on to the given one.
		reaches := func(next Stage) bool {
			faults[i], found = append(faults[i], found...), nil
			return !faults[i].HasErrors() && job.Until <= next
		}

		c.Spec, found = source.Cluster(keys[i])
		if reaches(Planned) {
			c.Plan, found = compiler.Compile(c.Spec)
		}
		if c.Plan != nil {
			claims[i] = compiler.ClaimsOf(c.Plan)
		}
		if reaches(Rendered) {
			size := int64(min(c.Spec.Input.Size(), limit.ClusterBytes))
			_ = room.Acquire(context.Background(), size) // Only the context could make it fail.
			defer room.Release(size)
			c.Bundle, found = render(source, keys[i], c.Plan, policies)
		}
		if reaches(Rendered) && job.Out != "" {
			if previous, ok := bundle.PreviousPlan(filepath.Join(job.Out, keys[i])); ok {
				found = compiler.CheckEtcdMoves(previous, c.Plan)
			}
		}
		if reaches(job.Until) {
			kept[i] = keep(c)
		}
	})

	for i, clashes := range compiler.CheckFleet(claims) {
		all = append(all, source.Locate(keys[i], append(faults[i], clashes...))...)
	}
	return kept, append(all, source.HoldFleet()...), nil
}

// loadPolicies returns the policies that load, so that a broken one does not hide what the others refuse.
func loadPolicies(paths []string) (policies []*schema.Policy, faults diag.List) {
	for _, path := range sorted.Set(paths) {
		policy, found := schema.LoadPolicy(path, emit.Outlines())
		if faults = append(faults, found...); policy != nil {
			policies = append(policies, policy)
		}
	}
	return policies, faults
}

// render makes a bundle, which checks its templates and its machines' configs, and holds it to the policies.
func render(source *schema.Source, key string, p *plan.Plan, policies []*schema.Policy) (*bundle.Bundle, diag.List) {
	if policies == nil {
		return emit.Render(p)
	}
	b, output, faults := emit.RenderSubject(p)
	if b == nil {
		return nil, faults
	}
	return b, append(faults, source.Judge(key, policies, p.Resolved, output)...)
}

// Check is Run for a caller that needs only the diagnostics.
func Check(in schema.Input) diag.List {
	_, faults, _ := Run(Job{Input: in}, func(Cluster) bool { return true }) // Without Choose there is no error.
	return faults
}

func (job Job) inParallel(count int, work func(i int)) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		workers.Go(func() error {
			if work(i); job.Progress != nil {
				job.Progress()
			}
			return nil
		})
	}
	_ = workers.Wait() // No worker returns an error, so that one cluster's faults do not hide another's.
}
