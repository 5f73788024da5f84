package kac

// A Kubernetes cluster on AWS.
#Cluster: {
	// The cluster's name. It starts every stack name, export name and S3 key, so it cannot change.
	name!: #ClusterName

	// The AWS region. It also decides the partition (commercial, China, GovCloud).
	region!: #Region

	// The only AWS account that the bundle deploys to. deploy.sh and every template refuse any other.
	account?: #Account

	// Tags for every stack, which CloudFormation copies to the resources, and for every machine.
	tags?: #Tags

	// What every IAM role of the bundle gets, those of add-ons and plugins too, unless it has a setting of its own.
	iam: {
		// The path of roles and instance profiles. The default is "/". A change replaces them, and with them
		// every machine and an EKS cluster.
		path?: #IAMPath

		// A policy that bounds what the roles can be allowed.
		permissionsBoundaryARN?: #PolicyARN
	}

	// A customer KMS key for volumes and for the objects in S3. Its key policy must admit the
	// Auto Scaling service-linked role. Without it AWS's own keys encrypt them.
	kmsKeyARN?: #KMSKeyARN

	// Pins public images by name, such as "flatcar-amd64", for every role without an `imageID` or a
	// `releaseVersion`. `deploy.sh images` prints this field with the current ones.
	images?: [#ImageName]: #ImagePin

	// Where templates, machine configs, credentials and etcd snapshots are kept.
	assets: {
		// An existing, private bucket in the cluster's region. Without it the assets stack makes one.
		bucket?: #BucketName
	}

	// The keys and certificates that `kac credentials` makes.
	credentials: {
		// The credentials folder as seen from the bundle, for its kubeconfig and deploy.sh.
		// The default is "../credentials", and in a fleet "../../credentials/<name>".
		path?: string & !=""

		// How long a new certificate authority is valid.
		caValidityDays: *3650 | int & >=1 & <=36500

		// How long a new certificate is valid. etcd's, which no machine can renew, follow this only
		// if you set it; otherwise they last as long as their CA.
		certificateValidityDays: *365 | int & >=1 & <=36500
	}

	// The Kubernetes version and the settings of its components.
	kubernetes: #Kubernetes

	// The VPC, its subnets and the cluster's own address ranges.
	network: #Network

	// How people reach the API server, by name. If there is none and there are public subnets,
	// there is a public one named "default". Nodes have an internal load balancer of their own.
	apiEndpoints?: [#Name]: #APIEndpoint

	// Where machines download their software.
	downloads: #Downloads

	// An HTTP proxy for the machines and the container runtime.
	proxy?: #Proxy

	// Certificates in PEM of authorities that machines trust beside those of their OS, as for a mirror or a proxy of yours.
	trustedCAs?: =~"-----BEGIN" @expect("certificates in PEM, which start with -----BEGIN CERTIFICATE-----")

	// Registries, mirrors and chart repositories at which machines log in. For each, the file
	// `<host>.login` among the credentials holds USER:PASSWORD.
	logins?: [...#LoginHost]

	// What etcd, the controllers and every pool inherit. A role's scalar or list replaces the
	// value here, and maps merge by key.
	machines: #Machine & {
		os:           *"flatcar" | _
		instanceType: *"m6i.large" | _
		rootVolume: {type: *"gp3" | _, sizeGiB: *50 | _}
		tenancy:              *"default" | _
		metadataHopLimit:     *1 | _
		sessionManager:       *false | _
		signalTimeoutMinutes: *20 | _
		tagAtLaunch:          *false | _
	}

	// The etcd cluster. Its machines are no nodes, so they take no `labels`, `taints`, `kubelet`, `registryMirrors`,
	// `containerd`, `pullFromECR` or `drainTimeoutMinutes`.
	etcd: #Etcd

	// The machines that run the Kubernetes control plane.
	controllers: #Controllers

	// Groups of worker machines, by name. Each is a stack of its own.
	nodePools?: [#Name]: #NodePool

	// Groups of workers that exist already, by name. Each host gets a join config and no stack.
	staticWorkers?: [#Name]: #StaticWorkers

	// IAM roles for Kubernetes service accounts, by a name of your choice.
	serviceAccounts?: [#Name]: #ServiceAccount

	// Built-in add-ons.
	addons: #Addons

	// Extensions of the stacks, the machines and the cluster, by name.
	plugins?: [#Name]: #Plugin

	// Manifests and Helm releases that have left the bundle, by the names of their files in addons/, whose
	// CRDs, namespaces, volumes and claims are deleted too. Otherwise those stay.
	purgeAddons?: [...#Name]

	// JSON merge patches on single resources, for what kac has no field for: by the stack's name without the
	// cluster's, such as "pool-general", and then by logical ID. A list replaces kac's, and null removes a property.
	overrides?: [string]: [#LogicalID]: {...}

	// Let EKS run the control plane. `etcd` and `controllers` are then errors.
	eks?: #EKS
}

#BucketName: =~"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$" @expect("an S3 bucket name, without s3://")

#ImageName: =~"^[a-z0-9]+-[a-z0-9.-]+$" @expect("an image's name as `deploy.sh images` prints it, such as \"flatcar-amd64\"")

#ImagePin: {
	// The image's ID in the cluster's region.
	id?: #ImageID

	// On EKS, the release that managed node groups run.
	release?: #ReleaseVersion
}
