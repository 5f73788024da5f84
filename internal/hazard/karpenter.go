package hazard

// What becomes of the machines that Karpenter starts, which no stack holds.
var (
	KarpenterRemoved = destructive("karpenter-removed", "Karpenter goes. deploy.sh first deletes its NodePools and node classes, which drains and ends their machines.",
		"Make room for their pods in nodePools first.")
	KarpenterRoleLost = destructive("karpenter-role-lost", "Karpenter's running machines lose their role, profile or access entry before they are replaced, and drop out of the cluster undrained.",
		"First deploy without Karpenter's NodePools, so that it has no machines.")
	NodePoolKindChanged = destructive("node-pool-kind-changed", "One of Karpenter's NodePools gains or loses its replicas, which the API server refuses.",
		"Give the NodePool a new name.")
	KarpenterStillUses = warning("karpenter-still-uses", "Something goes that Karpenter's machines hold until they are replaced.",
		"A rollback meanwhile would stop the NodePool. Give it another class in one deployment, and remove the old class once its machines are gone.")
	KarpenterDrift = warning("karpenter-drift", "Karpenter drains and replaces the machines that no longer fit, after the deployment and at the pace of each NodePool's disruption budget.", "")
)

// DevicePluginAdded is for the nodes that ran before kac gave them a device plugin.
var DevicePluginAdded = warning("device-plugin-added", "The bundle has a device plugin for nodes that may have one of yours already. deploy.sh leaves it out if it finds yours, and another pipeline may not.",
	"To keep your own, set the add-on's enabled to false.")
