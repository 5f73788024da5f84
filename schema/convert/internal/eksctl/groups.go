package eksctl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// eksctl's defaults.
const (
	defaultInstanceType = "m5.large"
	defaultVolumeGiB    = 80
	defaultIOPS         = 100 // of io1 and io2
	defaultCount        = 2
	defaultHopLimit     = 2
)

// group is a node group, and the pool that it becomes.
type group struct {
	*source.Node
	name    string // the pool's
	pool    *draft.Value
	managed bool
}

func (c *converter) allGroups() []*source.Node {
	return slices.Concat(c.top.Get("managedNodeGroups").Items(), c.top.Get("nodeGroups").Items())
}

// leastSize is a group's minSize, or eksctl's default for it.
func leastSize(group *source.Node) int {
	return group.Get("minSize").Int(group.Get("desiredCapacity").Int(min(defaultCount, group.Get("maxSize").Int(defaultCount))))
}

func (c *converter) groups() {
	names, seen := carry.Names{}, map[string]bool{}
	c.hasNodes = slices.ContainsFunc(c.allGroups(), func(group *source.Node) bool { return whyLeftOut(group) == "" && leastSize(group) > 0 })
	var groups []group
	for _, key := range []string{"managedNodeGroups", "nodeGroups"} {
		for _, n := range c.top.Get(key).Items() {
			name := n.Get("name")
			if name.Given() && seen[name.Text()] {
				name.Errorf("two node groups have this name")
			}
			seen[name.Text()] = true
			if why := whyLeftOut(n); why != "" {
				n.Drop(why + ", so the whole group is left out")
				continue
			}
			pool := names.Carry(name, "nodes")
			groups = append(groups, group{n, pool, c.cluster.At("nodePools", pool).From(n), key == "managedNodeGroups"})
		}
	}
	for _, g := range groups {
		c.group(g)
	}
	c.machineDefaults(groups)
}

// whyLeftOut is empty for a group that becomes a pool.
func whyLeftOut(group *source.Node) string {
	switch {
	case strings.HasPrefix(group.Get("amiFamily").Text(), "Windows"):
		return "kac has no Windows nodes"
	case group.Get("outpostARN").Given():
		return "kac has no nodes on Outposts"
	}
	return ""
}

func (g group) hasOwnTemplate() bool { return g.managed && g.Get("launchTemplate").Given() }

// machineDefaults writes eksctl's. Those of a launch template go in `machines` only if every pool takes them.
func (c *converter) machineDefaults(groups []group) {
	if len(groups) == 0 {
		return
	}
	machines := c.cluster.At("machines")
	draft.Set(machines.At("instanceType"), defaultInstanceType, c.top)
	places := []*draft.Value{machines}
	if slices.ContainsFunc(groups, group.hasOwnTemplate) {
		places = nil
		for _, g := range slices.DeleteFunc(groups, group.hasOwnTemplate) {
			places = append(places, g.pool)
		}
	}
	for _, place := range places {
		if !place.At("rootVolume").Has("sizeGiB") {
			draft.Set(place.At("rootVolume", "sizeGiB"), defaultVolumeGiB, c.top)
		}
		// Pods of an eksctl cluster can use their node's role, and workloads may count on that.
		if !place.Has("metadataHopLimit") {
			draft.Set(place.At("metadataHopLimit"), defaultHopLimit, c.top)
		}
	}
	draft.Set(machines.At("sessionManager"), true, c.top).Optional()
}

func (c *converter) group(g group) {
	pool := g.pool
	if !g.managed {
		draft.Set(pool.At("managed"), false, g.Node)
	} else if c.isNewCluster {
		// EKS puts it in a label, by which workloads choose nodes.
		pool.At("nodegroupName").Text(g.Get("name")).Optional()
	}
	c.size(g)
	c.updates(g)
	c.instances(g)
	c.image(g)
	public := c.place(g)
	c.capacity(g)
	g.rootVolume()
	c.labels(g)
	g.taints()
	if g.hasOwnTemplate() {
		c.launchTemplate(g)
	} else {
		c.tags(g)
	}
	c.ssh(g, public)
	c.References(pool.At("securityGroupIDs"), g.Get("securityGroups", "attachIDs"), "sg")
	if pool.Has("securityGroupIDs") && c.sharedGroup != "" && !pool.At("securityGroupIDs").Holds(c.sharedGroup) { // A pool's list replaces that of `machines`.
		draft.Set(pool.At("securityGroupIDs").Append(), c.sharedGroup, g.Node)
	}
	c.References(pool.At("targetGroupARNs").From(g.Get("targetGroupARNs")).Optional(), g.Get("targetGroupARNs"), "targetgroup")
	c.nodeRole(g)
	g.software()
	if blocked := g.Get("disablePodIMDS"); blocked.Bool(false) {
		draft.Set(pool.At("metadataHopLimit"), 1, blocked)
	}
	c.nodeRepair(g)
	c.launchOptions(g)
	c.groupOptions(g)

	g.Get("disableIMDSv1").Always(true, "machines have IMDSv2 only")
	g.Get("ebsOptimized").Always(true, "the instance type decides it")
	for _, key := range []string{"withShared", "withLocal"} {
		g.Get("securityGroups", key).Always(true, "nodes always have the cluster's security group")
	}
	g.Know("launchTemplate")
	g.DropKeys("propagateASGTags", "addons.clusterAutoscaler tags groups with their labels and taints")
	g.DropKeys("additionalVolumes", "kac formats and mounts each extra volume; add it to the pool's `volumes` with a mountPath")
	g.DropKeys("spotOcean", "it belongs to a fork of eksctl")
	g.DropKeys("asgSuspendProcesses connectionTracking warmPool", noField)
}

// labels has the two that eksctl gives every node, over any of the user's.
func (c *converter) labels(g group) {
	labels, cluster := g.pool.At("labels"), c.top.Get("metadata", "name")
	labels.TextMap(g.Get("labels"))
	if !c.isNewCluster {
		return // eksctl drains by these labels, and would drain the new nodes with the old.
	}
	draft.Set(labels.At("alpha.eksctl.io/cluster-name"), cluster.Text(), cluster).Optional()
	draft.Set(labels.At("alpha.eksctl.io/nodegroup-name"), cmp.Or(g.Get("name").Text(), g.name), g.Get("name")).Optional()
}

func (c *converter) size(g group) {
	desired, least, most := g.Get("desiredCapacity"), g.Get("minSize"), g.Get("maxSize")
	low := leastSize(g.Node)
	high := most.Int(max(low, desired.Int(low)))
	switch start := desired.Int(low); {
	case low > high:
		least.Or(desired).Errorf("%d is greater than maxSize, %d", low, high)
	case start < low || start > high:
		desired.Errorf("%d is not between minSize and maxSize, %d and %d", start, low, high)
	case start > 0 && !c.hasNodes:
		low = start
		desired.Warnf("a pool starts with its least size, and without any node not even an autoscaler could run, so min becomes %d", low)
	case start != low:
		desired.Warnf("a pool has no desired size, and starts with its least, %d", low).WithHint("raise min, or turn on addons.clusterAutoscaler")
	}
	if g.managed && high == 0 {
		high = 1
		most.Or(desired, least).Warnf("a managed node group must be able to grow, so its max is 1")
	}
	carry.PoolSize(g.pool, low, high, least.Or(desired), most.Or(desired))
}

func (c *converter) instances(g group) {
	mixed, single := g.Get("instancesDistribution"), g.Get("instanceType")
	types := slices.Concat(g.Get("instanceTypes").Items(), mixed.Get("instanceTypes").Items())
	if single.Literal() != "mixed" && single.Given() {
		types = slices.Insert(types, 0, single)
	}
	if selector := g.Get("instanceSelector"); len(carry.InstanceTypes(g.pool, types...)) == 0 && selector.Given() {
		selectInstanceTypes(g.pool, selector)
	}
	if spot := g.Get("spot"); spot.Bool(false) {
		g.pool.At("spot").Bool(spot)
	}
	const allOnDemand = 100
	distribution := c.patchPool(g, "Group").At("MixedInstancesPolicy", "InstancesDistribution")
	carry.Distribution{
		Base: mixed.Get("onDemandBaseCapacity"), Percentage: mixed.Get("onDemandPercentageAboveBaseCapacity"), MaxPrice: mixed.Get("maxPrice"),
	}.Set(g.pool, distribution.At("OnDemandPercentageAboveBaseCapacity"), allOnDemand)
	if mixed.Know("spotAllocationStrategy spotInstancePools"); g.pool.Has("spot") {
		spotStrategy(distribution, mixed)
	}
}

func (c *converter) image(g group) {
	family, image, release := g.Get("amiFamily"), g.Get("ami"), g.Get("releaseVersion")
	// Only Amazon Linux 2 and its contemporaries have that script, and they cannot read kac's configuration.
	outdated := c.upgraded || strings.Contains(g.Get("overrideBootstrapCommand").Verbatim(), bootstrapScript)
	switch name := strings.ToLower(family.Text()); {
	case name == "" || name == "amazonlinux2023":
	case strings.HasPrefix(name, "bottlerocket"):
		if draft.Set(g.pool.At("os"), "bottlerocket", family); name != "bottlerocket" {
			family.Warnf("this becomes the ordinary Bottlerocket").WithHint("set imageID for another variant")
		}
	case name == "amazonlinux2" || strings.HasPrefix(name, "ubuntu"):
		family.Warnf("%s becomes Amazon Linux 2023: kac's EKS nodes run that or Bottlerocket", family.Text())
		outdated = true
	default:
		family.Errorf("%q is not an image family that eksctl has", family.Text())
	}
	const old = "it is for the old Kubernetes version or OS; the pool gets EKS's current image"
	switch {
	case slices.Contains([]string{"", "auto", "auto-ssm", "static"}, image.Text()):
	case outdated:
		image.Drop(old)
	default:
		c.Reference(g.pool.At("imageID"), image, "ami")
	}
	if outdated {
		release.Drop(old)
	} else {
		g.pool.At("releaseVersion").Text(release).Optional()
	}
	if runtime := g.Get("containerRuntime"); runtime.Given() && runtime.Text() != "containerd" {
		runtime.Warnf("%s becomes containerd", runtime.Text())
	}
}

// place chooses the pool's subnets, and reports whether they are public.
func (c *converter) place(g group) bool {
	private, list, zones := g.Get("privateNetworking"), g.Get("subnets"), g.Get("availabilityZones").Or(g.Get("localZones"))
	public := !private.Bool(false)
	chosen := c.namedSubnets(list, public)
	if fitting := chosen.OfKind(public); len(fitting) > 0 && len(fitting) < len(chosen) {
		list.Warnf("a pool's subnets are all public or all private, so it keeps only %s", strings.Join(fitting.Names(), ", "))
		chosen = fitting
	}
	if len(chosen) > 0 {
		if private.Written() && chosen[0].Public != public {
			private.Warnf("the group's subnets are %s, and that decides whether its machines get public addresses", chosen[0].Kind())
		}
		if !g.placeInOneZone(chosen) {
			c.subnets.Place(g.pool.At("subnets"), chosen, list)
		}
		return chosen[0].Public
	}
	if len(c.subnets.OfKind(public)) == 0 {
		public = !public
		private.Warnf("there is no subnet of the kind that this group asks for, so it goes to the others")
	}
	chosen = c.regional().OfKind(public)
	// Without the subnets' zones there is nothing to choose by.
	if unknown := chosen.InZone(""); zones.Given() && len(unknown) > 0 {
		zones.Drop("the file does not say which subnets are in these zones; set the pool's `subnets`")
	} else if zones.Given() {
		all := c.subnets.OfKind(public)
		chosen = nil
		for _, zone := range zones.Items() {
			if len(all.InZone(zone.Text())) == 0 {
				zone.Errorf("the cluster has no subnet for this group in %s", zone.Text())
			}
			chosen = append(chosen, all.InZone(zone.Text())...)
		}
	}
	if !g.placeInOneZone(chosen) {
		c.subnets.Place(g.pool.At("subnets"), chosen, zones.Or(private))
	}
	return public
}

func (g group) rootVolume() {
	root := g.pool.At("rootVolume")
	carry.Volume{Type: g.Get("volumeType"), Size: g.Get("volumeSize"), IOPS: g.Get("volumeIOPS")}.Set(root, defaultVolumeGiB)
	if kind := g.Get("volumeType"); !root.Has("iops") && strings.HasPrefix(kind.Text(), "io") {
		draft.Set(root.At("iops"), defaultIOPS, kind)
	}
	root.At("iops").Optional()
	root.At("throughputMiBps").Positive(g.Get("volumeThroughput")).Optional()
	g.Get("volumeEncrypted").Always(true, "kac encrypts every volume")
	g.Get("volumeName").Drop("kac knows each image's root device")
	g.pool.At("volumeKeyID").Text(g.Get("volumeKmsKeyID")).Like("alias/example")
}

// taints reads a list, or the older mapping from a key to "value:effect".
func (g group) taints() {
	n := g.Get("taints")
	if !n.IsMapping() {
		carry.Taints(g.pool, n)
		return
	}
	for _, entry := range n.Entries() {
		value, effect, both := strings.Cut(entry.Text(), ":")
		if !both {
			value, effect = "", value
		}
		g.taint(entry.KeyText(), value, effect, entry)
	}
}

func (c *converter) tags(g group) {
	tags, prefix, name := g.pool.At("tags"), g.Get("instancePrefix"), g.Get("instanceName")
	if from := name.Or(prefix); from.Given() {
		usual := c.top.Get("metadata", "name").Text() + "-" + g.Get("name").Text() + "-Node"
		draft.Set(tags.At("Name"), strings.TrimPrefix(prefix.Text()+"-"+cmp.Or(name.Text(), usual), "-"), from)
	}
	// The running autoscaler finds its groups by these. EKS puts them on a managed one itself.
	if !g.managed && slices.Contains(c.autoscaled, g.Node) {
		draft.Set(tags.At("k8s.io/cluster-autoscaler/enabled"), "true", g.Node)
		draft.Set(tags.At("k8s.io/cluster-autoscaler/"+c.top.Get("metadata", "name").Text()), "owned", g.Node)
	}
	tags.TextMap(g.Get("tags"))
}

func (g group) software() {
	config := g.pool.At("kubelet", "config")
	g.kubeletConfig(g.Get("kubeletExtraConfig"))
	config.At("maxPods").Positive(g.Get("maxPodsPerNode")).Optional()
	if dns := g.Get("clusterDNS"); dns.Given() && !config.Has("clusterDNS") {
		config.At("clusterDNS").Optional().Append().Text(dns)
	}
	g.bootCommands()
	g.ownBootstrap()

	from, settings := g.Get("bottlerocket"), g.pool.At("bottlerocket")
	if from.Get("settings").Given() {
		settings.Data(from.Get("settings"))
	}
	// One setting that kac refuses must not take the others along, some of which may harden the machine.
	for _, section := range from.Get("settings").Entries() {
		if settings.At(section.Key()).Optional(); section.IsMapping() {
			for _, setting := range section.Entries() {
				settings.At(section.Key(), setting.Key()).Optional()
			}
		}
	}
	settings.At("host-containers", "admin", "enabled").Bool(g.adminContainer())
	settings.From(from).Optional()
}
