package kubeone

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/schema/internal/tree"
)

func (t *translation) controlPlane(group value) {
	t.put(diag.At("name"), group.field("cluster_name").take())
	group.field("cloud_provider").take() // Read has checked it
	group.field("leader_ip").skip("every controller sets itself up, so none leads")
	r := role{t, diag.At("controllers")}
	if untaint := group.field("untaint"); untaint.flag(false) {
		r.put(untaint.node, "untaint")
	}
	r.hosts(group)
	r.software(group)
}

func (t *translation) staticWorkers(groups value) {
	for key, group := range groups.entries() {
		r := t.newRole("staticWorkers", key, group)
		if r.hosts(group) {
			r.software(group)
		} else if !t.gave(r.at) {
			// KubeOne's module prints the group even when it has no machines.
			group.take()
			delete(t.found.Child("staticWorkers").Fields, r.at[1])
		}
	}
}

// newRole starts an entry of nodePools or staticWorkers, whose names are stricter than Terraform's keys.
func (t *translation) newRole(section, key string, from value) role {
	r := role{t, diag.At(section, strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(key)))}
	if t.found.At(r.at) != nil {
		from.errorf("another key is written %s in kac too", r.at[1]).WithHint("rename one of them")
	}
	t.put(r.at, newStruct(from.node))
	return r
}

var accessFields = map[string]string{
	"ssh_user": "user", "ssh_private_key_file": "privateKeyFile", "ssh_cert_file": "certificateFile", "ssh_agent_socket": "agentSocket",
	"bastion": "bastion", "bastion_user": "bastionUser", "bastion_host_key": "bastionHostKey",
	"ssh_port": "port", "bastion_port": "bastionPort",
}

// hosts sets the machines and the way to them, and reports whether the role has any.
func (r role) hosts(group value) bool {
	r.put(hostList(group), "hosts")
	group.field("ipv6_addresses").skip("kac knows an existing host only by its IPv4 address")
	exist := r.t.settled(r.at.Field("hosts")...) != nil
	for _, key := range sorted.Keys(accessFields) {
		switch v := group.field(key); {
		case !exist:
			v.skip("there are no hosts to reach")
		case strings.HasSuffix(key, "_port"):
			r.put(v.nonzero(), "access", accessFields[key])
		default:
			r.put(v.take(), "access", accessFields[key])
		}
	}
	return exist
}

// hostList joins the lists that hold one fact of each host. It is nil if there are no hosts.
func hostList(group value) *tree.Node {
	privates, publics := group.field("private_address"), group.field("public_address")
	hosts := make([]*tree.Node, max(len(privates.items()), len(publics.items())))
	// column returns an item for each host, which is absent where the list is too short.
	column := func(list value) []value {
		items := list.items()
		if len(items) > len(hosts) {
			list.errorf("it has %d entries, and there are addresses for %d hosts", len(items), len(hosts))
		}
		return append(items, slices.Repeat([]value{{t: group.t}}, len(hosts))...)
	}
	private, public := column(privates), column(publics)
	names, keys := column(group.field("hostnames")), column(group.field("ssh_hosts_keys"))
	for i := range hosts {
		hosts[i] = newStruct(cmp.Or(private[i].node, public[i].node, privates.node, publics.node))
		hosts[i].Fields = map[string]*tree.Node{
			"privateAddress": cmp.Or(private[i].node, public[i].node),
			"publicAddress":  hostName(public[i]),
			"hostname":       hostName(names[i]),
			"sshHostKey":     keys[i].node,
		}
		maps.DeleteFunc(hosts[i].Fields, func(_ string, n *tree.Node) bool { return n == nil })
	}
	if len(hosts) == 0 {
		return nil
	}
	return newList(hosts, cmp.Or(privates.node, publics.node))
}

func (r role) software(group value) {
	r.operatingSystem(group.field("operating_system"))
	r.putEach(group.field("labels"), "labels")
	kubelet := group.field("kubelet")
	r.kubelet(kubelet.field("system_reserved"), kubelet.field("kube_reserved"), kubelet.field("eviction_hard"), kubelet.field("max_pods"))
}

// operatingSystem reports whether the machines run the system that the outputs name, if they name one.
func (r role) operatingSystem(v value) bool {
	r.put(v.take(), "os")
	os := cmp.Or(r.t.settled(r.at.Field("os")...), r.t.settled("machines", "os"))
	return !v.present() || textOf(os) == textOf(v.node)
}

// regionOfHosts reads the region from EC2's private DNS names, for outputs without worker sets.
func (t *translation) regionOfHosts() {
	name := t.found.At(diag.At("controllers", "hosts").Index(0).Field("hostname"))
	switch _, domain, _ := strings.Cut(textOf(name), "."); {
	case domain == "ec2.internal":
		t.put(diag.At("region"), newText("us-east-1", name))
	case strings.HasSuffix(domain, ".compute.internal"):
		t.put(diag.At("region"), newText(strings.TrimSuffix(domain, ".compute.internal"), name))
	}
}
