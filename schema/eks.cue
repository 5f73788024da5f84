package kac

#EKS: {
	// Add to the cluster of this `name` that another tool owns, and make no control plane. What is left
	// out here, `deploy.sh` reads from the cluster. What is written, it checks.
	existing?: {
		// The API server's URL.
		endpoint?: =~"^https://[A-Za-z0-9.-]+$" @expect("an https URL without a path")

		// The cluster's CA certificate, in base64.
		certificateAuthority?: =~"^[A-Za-z0-9+/]+={0,2}$" @expect("a certificate in base64, on one line")

		// The cluster security group, which EKS made for the control plane and the nodes.
		securityGroupID?: =~"^sg-[0-9a-f]{5,17}$" @expect("a security group ID such as \"sg-0a1b2c3d\"")

		// The URL of the issuer of service account tokens.
		oidcIssuer?: =~"^https://[A-Za-z0-9./-]+$" @expect("an https URL")

		// Whether the owner has given the VPC CNI a role of its own. The nodes' roles then do without its policy.
		cniHasOwnRole: *false | bool
	}

	// The control-plane logs to send to CloudWatch.
	logs?: [..."api" | "audit" | "authenticator" | "controllerManager" | "scheduler"]

	// How long CloudWatch keeps `logs`. Without it they never expire. Set it before the first log
	// is written: kac makes the log group, and CloudFormation cannot adopt one that EKS has made.
	logRetentionDays?: 1 | 3 | 5 | 7 | 14 | 30 | 60 | 90 | 120 | 150 | 180 | 365 | 400 | 545 | 731 | 1096 | 1827 | 2192 | 2557 | 2922 | 3288 | 3653

	// Whether the API server can be reached from the internet.
	publicAccess: *true | bool

	// The ranges that may reach the public endpoint. The default is everyone.
	publicAccessCIDRs?: [...#CIDR | #IPv6CIDR]

	// Whether the API server can be reached inside the VPC.
	privateAccess: *true | bool

	// The ranges that may reach the private endpoint, besides the nodes. The default is the VPC.
	privateAccessCIDRs?: [...#CIDR | #IPv6CIDR]

	// The subnets of the control plane's network interfaces, in at least two zones. The default is
	// the private subnets, else the public ones. Write them down: EKS refuses a change of their zones.
	subnets?: [...#Name]

	// The pod subnets from which the VPC CNI takes pods' addresses, at most one in each zone. The default is all
	// of them. With an empty list pods are in their nodes' subnets, and the pod subnets can then be removed.
	podSubnets?: [...#Name]

	// Existing security groups to add to the control plane's network interfaces.
	securityGroupIDs?: [...#SecurityGroupID]

	// An existing role for the control plane, instead of a new one. A change replaces the cluster.
	roleARN?: #RoleARN

	// A policy that bounds the roles of the control plane, Fargate, Auto Mode and `addons`.
	permissionsBoundaryARN?: #PolicyARN

	// A customer KMS key for the cluster's secrets. Once set it cannot be changed or removed.
	secretsKMSKeyARN?: #KMSKeyARN

	// With "standard", EKS upgrades the cluster when its version leaves standard support. With
	// "extended", which is EKS's default, the version stays and costs more.
	support?: "standard" | "extended"

	// Refuse to delete the cluster.
	deletionProtection: *false | bool

	// Let Application Recovery Controller move traffic out of an impaired zone.
	zonalShift: *false | bool

	// Whether whoever creates the cluster administers it. That principal then has an access
	// entry already, and must not be in `admins` or `accessEntries`. A change replaces the cluster.
	creatorIsAdmin: *true | bool

	// IAM roles and users that administer the cluster.
	admins?: [...#PrincipalARN]

	// What other IAM roles and users may do in the cluster, by a name of your choice.
	accessEntries?: [#Name]: #AccessEntry

	// Register the cluster's token issuer with IAM even if no role in this file trusts it. With `existing`, only this does.
	oidcProvider: *false | bool

	// Whether EKS installs the VPC CNI, kube-proxy and CoreDNS with the cluster. The default is
	// true, and with `autoMode` false. A change replaces the cluster.
	preinstalledAddons?: bool

	// EKS add-ons, by the name that EKS gives them.
	addons?: [#EKSAddonName]: #EKSAddon

	// Which pods run on Fargate, by a name of your choice.
	fargateProfiles?: [#Name]: #FargateProfile

	// Let EKS start nodes, load balancers and volumes as workloads need them.
	autoMode?: {
		// The built-in node pools to turn on. The default is both.
		nodePools?: [..."general-purpose" | "system"]

		// An existing role for their nodes, instead of a new one.
		nodeRoleARN?: #RoleARN
	}
}

#AccessEntry: {
	// The IAM role or user.
	principalARN!: #PrincipalARN

	// The principal's name in Kubernetes. The default is made from its ARN.
	username?: string & !=""

	// Kubernetes groups, for your own role bindings.
	groups?: [...string & !=""]

	// EKS access policies, by name, such as "AmazonEKSViewPolicy".
	policies?: [#AccessPolicyName]: {
		// The namespaces in which the policy holds; "dev-*" matches many. The default is the whole cluster.
		namespaces?: [...#NamespacePattern]
	}
}

#EKSAddon: {
	// The version. Without it EKS installs its default for the cluster's version, and keeps that.
	version?: #EKSAddonVersion

	// The add-on's configuration values. A CloudFormation function can stand for a text.
	configuration?: {...}

	// What happens to fields that were changed in the cluster: EKS overwrites them, keeps them, or fails.
	// With `eks.existing` the default is "none".
	resolveConflicts: *"overwrite" | "preserve" | "none"

	// Leave the add-on's software in the cluster when its entry is removed. The default is true for
	// the VPC CNI, kube-proxy and CoreDNS, and false for the others. With `eks.existing` it is always true.
	preserveOnDelete?: bool

	// The add-on's IAM role. Without it, the EBS and EFS drivers and the CloudWatch agent get a
	// role with AWS's policy for them.
	iam?: {
		// The add-on's service account. kac knows those of the VPC CNI and of the three above.
		serviceAccount?: #KubernetesName

		// The service account's namespace. The default is the add-on's usual one, else "kube-system".
		namespace?: #Namespace

		// How pods get the role. The default is "podIdentity", and "irsa" on Fargate.
		via?: "irsa" | "podIdentity"

		// An existing role, instead of a new one.
		roleARN?: #RoleARN

		#Permissions
	}
}

#FargateProfile: {
	// A pod that matches any of these runs on Fargate.
	selectors!: [...{
		// The pod's namespace, in which * and ? are wildcards.
		namespace!: #NamespacePattern

		// Labels that the pod must have as well.
		labels?: [string]: string
	}]

	// The pods' subnets. The default is the private subnets; Fargate takes no others.
	subnets?: [...#Name]

	// An existing pod execution role, instead of a new one.
	roleARN?: #RoleARN
}

#EKSPool: {
	// On EKS, whether this is a managed node group. The default is true.
	managed?: bool

	// On EKS, the drivers in the image. The default follows the instance types.
	accelerator?: "nvidia" | "neuron" | "none"

	// The release of EKS's image for a managed node group, such as "1.36.2-20260801". Without it
	// EKS takes the newest whenever it replaces the group's nodes for an update.
	releaseVersion?: #ReleaseVersion

	// The name of a managed node group, which its nodes have in the label eks.amazonaws.com/nodegroup. The default
	// is one that CloudFormation makes up. A change that replaces the group needs a new name with it.
	nodegroupName?: #NodegroupName

	// An existing launch template for a managed node group, in place of kac's. It alone then decides the
	// machines' disks, security groups, tags and user data.
	launchTemplate?: {
		// Its ID.
		id!: #LaunchTemplateID

		// Its version. A change replaces the nodes. Without it EKS takes the default version, and keeps that.
		version?: int & >=1

		// Whether it names an image. kac then leaves the nodes' Kubernetes version to it.
		hasImage: *false | bool

		// Whether it names an instance type. The pool's own then only tells kac what the machines are.
		hasInstanceType: *false | bool
	}

	// On EKS, the KMS key of this pool's volumes, instead of the cluster's `kmsKeyARN`.
	volumeKeyID?: #KMSKeyID

	// Let EKS replace the unhealthy nodes of a managed node group.
	nodeRepair?: bool

	// On EKS with Amazon Linux, shell commands that run once, as root, before the kubelet starts.
	bootCommands?: [...string]

	// On EKS with Bottlerocket, more of its settings: what stands below [settings] in its TOML.
	bottlerocket?: {...}
}

#PrincipalARN: =~"^arn:aws[a-z-]*:iam::[0-9]{12}:(root|(role|user)/[\\w+=,.@/-]+)$" @expect("the ARN of an IAM role or user, not of a session")

#AccessPolicyName: =~"^[A-Z][A-Za-z0-9]+$" @expect("the name of an EKS access policy, such as \"AmazonEKSViewPolicy\"")

#NamespacePattern: =~"^[a-z0-9*?]([a-z0-9*?-]{0,61}[a-z0-9*?])?$" @expect("a namespace: lower-case letters, digits, hyphens and wildcards")

#EKSAddonName: =~"^[a-z0-9][a-z0-9_-]{0,99}$" @expect("an add-on's name, such as \"vpc-cni\"")

#EKSAddonVersion: =~"^v[0-9]+\\.[0-9]+[0-9A-Za-z.+-]*$" @expect("a version such as \"v1.19.2-eksbuild.1\"")

#ReleaseVersion: =~"^[0-9]+\\.[0-9]+\\.[0-9]+-[0-9a-f]+$" @expect("a release such as \"1.36.2-20260801\"")

#NodegroupName: =~"^[a-zA-Z0-9][\\w-]{0,62}$" @expect("a name of at most 63 letters, digits, hyphens and underscores that starts with a letter or a digit")

#LaunchTemplateID: =~"^(lt-[0-9a-f]{8,17}|export:[a-zA-Z0-9:-]+)$" @expect("a launch template ID such as \"lt-0a1b2c3d4e5f60718\", or \"export:NAME\"")

#KMSKeyID: =~"^(arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:(key|alias)/[\\w/-]+|alias/[\\w/-]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32})$" @expect("a KMS key's ID, its ARN, or an alias such as \"alias/nodes\"")
