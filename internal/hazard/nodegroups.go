package hazard

// What a node takes up only as it is made.
var (
	PodSubnetsChanged = warning("pod-subnets-changed", "Pods get their addresses from other subnets, and running nodes do not follow.",
		"Replace the nodes that do not roll by themselves, and admit the new ranges wherever rules name the old ones.")
	LaunchTemplateSwapped = destructive("launch-template-swapped", "A managed node group gets another launch template, which EKS refuses.",
		"Add a pool under a new name, and then remove the old one.")
)
