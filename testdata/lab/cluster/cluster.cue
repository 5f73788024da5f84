// The lab's cluster. The tests add the versions that the lab has built, and their own edits.
package lab

name:   "lab"
region: "us-west-2"
network: zones: ["us-west-2a", "us-west-2b", "us-west-2c"]

etcd: dataVolume: sizeGiB: 2
etcd: snapshots: {intervalMinutes: 1, keep: 2}

nodePools: ignition: os: "flatcar"
nodePools: cloudinit: {
	os: "debian"
	volumes: scratch: {sizeGiB: 1, mountPath: "/srv/scratch"}
}

// The rest is what the lab asks of any cluster: its machines share one kernel, and reach no internet.

downloads: mirror: "http://192.0.2.1:8003"

machines: {
	registryMirrors: "_default": ["http://192.0.2.1:8004"]
	// Lowering a score takes CAP_SYS_RESOURCE, which the lab's host may not give.
	containerd: config: plugins: "io.containerd.cri.v1.runtime": restrict_oom_score_adj: true
}

kubernetes: {
	// The size of the connection table is the host's to set.
	kubeProxy: config: conntrack: maxPerCore: 0
	kubeadm: ignorePreflightErrors: ["SystemVerification"]
}
