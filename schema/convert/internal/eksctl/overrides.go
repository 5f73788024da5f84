package eksctl

import (
	"strings"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/plan"
	"github.com/kac-project/kac/schema/convert/internal/draft"
	"github.com/kac-project/kac/schema/convert/internal/source"
)

// What kac has no field for, and eksctl only passes on to CloudFormation, becomes an override.

// patch returns the properties that an override gives one of kac's resources.
func (c *converter) patch(stack, id string, from *source.Node) *draft.Value {
	return c.cluster.At("overrides", stack).From(from).Optional().At(id).From(from).Optional().At("Properties")
}

func (c *converter) patchPool(g group, id string) *draft.Value {
	return c.patch("pool-"+g.name, id, g.Node)
}

// tagResource is for a resource of the control plane's stack.
func (c *converter) tagResource(id string, tags *source.Node) {
	tagList(c.patch(plan.ControlPlaneStack, id, tags).At("Tags"), tags)
}

func tagList(list *draft.Value, tags *source.Node) {
	for _, entry := range tags.Entries() {
		tag := list.Append().From(entry).Optional()
		draft.Set(tag.At("Key"), entry.KeyText(), entry)
		draft.Set(tag.At("Value"), entry.Text(), entry)
	}
}

// capitalised is CloudFormation's name for most of eksctl's keys.
func capitalised(key string) string { return strings.ToUpper(key[:1]) + key[1:] }

func (c *converter) hostnameType(n *source.Node) {
	for _, subnet := range c.subnets {
		c.patch(plan.NetworkStack, "Subnet"+aws.LogicalID(subnet.Name), n).At("PrivateDnsNameOptionsOnLaunch", "HostnameType").Text(n).Optional()
	}
}

func (c *converter) launchOptions(g group) {
	data := c.patchPool(g, "LaunchTemplate").At("LaunchTemplateData")
	data.At("Monitoring", "Enabled").Bool(g.Get("enableDetailedMonitoring")).Optional()
	data.At("EnclaveOptions", "Enabled").Bool(g.Get("enclaveEnabled")).Optional()
	if credits := g.Get("cpuCredits"); credits.Given() {
		draft.Set(data.At("CreditSpecification", "CpuCredits"), strings.ToLower(credits.Text()), credits).Optional()
	}
}

func (c *converter) groupOptions(g group) {
	if g.managed {
		g.DropKeys("classicLoadBalancerNames asgMetricsCollection maxInstanceLifetime", "EKS owns the Auto Scaling group of a managed node group")
		return
	}
	properties := c.patchPool(g, "Group")
	properties.At("MaxInstanceLifetime").Positive(g.Get("maxInstanceLifetime")).Optional()
	properties.At("CapacityRebalance").Bool(g.Get("instancesDistribution", "capacityRebalance")).Optional()
	classic := g.Get("classicLoadBalancerNames")
	if names := properties.At("LoadBalancerNames").Texts(classic).Optional(); c.NewVPC && classic.Given() {
		names.Remark("a load balancer belongs to one VPC, and this cluster makes a new one; remove it, or replace it once that VPC exists")
	}
	for _, n := range g.Get("asgMetricsCollection").Items() {
		collection := properties.At("MetricsCollection").Append().From(n).Optional()
		collection.At("Granularity").Text(n.Get("granularity"))
		collection.At("Metrics").Texts(n.Get("metrics"))
	}
}

func spotStrategy(distribution *draft.Value, n *source.Node) {
	strategy, pools := n.Get("spotAllocationStrategy"), n.Get("spotInstancePools")
	distribution.At("SpotAllocationStrategy").Text(strategy).Optional()
	if !distribution.At("SpotInstancePools").Positive(pools).Optional().Empty() && !strategy.Given() {
		// It is Auto Scaling's default, and the only one that counts pools.
		draft.Set(distribution.At("SpotAllocationStrategy"), "lowest-price", pools)
	}
}

func (c *converter) updates(g group) {
	n := g.Get("updateConfig")
	g.pool.At("rollingUpdate", "maxBatchSize").Positive(n.Get("maxUnavailable")).Optional()
	if share := n.Get("maxUnavailablePercentage"); share.Int(0) > 0 {
		config := c.patchPool(g, "Nodegroup").At("UpdateConfig").From(share).Optional()
		config.At("MaxUnavailable").Null(share)
		config.At("MaxUnavailablePercentage").Int(share)
	}
	n.Get("updateStrategy").Drop(noField)
}

func (c *converter) nodeRepair(g group) {
	n, config := g.Get("nodeRepairConfig"), c.patchPool(g, "Nodegroup").At("NodeRepairConfig")
	g.pool.At("nodeRepair").Bool(n.Get("enabled")).Optional()
	for _, key := range []string{"maxUnhealthyNodeThresholdPercentage", "maxUnhealthyNodeThresholdCount", "maxParallelNodesRepairedPercentage", "maxParallelNodesRepairedCount"} {
		config.At(capitalised(key)).Int(n.Get(key)).Optional()
	}
	for _, from := range n.Get("nodeRepairConfigOverrides").Items() {
		rule := config.At("NodeRepairConfigOverrides").Append().From(from).Optional()
		for _, key := range []string{"nodeMonitoringCondition", "nodeUnhealthyReason", "repairAction"} {
			rule.At(capitalised(key)).Text(from.Get(key))
		}
		rule.At("MinRepairWaitTimeMins").Int(from.Get("minRepairWaitTimeMins"))
		// eksctl's own example has these two, which AWS's schema does not.
		action := from.Get("repairAction")
		if meant := map[string]string{"Terminate": "Replace", "Restart": "Reboot"}[action.Text()]; meant != "" {
			draft.Set(rule.At("RepairAction"), meant, action)
			action.Warnf("EKS has no action %s, so this becomes %s", action.Text(), meant)
		}
	}
}
