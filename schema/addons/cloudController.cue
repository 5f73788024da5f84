// Sources: kubernetes/cloud-provider-aws, its chart and docs/prerequisites.md; kubernetes/kops, pkg/model/iam.

if computed.eks {
	errors: eks: "EKS runs a cloud controller of its own"
}

// Each tag is a published image: see kubernetes/k8s.io, registry.k8s.io/images, and kubermatic/kubeone, pkg/templates/images.
_tags: {"34": "v1.34.3", "35": "v1.35.2", "36": "v1.36.1", "37": "v1.37.0"}
_image: *settings.image | "registry.k8s.io/provider-aws/cloud-controller-manager:\(*_tags["\(computed.minor)"] | _tags["37"])"

roles: controllers: kubelet: flags: "cloud-provider": "external"
roles: workers: kubelet: flags: "cloud-provider":     "external"

// It must run before pods have a network, and so takes the controllers' role, not a service account's.
if !computed.existingHosts {
	roles: controllers: iam: statements: {
		"Cloud controller reads machines and load balancers": {
			actions: [
				"ec2:DescribeAvailabilityZones", "ec2:DescribeInstances", "ec2:DescribeInstanceTopology", "ec2:DescribeNetworkInterfaces",
				"ec2:DescribeRegions", "ec2:DescribeRouteTables", "ec2:DescribeSecurityGroups", "ec2:DescribeSubnets", "ec2:DescribeVpcs",
				"elasticloadbalancing:Describe*",
			]
			resources: ["*"]
		}
		"Cloud controller creates what it tags as ours": {
			actions: ["ec2:CreateSecurityGroup", "elasticloadbalancing:CreateLoadBalancer", "elasticloadbalancing:CreateTargetGroup"]
			resources: ["*"]
			conditions: StringEquals: "aws:RequestTag/\(_clusterTag)": ["owned"]
		}
		"Cloud controller creates security groups in a VPC": {
			actions: ["ec2:CreateSecurityGroup"]
			resources: ["\(_arn):ec2:\(computed.region):*:vpc/*"]
		}
		"Cloud controller tags new security groups": {
			actions: ["ec2:CreateTags"]
			resources: ["\(_arn):ec2:\(computed.region):*:security-group/*"]
			conditions: StringEquals: "ec2:CreateAction": ["CreateSecurityGroup"]
		}
		"Cloud controller tags new load balancers": {
			actions: ["elasticloadbalancing:AddTags"]
			resources: ["*"]
			conditions: StringEquals: "elasticloadbalancing:CreateAction": ["CreateListener", "CreateLoadBalancer", "CreateTargetGroup"]
		}
		// This covers the workers' group, in which it opens each Service's node ports.
		"Cloud controller changes what is tagged as ours": {
			actions: [
				"ec2:AuthorizeSecurityGroupIngress", "ec2:DeleteSecurityGroup", "ec2:RevokeSecurityGroupIngress",
				"elasticloadbalancing:AddTags", "elasticloadbalancing:ApplySecurityGroupsToLoadBalancer",
				"elasticloadbalancing:AttachLoadBalancerToSubnets", "elasticloadbalancing:ConfigureHealthCheck",
				"elasticloadbalancing:CreateListener", "elasticloadbalancing:CreateLoadBalancerListeners",
				"elasticloadbalancing:CreateLoadBalancerPolicy", "elasticloadbalancing:Delete*", "elasticloadbalancing:Deregister*",
				"elasticloadbalancing:DetachLoadBalancerFromSubnets", "elasticloadbalancing:Modify*", "elasticloadbalancing:Register*",
				"elasticloadbalancing:SetLoadBalancerPolicies*", "elasticloadbalancing:SetSecurityGroups",
			]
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

_name: "aws-cloud-controller-manager"

manifests: "cloud-controller": order: 10
manifests: "cloud-controller": objects: [{
	apiVersion: "v1"
	kind:       "ServiceAccount"
	metadata: {name: _name, namespace: "kube-system"}
}, {
	apiVersion: "rbac.authorization.k8s.io/v1"
	kind:       "ClusterRole"
	metadata: name: _name
	rules: [
		{apiGroups: ["", "events.k8s.io"], resources: ["events"], verbs: ["create", "patch", "update"]},
		{apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch", "patch", "update", "delete"]},
		{apiGroups: [""], resources: ["services"], verbs: ["get", "list", "watch", "patch", "update"]},
		{apiGroups: [""], resources: ["nodes/status", "services/status"], verbs: ["patch", "update"]},
		{apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["create"]},
		{apiGroups: ["coordination.k8s.io"], resources: ["leases"], resourceNames: ["cloud-controller-manager"], verbs: ["get", "update"]},
	]
}, {
	apiVersion: "rbac.authorization.k8s.io/v1"
	kind:       "ClusterRoleBinding"
	metadata: name: _name
	roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: _name}
	subjects: [{kind: "ServiceAccount", name: _name, namespace: "kube-system"}]
}, {
	apiVersion: "rbac.authorization.k8s.io/v1"
	kind:       "RoleBinding"
	metadata: {name: _name, namespace: "kube-system"}
	roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "extension-apiserver-authentication-reader"}
	subjects: [{kind: "ServiceAccount", name: _name, namespace: "kube-system"}]
}, if _dualStack {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: {name: _name, namespace: "kube-system"}
	// Without this it gives a Node only IPv4 addresses, and refuses one whose kubelet names an IPv6 one.
	data: "cloud.conf": """
		[Global]
		NodeIPFamilies=ipv4
		NodeIPFamilies=ipv6

		"""
}, {
	apiVersion: "apps/v1"
	kind:       "DaemonSet"
	metadata: {name: _name, namespace: "kube-system"}
	spec: selector: matchLabels: "app.kubernetes.io/name": _name
	spec: template: metadata: labels: "app.kubernetes.io/name": _name
	spec: template: spec: {
		serviceAccountName: _name
		priorityClassName:  "system-node-critical"
		hostNetwork:        true
		nodeSelector: (_controllerLabel): ""
		// Every node is tainted as uninitialized until this pod runs.
		tolerations: [{operator: "Exists"}]
		containers: [{
			name:  "cloud-controller-manager"
			image: _image
			args: [
				"--cloud-provider=aws", "--cluster-name=\(computed.name)", "--configure-cloud-routes=false", "--bind-address=127.0.0.1", "--v=2",
				if _dualStack {"--cloud-config=/etc/cloud-controller/cloud.conf"},
			]
			env: [{name: "AWS_REGION", value: computed.region}, for variable in _proxyEnv {variable}]
			resources: requests: {cpu: "100m", memory: "100Mi"}
			securityContext: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}
			if _dualStack {
				volumeMounts: [{name: "config", mountPath: "/etc/cloud-controller", readOnly: true}]
			}
		}]
		if _dualStack {
			volumes: [{name: "config", configMap: name: _name}]
		}
	}
}]

// The controller takes tags only from an annotation of each Service, whose parser splits at "=" and trims spaces.
_loadBalancerTags: [for key, value in computed.tags if "\(key)=\(value)" =~ #"^[^= ][^=]*=[^=]*[^= ]$"# {"\(key)=\(value)"}]

// Kubernetes serves these policies by default from 1.36.
if computed.minor >= 36 && len(_loadBalancerTags) > 0 {
	let annotation = "service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags"
	let policy = "kac-load-balancer-tags"
	let text = (_withCommas & {items: _loadBalancerTags}).text

	manifests: "load-balancer-tags": order: 30
	manifests: "load-balancer-tags": objects: [{
		apiVersion: "admissionregistration.k8s.io/v1"
		kind:       "MutatingAdmissionPolicy"
		metadata: name: policy
		spec: {
			failurePolicy:      "Ignore"
			reinvocationPolicy: "Never"
			matchConstraints: resourceRules: [{apiGroups: [""], apiVersions: ["v1"], resources: ["services"], operations: ["CREATE", "UPDATE"]}]
			matchConditions: [
				{name: "is-the-cloud-controllers", expression: "object.spec.type == 'LoadBalancer' && !has(object.spec.loadBalancerClass)"},
				{name: "has-no-tags", expression: "!has(object.metadata.annotations) || !('\(annotation)' in object.metadata.annotations)"},
			]
			mutations: [{
				patchType: "ApplyConfiguration"
				applyConfiguration: expression: "Object{metadata: Object.metadata{annotations: {'\(annotation)': '\(text)'}}}"
			}]
		}
	}, {
		apiVersion: "admissionregistration.k8s.io/v1"
		kind:       "MutatingAdmissionPolicyBinding"
		metadata: name:   policy
		spec: policyName: policy
	}]
}
