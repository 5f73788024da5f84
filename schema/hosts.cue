package kac

#ControlPlaneHosts: {
	// Existing machines that run etcd and the control plane. kac then emits no groups for either.
	hosts?: [...#ExistingHost]

	// How the pipeline reaches `hosts`. It goes to the manifest: kac connects to nothing.
	access?: #HostAccess
}

#StaticWorkers: {
	// The hosts' operating system. The default is that of `machines`.
	os?: "flatcar" | "fcos" | "ubuntu" | "debian"

	// The hosts' processor architecture.
	architecture: *"amd64" | "arm64"

	// The machines.
	hosts!: [...#ExistingHost]

	// How the pipeline reaches them. It goes to the manifest: kac connects to nothing.
	access?: #HostAccess

	#MachineSoftware
}

#ExistingHost: {
	// The address that other nodes reach it at.
	privateAddress!: #IP

	// The address that the pipeline reaches it at, if that is another.
	publicAddress?: #Host

	// The node's name.
	hostname?: #Host
}

#HostAccess: {
	// The SSH user.
	user?: string

	// The SSH port.
	port?: #Port

	// The path of the private key, on the pipeline's machine.
	privateKeyFile?: string

	// A host to jump through.
	bastion?: string
}
