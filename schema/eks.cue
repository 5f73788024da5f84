package kac

#EKS: {
	// The control-plane logs to send to CloudWatch.
	logs?: [..."api" | "audit" | "authenticator" | "controllerManager" | "scheduler"]
}

#EKSPool: {
	// On EKS, whether this is a managed node group. The default is true.
	managed?: bool
}
