name:   "six"
region: "us-west-2"
kubernetes: version: "1.36"
eks: {}
network: {
	zones: ["us-west-2a", "us-west-2b"]
	ipFamily: "ipv6"
}
addons: loadBalancerController: {}
nodePools: {
	general: count: 2
	own: {count: 1, managed: false}
	rocket: {count: 1, managed: false, os: "bottlerocket"}
}
