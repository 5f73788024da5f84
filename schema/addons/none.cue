// kac cannot know the ports of a pod network that the user installs.
firewall: "The pod network is not one that kac knows": {
	from:     _nodes
	to:       _nodes
	protocol: "all"
}
