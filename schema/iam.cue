package kac

#MachineIAM: {
	// An existing instance profile. kac then creates no role, and plan.json lists what that role must allow.
	// A pool that joins by IAM role names the profile's role too, in `roleARN`.
	instanceProfileARN?: #InstanceProfileARN

	// An existing role, instead of a new one. plan.json lists what it must allow. One from "export:NAME"
	// has no path, or the cluster's `iam.path`.
	roleARN?: #RoleARN

	#Permissions
}

#Permissions: {
	// Managed policies to attach.
	managedPolicyARNs?: [...#PolicyARN]

	// The role's name, which no other role of the account may have. etcd's members get it with "-0", "-1" and so on.
	// The default is one that CloudFormation makes up. A change replaces the role.
	roleName?: #RoleName

	// The role's path, instead of the cluster's `iam.path`. A change replaces the role.
	path?: #IAMPath

	// A policy that bounds what the role can be allowed, instead of the cluster's.
	permissionsBoundaryARN?: #PolicyARN

	// Policy statements, by a name that says why they are needed.
	statements?: [string]: #Statement
}

#Statement: {
	// Whether the statement allows or denies.
	effect: *"Allow" | "Deny"

	// The actions.
	actions!: [...#Action]

	// The ARNs, each as text or as a CloudFormation function.
	resources!: [...#Expression]

	// Conditions: operator, then key, then the values.
	conditions?: [string]: [string]: [...#Expression]
}

#IAMPath: =~"^/([\\w+=,.@-]+/)*$" @expect("a path that starts and ends with a slash, such as \"/platform/\", of letters, digits and _+=,.@-")

#RoleName: =~"^[\\w+=,.@-]{1,64}$" @expect("a role's name: at most 64 letters, digits and _+=,.@-")

#Expression: string | {...}

#Action: =~"^(\\*|[a-zA-Z0-9-]+:[a-zA-Z0-9*?]+)$" @expect("an action such as \"s3:GetObject\"")

#ServiceAccount: {
	// The service account's namespace.
	namespace!: #Namespace

	// The service account's name. The default is the entry's own name.
	name?: #KubernetesName

	// How pods get the role: through the cluster's token issuer, or, on EKS only, through Pod
	// Identity. The default is "podIdentity" on EKS outside Fargate, else "irsa".
	via?: "irsa" | "podIdentity"

	// An existing role, instead of a new one. It must trust the cluster's token issuer, or Pod Identity.
	roleARN?: #RoleARN

	// With Pod Identity, a role in any account that pods get in the end. The service account's own role
	// takes it for them, so it must trust that one.
	targetRoleARN?: #RoleARN

	// With Pod Identity, whether sessions are tagged with the cluster, the namespace and the pod. The default is true.
	sessionTags?: bool

	#Permissions
}

#KubernetesName: =~"^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$" @expect("a Kubernetes name: lower-case letters, digits, dots and hyphens")

#Namespace: =~"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$" @expect("a namespace: at most 63 lower-case letters, digits and inner hyphens")
