// Package resolve writes down what a compile has used, in the fields of the input.
//
// It starts from the input with its defaults, adds what each role inherits, and adds what the compiler has computed for
// fields that were left out. It then takes away each field that the compiler would refuse in this cluster. So a field
// that is inherited or refused needs nothing here, and one whose default is computed needs a line.
package resolve

import (
	"reflect"
	"slices"

	"github.com/kac-project/kac/compiler/internal/check"
	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

type resolver struct {
	report  *check.Report
	cluster *spec.Cluster // as the mode has completed it
	plan    *plan.Plan    // After errors it is incomplete.
	input   spec.Document

	stated   spec.Document // what an input can say
	unstated spec.Document // what it cannot say beside that
	result   *spec.Resolved

	// sources holds, by a field's path, the other fields that may have supplied it or its parts, the strongest first.
	sources map[string][]diag.Path
}

// Cluster resolves a cluster that has been planned, with or without errors.
func Cluster(report *check.Report, roles *role.Inheritance, p *plan.Plan) *spec.Resolved {
	r := &resolver{
		report: report, cluster: roles.Cluster(), plan: p, input: report.Data(),
		unstated: spec.Document{}, result: &spec.Resolved{}, sources: map[string][]diag.Path{},
	}
	r.stated = encode(r.input).(spec.Document)
	r.basics()
	r.network()
	r.serviceAccounts()
	for _, each := range roles.All() {
		r.role(each)
	}
	r.pools()
	if r.cluster.EKS != nil {
		r.eks()
	} else {
		r.etcd()
		r.controllers()
		r.endpoints()
		r.hosts()
	}
	for _, refusal := range report.Refusals {
		if parent, ok := spec.ValueAt(r.stated, refusal.At).(spec.Document); ok {
			for _, field := range refusal.Fields {
				delete(parent, field)
			}
		}
	}

	r.result.Used = spec.DocumentOver(r.stated, r.unstated)
	r.result.Data = portableFiles{}.portable("", r.stated).(spec.Document)
	r.result.Origin, r.result.DefaultOf = r.origin, r.defaultOf
	return r.result
}

// state gives a field the value that kac uses, unless it has one. A struct is merged in, by the same rule.
func (r *resolver) state(at diag.Path, value any) { put(r.stated, at, encode(value)) }

// derive is state for a value that would be refused, or would change the bundle, if an input stated it.
func (r *resolver) derive(at diag.Path, value any) { put(r.unstated, at, encode(value)) }

// replace is state for a field whose written value or default is not the whole truth.
func (r *resolver) replace(at diag.Path, value any) {
	if encode(value) != nil {
		r.remove(at)
		r.state(at, value)
	}
}

func (r *resolver) remove(at diag.Path) {
	if parent, ok := spec.ValueAt(r.stated, at[:len(at)-1]).(spec.Document); ok {
		delete(parent, at[len(at)-1])
	}
}

// unstate is for a default that means something else, or is refused, once it is written.
func (r *resolver) unstate(at diag.Path) {
	if !r.report.Given(at) {
		r.derive(at, spec.ValueAt(r.stated, at))
		r.remove(at)
	}
}

// follows notes that the value at one path is that of another.
func (r *resolver) follows(at diag.Path, sources ...diag.Path) { r.sources[at.String()] = sources }

// candidates returns the fields that may have supplied a value, the strongest first.
func (r *resolver) candidates(at diag.Path) []diag.Path {
	all := []diag.Path{at}
	for depth := len(at); depth > 0; depth-- {
		if sources, found := r.sources[at[:depth].String()]; found {
			for _, source := range sources {
				all = append(all, r.candidates(source.Field(at[depth:]...))...)
			}
			break
		}
	}
	return all
}

func (r *resolver) origin(at diag.Path) diag.Path {
	for _, field := range r.candidates(at) {
		// An empty list of subnets that is in the input, and not in its data, only constrains them.
		if r.report.Given(field) && (field[0] == "addons" || spec.ValueAt(r.input, field) != nil) {
			return field
		}
	}
	return nil
}

func (r *resolver) defaultOf(at diag.Path) diag.Path {
	if r.origin(at) != nil {
		return nil
	}
	for _, field := range r.candidates(at) {
		if value := spec.ValueAt(r.input, field); value != nil && reflect.DeepEqual(value, spec.ValueAt(r.result.Used, at)) {
			return field
		}
	}
	return nil
}

func (r *resolver) basics() {
	if types := r.cluster.Machines.InstanceTypes; types != nil {
		r.instanceTypes(diag.At("machines"), types)
	}
	if r.cluster.EKS != nil {
		r.replace(diag.At("machines", "os"), r.cluster.Machines.OS)
		return
	}
	r.state(diag.At("credentials", "path"), r.plan.Credentials.Path)
	r.unstate(diag.At("credentials", "certificateValidityDays")) // Written, it holds for etcd's certificates too.
	r.unstate(diag.At("downloads", "versions", "helm"))          // These are refused if no machine installs them.
	r.unstate(diag.At("downloads", "versions", "ecrCredentialProvider"))
	r.unstate(diag.At("downloads", "versions", "iamAuthenticator"))

	kubernetes := diag.At("kubernetes")
	r.state(kubernetes, r.cluster.Kubernetes.Components)
	r.derive(kubernetes.Field("kubeadm", "imageRepository"), "registry.k8s.io")
	plugins, _ := r.input["plugins"].(spec.Document)
	for _, name := range sorted.Keys(plugins) {
		r.follows(kubernetes, append(r.sources["kubernetes"], diag.At("plugins", name, "kubernetes"))...)
	}
}

func (r *resolver) network() {
	at, n := diag.At("network"), r.plan.Network
	r.state(at.Field("dnsServiceIP"), n.DNSServiceIP)
	if n.PrivateLink != nil {
		r.state(at.Field("privateLink", "subnets"), n.PrivateLink.Subnets)
	}
	var zones []string
	for _, subnet := range n.Subnets {
		zones = append(zones, subnet.Zone)
		r.derive(at.Field("subnets", subnet.Name), spec.Subnet{Zone: subnet.Zone, CIDR: subnet.CIDR, Kind: subnet.Kind})
		if subnet.IPv6 != nil && n.CreateVPC {
			r.derive(at.Field("subnets", subnet.Name, "ipv6Index"), &subnet.IPv6.Index)
		}
	}
	r.derive(at.Field("zones"), slices.Compact(sorted.Copy(zones)))
}

func (r *resolver) serviceAccounts() {
	for _, account := range r.plan.ServiceAccountRoles {
		if account.At[0] == "serviceAccounts" {
			r.state(account.At, spec.ServiceAccount{Name: account.ServiceAccount, Via: via(account), SessionTags: new(!account.NoSessionTags)})
			r.roleDefaults(account.At, r.state)
		}
	}
}

func via(account plan.ServiceAccountRole) string {
	if account.PodIdentity {
		return "podIdentity"
	}
	return "irsa"
}
