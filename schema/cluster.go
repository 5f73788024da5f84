package schema

import (
	"slices"
	"sync"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/check"
	"github.com/kac-project/kac/schema/internal/decode"
	"github.com/kac-project/kac/schema/internal/limit"
	"github.com/kac-project/kac/schema/internal/tree"
)

// cluster is one cluster of a Source. It is the spec.Input of what it decodes to.
type cluster struct {
	source  *Source
	key     string
	written *tree.Node
	data    map[string]any // checked, with its defaults; of a plugin it has only the name

	completed     sync.Once // adds to written what other tools' files say
	outsideFaults diag.List

	mu     sync.Mutex
	grafts []graft
}

// graft is what a plugin wrote, at the path that its faults are reported under.
type graft struct {
	at   diag.Path
	node *tree.Node
}

// Cluster checks the cluster that has one of Keys, and fills in its defaults. With an error it is nil.
// The diagnostics still need Locate.
func (s *Source) Cluster(key string) (*spec.Cluster, diag.List) {
	c := s.clusters[key]
	data, faults := c.check()
	if faults.HasErrors() {
		return nil, faults
	}
	c.data = data
	result := &spec.Cluster{FleetKey: key, Input: c}
	if err := decode.Into(result, data); err != nil {
		faults.Errorf(nil, "%v", err)
		return nil, faults
	}
	return result, faults
}

func (c *cluster) check() (map[string]any, diag.List) {
	if tool := c.foreignTool(); tool != "" {
		var faults diag.List
		faults.Errorf(nil, "this is a file of %s", tool).WithHint("convert it with `kac import FILE -o cluster.cue`")
		return nil, faults
	}
	c.completed.Do(func() { c.written, c.outsideFaults = c.source.outside.beneath(c.key, c.written) })
	checked, faults := check.Value(c.source.files, c.written, clusterShape(), nil)
	faults = append(faults, c.outsideFaults...)
	data, _ := checked.(map[string]any)
	if pools, _ := data["nodePools"].(map[string]any); len(pools) > limit.Pools {
		faults.Errorf(diag.At("nodePools"), "%d pools are over the limit of %d", len(pools), limit.Pools)
	}
	return data, faults
}

// foreignTool names the tool whose file was given by mistake, in which nearly every line would be a fault.
func (c *cluster) foreignTool() string {
	has := func(name string) bool { return c.written.Child(name) != nil }
	switch {
	case has("name") || has("kubernetes") && has("network"):
	case has("kind") && c.written.Child("kind").Scalar == "ClusterConfig":
		return "eksctl"
	case has("clusterName") && (has("externalDNSName") || has("kmsKeyArn") || has("s3URI")):
		return "kube-aws"
	}
	return ""
}

// Given implements spec.Input. An empty YAML section gives nothing.
func (c *cluster) Given(path diag.Path) bool {
	return slices.ContainsFunc(c.nodes(path), func(n *tree.Node) bool { return n != nil && n.Kind != cue.NullKind })
}

// nodes returns what the user has at a path, and what plugins have; any may be nil.
func (c *cluster) nodes(path diag.Path) []*tree.Node {
	nodes := []*tree.Node{c.written.At(path)}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.grafts {
		if len(path) > len(g.at) && slices.Equal(path[:len(g.at)], g.at) {
			nodes = append(nodes, g.node.At(path[len(g.at):]))
		}
	}
	return nodes
}

// evaluate lends out the cluster's CUE value, to one goroutine at a time and under the limits.
func (c *cluster) evaluate(use func(cue.Value) diag.List) diag.List {
	s := c.source
	s.mu.Lock()
	defer s.mu.Unlock()
	var faults diag.List
	if s.abandoned == nil {
		s.abandoned = limit.Watch(func() {
			v := s.value
			if s.Fleet() {
				v = v.LookupPath(cue.MakePath(cue.Str("clusters"), cue.Str(c.key)))
			}
			faults = use(v)
		})
	}
	if s.abandoned != nil {
		return diag.List{s.overLimit(s.abandoned)}
	}
	return faults
}
