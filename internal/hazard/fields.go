package hazard

// What EKS refuses of a pool.
var (
	AccessEntryClash = destructive("access-entry-clash", "A node role passes between EKS, which keeps an access entry for it, and the bundle. Either a second entry is refused, or the only one is deleted under the nodes.",
		"Give the pool another iam.path or iam.roleARN in the same edit, so that its new nodes have a new role. Or add a pool under a new name, and then remove the old one.")
	NodeGroupBehind = destructive("node-group-behind", "A managed node group is made at an older version than the cluster's, which EKS refuses.",
		"Bring the pool up to the cluster's version first.")
)

// What deploys, and does more to a running cluster than its template shows.
var (
	AccountUnpinned = widening("account-unpinned", "The bundle no longer names its account, and deploys to whichever one is signed in.")

	RouteChanged = warning("route-changed", "Traffic from a subnet takes another way out, or has none. Open connections break.",
		"Check that machines still reach AWS and their downloads, and update allow-lists that name the old addresses.")
	RecordMayExist = warning("record-may-exist", "The stack makes a DNS record for a name that is in use already, and fails if that zone has the record.",
		"Delete the record that was made by hand just before you deploy.")
	TargetsRemoved = warning("targets-removed", "Machines leave a target group, and its load balancer no longer reaches them.", "Move its clients first.")
	LoginChanged   = warning("login-changed", "People who sign in through OpenID Connect lose their login, or get other names and groups than their role bindings have.",
		"Keep another way in at hand, and make the new bindings first.")
	PodRoleChanged = warning("pod-role-changed", "A service account loses its IAM role, or gets one another way, and running pods do not follow.",
		"Move the pods to the new role, and restart them.")
	RoleSwapped = warning("role-swapped", "Running machines get another IAM role, and keep the old one's credentials for a while after it has lost its rights.",
		"Deploy it together with a change that replaces the machines.")
	VolumeKeyChanged = warning("volume-key-changed", "Persistent volumes keep their old KMS key, which the role that attaches them may no longer use.",
		"If that is a customer key, admit the role in the key's own policy first.")
	PodsEvicted         = warning("pods-evicted", "Running pods are ended, with no rolling update to pace it.", "Move them first.")
	ArchitectureChanged = warning("architecture-changed", "Nodes get another processor architecture.", "Check that every image that runs on them is built for it.")
	NodeGroupRollback   = warning("node-group-rollback", "A managed node group goes back to an older release, which EKS refuses except in a rollback of the cluster.",
		"Add a pool under a new name at that release.")
	SnapshotsDeleted  = warning("snapshots-deleted", "etcd keeps fewer snapshots, and deletes the oldest.", "Copy those that you need.")
	AddonPhaseChanged = warning("addon-phase-changed", "kac stops or starts looking after kube-proxy or CoreDNS.",
		"One that is skipped keeps running and is not upgraded: delete it once yours works. One that is no longer skipped is installed beside yours.")
	HostAdded   = warning("host-added", "A host is new to the bundle, and no stack brings it its config.", "Provision it.")
	HostRemoved = warning("host-removed", "A host leaves the bundle, and stays in the cluster with its credentials.", "Drain it, delete its Node, and wipe it.")
)
