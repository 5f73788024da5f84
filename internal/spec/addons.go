package spec

// Addons holds the settings of those add-ons that the compiler has a part in. The others are CUE alone.
type Addons struct {
	Karpenter *Karpenter `json:"karpenter"`
}

type Karpenter struct {
	Enabled     bool                `json:"enabled"`
	Version     string              `json:"version"`
	Namespace   string              `json:"namespace"`
	NodePools   map[string]Document `json:"nodePools"`
	NodeClasses map[string]Document `json:"nodeClasses"`
	Nodes       KarpenterNodes      `json:"nodes"`
}

type KarpenterNodes struct {
	OS      OS         `json:"os"`
	Subnets []string   `json:"subnets"`
	IAM     MachineIAM `json:"iam"`
}

// On reports whether the add-on is named, and not turned off.
func (k *Karpenter) On() bool { return k != nil && k.Enabled }

// Briefing is what the compiler tells one built-in add-on. Unlike Computed, it may follow the pools.
type Briefing struct {
	// Facts is what the add-on's file reads as `_facts`.
	Facts Document
	// Needed reports whether the add-on is on without being named, given the user's plugins. It may be nil.
	Needed func([]Plugin) bool
}
