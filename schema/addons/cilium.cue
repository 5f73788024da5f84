// Sources: cilium/cilium, install/kubernetes/cilium and Documentation/operations/system_requirements.rst.

firewall: {
	"Cilium carries pod traffic over VXLAN": {from: _nodes, to: _nodes, protocol: "udp", port: 8472}
	"Cilium agents check each other": {from: _nodes, to: _nodes, protocol: "tcp", port: 4240}
	"Cilium agents ping each other": {from: _nodes, to: _nodes, protocol: "icmp"}
}

for kind in _nodes {
	roles: (kind): files: "/etc/systemd/networkd.conf.d/10-cilium.conf": {
		contents: """
			# systemd-networkd would remove Cilium's routes and rules when it restarts.
			[Network]
			ManageForeignRoutes=no
			ManageForeignRoutingPolicyRules=no

			"""
	}
}

helmReleases: cilium: {
	order:      20
	namespace:  "kube-system"
	repository: *settings.repository | "https://helm.cilium.io"
	chart:      "cilium"
	version:    *settings.version | "1.20.2"
	values: {
		// Each node's range comes from the controller manager, and so from network.podCIDR.
		ipam: mode: "kubernetes"
		if _dualStack {
			ipv6: enabled: true
		}
		routingMode:          "tunnel"
		tunnelProtocol:       "vxlan"
		kubeProxyReplacement: false
		// With kube-proxy in place, host ports are the portmap plugin's job.
		cni: chainingMode: "portmap"
		// Agents wait for the operator, and at first there is one controller, which is not Ready.
		operator: {replicas: 1, tolerations: [{operator: "Exists"}]}
		hubble: enabled: false

		// Each of these reads its ConfigMap only as it starts.
		rollOutCiliumPods: true
		operator: rollOutPods: true
		envoy: rollOutPods:    true
		hubble: {relay: rollOutPods: true, ui: rollOutPods: true}
	}
}
