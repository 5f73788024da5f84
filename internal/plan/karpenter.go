package plan

import "github.com/kac-project/kac/internal/spec"

// Karpenter is what the machines that Karpenter starts have in common. Its controller and its queue are an add-on's.
type Karpenter struct {
	// Group has no size and no instance type.
	Group
	Node EKSNode
	// Architectures are those that the NodePools allow.
	Architectures []spec.Architecture
}

const (
	// KarpenterNodes names the role of those machines, and the manifest of their node classes and NodePools.
	KarpenterNodes = "karpenter-nodes"

	// The logical IDs in the control-plane stack. deploy.sh knows by the queue's that a cluster runs Karpenter.
	KarpenterPrefix = "Karpenter"
	KarpenterRole   = KarpenterPrefix + RoleID
	KarpenterQueue  = KarpenterPrefix + "Queue"

	// KarpenterProfileOutput holds the name of the machines' instance profile.
	KarpenterProfileOutput = KarpenterPrefix + "InstanceProfile"
)

// The kinds of Karpenter's objects.
const (
	NodePoolKind  = "NodePool"
	NodeClassKind = "EC2NodeClass"
)
