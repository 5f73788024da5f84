package kubeaws

import (
	"slices"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/schema/convert/internal/carry"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// flatPool is the name of the workers that the 2016 form has in its one stack.
const flatPool = "workers"

func (c *converter) pools() {
	worker, names, seen := c.top.Get("worker"), carry.Names{}, map[string]bool{}
	listed := worker.Get("nodePools").Items()
	for _, n := range listed {
		name := n.Get("name")
		if !name.Given() || seen[name.Text()] {
			name.Errorf("each pool must have a name of its own")
		}
		seen[name.Text()] = true
		g := c.newGroup(n, "worker", c.cluster.At("nodePools", names.Carry(name, flatPool)))
		c.pool(g, n)
		c.image(n)
		c.ssh(g.field, n)
		g.field.At("tags").TextMap(n.Get("stackTags"))
		if version := n.Get("kubernetesVersion"); version.Given() {
			draft.Set(g.field.At("kubernetesVersion"), carry.Version(version), version).Optional()
		}
		dropInPool(n)
	}

	flat := c.top.Get("workerCount").Or(c.top.Get("workerInstanceType"), worker.Get("autoScalingGroup"), worker.Get("spotFleet"), worker.Get("count"))
	if len(listed) == 0 && (flat.Given() || !c.nested()) {
		c.pool(c.newGroup(worker, "worker", c.cluster.At("nodePools", flatPool)), c.experimental)
		if autoscaler := worker.Get("clusterAutoscaler"); autoscaler.Get("minSize").Int(0) > 0 {
			autoscaler.Warnf("kube-aws refused this outside a node pool, and kac takes it")
		}
	} else if labels := c.experimental.Get("nodeLabels"); labels.Given() {
		c.cluster.At("controllers", "labels").TextMap(labels)
		labels.Warnf("beside node pools these were the controllers' labels, and so they stay")
	}
}

// pool converts a pool. features holds the keys that the 2016 form has under `experimental`.
func (c *converter) pool(g group, features *source.Node) {
	pool := g.field
	g.section.Know("count instanceType spotPrice")
	g.section.Get("autoScalingGroup").Know("minSize maxSize rollingUpdateMinInstancesInService")
	var types []string
	switch fleet, mixed := g.section.Get("spotFleet"), g.section.Get("autoScalingGroup", "mixedInstances"); {
	case fleet.Get("targetCapacity").Int(0) > 0:
		types = spotFleet(pool, fleet)
	case mixed.Enabled():
		c.poolSize(g)
		if types = carry.InstanceTypes(pool, mixed.Get("instanceTypes").Items()...); len(types) == 0 {
			types = c.instanceType(g)
		}
		carry.Distribution{Base: mixed.Get("onDemandBaseCapacity"), Percentage: mixed.Get("onDemandPercentageAboveBaseCapacity"), MaxPrice: mixed.Get("spotMaxPrice")}.Set(pool, nil, 0)
		mixed.DropKeys("onDemandAllocationStrategy spotAllocationStrategy spotInstancePools", "spot pools use the price-capacity-optimized strategy")
	default:
		c.poolSize(g)
		types = c.instanceType(g)
		carry.SpotPrice(pool, g.own("SpotPrice", "spotPrice"))
		fleet.DropIfOn("without a targetCapacity there was no spot fleet")
	}
	private := g.section.Get("private")
	if chosen := c.place(pool, g.section.Get("subnets"), c.publicIPs && !private.Bool(false)); private.Bool(false) && len(chosen.OfKind(true)) > 0 {
		private.Warnf("the pool's subnets are public, so its machines get public addresses")
	}
	c.machine(g)
	if tenancy := g.get("Tenancy", "tenancy"); pool.Has("spot") && pool.Has("tenancy") {
		tenancy.Errorf("spot instances cannot have %s tenancy", tenancy.Text())
	}
	c.poolFeatures(pool, features, types)
}

func (c *converter) poolSize(g group) {
	size := g.size()
	if old := g.section.Get("clusterAutoscaler"); old.Get("maxSize").Int(0) > 0 {
		size = groupSize{old.Get("minSize").Int(0), old.Get("maxSize").Int(0), old.Get("minSize"), old.Get("maxSize")}
		c.enable("clusterAutoscaler", old)
	}
	carry.PoolSize(g.field, size.least, size.most, size.leastFrom, size.mostFrom)
}

// spotFleet counts machines where the fleet counted weighted units.
func spotFleet(pool *draft.Value, fleet *source.Node) []string {
	var types []*source.Node
	var weights []int
	for _, launch := range fleet.Get("launchSpecifications").Items() {
		types, weights = append(types, launch.Get("instanceType")), append(weights, max(1, launch.Get("weightedCapacity").Int(1)))
		launch.DropKeys("spotPrice rootVolume rootVolumeSize rootVolumeType rootVolumeIOPS", "a pool has one price and one root volume for all its instance types")
	}
	least, most := 1, 1
	if weights != nil {
		least, most = slices.Min(weights), slices.Max(weights)
	}
	capacity := fleet.Get("targetCapacity")
	count := (capacity.Int(0) + least - 1) / least
	draft.Set(pool.At("count"), count, capacity)
	draft.Set(pool.At("spot"), true, fleet)
	fleet.Warnf("the spot fleet becomes a group of %d mixed spot instances, which is its capacity in the lightest type; weights are left out", count)
	if types == nil {
		fleet.Warnf("the fleet names no instance type, so the pool gets kac's %s", carry.DefaultInstanceType)
	}
	if price := fleet.Get("spotPrice"); most == 1 && types != nil {
		carry.SpotPrice(pool, price)
	} else {
		price.Drop("the price was for a weighted unit; the pool pays at most the on-demand price, unless spotMaxPrice is set")
	}
	carry.Volume{Type: fleet.Get("rootVolumeType"), Size: fleet.Get("unitRootVolumeSize"), IOPS: fleet.Get("unitRootVolumeIOPS")}.Set(pool.At("rootVolume"), defaultVolumeGiB)
	fleet.Get("iamFleetRoleArn").Drop("an Auto Scaling group needs no fleet role")
	return carry.InstanceTypes(pool, types...)
}

func (c *converter) poolFeatures(pool *draft.Value, n *source.Node, types []string) {
	pool.At("labels").TextMap(n.Get("nodeLabels"))
	carry.Taints(pool, n.Get("taints"))
	waitSignal(pool, n.Get("waitSignal"))
	c.kubelet(pool.At("kubelet"), n)
	c.nodeDrainer(n.Get("nodeDrainer"))
	if autoscaler := n.Get("autoscaling", "clusterAutoscaler"); autoscaler.Enabled() {
		c.enable("clusterAutoscaler", autoscaler)
	}
	if n != c.experimental {
		c.fileSystem(n.Get("elasticFileSystemId"))
	}
	if lb := n.Get("loadBalancer"); lb.Enabled() {
		c.References(pool.At("securityGroupIDs"), lb.Get("securityGroupIds"), "sg")
		lb.Get("names").Drop("kac registers machines with target groups, not with classic load balancers; set targetGroupARNs")
	}
	if targets := n.Get("targetGroup"); targets.Enabled() {
		c.References(pool.At("securityGroupIDs"), targets.Get("securityGroupIds"), "sg")
		c.References(pool.At("targetGroupARNs"), targets.Get("arns"), "targetgroup")
	}
	if storage := n.Get("ephemeralImageStorage"); storage.Enabled() {
		diskless := func(name string) bool { t, _ := aws.InstanceTypeOf(name); return t.InstanceDisks == 0 }
		if len(types) == 0 || slices.ContainsFunc(types, diskless) {
			storage.Drop("the pool's instance type has no NVMe disks; choose one that has, and set instanceStorage")
			return
		}
		draft.Set(pool.At("instanceStorage", "mountPath"), "/var/lib/containerd", storage)
		storage.DropKeys("disk filesystem", "kac finds and formats the NVMe disks itself")
	}
}
