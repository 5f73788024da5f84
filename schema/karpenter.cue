package kac

#Karpenter: {
	#Addon
	#Chart

	// The controller's namespace. One that a Fargate profile takes whole lets it run without any pool.
	namespace: *"kube-system" | #Namespace

	// The specs of NodePools, by name. One that names no node class gets "default".
	nodePools?: [#Name]: {...}

	// The specs of EC2NodeClasses, by name, each laid over kac's own. There is always one named "default".
	nodeClasses?: [#Name]: {...}

	// What Karpenter's machines have in place of, or beside, the settings in `machines`.
	nodes?: {
		// The operating system.
		os?: "al2023" | "bottlerocket"

		// The subnets. The default is the private subnets, else the public ones.
		subnets?: [...#Name]

		// The machines' IAM role.
		iam?: #MachineIAM
	}
}
