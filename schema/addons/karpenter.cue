// Source: aws/karpenter-provider-aws 1.14.1: charts/karpenter, and the template of its guide "Getting Started".
// The compiler adds the machines' role, node classes and NodePools, and the controller's right to use that role and the volumes' key.

if !computed.eks {
	errors: eks: "kac has Karpenter only on EKS, whose machines it knows how to start; use clusterAutoscaler"
}

_facts: {
	isolated:   *false | _ // It can reach only what has an endpoint.
	direct:     *"" | _    // What it reaches without the proxy, besides what nodes do.
	podSubnets: *false | _
	onFargate:  *false | _
	alone:      *false | _ // The cluster has no pools.
	static:     *false | _ // A NodePool has replicas.
}

_ec2: "\(_arn):ec2:\(computed.region)"
_made: [for kind in ["fleet", "instance", "launch-template", "network-interface", "spot-instances-request", "volume"] {"\(_ec2):*:\(kind)/*"}]

// Karpenter puts these tags on all that it makes.
_requested: {
	StringEquals: {"aws:RequestTag/\(_clusterTag)": ["owned"], "aws:RequestTag/eks:eks-cluster-name": [computed.name]}
	StringLike: "aws:RequestTag/karpenter.sh/nodepool": ["*"]
}
_owned: {
	StringEquals: "aws:ResourceTag/\(_clusterTag)": ["owned"]
	StringLike: "aws:ResourceTag/karpenter.sh/nodepool": ["*"]
}

_queue: "Fn::GetAtt": ["KarpenterQueue", "Arn"]

serviceAccounts: karpenter: {
	namespace: settings.namespace
	statements: {
		"Read the region's offer and the network": {
			actions: [
				"ec2:DescribeCapacityReservations", "ec2:DescribeImages", "ec2:DescribeInstanceStatus", "ec2:DescribeInstanceTypeOfferings",
				"ec2:DescribeInstanceTypes", "ec2:DescribeInstances", "ec2:DescribeLaunchTemplates", "ec2:DescribePlacementGroups",
				"ec2:DescribeSecurityGroups", "ec2:DescribeSpotPriceHistory", "ec2:DescribeSubnets",
			]
			resources: ["*"]
			conditions: StringEquals: "aws:RequestedRegion": [computed.region]
		}
		"Read its cluster": {
			actions: ["eks:DescribeCluster"]
			resources: ["\(_arn):eks:\(computed.region):*:cluster/\(computed.name)"]
		}
		"Find EKS's images": {
			actions: ["ssm:GetParameter"]
			resources: ["\(_arn):ssm:\(computed.region)::parameter/aws/service/*"]
		}
		// It looks for instance profiles of its own before it lets a node class go, though it has made none.
		"Read prices and instance profiles": {
			actions: ["iam:GetInstanceProfile", "iam:ListInstanceProfiles", "pricing:GetProducts"]
			resources: ["*"]
		}
		"Start machines from images and in subnets": {
			actions: ["ec2:CreateFleet", "ec2:RunInstances"]
			resources: [
				for kind in ["image", "snapshot"] {"\(_ec2)::\(kind)/*"},
				for kind in ["capacity-reservation", "placement-group", "security-group", "subnet"] {"\(_ec2):*:\(kind)/*"},
			]
		}
		"Start machines from its own templates": {
			actions: ["ec2:CreateFleet", "ec2:RunInstances"]
			resources: ["\(_ec2):*:launch-template/*"]
			conditions: _owned
		}
		"Create what has its tags": {
			actions: ["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances"]
			resources:  _made
			conditions: _requested
		}
		"Tag what it creates": {
			actions: ["ec2:CreateTags"]
			resources:  _made
			conditions: _requested & {StringEquals: "ec2:CreateAction": ["CreateFleet", "CreateLaunchTemplate", "RunInstances"]}
		}
		"Name its machines": {
			actions: ["ec2:CreateTags"]
			resources: ["\(_ec2):*:instance/*"]
			conditions: _owned & {
				StringEqualsIfExists: "aws:RequestTag/eks:eks-cluster-name": [computed.name]
				"ForAllValues:StringEquals": "aws:TagKeys": ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"]
			}
		}
		"Delete what has its tags": {
			actions: ["ec2:DeleteLaunchTemplate", "ec2:TerminateInstances"]
			resources: ["\(_ec2):*:instance/*", "\(_ec2):*:launch-template/*"]
			conditions: _owned
		}
		"Hear of interruptions": {
			actions: ["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"]
			resources: [_queue]
		}
		"The first spot instance of an account makes its service role": {
			actions: ["iam:CreateServiceLinkedRole"]
			resources: ["*"]
			conditions: StringEquals: "iam:AWSServiceName": ["spot.amazonaws.com"]
		}
		if settings.values.settings.enableZonalShift != _|_ {
			"See which zone is being left": {
				actions: ["arc-zonal-shift:GetManagedResource"]
				resources: ["*"]
				conditions: StringLike: "arc-zonal-shift:ResourceIdentifier": ["\(_arn):eks:\(computed.region):*:cluster/\(computed.name)"]
			}
		}
	}
}

// The events after which a machine will soon be gone, by the rule that forwards them.
_events: {
	KarpenterHealthRule: {source: ["aws.health"], "detail-type": ["AWS Health Event"]}
	KarpenterInstanceRule: {
		source: ["aws.ec2"]
		"detail-type": [
			"EC2 Capacity Reservation Instance Interruption Warning", "EC2 Instance Rebalance Recommendation",
			"EC2 Instance State-change Notification", "EC2 Spot Instance Interruption Warning",
		]
	}
}

stacks: controlPlane: resources: {
	KarpenterQueue: {
		Type: "AWS::SQS::Queue"
		Properties: {MessageRetentionPeriod: 300, SqsManagedSseEnabled: true}
	}
	// Whoever can send a message can have a node drained.
	KarpenterQueuePolicy: {
		Type: "AWS::SQS::QueuePolicy"
		Properties: {
			Queues: [{Ref: "KarpenterQueue"}]
			PolicyDocument: {
				Version: "2012-10-17"
				Statement: [{
					Effect: "Allow"
					Principal: Service: "events.amazonaws.com"
					Action:   "sqs:SendMessage"
					Resource: _queue
					Condition: ArnEquals: "aws:SourceArn": [for id, _ in _events {"Fn::GetAtt": [id, "Arn"]}]
				}, {
					Effect:    "Deny"
					Principal: "*"
					Action:    "sqs:*"
					Resource:  _queue
					Condition: Bool: "aws:SecureTransport": "false"
				}]
			}
		}
	}
	for id, pattern in _events {
		(id): {
			Type: "AWS::Events::Rule"
			Properties: {EventPattern: pattern, Targets: [{Id: "Queue", Arn: _queue}]}
		}
	}
}

helmReleases: karpenter: {
	order:      50
	namespace:  settings.namespace
	repository: *settings.repository | "oci://public.ecr.aws/karpenter"
	chart:      "karpenter"
	version:    *settings.version | "1.14.1"
	values: {
		serviceAccount: name: "karpenter"
		// Pods cannot ask instance metadata for the region.
		controller: env: [
			{name: "AWS_REGION", value: computed.region},
			for variable in _proxyEnv {
				name: variable.name
				value: [if name == "NO_PROXY" {variable.value + _facts.direct}, variable.value][0]
			},
		]
		if _facts.alone {
			dnsPolicy: "Default" // CoreDNS waits for Karpenter's machines.
		}

		// Fargate gives a pod only what it asks for.
		if _facts.onFargate if settings.values.controller.resources == _|_ {
			controller: resources: {for kind in ["limits", "requests"] {(kind): {cpu: "1", memory: "1Gi"}}}
		}
		"settings": {
			clusterName:     computed.name
			eksControlPlane: true
			interruptionQueue: "Fn::GetAtt": ["KarpenterQueue", "QueueName"]
			isolatedVPC: _facts.isolated
			if _facts.static {
				featureGates: staticCapacity: true // Without it, such a NodePool starts nothing.
			}
			if _facts.podSubnets {
				reservedENIs: "1" // A node's first interface then has no address for pods.
			}
		}
	}
}
