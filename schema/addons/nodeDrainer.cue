// Source: aws/aws-node-termination-handler, README.md and its chart.
// Each worker watches its own instance metadata, which takes no queue and no IAM permission.

_facts: mayHaveKarpenter: *false | _

stacks: pools: {
	pool: {managed: _, drains: _}

	// EKS drains a managed pool's machines itself. Nothing ends this hook's wait, so it would also hold a machine that has drained itself.
	if !pool.managed && !pool.drains {
		resources: DrainHook: {
			Type: "AWS::AutoScaling::LifecycleHook"
			Properties: {
				AutoScalingGroupName: Ref: "Group"
				LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING"
				HeartbeatTimeout:    settings.timeoutMinutes * 60
				DefaultResult:       "CONTINUE"
			}
		}
	}
}

helmReleases: "aws-node-termination-handler": {
	order:      50
	namespace:  "kube-system"
	repository: *settings.repository | "oci://public.ecr.aws/aws-ec2/helm"
	chart:      "aws-node-termination-handler"
	version:    *settings.version | "0.27.6"
	values: {
		enableASGLifecycleDraining:     true
		enableScheduledEventDraining:   true
		enableSpotInterruptionDraining: true
		excludeFromLoadBalancers:       true
		nodeTerminationGracePeriod:     settings.timeoutMinutes * 60
		useHostNetwork:                 true
		daemonsetAffinity: (_only & {
			rules: [
				_notOnControllers, {key: "eks.amazonaws.com/nodegroup", operator: "DoesNotExist"},
				// Karpenter drains its own, and starts their successors meanwhile.
				if _facts.mayHaveKarpenter {key: "karpenter.sh/nodepool", operator: "DoesNotExist"},
			]
			notOnEKS: ["fargate", "auto", "hybrid"]
		}).affinity
	}
}
