package kubeaws

import (
	"cmp"
	"math"
	"path"
	"strings"
	"time"

	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// defaultVolumeGiB is kube-aws's size for every volume.
const defaultVolumeGiB = 30

// group is controllers, etcd or a pool. Its settings stand in its own section, or in flat keys such as workerInstanceType.
type group struct {
	section, top *source.Node
	prefix       string
	field        *draft.Value
}

func (c *converter) newGroup(section *source.Node, prefix string, field *draft.Value) group {
	carry.Outline(field, "count min max subnets members instanceType instanceTypes spot spotMaxPrice onDemandBase rootVolume dataVolume")
	return group{section, c.top, prefix, field.From(section)}
}

// get returns a setting by the end of its flat key, and by its keys in the section.
func (g group) get(flat string, nested ...string) *source.Node {
	return g.section.Get(nested...).Or(g.top.Get(g.prefix + flat))
}

// listed reports whether the group is one of worker.nodePools, for which flat keys are only defaults.
func (g group) listed() bool { return g.prefix == "worker" && g.section.Get("name").Given() }

// own is like get, for a setting that the pools in worker.nodePools did not inherit from the flat keys.
func (g group) own(flat string, nested ...string) *source.Node {
	if !g.listed() {
		return g.get(flat, nested...)
	}
	if n := g.top.Get(g.prefix + flat); n.Given() {
		n.Warnf("kube-aws did not pass this on to worker.nodePools, so it is left out").WithHint("set %s in each pool", nested[0])
		n.MarkHandled()
	}
	return g.section.Get(nested...)
}

// volume finds "Root" or "Data". Between the two forms, the section held keys such as rootVolumeSize.
func (g group) volume(name string) carry.Volume {
	lower := strings.ToLower(name) + "Volume"
	get := func(flat, nested string) *source.Node {
		return g.section.Get(lower, nested).Or(g.section.Get(lower+flat), g.top.Get(g.prefix+name+"Volume"+flat))
	}
	volume := carry.Volume{Type: get("Type", "type"), Size: get("Size", "size"), IOPS: get("IOPS", "iops")}
	if g.listed() && volume.Type.Literal() != "io1" {
		volume.IOPS = g.section.Get(lower, "iops").Or(g.section.Get(lower + "IOPS"))
	}
	return volume
}

// machines converts what all groups share.
func (c *converter) machines() {
	machines := c.cluster.At("machines")
	draft.Set(machines.At("rootVolume", "sizeGiB"), defaultVolumeGiB, c.top)
	if c.image(c.top); !c.top.Get("releaseChannel").Given() {
		c.top.Warnf("machines run Flatcar with containerd, in place of Container Linux with Docker; volumes are encrypted, and gp3 unless the file names a type")
	}
	c.ssh(machines, c.top)
	if key := c.top.Get("keyName"); !key.Given() && !c.top.Get("sshAuthorizedKeys").Given() {
		key.Warnf("kube-aws needed a key pair, and kac does not").WithHint("for a shell, set machines.sessionManager")
	}
	allowed := c.top.Get("sshAccessAllowedSourceCIDRs")
	if carry.Ranges(machines.At("ssh", "allowedCIDRs"), allowed); !allowed.Present() && machines.Has("ssh") {
		c.top.Get("keyName").Warnf("kube-aws opened port 22 to everyone, and kac keeps it closed").WithHint("set machines.ssh.allowedCIDRs")
	}
	if ping := c.top.Get("openICMP"); ping.Bool(false) {
		draft.Set(machines.At("ingress", "ping", "protocol"), "icmp", ping)
		draft.SetAll(machines.At("ingress", "ping", "cidrs"), []string{"0.0.0.0/0"}, ping)
	}
	if agent := c.top.Get("amazonSsmAgent"); agent.Enabled() {
		draft.Set(machines.At("sessionManager"), true, agent)
		agent.Get("downloadUrl").Drop("machines use the agent of their image")
		agent.Get("sha1sum").Drop("machines use the agent of their image")
	}
}

// image converts the keys that choose the OS, at the top or in a pool.
func (c *converter) image(n *source.Node) {
	if channel := n.Get("releaseChannel"); source.Choice(channel, false, map[string]bool{"alpha": true, "beta": true, "stable": true}) {
		channel.Warnf("Container Linux with Docker becomes Flatcar's stable channel with containerd; volumes are encrypted, and gp3 unless the file names a type")
	}
	if image := n.Get("amiId"); image.Given() {
		image.Warnf("the image %s is left out: it is as old as kube-aws, and deploy.sh looks up a current Flatcar", image.Text()).
			WithHint("to pin a current image, set imageID")
	}
	if runtime := n.Get("containerRuntime"); runtime.Given() {
		runtime.Warnf("%s becomes containerd", runtime.Text())
	}
	if strings.HasPrefix(c.Region, "us-gov-") && n == c.top {
		c.cluster.At("machines", "imageID").Missing(n.Get("region"), "a Flatcar image of your own: none is published in GovCloud", c.Example("ami"))
	}
}

func (c *converter) ssh(machine *draft.Value, n *source.Node) {
	machine.At("ssh", "keyName").Text(n.Get("keyName"))
	for _, key := range n.Get("sshAuthorizedKeys").Items() {
		draft.Set(machine.At("ssh", "authorizedKeys").Append(), strings.TrimSpace(key.Text()), key).Optional()
	}
}

// machine converts what every kind of group has, but for its instance type.
func (c *converter) machine(g group) {
	g.volume("Root").Set(g.field.At("rootVolume"), defaultVolumeGiB)
	g.field.At("rootVolume", "sizeGiB").Optional()
	if tenancy := g.get("Tenancy", "tenancy"); tenancy.Text() != "default" {
		g.field.At("tenancy").Text(tenancy).Optional()
	}
	signalTimeout(g.field, g.get("CreateTimeout", "createTimeout"))
	c.References(g.field.At("securityGroupIDs"), g.own("SecurityGroupIds", "securityGroupIds"), "sg")
	g.field.At("tags").TextMap(g.section.Get("instanceTags"))
	c.iam(g.field.At("iam"), g.section)
	volumes(g.field.At("volumes"), g.section.Get("volumeMounts"))
	files(g.field.At("files"), g.section.Get("customFiles"))
	units(g.field.At("units"), g.section.Get("customSystemdUnits"))
	dropInGroup(g.section)
}

func (c *converter) instanceType(g group) []string {
	names := carry.InstanceTypes(g.field, g.get("InstanceType", "instanceType"))
	c.defaultType = c.defaultType || len(names) == 0
	return names
}

// signalTimeout reads an ISO 8601 duration such as PT15M.
func signalTimeout(machine *draft.Value, n *source.Node) {
	if !n.Given() {
		return
	}
	duration, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(n.Text(), "PT")))
	if err != nil {
		n.Warnf("%q is not a duration such as PT15M, so it is left out", n.Text())
		return
	}
	const longest = 60
	draft.Else(draft.Set(machine.At("signalTimeoutMinutes"), max(1, int(math.Ceil(duration.Minutes()))), n), longest)
}

func (c *converter) iam(iam *draft.Value, section *source.Node) {
	role := section.Get("iam", "role")
	c.Reference(iam.At("instanceProfileARN"), section.Get("iam", "instanceProfile", "arn").Or(role.Get("instanceProfile", "arn")), "instance-profile")
	role.Know("name strictName manageExternally managedPolicies")
	section.Know("managedIamRoleName")
	if iam.Has("instanceProfileARN") {
		return
	}
	name := role.Get("name").Or(section.Get("managedIamRoleName"))
	if external := role.Get("manageExternally"); external.Bool(false) {
		role.Get("strictName").Bool(false)
		iam.At("roleARN").Missing(external, "the ARN of the existing role "+name.Text(), c.Example("role"))
		return
	}
	const named = "CloudFormation names kac's roles; for a fixed name, set iam.roleName"
	name.Drop(named)
	role.Get("strictName").DropIfOn(named)
	for _, policy := range role.Get("managedPolicies").Items() {
		c.Reference(iam.At("managedPolicyARNs").Append(), policy.Get("arn"), "policy")
	}
	if policies := role.Get("managedPolicies"); policies.Given() {
		policies.Warnf("the machines get these policies, but pods can no longer use their node's role").
			WithHint("give pods roles with serviceAccounts, or set the group's metadataHopLimit to 2")
	}
}

func volumes(field *draft.Value, n *source.Node) {
	names := carry.Names{}
	for _, item := range n.Items() {
		mount := item.Get("path")
		volume := field.At(names.Take(cmp.Or(path.Base(mount.Text()), "data"))).From(item).Optional()
		carry.Volume{Type: item.Get("type"), Size: item.Get("size"), IOPS: item.Get("iops")}.Set(volume, 0)
		volume.At("mountPath").Text(mount)
		filesystem := item.Get("filesystem")
		draft.Set(volume.At("filesystem"), cmp.Or(filesystem.Text(), "xfs"), filesystem)
		item.Get("device").Drop("kac names the devices itself")
		item.Get("createTmp").DropIfOn("make the folder in a unit")
	}
}
