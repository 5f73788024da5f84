// Package node decides the files and units of self-managed machines, in a form that knows no output format.
package node

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kac-project/kac/compiler/internal/role"
	"github.com/kac-project/kac/compiler/internal/software"
	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/distro"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/internal/scripts"
	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
)

// duty is a job that a machine takes up at boot. The script for it is lib/<duty>.sh.
type duty string

const (
	etcdDuty       duty = "etcd"
	controllerDuty duty = "controller"
	workerDuty     duty = "worker"
)

// workersRole names the folder in S3 for what all pools share.
const workersRole = "workers"

// Builder decides how each of a cluster's machines boots.
type Builder struct {
	spec       *spec.Cluster
	plan       *plan.Plan
	kubernetes role.Origins
	workers    role.Shared
	report     *diag.List
	checker    software.Checker
	proxy      *plan.Proxy
	shared     map[string]*plan.Config // by name
	downloaded map[string]bool         // by the download's own URL
	// poolKubeconfig is the bootstrap kubeconfig, which is the same in every pool.
	poolKubeconfig string
	// nodes are the roles so far that run a kubelet, the controllers' among them.
	nodes       []*role.Role
	controllers *role.Role
}

// New needs the plan's network, etcd members, endpoints, service account roles and add-ons.
func New(cluster *spec.Cluster, p *plan.Plan, kubernetes role.Origins, workers role.Shared, report *diag.List) *Builder {
	b := &Builder{
		spec: keepPinnedVersions(*cluster), plan: p, kubernetes: kubernetes, workers: workers, report: report,
		checker:    software.NewChecker(report),
		proxy:      software.Proxy(cluster, p),
		shared:     map[string]*plan.Config{},
		downloaded: map[string]bool{},
	}
	b.poolKubeconfig = bootstrapKubeconfig(b.poolLogin())
	software.CheckProxy(cluster.Proxy, report)
	b.checkLogins()
	b.checkVersions()
	b.addDNSService()
	b.addJoinRules()
	return b
}

// Etcd is the boot of a member's own machine.
func (b *Builder) Etcd(r *role.Role, member plan.EtcdMember, disks []plan.Disk) plan.Boot {
	m := b.newMachine(r, member.Name, etcdDuty)
	shared := b.sharedConfig("etcd", "etcd", func() *machine { return b.newMachine(r, "etcd", etcdDuty) })
	m.inStack(member.Name, disks)
	m.runEtcd(member)
	m.useEtcdStorage(member)
	m.allow("Learn which members the stack has deleted", plan.Ref(plan.KindStackID, ""), "cloudformation:DescribeStackResource")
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

// machine gathers the files, settings and permissions of one role.
type machine struct {
	*Builder
	software.Contents
	role      *role.Role
	os        *distro.Distro
	name      string
	duties    []duty
	masks     []string
	env       map[string]string
	downloads []download
	boot      plan.Boot
}

// newMachine starts with what does not depend on where the machine runs, and so can be shared.
func (b *Builder) newMachine(r *role.Role, name string, duties ...duty) *machine {
	m := &machine{Builder: b, Contents: software.NewContents(), role: r, os: distro.Of(r.OS), name: name, duties: duties}
	m.addScripts(commonScripts)
	var names []string
	for _, d := range duties {
		names = append(names, string(d))
		m.addScripts(dutyScripts[d])
	}
	// A failed boot is reported a little before CloudFormation would give up on it.
	patience := max(cmp.Or(r.SignalTimeoutMinutes, b.spec.Machines.SignalTimeoutMinutes)*60-120, 45)
	m.env = map[string]string{
		"KAC_DUTIES":   strings.Join(names, " "),
		"KAC_REGION":   b.plan.Region,
		"KAC_DOMAIN":   b.plan.Partition.DNSSuffix,
		"KAC_PATIENCE": strconv.Itoa(patience),
	}
	for path, contents := range m.os.UpdateSettings {
		m.Write(path, contents)
	}
	if m.proxy != nil {
		m.Write("/etc/kac/proxy.env", m.proxy.Environment())
	}
	m.trustCAs()
	if m.isNode() {
		m.configureRuntime()
	}
	return m
}

func (m *machine) has(d duty) bool { return slices.Contains(m.duties, d) }

// isNode reports whether the machine runs a kubelet.
func (m *machine) isNode() bool { return m.has(controllerDuty) || m.has(workerDuty) }

func (b *Builder) isDualStack() bool { return b.plan.Network.IPFamily == spec.DualStack }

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
	if r := m.role; r.SessionManager != nil && *r.SessionManager && m.os.NoSSMAgent && r.ImageID == "" {
		m.report.Warnf(r.At("sessionManager"), "the role may use Session Manager, but the %s image has no agent for it", r.OS).
			WithHint("install amazon-ssm-agent from a unit, or in an image of your own")
	}
}

func (m *machine) onHost(host spec.ExistingHost) {
	m.env["KAC_HOME"], m.env["KAC_NODE_NAME"], m.env["KAC_NODE_IP"] = "host", host.Hostname, host.PrivateAddress.String()
	m.boot.Credentials.Role = m.name
}

// set gives the scripts a variable. One that only a deployment knows goes into the launch template.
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

// finish checks the role and returns its boot. shared is the config that it has in common with other roles, or nil.
func (m *machine) finish(shared *plan.Config) plan.Boot {
	m.listDownloads()
	m.useLogins()
	if m.isNode() {
		m.nodes = append(m.nodes, m.role)
	}
	if m.has(controllerDuty) {
		m.controllers = m.role
	}
	m.takePartInRotations()
	m.env["KAC_CREDENTIALS"] = strings.Join(m.boot.Credentials.Files, " ")
	var env strings.Builder
	for _, name := range sorted.Keys(m.env) {
		env.WriteString(scripts.Assign(name, m.env[name]))
	}
	m.Write("/etc/kac/node.env", env.String())

	m.checker.Check(m.role)
	software.CheckMirrorLogins(m.role, m.plan.Logins, m.report)
	m.CheckPaths(m.role, m.report, m.bootFault)
	m.CheckUnits(m.role, m.report, nil, nil)
	config := m.Config(m.name, m.role)
	config.Masks = m.masks
	m.addButane(config)
	m.checkSettings()
	m.boot.Configs, m.boot.Proxy, m.boot.StubCAs = []*plan.Config{config}, m.proxy, m.stubCAs()
	if shared != nil {
		m.boot.Configs = []*plan.Config{shared, withoutShared(config, shared)}
	}
	if m.env["KAC_HOME"] == "stack" {
		m.allowBoot()
		if m.isNode() {
			m.allowDrain()
		}
	}
	return m.boot
}
