// Source: aws-neuron/neuron-helm-charts, and the version that eksctl installs.

_device: "neuron"
_image:  *settings.image | "public.ecr.aws/neuron/neuron-device-plugin:2.23.30.0"

_choices: [
	for rules in _ofTypes {rules},
	if _facts.karpenter {[{key: "karpenter.k8s.aws/instance-accelerator-manufacturer", operator: "In", values: ["aws"]}]},
]

_folders: run:  "/run"
_optional: aws: "/opt/aws"

_pod: serviceAccountName: _name
_container: {
	securityContext: _unprivileged
	env: [
		{name: "KUBECONFIG", value: "/etc/kubernetes/kubelet.conf"},
		{name: "NODE_NAME", valueFrom: fieldRef: fieldPath: "spec.nodeName"},
	]
}

_rbac: "rbac.authorization.k8s.io"
_rights: [
	{apiVersion: "v1", kind: "ServiceAccount", metadata: {name: _name, namespace: "kube-system"}},
	{
		apiVersion: "\(_rbac)/v1"
		kind:       "ClusterRole"
		metadata: name: _name
		rules: [for resource, allowed in {
			events: ["create", "patch"]
			nodes: ["get", "list", "watch"]
			"nodes/status": ["patch", "update"]
			pods: ["get", "list", "patch", "update", "watch"]
		} {apiGroups: [""], resources: [resource], verbs: allowed}]
	},
	{
		apiVersion: "\(_rbac)/v1"
		kind:       "ClusterRoleBinding"
		metadata: name: _name
		roleRef: {apiGroup: _rbac, kind: "ClusterRole", name: _name}
		subjects: [{kind: "ServiceAccount", name: _name, namespace: "kube-system"}]
	},
]
