package kac

#Plugin: {
	// The plugin's own settings, typed by the plugin.
	settings?: {...}

	// What kac has worked out. Declare `computed: _` to read it, and kac fills it in.
	computed?: #Computed

	// Reasons why the plugin cannot serve this cluster, by name. Each stops the compile.
	errors?: [string]: string

	// What the plugin adds to each kind of machine.
	roles?: {
		// The etcd members, which are not Kubernetes nodes.
		etcd?: {
			// Files, by absolute path.
			files?: [#AbsolutePath]: #File

			// systemd units, by name.
			units?: [#UnitName]: #Unit

			// Permissions of the machines' role.
			iam?: #PluginIAM
		}

		// The controllers.
		controllers?: #PluginRole

		// The machines of every pool, and the static workers.
		workers?: #PluginRole
	}

	// Settings of the Kubernetes components.
	kubernetes?: #Components

	// What the plugin adds to the CloudFormation stacks.
	stacks?: {
		// The network stack.
		network?: #StackHooks

		// The etcd stack.
		etcd?: #StackHooks

		// The control-plane stack.
		controlPlane?: #StackHooks

		// A stack of the plugin's own, "<cluster>-plugin-<name>".
		own?: #StackHooks

		// Each pool's stack.
		pools?: #PoolHooks

		// Single pools' stacks, by the pool's name, instead of `pools`.
		byPool?: [#Name]: #PoolStackHooks
	}

	// Ports to open between kinds of machine, by the reason for each.
	firewall?: [string]: {
		// The machines that connect.
		from!: [...#RoleKind]

		// The machines that listen.
		to!: [...#RoleKind]

		// The protocol.
		protocol: *"tcp" | "udp" | "icmp" | "all"

		// The port, or the first of a range, for tcp and udp.
		port?: #Port

		// The last port of a range.
		toPort?: #Port
	}

	// IAM roles for the plugin's service accounts.
	serviceAccounts?: [#Name]: #ServiceAccount

	// Kubernetes objects to apply, by the name of their file in addons/.
	manifests?: [#Name]: {
		// The objects.
		objects?: [...{...}]

		// The objects as YAML, instead.
		yaml?: {
			// The text.
			contents?: string | bytes

			// A file to take the text from, relative to the input's folder.
			source?: string & !=""

			// The text in base64.
			base64?: #Base64
		}

		// Manifests and releases are applied from the lowest order up, and by name within one. Built-in add-ons are below 100.
		order: *100 | int & >=0 & <=1000

		// Whether its objects stay in the cluster when they leave the bundle. Deploy this before you remove them.
		keep?: bool
	}

	// Helm releases to install or upgrade, by name.
	helmReleases?: [#Name]: {
		// The release's namespace, which is created if it is missing.
		namespace!: #Namespace

		// The repository that holds the chart.
		repository!: #ChartRepository

		// The chart's name.
		chart!: #ChartName

		// The chart's version.
		version!: #ChartVersion

		// The chart's values.
		values?: {...}

		// Manifests and releases are applied from the lowest order up, and by name within one. Built-in add-ons are below 100.
		order: *100 | int & >=0 & <=1000

		// Whether the release stays in the cluster when it leaves the bundle. Deploy this before you remove it.
		keep?: bool

		// Whether the chart holds only CRDs, and is applied without a release, whose record can hold no more than 1 MiB.
		onlyCRDs?: bool
	}
}

#RoleKind: "etcd" | "controllers" | "workers"

#PluginRole: {
	#NodeContent

	// Permissions of the machines' role.
	iam?: #PluginIAM
}

#PluginIAM: {
	// Managed policies to attach.
	managedPolicyARNs?: [...#PolicyARN]

	// Policy statements, by a name that says why they are needed.
	statements?: [string]: #Statement
}

#StackHooks: {
	// Resources as CloudFormation spells them, by logical ID.
	resources?: [#LogicalID]: {
		// The resource's type.
		Type!: #ResourceType

		// Its properties.
		Properties?: {...}

		// The logical IDs of resources to make first.
		DependsOn?: [...#LogicalID]

		// What becomes of it when it leaves the stack.
		DeletionPolicy?: "Delete" | "Retain" | "RetainExceptOnCreate" | "Snapshot"

		// What becomes of it when an update replaces it.
		UpdateReplacePolicy?: "Delete" | "Retain" | "Snapshot"

		// The signals that its creation waits for.
		CreationPolicy?: {...}

		// How it is updated.
		UpdatePolicy?: {...}

		// Data to keep with it.
		Metadata?: {...}
	}

	// Outputs, by name.
	outputs?: [#LogicalID]: {
		// The value, as text or as a CloudFormation function.
		value!: #Expression

		// What the value is.
		description?: string

		// Whether other stacks can import it, as "<stack>:<name>".
		export: *false | bool
	}

	// Tags of the stack, which CloudFormation copies to its resources.
	tags?: #Tags
}

#PoolHooks: {
	#PoolStackHooks

	// The pool. Declare `pool: _` to read it, and kac evaluates these hooks for each pool. If you declare
	// just some of its fields, kac fills in those, and evaluates once for all pools that agree in them.
	pool?: #ComputedPool
}

#PoolStackHooks: {
	#StackHooks

	// Tags of the pool's Auto Scaling group that its machines do not get.
	groupTags?: #Tags
}

#Computed: {
	// The cluster's name.
	name?: string

	// The AWS region.
	region?: string

	// The partition, for ARNs: "aws", "aws-cn", "aws-us-gov".
	partition?: string

	// The domain of AWS's endpoints in the partition.
	dnsSuffix?: string

	// The Kubernetes version.
	version?: string

	// The version's minor number: 36 for "1.36.8".
	minor?: int

	// Whether EKS runs the control plane.
	eks?: bool

	// Whether EKS Auto Mode is on.
	autoMode?: bool

	// Whether there is a pool in `nodePools`.
	hasPools?: bool

	// Whether existing hosts run the control plane.
	existingHosts?: bool

	// Whether kac sees to it that the cluster's CA has signed every kubelet's serving certificate. It is false on EKS.
	verifiedKubelets?: bool

	// Whether the VPC is one that exists already.
	existingVPC?: bool

	// The customer KMS key, or "".
	kmsKeyARN?: string

	// HTTP_PROXY, HTTPS_PROXY and NO_PROXY, for pods that call AWS. It is empty without `proxy`.
	proxyEnv?: [string]: string

	// The cluster's tags.
	tags?: [string]: string

	// The outputs of the plugin's own stack, by name.
	outputs?: [string]: #Expression

	// The assets bucket's name.
	bucket?: #Expression

	// The VPC's ID.
	vpcID?: #Expression

	// The VPC's primary range.
	vpcCIDR?: string

	// "ipv4", "dual" or "ipv6".
	ipFamily?: string

	// The IPv6 range of pod addresses. It is empty unless `ipFamily` is "dual".
	podIPv6CIDR?: string

	// The IPv6 range of service addresses. It is empty unless `ipFamily` is "dual".
	serviceIPv6CIDR?: string

	// The range of pod addresses.
	podCIDR?: string

	// The prefix length of each node's share of `podCIDR`.
	nodePrefixLength?: int

	// The range of service addresses.
	serviceCIDR?: string

	// The cluster DNS address.
	dnsServiceIP?: string

	// The subnets, by name.
	subnets?: [string]: {
		// The subnet's ID.
		id?: #Expression

		// Its availability zone.
		zone?: string

		// Its range.
		cidr?: string

		// "private", "public", "etcd" or "pod".
		kind?: string
	}

	// The IDs of the security groups "etcd", "controllers" and "workers", as far as the cluster has them.
	securityGroupIDs?: [string]: #Expression

	// The client URLs of the etcd members. There are none on EKS.
	etcdEndpoints?: [...string]
}

#ComputedPool: {
	// The pool's name.
	name?: string

	// The least number of machines.
	min?: int

	// The greatest number of machines.
	max?: int

	// Whether it uses spot instances.
	spot?: bool

	// Whether it is an EKS managed node group, whose Auto Scaling group is not in the stack.
	managed?: bool

	// Whether its machines drain themselves, which `drainTimeoutMinutes` turns on.
	drains?: bool

	// The size of each machine's root volume.
	rootVolumeGiB?: int

	// The nodes' labels, with those that it inherits and those of plugins.
	labels?: [string]: string

	// The nodes' taints.
	taints?: [...#Taint]
}

#LogicalID: =~"^[a-zA-Z0-9]{1,255}$" @expect("a logical ID of letters and digits, such as \"BackupBucket\"")

#ResourceType: =~"^[a-zA-Z0-9]+(::[a-zA-Z0-9_@-]+){1,3}$" @expect("a resource type such as \"AWS::S3::Bucket\"")

#ChartName: =~"^[a-z0-9][a-z0-9._-]*$" @expect("a chart's name, without its repository")

#ChartRepository: =~"^(https?|oci)://[^\\s\"'\\\\]+$" @expect("an https or oci URL")
