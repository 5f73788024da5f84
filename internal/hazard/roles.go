package hazard

// What follows from a role's name.
var (
	RoleReplaced = warning("role-replaced", "An IAM role is replaced by one with another ARN.",
		"Update the key, bucket and trust policies outside the bundle that name it. The deployer needs its rights on both ARNs.")
	UsedRoleDeleted = destructive("used-role-deleted", "A stack deletes a role that the new bundle takes for an existing one.",
		`First deploy the old bundle with an override that gives the role DeletionPolicy "Retain".`)
)
