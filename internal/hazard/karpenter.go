package hazard

// What becomes of the machines that Karpenter starts, which no stack holds.
var (
	KarpenterRemoved = destructive("karpenter-removed", "Karpenter goes. deploy.sh first deletes its NodePools and node classes, which drains and ends their machines.",
		"Make room for their pods in nodePools first.")
	KarpenterDrift    = warning("karpenter-drift", "Karpenter drains and replaces the machines that no longer fit, after the deployment and at the pace of each NodePool's disruption budget.", "")
	KarpenterRoleLost = warning("karpenter-role-lost", "Karpenter's running machines lose their role or its access entry before they are replaced, and drop out of the cluster.",
		"Make this change only while Karpenter has no machines.")
)

// DevicePluginAdded is for the nodes that ran before kac gave them a device plugin.
var DevicePluginAdded = warning("device-plugin-added", "kac installs a device plugin on nodes that may have one of yours already. deploy.sh needs kubectl for that, and stops if it finds another.",
	"To keep your own, set the add-on's enabled to false.")
