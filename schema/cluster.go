package schema

import (
	"maps"
	"slices"
	"sync"

	"cuelang.org/go/cue"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/schema/internal/check"
	"github.com/kac-project/kac/schema/internal/constraint"
	"github.com/kac-project/kac/schema/internal/decode"
	"github.com/kac-project/kac/schema/internal/tree"
	"github.com/kac-project/kac/schema/internal/weight"
)

// cluster is one cluster of a Source. It is the spec.Input of what it decodes to.
type cluster struct {
	source *Source
	key    string

	// Each of these is made from the one before.
	evaluated *tree.Node           // what CUE makes of the user's files
	settings  []constraint.Setting // what the user's constraints give to fields that kac supplies
	written   *tree.Node           // those two, over what other tools' files say
	data      spec.Document        // checked, with its defaults; of a plugin it has only the name
	pending   []diag.Path          // the fields that wait for kac to supply a value

	// What evaluating the plugins and add-ons has given.
	pluginData, addonData spec.Document

	scales *weight.Scales // with the plugins that have been evaluated

	// The state of Hold.
	rounds int
	waited bool
	shown  constraint.Shown

	mu     sync.Mutex
	grafts []graft
}

func newCluster(s *Source, key string, evaluated *tree.Node) *cluster {
	return &cluster{source: s, key: key, evaluated: evaluated, written: evaluated}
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
	faults := c.check()
	if !faults.HasErrors() {
		faults = append(faults, c.checkFleetSize()...)
	}
	if faults.HasErrors() {
		return nil, faults
	}
	result := &spec.Cluster{FleetKey: key, Input: c}
	if err := decode.Into(result, c.data); err != nil {
		faults.Errorf(nil, "%v", err)
		return nil, faults
	}
	return result, faults
}

// check unifies the cluster with the schema.
func (c *cluster) check() (faults diag.List) {
	if tool := c.foreignTool(); tool != "" {
		faults.Errorf(nil, "this is a file of %s", tool).WithHint("convert it with `kac import FILE -o cluster.cue`")
		return faults
	}
	c.written, faults = c.source.outside.beneath(c.key, c.own())
	var tooLarge diag.List
	if c.scales, tooLarge = weight.Of(c.source.files, c.written); tooLarge != nil {
		return tooLarge
	}
	checked := check.Value(c.source.files, c.written, clusterDefinition, nil, c.source.maySupply)
	c.data, _ = checked.Data.(spec.Document)
	c.pending, c.grafts, faults = checked.Pending, nil, append(checked.Faults, faults...)
	if pools, _ := c.data["nodePools"].(spec.Document); len(pools) > limit.Pools {
		faults.Errorf(diag.At("nodePools"), "%d pools are over the limit of %d", len(pools), limit.Pools)
	}
	return faults
}

// own returns what the user's CUE gives a value to.
func (c *cluster) own() *tree.Node {
	own := c.evaluated
	for _, setting := range c.settings {
		own = own.With(setting.At, setting.Node)
	}
	return own
}

// Data implements spec.Input.
func (c *cluster) Data() spec.Document {
	data := maps.Clone(c.data)
	data["addons"] = spec.DocumentOver(c.data["addons"].(spec.Document), c.addonData)
	if len(c.pluginData) > 0 {
		data["plugins"] = c.pluginData
	}
	return data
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

// Given implements spec.Input.
func (c *cluster) Given(path diag.Path) bool {
	return slices.ContainsFunc(c.nodes(path), (*tree.Node).Given)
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

// evaluate lends out the cluster's CUE value.
func (c *cluster) evaluate(use func(cue.Value) diag.List) diag.List {
	return c.source.evaluateAgain(func(input cue.Value) diag.List { return use(c.valueIn(input)) })
}
