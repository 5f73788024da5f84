package kac

// Settings of a machine. Defaults stand on `machines` alone: on a role they would beat what the user put there.
#Machine: {
	// The operating system. "al2023" and "bottlerocket" are for EKS, where "al2023" is the default.
	// Setting it on a role drops an inherited `imageID`.
	os?: "flatcar" | "fcos" | "ubuntu" | "debian" | "al2023" | "bottlerocket"

	// The machine image. Without it deploy.sh looks one up when it creates the stack, and keeps it.
	imageID?: #ImageID

	// The instance type. Setting it on a role drops inherited `instanceTypes` and `architecture`.
	instanceType?: #InstanceType

	// Instance types of one architecture to choose from, the preferred one first.
	instanceTypes?: [...#InstanceType]

	// The processor architecture, for an instance family that kac does not know.
	architecture?: "amd64" | "arm64"

	// The encrypted root volume.
	rootVolume?: #Volume

	// More encrypted volumes, by name. They are formatted, mounted, and deleted with the machine.
	volumes?: [#Name]: {
		#Volume

		// Where to mount the volume.
		mountPath!: #AbsolutePath

		// The file system to make on it.
		filesystem: *"ext4" | "xfs"
	}

	// Format and mount the NVMe disks that come with the instance type.
	instanceStorage?: {
		// Where to mount them.
		mountPath!: #AbsolutePath
	}

	// Whether machines share hardware with other AWS accounts.
	tenancy?: "default" | "dedicated"

	// How many network hops a metadata answer survives. At 1, only pods on the host's network
	// can use the machine's IAM role.
	metadataHopLimit?: int & >=1 & <=64

	// How long CloudFormation waits for a machine to report that it works.
	signalTimeoutMinutes?: int & >=1 & <=60

	// Drain a node before its group or a spot notice ends the machine, and wait this long for its pods to
	// move. The machine ends as soon as they have. Without it, or at 0, nodes are not drained.
	drainTimeoutMinutes?: int & >=0 & <=120

	// Existing security groups to add.
	securityGroupIDs?: [...#SecurityGroupID]

	// More firewall rules, by name.
	ingress?: [string]: #IngressRule

	// SSH access, which is closed by default.
	ssh?: {
		// An EC2 key pair.
		keyName?: string & !=""

		// Public keys for the system's default user.
		authorizedKeys?: [...#SSHKey]

		// The ranges that may reach port 22.
		allowedCIDRs?: [...#CIDR | #IPv6CIDR]
	}

	// Allow shell access through AWS Systems Manager.
	sessionManager?: bool

	// The machines' IAM role.
	iam?: #MachineIAM

	// Tags for the machines.
	tags?: #Tags

	// Put the machines' tags on their volumes, interfaces and launch template too, for an account that refuses
	// untagged launches. A changed tag then replaces the machines.
	tagAtLaunch?: bool

	#MachineSoftware
}

#Volume: {
	// The EBS volume type. Setting it on a role drops inherited `iops` and `throughputMiBps`.
	type?: "gp3" | "gp2" | "io1" | "io2" | "st1" | "sc1" | "standard"

	// The size.
	sizeGiB?: int & >=1 & <=65536

	// Provisioned operations a second, for gp3, io1 and io2.
	iops?: int & >=100 & <=256000

	// Provisioned throughput, for gp3.
	throughputMiBps?: int & >=125 & <=2000
}

#IngressRule: {
	// The protocol.
	protocol: *"tcp" | "udp" | "icmp" | "all"

	// The port, or the first of a range, for tcp and udp.
	port?: #Port

	// The last port of a range.
	toPort?: #Port

	// The ranges that may connect.
	cidrs?: [...#CIDR | #IPv6CIDR]

	// The security groups that may connect.
	securityGroupIDs?: [...#SecurityGroupID]
}

#SSHKey: =~"^([^\\n\\r]* )?(ssh|ecdsa|sk)-[a-z0-9@.-]+ [A-Za-z0-9+/=]+( [^\\n\\r]*)?\\r?\\n?$" @expect("a public key such as \"ssh-ed25519 AAAA...\"")
