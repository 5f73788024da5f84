// Package eksnode writes the user data of EKS nodes. It stands in the launch template whole,
// because EKS merges its own settings into it and Bottlerocket can fetch no other.
package eksnode

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// deployTimeBytes is left for the cluster's address and CA certificate, whether kac or EKS puts them in.
const deployTimeBytes = 2560

// Node is all that the machines of one pool are told.
type Node struct {
	Role  *role.Role
	Pool  spec.EKSPool
	Disks []plan.Disk // the root volume is the first

	Cluster     string
	Region      string
	ServiceCIDR netip.Prefix
	DNS         netip.Addr
	Proxy       *plan.Proxy

	// Merged says that EKS adds the cluster's name, address and certificate, and the taints.
	Merged bool
	Labels map[string]string
	// SignalMinutes is how long CloudFormation waits to hear from the node; zero if it does not.
	SignalMinutes int
}

// writer gathers one pool's user data.
type writer struct {
	Node
	report *diag.List
	marker string
	values []plan.Value
}

// UserData returns a MIME document for Amazon Linux, or TOML for Bottlerocket.
func UserData(n Node, report *diag.List) plan.Value {
	// The marker is a digest of all that the user wrote, so none of that holds it.
	written, _ := json.Marshal([]any{n.Role.MachineSoftware, n.Role.SSH, n.Role.Volumes, n.Role.InstanceStorage, n.Pool, n.Proxy})
	w := &writer{Node: n, report: report, marker: fmt.Sprintf("kac%x", sha256.Sum256(written))}
	w.refuse("Butane is for Flatcar and Fedora CoreOS", "butane")
	w.refuse("EKS's nodes always can pull from ECR", "pullFromECR")

	render := w.amazonLinux
	if n.Role.OS == spec.Bottlerocket {
		render = w.bottlerocket
	}
	data, size := w.fillIn(render())
	if size > aws.MostUserDataBytes-deployTimeBytes {
		report.Errorf(w.largest(), "EC2 takes %d bytes of user data, of which the cluster's address and certificate need %d, and the rest of %s has %d",
			aws.MostUserDataBytes, deployTimeBytes, n.Role.Name, size).
			WithHint("put large files in an image of your own, or fetch them at boot")
	}
	return data
}

// later returns a word that stands for a value until the document is marshalled.
func (w *writer) later(value plan.Value) string {
	w.values = append(w.values, value)
	return fmt.Sprintf("%s%d", w.marker, len(w.values)-1)
}

// fillIn puts the values in their words' places. The size is that of the text around them.
func (w *writer) fillIn(text string) (data plan.Value, size int) {
	for i, piece := range strings.Split(text, w.marker) {
		if i > 0 {
			data, piece = plan.Join(data, w.values[piece[0]-'0']), piece[1:]
		}
		data, size = plan.Join(data, plan.Text(piece)), size+len(piece)
	}
	return data, size
}

// largest names the file that most of the user data is, if there is one.
func (w *writer) largest() diag.Path {
	files := w.Role.Files
	if len(files) > 0 {
		name := slices.MaxFunc(sorted.Keys(files), func(a, b string) int { return cmp.Compare(len(files[a].Contents), len(files[b].Contents)) })
		if len(files[name].Contents) > aws.MostUserDataBytes/4 {
			return w.Role.At("files", name)
		}
	}
	return w.Role.Path()
}

// refuse reports a field that the role has, be it its own or inherited.
func (w *writer) refuse(why string, fields ...string) {
	if w.Role.Given(fields...) {
		w.refuseAt(w.Role.At(fields...), why)
	}
}

// refuseAt names the pool too, if the field is one that it inherits.
func (w *writer) refuseAt(at diag.Path, why string) *diag.Diagnostic {
	d := w.report.Errorf(at, "%s", why)
	if own := w.Role.Path(); len(at) < len(own) || !slices.Equal(at[:len(own)], own) {
		d.WithNote(own, "this pool runs %s", w.Role.OS)
	}
	return d
}
