// What the device plugins share. Each names its `_device` and `_image`, what its `_pod` and `_container` need, and its
// `_choices`: a node has the device if it meets all the rules of one of them.

_device: string
_image:  string
_choices: [...[...]]
_container: {...}
_pod: {...}

// The host's folders that the container sees at the same path, by a name for each. Those of `_optional` are made if they are missing.
_folders: "device-plugins": "/var/lib/kubelet/device-plugins"
_optional: {...}

// The name is no upstream manifest's, so kac never takes over a plugin that someone else has installed. deploy.sh knows its form.
_name: "kac-\(_device)-device-plugin"

_facts: {types: *[] | _, karpenter: *false | _}

_ofTypes: [if len(_facts.types) > 0 {[{key: "node.kubernetes.io/instance-type", operator: "In", values: _facts.types}]}]

if !computed.eks {
	errors: eks: "this is for EKS's images, which hold the drivers; elsewhere install drivers and device plugin from a plugin of your own"
}

if computed.eks && len(_choices) == 0 {
	errors: nodes: "no pool has a device that needs this plugin"
}

manifests: "\(_device)-device-plugin": {
	order: 50
	objects: [
		for object in _rights {object},
		{
			apiVersion: "apps/v1"
			kind:       "DaemonSet"
			metadata: {name: _name, namespace: "kube-system"}
			spec: {
				selector: matchLabels: "app.kubernetes.io/name": _name
				template: metadata: labels: selector.matchLabels
				template: spec: _pod & {
					priorityClassName: "system-node-critical"
					// Pools with such devices are mostly tainted, each in its own way.
					tolerations: [{operator: "Exists"}]
					affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [for rules in _choices {
						matchExpressions: [
							for rule in rules {rule},
							for rule in _always {rule},
							{key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["auto", "hybrid"]},
						]
					}]
					containers: [_container & {
						name:  "plugin"
						image: _image
						volumeMounts: [for folders in [_folders, _optional] for key, folder in folders {name: key, mountPath: folder}]
					}]
					volumes: [
						for key, folder in _folders {name: key, hostPath: path: folder},
						for key, folder in _optional {name: key, hostPath: {path: folder, type: "DirectoryOrCreate"}},
					]
				}
			}
		},
	]
}

// The objects that come before the DaemonSet, and the rules that every node of it must meet.
_rights: [...]
_always: [...]

_unprivileged: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}
