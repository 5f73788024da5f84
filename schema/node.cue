package kac

#Kubernetes: {
	// The version, from 1.34 to 1.37, with its patch number. EKS takes the minor alone, such as "1.36", and from 1.32.
	version!: #Version

	// How workers join: with a token that all share, or each under its own name with its IAM role. With "iam" the
	// cluster also signs the kubelets' serving certificates, and verifies them. To change it, see `nodeJoinFrom`.
	nodeJoin: *"token" | "iam"

	// The earlier `nodeJoin`, while a running cluster moves. Controllers then admit workers in both ways.
	// Remove it in a second deployment, once every worker has moved.
	nodeJoinFrom?: "token" | "iam"

	// The API server's login through an OpenID Connect provider.
	oidc?: {
		// The provider's issuer.
		issuerURL!: #URL

		// The client ID that tokens must be issued for.
		clientID!: string & !=""

		// The claim that holds the user's name.
		usernameClaim: *"sub" | string

		// A prefix for user names.
		usernamePrefix?: string

		// The claim that holds the user's groups.
		groupsClaim?: string

		// A prefix for group names.
		groupsPrefix?: string
	}

	// The API server's audit log.
	audit?: {
		// An audit Policy's fields. The default logs the metadata of every request.
		policy?: {...}

		// How long log files are kept.
		maxAgeDays: *30 | int & >=1 & <=3650
	}

	// Your own HTTPS address for the documents that AWS checks service account tokens against.
	// Without it, a cluster with `serviceAccounts` gets a bucket that publishes just those two files.
	serviceAccountIssuer?: #URL

	// Publish that bucket even while no service account has a role. Then the first role, and the last one's removal, replace no controller.
	publishIssuer?: bool

	// CoreDNS. A change replaces the controllers, and then its pods.
	coreDNS?: {
		// The whole Corefile, in place of the one in the ConfigMap "coredns". It needs the plugins health and ready.
		corefile?: string & !=""

		// The number of pods. Without it there are two at first, and then as many as you or an autoscaler choose.
		replicas?: int & >=1 & <=1000

		// Each pod's memory limit, in place of 170 MiB.
		memoryLimitMiB?: int & >=70 & <=65536
	}

	// How kubeadm sets a controller up.
	kubeadm?: {
		// The registry of the control plane's images, kube-proxy, CoreDNS and pause, in place of registry.k8s.io.
		imageRepository?: #ImageRepository

		// Phases of `kubeadm init` to leave out, for a cluster that brings its own DNS or service proxy.
		skipPhases?: [..."preflight" | "addon/coredns" | "addon/kube-proxy"]

		// Preflight checks whose errors are only warnings, such as "SystemVerification".
		ignorePreflightErrors?: [...#PreflightCheck]
	}

	#Components
}

#ImageRepository: =~"^[a-z0-9][a-z0-9.-]*(:[0-9]+)?(/[a-z0-9._-]+)*$" @expect("a registry and a path, such as \"registry.example.com/k8s\"")

#PreflightCheck: =~"^[A-Za-z][A-Za-z0-9_.-]*$" @expect("the name of a check, such as \"NumCPU\"")

// Settings that a plugin can add to as well.
#Components: {
	// Feature gates of every component.
	featureGates?: [string]: bool

	// The API server.
	apiServer?: #Component

	// The controller manager.
	controllerManager?: #Component

	// The scheduler.
	scheduler?: #Component

	// kube-proxy.
	kubeProxy?: {
		// KubeProxyConfiguration fields.
		config?: {...}
	}
}

#Component: {
	// Flags, without their leading dashes.
	flags?: #Flags

	// Host paths to mount into the component's pod, by name.
	volumes?: [#Name]: {
		// The path on the machine.
		hostPath!: #AbsolutePath

		// The path in the pod.
		mountPath!: #AbsolutePath

		// Whether the pod may only read it.
		readOnly: *true | bool
	}
}

#Flags: [#FlagName]: string

#FlagName: =~"^[a-z][a-z0-9_.-]*$" @expect("a flag's name without its leading dashes")

#Downloads: {
	// A mirror of all downloads. It serves https://HOST/PATH at <mirror>/HOST/PATH, checksum files included.
	mirror?: #URL

	// SHA-256 digests, by the download's own URL. Any other download is checked against the digest that
	// kac knows for it, or else against the checksum file that is published beside it.
	checksums?: [#URL]: #SHA256

	// The versions of what machines install besides Kubernetes. A change replaces the machines.
	versions: {
		// containerd, in a release that supports the Kubernetes version.
		containerd: *"2.3.7" | #Release

		// runc.
		runc: *"1.5.3" | #Release

		// The reference CNI plugins.
		cniPlugins: *"1.9.1" | #Release

		// etcd, 3.5.24 or later. Go up one minor at a time.
		etcd: *"3.6.17" | #Release

		// Helm, which controllers install if there are Helm releases.
		helm: *"4.3.2" | #Release

		// The kubelet's ECR credential provider, for `pullFromECR`.
		ecrCredentialProvider: *"1.36.2" | #Release

		// aws-iam-authenticator, for `kubernetes.nodeJoin: "iam"`.
		iamAuthenticator: *"0.7.20" | #Release
	}
}

#SHA256: =~"^[0-9a-f]{64}$" @expect("a SHA-256 digest: 64 lower-case hexadecimal digits")

#Release: =~"^[0-9]{1,4}\\.[0-9]{1,4}\\.[0-9]{1,4}$" @expect("a version such as \"2.3.7\", without a leading v")

#Proxy: {
	// The proxy for HTTP.
	http?: #URL

	// The proxy for HTTPS.
	https?: #URL

	// More hosts, domains and ranges to reach directly. The cluster's own are added.
	noProxy?: [...#NoProxyEntry]
}

#NoProxyEntry: =~"^[a-zA-Z0-9*._:/-]+$" @expect("one host, domain or range")

#EtcdServer: {
	// etcd's flags, without their leading dashes.
	flags?: #Flags

	// Snapshots, which the leader saves to S3 under <cluster>/etcd/snapshots/.
	snapshots: {
		// The time between two snapshots.
		intervalMinutes: *60 | int & >=1 & <=10080

		// How many are kept. Older ones are deleted.
		keep: *72 | int & >=1 & <=900
	}
}

#MachineSoftware: {
	#NodeContent

	// Taints of the Kubernetes nodes.
	taints?: [...#Taint]

	// Mirrors to try, by registry, such as "docker.io".
	registryMirrors?: [#Registry]: [...#URL]

	// The container runtime.
	containerd?: {
		// Settings in version 3 of containerd's configuration. Nested maps merge by key, over kac's own.
		config?: {...}
	}

	// Let the kubelet pull from Amazon ECR with the machine's role. It is on if `kubernetes.kubeadm.imageRepository`
	// or the sandbox's image is in ECR and has no mirror. Nodes on EKS always can.
	pullFromECR?: bool

	// A Butane config to merge in, on Flatcar and Fedora CoreOS.
	butane?: string
}

#LoginHost: =~"^[a-z0-9][a-z0-9.-]*(:[1-9][0-9]{0,4})?$" @expect("a host such as \"registry.example.com\" or \"registry.example.com:5000\"")

#Registry: =~"^(_default|[a-z0-9][a-z0-9.-]*(:[0-9]+)?)$" @expect("a registry's host such as \"docker.io\", or \"_default\"")

// What a plugin can add to a machine as well.
#NodeContent: {
	// Files, by absolute path.
	files?: [#AbsolutePath]: #File

	// systemd units, by name.
	units?: [#UnitName]: #Unit

	// Labels of the Kubernetes nodes.
	labels?: [string]: string

	// The kubelet.
	kubelet?: {
		// Flags, without their leading dashes.
		flags?: #Flags

		// KubeletConfiguration fields. Nested maps merge by key.
		config?: {...}

		// The kubelet's own feature gates.
		featureGates?: [string]: bool
	}
}

#File: {
	// The contents.
	contents?: string | bytes

	// A file to take the contents from, relative to the input's folder.
	source?: string & !=""

	// The contents in base64, for a file that is not text.
	base64?: #Base64

	// The permissions.
	mode: *"0644" | #Mode
}

#Base64: =~"^[A-Za-z0-9+/\\n]*={0,2}\\n?$" @expect("text in base64")

#Mode: =~"^0[0-7]{3}$" @expect("octal permissions in quotes, such as \"0644\"")

#Unit: {
	// The unit file. Leave it out to add drop-ins to a unit that exists.
	contents?: string

	// Whether the unit starts at boot. The default is true if it has an [Install] section.
	enabled?: bool

	// Drop-in files, by name.
	dropins?: [#DropinName]: string
}

#UnitName: =~"^[a-zA-Z0-9:_.@\\\\-]+\\.(service|socket|mount|automount|swap|target|path|timer|slice)$" @expect("a unit name such as \"backup.service\"")

#DropinName: =~"^[a-zA-Z0-9_.-]+\\.conf$" @expect("a drop-in name such as \"10-limits.conf\"")

#Taint: {
	// The key.
	key!: string

	// The value.
	value?: string

	// What happens to pods that do not tolerate the taint.
	effect!: "NoSchedule" | "PreferNoSchedule" | "NoExecute"
}
