// Package weight measures a cluster before anything is made of it. References and aliases share one text, and pools
// share what they inherit, so an input that CUE holds in a few kilobytes can stand for gigabytes of bundle.
package weight

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/limit"
	"github.com/kac-project/kac/schema/internal/files"
	"github.com/kac-project/kac/schema/internal/tree"
)

// inherited are the fields that go into the config or the stack of every pool and host.
var inherited = []diag.Path{
	{"machines"}, {"tags"}, {"iam"}, {"proxy"}, {"trustedCAs"}, {"logins"}, {"downloads"}, {"kubernetes", "featureGates"},
}

// Scales add up one cluster. Once it is past a limit, they report that once.
type Scales struct {
	files                       *files.Set
	pools, workers, controllers int // the last two count existing hosts
	poolsShareFiles             bool

	parts    []part
	copies   []copies
	size     int // of the parts
	repeated int // of the copies
	scanned  int // bytes of Butane that have been looked into
	over     bool
}

// part is the cluster as written, or one of its plugins.
type part struct {
	at   diag.Path
	node *tree.Node
	size int
}

// copies are what pools or hosts repeat of one field.
type copies struct {
	at           diag.Path
	count, total int
}

// Of weighs a cluster, but for its plugins.
func Of(set *files.Set, cluster *tree.Node) (*Scales, diag.List) {
	s := &Scales{files: set, poolsShareFiles: !cluster.Child("eks").Given()}
	s.pools, s.controllers = count(cluster.Child("nodePools")), count(cluster.At(diag.At("controllers", "hosts")))
	if groups := cluster.Child("staticWorkers"); groups != nil {
		for name, group := range groups.Fields {
			hosts := count(group.Child("hosts"))
			s.workers += hosts
			s.repeatForHosts(diag.At("staticWorkers", name), group, hosts)
		}
	}
	s.add(nil, cluster)
	for _, at := range inherited {
		s.inherit(at, cluster.At(at), s.workers+s.controllers)
	}
	for _, name := range []string{"controllers", "etcd", "kubernetes"} {
		s.repeatForHosts(diag.At(name), cluster.Child(name), s.controllers)
	}
	return s, s.verdict()
}

// AddPlugin weighs a plugin, but for its hooks for each pool.
func (s *Scales) AddPlugin(at diag.Path, plugin *tree.Node) diag.List {
	s.add(at, plugin)
	s.inherit(at.Field("roles", "workers"), plugin.At(diag.At("roles", "workers")), s.workers)
	s.repeatForHosts(at, plugin, s.controllers) // Such a host's config holds the manifests too.
	return s.verdict()
}

// AddForPool adds what a plugin's hooks give one pool, whose size Measure has told.
func (s *Scales) AddForPool(at diag.Path, size int) diag.List {
	s.repeat(at, 1, size)
	return s.verdict()
}

// Measure returns the size of a node.
func (s *Scales) Measure(n *tree.Node) int { return s.measure(n, "", "").all }

// Total is the size so far, with the copies.
func (s *Scales) Total() int { return s.size + s.repeated }

// Over reports whether a limit has been passed.
func (s *Scales) Over() bool { return s.over }

func count(n *tree.Node) int {
	if n == nil {
		return 0
	}
	return len(n.Fields) + len(n.Items)
}

func (s *Scales) add(at diag.Path, n *tree.Node) {
	size := s.Measure(n)
	s.parts, s.size = append(s.parts, part{at, n, size}), s.size+size
}

// inherit gives a field to every pool and to some hosts. Without EKS, the files that pools inherit are written once.
func (s *Scales) inherit(at diag.Path, n *tree.Node, hosts int) {
	if n == nil {
		return
	}
	size := s.measure(n, "", at[len(at)-1])
	forPool := size.all
	if s.poolsShareFiles {
		forPool -= size.files
	}
	s.repeat(at, s.pools+hosts, s.pools*forPool+hosts*size.all)
}

// repeatForHosts gives each host a copy of a field, less the list of the hosts themselves.
func (s *Scales) repeatForHosts(at diag.Path, n *tree.Node, hosts int) {
	if hosts > 1 {
		s.repeat(at, hosts-1, (hosts-1)*(s.Measure(n)-s.Measure(n.Child("hosts"))))
	}
}

func (s *Scales) repeat(at diag.Path, count, total int) {
	i := slices.IndexFunc(s.copies, func(c copies) bool { return slices.Equal(c.at, at) })
	if i < 0 {
		i, s.copies = len(s.copies), append(s.copies, copies{at: at})
	}
	s.copies[i].count += count
	s.copies[i].total += total
	s.repeated += total
}

// size is that of a node, and the part of that which is the contents of files.
type size struct{ all, files int }

// measure takes the names of the node and of its parent, to tell files and snippets from other text.
func (s *Scales) measure(n *tree.Node, parent, name string) size {
	if n == nil {
		return size{}
	}
	total := size{all: limit.ValueBytes}
	switch scalar := n.Scalar.(type) {
	case json.Number:
		total.all += len(scalar)
	case string:
		if total.all += len(scalar); name == "butane" {
			total.all += s.insideSnippet(scalar)
		}
	}
	for _, item := range n.Items {
		total.all += s.measure(item, "", "").all
	}
	for key, field := range n.Fields {
		inner := s.field(field, parent, name, key)
		total.all, total.files = total.all+inner.all, total.files+inner.files
	}
	return total
}

// field measures a field with its key, and with the file that it may name.
func (s *Scales) field(n *tree.Node, grandparent, parent, key string) size {
	total := s.measure(n, parent, key)
	if text, isText := n.Scalar.(string); isText && (grandparent == "files" || parent == "yaml") {
		if total.files = len(text); key == "source" {
			total.files = s.files.SourceSize(n.Pos, text)
			total.all += total.files
		}
	}
	total.all += len(key)
	return total
}

// insideSnippet returns what a Butane snippet comes to beyond its text, as it is YAML with aliases of its own.
func (s *Scales) insideSnippet(text string) int {
	if s.scanned += len(text); s.scanned > limit.RepeatedBytes {
		return 0 // So much text is refused without this.
	}
	if limit.TooManySeparators(text) {
		return limit.ClusterBytes
	}
	var document yaml.Node
	var aliases limit.Aliases
	if strings.Contains(text, "&") && strings.Contains(text, "*") && yaml.Unmarshal([]byte(text), &document) == nil {
		aliases.Add(&document)
	}
	return aliases.Bytes
}
