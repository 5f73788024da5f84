package plan

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/diag"
)

// The security groups that every self-managed cluster has. A load balancer's is named "lb-<its name>".
const (
	EtcdGroup        = "etcd"
	ControllersGroup = "controllers"
	WorkersGroup     = "workers"
)

// SecurityGroup admits what its rules name, and lets everything out.
type SecurityGroup struct {
	Name        string
	Description string // changing it replaces the group
	Tags        map[string]string
	Rules       []Rule
}

// Rule admits traffic from a range or from a group.
type Rule struct {
	Protocol         string // "tcp", "udp", "icmp", "icmpv6", "all" or a protocol number
	FromPort, ToPort int
	CIDR             netip.Prefix
	Group            Value
	Reason           string
}

// AdmitsSame reports whether two rules differ at most in their reasons.
func (r Rule) AdmitsSame(other Rule) bool {
	return r.CIDR == other.CIDR && r.FromPort == other.FromPort && r.ToPort == other.ToPort &&
		r.Protocol == other.Protocol && slices.Equal(r.Group, other.Group)
}

// Statement is one IAM permission.
type Statement struct {
	Reason     string // becomes its Sid
	Deny       bool
	Actions    []string
	Resources  []Value
	Conditions []Condition
	At         diag.Path // nil for one of kac's own
}

type Condition struct {
	Operator, Key string
	Values        []Value
}

// Policy is what a role may do.
type Policy struct {
	Statements        []Statement
	ManagedPolicyARNs []string
	RoleName          RoleName
	// The plan's RoleDefaults stand in for these two where they are empty.
	Path                string
	PermissionsBoundary string
}

// RoleName is one that the user chose. It is empty if CloudFormation makes one up.
type RoleName struct {
	Text string
	At   diag.Path
}

// RoleDefaults is what every IAM role of a bundle gets that has no setting of its own.
type RoleDefaults struct {
	Path, PermissionsBoundary string
}

// Complete returns a role's policy with the defaults. IAM's own default path comes back empty, as a template leaves it out.
func (d RoleDefaults) Complete(policy Policy) Policy {
	policy.PermissionsBoundary = cmp.Or(policy.PermissionsBoundary, d.PermissionsBoundary)
	if policy.Path = cmp.Or(policy.Path, d.Path); policy.Path == "/" {
		policy.Path = ""
	}
	return policy
}

// MachineRole is a group's identity. With an existing role or profile, Policy is only reported.
type MachineRole struct {
	Policy
	ExistingProfile Value
	ExistingRole    Value
}

// Existing reports whether the user supplies the role.
func (r MachineRole) Existing() bool { return r.ExistingProfile != nil || r.ExistingRole != nil }

// ServiceAccountRole is an IAM role that one service account's pods can take.
type ServiceAccountRole struct {
	Policy
	Name           string
	At             diag.Path
	Namespace      string
	ServiceAccount string
	PodIdentity    bool  // else it trusts the cluster's token issuer
	Existing       Value // a role of the user's, which leaves Policy empty
	// These two are for Pod Identity.
	TargetRole    Value
	NoSessionTags bool
}

// Issuer is where AWS finds the keys that sign service account tokens.
type Issuer struct {
	Host         Value // the URL without "https://"
	CreateBucket bool  // kac publishes the documents; else the user does
}
