package hazard

const needsNewCluster = "Undo this, or make a new cluster and move the workloads."

// What loses data or identity.
var (
	ClusterRemoved = destructive("cluster-removed", "A cluster leaves the fleet.",
		"Its stacks keep running, and no bundle describes them any more.")
	AnotherCluster = destructive("another-cluster", "The name, region or account changes, so this deploys a new, empty cluster.",
		"The old cluster's stacks keep running, and no bundle describes them any more.")
	ModeChanged  = destructive("mode-changed", "Someone else runs the control plane, and the cluster's state does not move with it.", needsNewCluster)
	RangeChanged = destructive("range-changed", "Running pods and services hold addresses that cannot change.", needsNewCluster)
	CNIChanged   = destructive("cni-changed", "The pod network changes under running pods, and the old one is not uninstalled.", needsNewCluster)
	MinorSkipped = destructive("minor-skipped", "The control plane skips a Kubernetes minor.", "Deploy each minor in turn.")
	Downgraded   = destructive("downgrade", "The control plane goes back a Kubernetes minor, and may not read what the newer one stored.", "")
	EtcdMoved    = destructive("etcd-moved", "An etcd member moves, and its peers know it by its address.",
		"Keep the members where they are with etcd.subnets or etcd.members.")
	EtcdShrunk = destructive("etcd-shrunk", "etcd members go, and the others still count them towards their quorum.",
		"Take deployments that each keep a majority, such as 5 to 3. Otherwise, and on existing hosts, take them out with etcdctl member remove before you deploy.")
	EtcdStepSkipped = destructive("etcd-step-skipped", "etcd goes up further than one rolling update can take it.", "Deploy each minor in turn, at its latest patch.")
	EtcdDowngraded  = destructive("etcd-downgrade", "etcd goes back a minor, and refuses the data of the newer one.", "Enable the downgrade with etcdctl downgrade before you deploy.")
	VolumeShrunk    = destructive("volume-shrunk", "A volume shrinks, which EBS refuses.", "Keep at least its present size.")
	DataLost        = destructive("data-lost", "A resource that holds data is deleted, or replaced by an empty one.",
		"To keep the old one, deploy it with DeletionPolicy and UpdateReplacePolicy Retain first.")

	VolumeLost       = destructive("volume-lost", "A volume is removed or replaced, and the cluster loses its data.", "The zone and the key of a volume cannot change.")
	InterfaceLost    = destructive("interface-lost", "A network interface with a fixed address is removed or replaced.", "For an etcd member, the stack's policy refuses this without deploy.sh --override-policy.")
	VPCLost          = destructive("vpc-lost", "The VPC is removed or replaced, with everything in it.", needsNewCluster)
	SubnetReplaced   = destructive("subnet-replaced", "A subnet is replaced, with everything in it.", "Add a subnet under a new name and move to it, and remove the old one in a later deployment. etcd members cannot move.")
	LoadBalancerLost = destructive("load-balancer-lost", "A load balancer is removed or replaced, and its DNS name stops working.",
		"Add an endpoint under a new name and move its clients, before the deployment that removes the old one.")
	IssuerChanged = destructive("issuer-changed", "The API server stops accepting the service account tokens that pods hold.",
		"Keep the old URL in kubernetes.serviceAccountIssuer, or kac's own with kubernetes.publishIssuer. Otherwise restart every pod once the controllers have been replaced.")
	BucketChanged = destructive("bucket-changed", "etcd's snapshots stay in the old bucket, with the mark that keeps blank members from founding an empty cluster.",
		"Copy all under the cluster's etcd/ prefix to the new bucket before any member is replaced.")
	AutoModeOff = destructive("auto-mode-off", "Auto Mode ends, and EKS terminates its nodes and deletes its load balancers.",
		"Move the workloads, and turn it off with aws eks update-cluster-config before you deploy: EKS takes only an explicit request.")
	EKSClusterLost = destructive("eks-cluster-lost", "The EKS cluster is removed or replaced, with all of its Kubernetes objects.", needsNewCluster)
)

// What cannot be deployed in one step.
var (
	ExportInUse = destructive("export-in-use", "An export changes or goes while a stack imports it, which CloudFormation refuses.",
		"Take two deployments: stop using it in the first (and delete removed stacks), and change it in the second.")
	TypeChanged = destructive("type-changed", "A logical ID gets another resource type, which CloudFormation refuses.", "Give the resource a new logical ID.")
	StillTaken  = destructive("still-taken", "A new resource needs a name or address that an old one still holds: CloudFormation creates before it deletes.",
		"Choose another, or remove the old resource in a deployment of its own.")
	SubnetSwapped = destructive("load-balancer-subnet-swapped", "A load balancer changes its subnet within a zone, which takes two steps.",
		"Drop the zone in one deployment, while another zone serves, and add the new subnet in the next.")
	EKSZonesChanged = destructive("eks-zones-changed", "The zones of the EKS control plane change, which EKS refuses.",
		"Keep its subnets in the first zones with eks.subnets. Pools can use other zones.")
	EKSVPCChanged     = destructive("eks-vpc-changed", "The EKS cluster gets another VPC, which EKS refuses.", needsNewCluster)
	EKSSettingDropped = destructive("eks-setting-dropped", "The template leaves out a setting of the EKS cluster that it had, which CloudFormation refuses.",
		"State the value that you want.")
	AutoModeRoleChanged = destructive("auto-mode-role-changed", "Auto Mode's nodes get another role, which EKS refuses.",
		"Keep the role. Nodes can have another through a NodeClass of your own.")
	NodeGroupMixed = destructive("node-group-mixed-update", "A managed node group gets a new version or launch template together with other changes, which EKS refuses.",
		"Deploy the two one after the other.")
)

// What deploys, and wants a look.
var (
	StackRemoved = warning("stack-removed", "A stack is no longer in the bundle, and keeps running.",
		"deploy.sh deletes such stacks only with --prune.")
	SubnetRemoved = warning("subnet-removed", "A subnet is deleted.",
		"That fails while Kubernetes has a load balancer or an interface in it. Volumes need a node in their zone.")
	AddressReleased = warning("address-released", "A public address is released for good.", "Update the allow-lists that name it.")
	DataLeftBehind  = warning("data-left-behind", "A resource that holds data stays in the account, but the cluster no longer uses it.", "Copy what you need from it.")
	DataAtRisk      = warning("data-at-risk", "A resource that holds data gets a change for which AWS sometimes replaces it.", "Read the property's documentation, or make a change set, before you deploy.")
	MayBeReplaced   = warning("may-be-replaced", "A resource gets a change for which AWS sometimes replaces it.", "Read the property's documentation, or make a change set, before you deploy.")
	Outage          = warning("outage", "A group has no machine in service for part of its update.", "")
	ScaledIn        = warning("scaled-in", "A group's greatest size falls, and Auto Scaling terminates the machines above it.", "Drain them first.")
	SizeReset       = warning("size-reset", "A managed node group that is resized or replaced goes to the size in its template, whatever an autoscaler has made it.", "Deploy when the pool is small, or take DesiredSize out of the overrides.")
	NodeGroupTags   = warning("node-group-tags", "A managed node group gets new stack tags and a new launch template at once, which EKS may refuse.",
		"Let machines.tags carry the tag for one deployment: before it enters tags or changes there, or as it leaves.")
	GroupRemoved     = warning("group-removed", "A group is deleted with its machines.", "Drain them first.")
	AddonDeleted     = warning("addon-uninstalled", "An EKS add-on is uninstalled from the cluster.", "To keep it running, deploy it with preserveOnDelete first.")
	NotRolled        = warning("not-rolled", "A group has no rolling update, so only its future machines get the change.", "")
	VolumeModified   = warning("volume-modified", "A volume is modified in place.", "EBS limits how soon it can be modified again, and does not shrink it in a rollback.")
	OlderVersion     = warning("older-version", "Machines go back to an older Kubernetes release.", "")
	KubeletsBehind   = warning("kubelets-behind", "Until a pool has rolled, its kubelets are more than three minors behind the control plane.", "Upgrade the pool first.")
	NodeRangeSize    = warning("node-range-changed", "Only new nodes get a pod range of the new size.", "")
	EndpointMoved    = warning("endpoint-changed", "An API endpoint changes its address or goes.", "Hand out new kubeconfigs.")
	OwnRoleChanged   = warning("role-needs-changed", "An IAM role that you supply needs other permissions.", "Grant what plan.json lists under existingRoles before you deploy.")
	NewCredentials   = warning("credentials-needed", "The bundle needs credentials that the old one did not.", "Run kac credentials init before you deploy.")
	AddonRemoved     = warning("addon-removed", "These leave the bundle, and stay in the cluster.", "Name the add-on in purgeAddons to delete its data, or use kubectl or helm.")
	EtcdUpgraded     = warning("etcd-upgrade", "etcd goes up a minor. Once its last member has, the stack cannot roll back.", "Check that there is a recent snapshot.")
	EtcdMembersLeave = warning("etcd-members-leave", "etcd members go. The others remove them once the stack has deleted them, and their volumes stay in the account.", "Deploy with --override-policy for the etcd stack.")
	CoreDNSReplaced  = warning("coredns-replaced", "CoreDNS gets a new Deployment, without the edits that were made to the running one by hand.", "Put them in kubernetes.coreDNS.")
	DrainTooLate     = warning("drain-too-late", "Draining is turned on only after the machines of this update have been replaced.", "Turn it on in a deployment of its own first.")
	DrainOff         = warning("drain-off", "A group's machines are no longer drained before they end.", "")
	HostChanged      = warning("host-changed", "The config of an existing host changes, and no stack applies it.", "Provision the host again.")
)
