package kac

#Kubernetes: {
	// The version, from 1.34 to 1.37, with its patch number. EKS takes the minor alone, such as "1.36".
	version!: #Version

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

	#Components
}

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
	// A mirror of all downloads.
	mirror?: #URL
}

#Proxy: {
	// The proxy for HTTP.
	http?: #URL

	// The proxy for HTTPS.
	https?: #URL

	// More hosts, domains and ranges to reach directly. The cluster's own are added.
	noProxy?: [...string]
}

#EtcdServer: {
	// etcd's flags, without their leading dashes.
	flags?: #Flags
}

#MachineSoftware: {
	#NodeContent

	// Taints of the Kubernetes nodes.
	taints?: [...#Taint]

	// Mirrors to try, by registry, such as "docker.io".
	registryMirrors?: [string]: [...#URL]

	// A Butane config to merge in, on Flatcar and Fedora CoreOS.
	butane?: string
}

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

	// The permissions.
	mode: *"0644" | #Mode
}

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
