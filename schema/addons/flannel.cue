// Sources: flannel-io/flannel, Documentation/{configuration,backends,kubernetes}.md.

_image:       *settings.image | "ghcr.io/flannel-io/flannel:v0.28.9"
_pluginImage: *settings.pluginImage | "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3"

firewall: "Flannel carries pod traffic over VXLAN": {
	from:     _nodes
	to:       _nodes
	protocol: "udp"
	port:     8472
}

_ipv6: [if _dualStack {#", "EnableIPv6": true, "IPv6Network": "\#(computed.podIPv6CIDR)""#}, ""][0]

_config: {
	"net-conf.json": """
		{"Network": "\(computed.podCIDR)"\(_ipv6), "Backend": {"Type": "vxlan"}}

		"""
	"cni-conf.json": """
		{
		  "name": "flannel",
		  "cniVersion": "1.0.0",
		  "plugins": [
		    {"type": "flannel", "delegate": {"hairpinMode": true, "isDefaultGateway": true}},
		    {"type": "portmap", "capabilities": {"portMappings": true}}
		  ]
		}

		"""
}

manifests: flannel: order: 20
manifests: flannel: objects: [{
	apiVersion: "v1"
	kind:       "ServiceAccount"
	metadata: {name: "flannel", namespace: "kube-system"}
}, {
	apiVersion: "rbac.authorization.k8s.io/v1"
	kind:       "ClusterRole"
	metadata: name: "flannel"
	rules: [
		{apiGroups: [""], resources: ["pods"], verbs: ["get"]},
		{apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"]},
		{apiGroups: [""], resources: ["nodes/status"], verbs: ["patch"]},
	]
}, {
	apiVersion: "rbac.authorization.k8s.io/v1"
	kind:       "ClusterRoleBinding"
	metadata: name: "flannel"
	roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "flannel"}
	subjects: [{kind: "ServiceAccount", name: "flannel", namespace: "kube-system"}]
}, {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: {name: "flannel", namespace: "kube-system"}
	data: _config
}, {
	apiVersion: "apps/v1"
	kind:       "DaemonSet"
	metadata: {name: "flannel", namespace: "kube-system"}
	spec: selector: matchLabels: "app.kubernetes.io/name": "flannel"
	spec: template: metadata: labels: "app.kubernetes.io/name": "flannel"
	spec: template: metadata: annotations: (_restartOn & {config: _config}).annotations
	spec: template: spec: {
		serviceAccountName: "flannel"
		priorityClassName:  "system-node-critical"
		hostNetwork:        true
		// No node is Ready until this pod has run on it.
		tolerations: [{operator: "Exists"}]
		initContainers: [{
			name:  "install-plugin"
			image: _pluginImage
			command: ["cp", "-f", "/flannel", "/opt/cni/bin/flannel"]
			volumeMounts: [{name: "cni-bin", mountPath: "/opt/cni/bin"}]
		}, {
			name:  "install-config"
			image: _image
			command: ["cp", "-f", "/etc/kube-flannel/cni-conf.json", "/etc/cni/net.d/10-flannel.conflist"]
			volumeMounts: [{name: "cni-config", mountPath: "/etc/cni/net.d"}, {name: "config", mountPath: "/etc/kube-flannel"}]
		}]
		containers: [{
			name:  "flannel"
			image: _image
			command: ["/opt/bin/flanneld", "--ip-masq", "--kube-subnet-mgr"]
			env: [
				{name: "POD_NAME", valueFrom: fieldRef: fieldPath: "metadata.name"},
				{name: "POD_NAMESPACE", valueFrom: fieldRef: fieldPath: "metadata.namespace"},
			]
			resources: requests: {cpu: "100m", memory: "50Mi"}
			securityContext: capabilities: add: ["NET_ADMIN", "NET_RAW"]
			volumeMounts: [
				{name: "run", mountPath: "/run/flannel"},
				{name: "config", mountPath: "/etc/kube-flannel"},
				{name: "xtables-lock", mountPath: "/run/xtables.lock"},
			]
		}]
		volumes: [
			{name: "config", configMap: name: "flannel"},
			{name: "run", hostPath: {path: "/run/flannel", type: "DirectoryOrCreate"}},
			{name: "cni-bin", hostPath: {path: "/opt/cni/bin", type: "DirectoryOrCreate"}},
			{name: "cni-config", hostPath: {path: "/etc/cni/net.d", type: "DirectoryOrCreate"}},
			{name: "xtables-lock", hostPath: {path: "/run/xtables.lock", type: "FileOrCreate"}},
		]
	}
}]
