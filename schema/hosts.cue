package kac

#ControlPlaneHosts: {
	// Existing machines that run etcd and the control plane. kac then emits no groups for either.
	// Host number i runs the member etcd-i, so add new ones at the end.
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

	// The node's name. The default is EC2's private DNS name for the address.
	hostname?: #Host

	// The host's public SSH key, for the pipeline to check.
	sshHostKey?: string & !=""
}

#HostAccess: {
	// The SSH user.
	user?: string

	// The SSH port.
	port?: #Port

	// The path of the private key, on the pipeline's machine.
	privateKeyFile?: string

	// The path of the key's certificate, on the pipeline's machine.
	certificateFile?: string

	// The SSH agent's socket, on the pipeline's machine.
	agentSocket?: string

	// A host to jump through.
	bastion?: string

	// The bastion's SSH port.
	bastionPort?: #Port

	// The SSH user on the bastion.
	bastionUser?: string

	// The bastion's public SSH key.
	bastionHostKey?: string
}
