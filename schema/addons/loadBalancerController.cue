// Source: kubernetes-sigs/aws-load-balancer-controller, helm/ and docs/install/iam_policy.json.

_aws: _role & {account: "aws-load-balancer-controller"}

// The controller puts this tag, with the cluster's name, on what it makes.
_tag: "elbv2.k8s.aws/cluster"

if computed.vpcID == _|_ && settings.values.vpcId == _|_ && settings.values.vpcTags == _|_ {
	errors: vpc: "the controller must be told its VPC, and the cluster names none: set network.vpcID, or values.vpcId here"
}

serviceAccounts: "load-balancer-controller": {
	namespace: "kube-system"
	name:      _aws.account
	statements: {
		"Read the network, load balancers and certificates": {
			actions: [
				"acm:DescribeCertificate", "acm:ListCertificates", "cognito-idp:DescribeUserPoolClient",
				"ec2:DescribeAccountAttributes", "ec2:DescribeAddresses", "ec2:DescribeAvailabilityZones", "ec2:DescribeCoipPools",
				"ec2:DescribeInstances", "ec2:DescribeInternetGateways", "ec2:DescribeIpamPools", "ec2:DescribeNetworkInterfaces",
				"ec2:DescribeRouteTables", "ec2:DescribeSecurityGroups", "ec2:DescribeSubnets", "ec2:DescribeTags",
				"ec2:DescribeVpcPeeringConnections", "ec2:DescribeVpcs", "ec2:GetCoipPoolUsage", "ec2:GetSecurityGroupsForVpc",
				"elasticloadbalancing:Describe*", "iam:GetServerCertificate", "iam:ListServerCertificates",
			]
			resources: ["*"]
		}
		"Create what has its tag": {
			actions: ["ec2:CreateSecurityGroup", "elasticloadbalancing:CreateLoadBalancer", "elasticloadbalancing:CreateTargetGroup"]
			resources: ["*"]
			conditions: StringEquals: "aws:RequestTag/\(_tag)": [computed.name]
		}
		"Create security groups in a VPC": {
			actions: ["ec2:CreateSecurityGroup"]
			resources: ["\(_arn):ec2:\(computed.region):*:vpc/*"]
		}
		"Tag new security groups": {
			actions: ["ec2:CreateTags"]
			resources: ["\(_arn):ec2:\(computed.region):*:security-group/*"]
			conditions: StringEquals: "ec2:CreateAction": ["CreateSecurityGroup"]
		}
		"Tag new load balancers": {
			actions: ["elasticloadbalancing:AddTags"]
			resources: ["*"]
			conditions: StringEquals: "elasticloadbalancing:CreateAction": ["CreateListener", "CreateLoadBalancer", "CreateRule", "CreateTargetGroup"]
		}
		"Change what has its tag": {
			actions: [
				"ec2:AuthorizeSecurityGroupIngress", "ec2:CreateTags", "ec2:DeleteSecurityGroup", "ec2:DeleteTags", "ec2:RevokeSecurityGroupIngress",
				"elasticloadbalancing:AddListenerCertificates", "elasticloadbalancing:AddTags", "elasticloadbalancing:CreateListener",
				"elasticloadbalancing:CreateRule", "elasticloadbalancing:Delete*", "elasticloadbalancing:DeregisterTargets",
				"elasticloadbalancing:Modify*", "elasticloadbalancing:RegisterTargets", "elasticloadbalancing:RemoveListenerCertificates",
				"elasticloadbalancing:RemoveTags", "elasticloadbalancing:SetIpAddressType", "elasticloadbalancing:SetRulePriorities",
				"elasticloadbalancing:SetSecurityGroups", "elasticloadbalancing:SetSubnets",
			]
			resources: ["*"]
			conditions: StringEquals: "aws:ResourceTag/\(_tag)": [computed.name]
		}
		"Open node ports to its load balancers": {
			actions: ["ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress"]
			resources: ["*"]
			conditions: StringEquals: "aws:ResourceTag/\(_clusterTag)": ["owned"]
		}
		"The first load balancer of an account makes its service role": {
			actions: ["iam:CreateServiceLinkedRole"]
			resources: ["*"]
			conditions: StringEquals: "iam:AWSServiceName": ["elasticloadbalancing.amazonaws.com"]
		}
	}
}

helmReleases: "aws-load-balancer-controller": {
	order:      50
	namespace:  "kube-system"
	repository: *settings.repository | "https://aws.github.io/eks-charts"
	chart:      "aws-load-balancer-controller"
	version:    *settings.version | "3.4.3"
	values: {
		clusterName: computed.name
		// Pods cannot ask instance metadata for the region or the VPC.
		region: computed.region
		if computed.vpcID != _|_ {vpcId: computed.vpcID}
		serviceAccount: name: _aws.account
		env:               computed.proxyEnv
		envFrom:           _aws.envFrom
		extraVolumes:      _aws.volumes
		extraVolumeMounts: _aws.volumeMounts
		// This webhook would refuse every new Service while the controller has no pod.
		enableServiceMutatorWebhook: false
		// Its role has no permissions for these.
		enableShield: false
		enableWaf:    false
		enableWafv2:  false
		if computed.ipFamily == "ipv6" {
			// EKS balances to IPv6 pods only by their own addresses.
			defaultTargetType: "ip"
		}
		if !computed.eks {
			// Its webhook checks the Ingresses of plugins, which are applied before any worker exists.
			tolerations: [{key: _controllerLabel, effect: "NoSchedule"}]
		}
	}
}
