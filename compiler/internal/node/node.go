// Package node decides the files and units of self-managed machines, in a form that knows no output format.
package node

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/scripts"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// duty is a job that a machine boots into. It names the script that does it.
type duty string

const (
	etcdDuty       duty = "etcd"
	controllerDuty duty = "controller"
	workerDuty     duty = "worker"
)

// workersRole is the place in S3 of what all pools share.
const workersRole = "workers"

// Builder makes the boots of one cluster's machines.
type Builder struct {
	spec       *spec.Cluster
	plan       *plan.Plan
	kubernetes role.Origins
	workers    role.Shared
	report     *diag.List
	content    contentChecker
	proxy      *plan.Proxy
	shared     map[string]*plan.Config // by name
	downloaded map[string]bool         // by the download's own URL
}

// New needs the plan's network, etcd members, endpoints, service account roles and add-ons.
func New(cluster *spec.Cluster, p *plan.Plan, kubernetes role.Origins, workers role.Shared, report *diag.List) *Builder {
	b := &Builder{
		spec: cluster, plan: p, kubernetes: kubernetes, workers: workers, report: report,
		content:    contentChecker{report: report, seen: map[string]string{}},
		proxy:      Proxy(cluster, p),
		shared:     map[string]*plan.Config{},
		downloaded: map[string]bool{},
	}
	CheckProxy(cluster.Proxy, report)
	b.checkVersions()
	b.addDNSService()
	return b
}

// Etcd is the boot of a member's own machine.
func (b *Builder) Etcd(r *role.Role, member plan.EtcdMember, disks []plan.Disk) plan.Boot {
	m := b.newMachine(r, member.Name, etcdDuty)
	shared := b.sharedConfig("etcd", "etcd", func() *machine { return b.newMachine(r, "etcd", etcdDuty) })
	m.inStack(member.Name, disks)
	m.runEtcd(member)
	m.keepEtcdVolume(member)
	return m.finish(shared)
}

// Controllers is the boot of the controllers' group.
func (b *Builder) Controllers(r *role.Role, disks []plan.Disk) plan.Boot {
	m := b.newMachine(r, r.Name, controllerDuty)
	m.inStack(r.Name, disks)
	m.runControlPlane(nil)
	m.watchLoadBalancer()
	return m.finish(nil)
}

// Pool is the boot of a pool. What it inherits is in a config that all pools of its OS share.
func (b *Builder) Pool(r *role.Role, disks []plan.Disk) plan.Boot {
	m := b.newMachine(r, r.Name, workerDuty)
	shared := b.sharedConfig(workersRole+"-"+string(r.OS), workersRole, func() *machine {
		inherited := &role.Role{Machine: spec.Machine{MachineSoftware: b.workers.MachineSoftware, OS: r.OS}, Origins: b.workers.Origins}
		return b.newMachine(inherited, workersRole, workerDuty)
	})
	m.inStack(workersRole, disks)
	m.runWorker()
	return m.finish(shared)
}

// StaticWorker is the boot of an existing host that joins as a worker.
func (b *Builder) StaticWorker(r *role.Role, name string, host spec.ExistingHost) plan.Boot {
	m := b.newMachine(r, name, workerDuty)
	m.onHost(host)
	m.runWorker()
	return m.finish(nil)
}

// ControlPlaneHost is the boot of an existing host that runs an etcd member and a controller.
func (b *Builder) ControlPlaneHost(r *role.Role, name string, host spec.ExistingHost, member plan.EtcdMember) plan.Boot {
	m := b.newMachine(r, name, etcdDuty, controllerDuty)
	m.onHost(host)
	m.runEtcd(member)
	m.runControlPlane(&host)
	return m.finish(nil)
}

// machine is one boot that is being built.
type machine struct {
	*Builder
	role      *role.Role
	name      string
	duties    []duty
	files     map[string]plan.File // kac's own, by path
	units     map[string]plan.Unit
	masks     []string
	env       map[string]string
	downloads []download
	boot      plan.Boot
}

// newMachine starts with what does not depend on where the machine runs, and so can be shared.
func (b *Builder) newMachine(r *role.Role, name string, duties ...duty) *machine {
	m := &machine{Builder: b, role: r, name: name, duties: duties, files: map[string]plan.File{}, units: map[string]plan.Unit{}}
	var names []string
	for _, d := range duties {
		names = append(names, string(d))
	}
	// A failed boot is reported a little before CloudFormation would give up on it.
	patience := max(cmp.Or(r.SignalTimeoutMinutes, b.spec.Machines.SignalTimeoutMinutes)*60-120, 45)
	m.env = map[string]string{
		"KAC_DUTIES":   strings.Join(names, " "),
		"KAC_REGION":   b.plan.Region,
		"KAC_DOMAIN":   b.plan.Partition.DNSSuffix,
		"KAC_PATIENCE": strconv.Itoa(patience),
	}
	m.carryScripts()
	m.stopAutomaticReboots()
	m.useProxy()
	if m.isNode() {
		m.configureRuntime()
	}
	return m
}

func (m *machine) has(d duty) bool { return slices.Contains(m.duties, d) }

// isNode reports whether the machine runs a kubelet.
func (m *machine) isNode() bool { return m.has(controllerDuty) || m.has(workerDuty) }

// inStack sets up a machine that CloudFormation starts. credentials names its role's folder in S3.
func (m *machine) inStack(credentials string, disks []plan.Disk) {
	m.env["KAC_HOME"] = "stack"
	m.env["KAC_CREDENTIALS_PREFIX"] = m.plan.Name + "/credentials/" + credentials
	m.boot.Credentials.Role = credentials
	m.boot.Settings = []plan.Setting{
		{Name: plan.BucketSetting, Value: m.plan.Bucket},
		{Name: "KAC_STACK", Value: plan.Ref(plan.KindStackName, "")},
		{Name: "KAC_RESOURCE", Value: plan.Ref(plan.KindGroupResource, m.name)},
	}
	m.mountDisks(disks)
	m.checkSessionManager()
}

func (m *machine) onHost(host spec.ExistingHost) {
	m.env["KAC_HOME"], m.env["KAC_NODE_NAME"], m.env["KAC_NODE_IP"] = "host", host.Hostname, host.PrivateAddress.String()
	m.boot.Credentials.Role = m.name
}

// set gives the scripts a value: in the config if it is known now, else through the stub.
func (m *machine) set(name string, value plan.Value) {
	if text, known := value.Literal(); known {
		m.env[name] = text
	} else if !slices.ContainsFunc(m.boot.Settings, func(s plan.Setting) bool { return s.Name == name }) {
		m.boot.Settings = append(m.boot.Settings, plan.Setting{Name: name, Value: value})
	}
}

func (m *machine) useCredentials(files ...string) {
	m.boot.Credentials.Files = sorted.Set(append(m.boot.Credentials.Files, files...))
}

func (m *machine) finish(shared *plan.Config) plan.Boot {
	m.listDownloads()
	m.env["KAC_CREDENTIALS"] = strings.Join(m.boot.Credentials.Files, " ")
	var env strings.Builder
	for _, name := range sorted.Keys(m.env) {
		env.WriteString(scripts.Assign(name, m.env[name]))
	}
	m.write("/etc/kac/node.env", env.String())

	m.content.check(m.role)
	m.checkPlaces()
	config := m.config()
	config.AuthorizedKeys = m.role.AuthorizedKeys()
	m.addButane(config)
	m.boot.Configs, m.boot.Proxy = layer(shared, config), m.proxy
	if m.env["KAC_HOME"] == "stack" {
		m.allowBoot()
	}
	return m.boot
}
