// Sources: projectcalico/calico, charts/; tigera/operator, api/v1/installation_types.go.

firewall: {
	"Calico carries pod traffic over VXLAN": {from: _nodes, to: _nodes, protocol: "udp", port: 4789}
	"Calico nodes follow the API through Typha": {from: _nodes, to: _nodes, protocol: "tcp", port: 5473}
}

for kind in _nodes {
	roles: (kind): files: "/etc/NetworkManager/conf.d/calico.conf": {
		contents: """
			# NetworkManager, where it runs, would take over Calico's interfaces.
			[keyfile]
			unmanaged-devices=interface-name:cali*;interface-name:vxlan.calico\([if _dualStack {";interface-name:vxlan-v6.calico"}, ""][0])

			"""
	}
}

_release: {
	namespace:  "tigera-operator"
	repository: *settings.repository | "https://docs.tigera.io/calico/charts"
	version:    *settings.version | "v3.32.0"
}

helmReleases: "calico-crds": _release & {order: 19, onlyCRDs: true, chart: "crd.projectcalico.org.v1"}

helmReleases: calico: _release & {
	order: 20
	chart: "tigera-operator"
	values: {
		installation: {
			cni: type: "Calico"
			calicoNetwork: {
				bgp: "Disabled"
				nodeAddressAutodetectionV4: kubernetes: "NodeInternalIP"
				if _dualStack {
					nodeAddressAutodetectionV6: kubernetes: "NodeInternalIP"
				}

				// EC2 drops packets from addresses that are not the machine's, so all pod traffic is wrapped.
				ipPools: [...{encapsulation: "VXLAN", natOutgoing: "Enabled"}]
				ipPools: [
					{cidr: computed.podCIDR, blockSize: *(computed.nodePrefixLength & >=26) | 26},
					if _dualStack {{cidr: computed.podIPv6CIDR, blockSize: 122}},
				]
			}
			// Its default is under /usr, which Flatcar and Fedora CoreOS keep read-only.
			flexVolumePath:          "None"
			kubeletVolumePluginPath: "None"
		}
		// The pod network and network policies need none of these.
		apiServer: enabled: false
		goldmane: enabled:  false
		whisker: enabled:   false
	}
}
