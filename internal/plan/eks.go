package plan

import (
	"net/netip"
	"slices"

	"github.com/kac-project/kac/internal/diag"
	"github.com/kac-project/kac/internal/spec"
)

// The control-plane stack's outputs that other stacks use.
const (
	EKSEndpointOutput      = "Endpoint"
	EKSCertificateOutput   = "CertificateAuthorityData"
	EKSSecurityGroupOutput = "SecurityGroup"
	EKSIssuerOutput        = "OIDCIssuer"

	// Only an IPv6 cluster has these two.
	EKSServiceRangeOutput = "ServiceIPv6Range"
	EKSDNSOutput          = "DNSServiceIP"
)

// EKSOutput is the value of one of those outputs.
func EKSOutput(name string) Value { return Ref(KindOutput, ControlPlaneStack+":"+name) }

// EKS is a control plane that AWS runs.
type EKS struct {
	// Existing is nil if the cluster is kac's. Otherwise none of its settings below is known.
	Existing *ExistingEKS

	Role             EKSRole
	Subnets          []string
	PodSubnets       []string      // those that the VPC CNI uses
	Firewall         SecurityGroup // of the control plane's interfaces; EKS makes the one that nodes share
	SecurityGroups   []Value
	PublicAccess     bool
	PublicCIDRs      []netip.Prefix
	PrivateAccess    bool
	Logs             []string
	LogRetentionDays int
	SecretsKeyARN    string
	Support          string // empty for EKS's default

	DeletionProtection bool
	ZonalShift         bool
	CreatorIsAdmin     bool
	PreinstalledAddons bool
	OIDCProvider       bool

	AccessEntries []AccessEntry
	// PodIdentities leaves out the service accounts whose add-on makes the association.
	PodIdentities   []ServiceAccountRole
	Addons          []EKSAddon
	FargateProfiles []FargateProfile
	FargateRole     *Policy // for the profiles that name no role
	AutoMode        *AutoMode

	// The pipeline sets ProxyVariables in the Proxied workloads.
	ProxyVariables map[string]string
	Proxied        []Workload
}

// Workload is one of EKS's own, in kube-system.
type Workload struct {
	Object     string // as kubectl names it
	NeedsNodes bool   // as its add-on does
	Network    bool   // no node is Ready before it has reached EC2
}

// Stack returns the base name of the stack that brings it.
func (w Workload) Stack() string {
	if w.NeedsNodes {
		return AddonsStack
	}
	return ControlPlaneStack
}

// EKSRole is an existing role, or else a new one with the policy.
type EKSRole struct {
	Policy
	Existing Value
}

// AccessEntry admits an IAM principal to the cluster.
type AccessEntry struct {
	At        diag.Path
	Principal spec.ID
	Node      bool // the role of self-managed nodes, which takes none of the rest
	Username  string
	Groups    []string
	Policies  []AccessPolicy
}

type AccessPolicy struct {
	ARN        string
	Namespaces []string // none for the whole cluster
}

type EKSAddon struct {
	Name             string
	At               diag.Path
	Version          string
	Configuration    spec.Document
	ResolveConflicts string
	PreserveOnDelete bool
	// NeedsNodes says that the add-on is healthy only once its pods run, so it follows the pools.
	NeedsNodes bool
	After      string // an add-on that must be there first
	// Identity is nil if the add-on has no role. With IdentityRole nil, its Policy is that of a new one.
	Identity     *ServiceAccountRole
	IdentityRole Value
}

// ConfigurationAt is the field that holds the user's part of Configuration.
func (a EKSAddon) ConfigurationAt() diag.Path { return a.At.Field("configuration") }

// EssentialAddons are the EKS add-ons of the cluster's network and DNS.
var EssentialAddons = []string{"coredns", "kube-proxy", "vpc-cni"}

// IsEssentialAddon reports whether the EKS add-on of this name is the cluster's network or DNS.
func IsEssentialAddon(name string) bool { return slices.Contains(EssentialAddons, name) }

type FargateProfile struct {
	Name         string
	At           diag.Path
	Selectors    []spec.FargateSelector
	Subnets      []string
	ExistingRole Value
}

type AutoMode struct {
	NodePools []string
	NodeRole  EKSRole // unused without node pools
}

// EKSPool is what a pool needs under EKS.
type EKSPool struct {
	Managed bool
	Node    EKSNode

	// The rest is for a managed node group.
	Name           string               // empty if kac or CloudFormation makes one up
	LaunchTemplate *spec.LaunchTemplate // the user's own, with which Node is empty
	AMIType        string               // empty with the user's own image
	ReleaseVersion string
	NodeRepair     *bool
	Labels         map[string]string // those that EKS's API takes; the others are in Node
}

// EKSNode is what a pool's user data says: NodeConfig and Config for nodeadm and cloud-init, or else
// Bottlerocket's Settings. In the two documents, text that only a deployment knows is a Value.
type EKSNode struct {
	NodeConfig spec.Document
	Config     *Config
	Settings   spec.Document
	Merged     bool      // EKS merges its own into Settings
	SettingsAt diag.Path // the field that holds the user's part of them
	LargestAt  diag.Path // the field to point at if the user data is too large
	// Shares tells what the user's settings add to the user data, for that same fault.
	Shares func() []diag.Share `json:"-"`
}

// PodSubnetsVariable is the VPC CNI's switch for pod subnets.
const PodSubnetsVariable = "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"

// AccessEntryID is the logical ID of the entry in a pool's stack.
const AccessEntryID = "AccessEntry"

// HoldsAccessEntry reports whether an EKS pool's stack has the entry of its role. EKS makes one for a managed group that has
// none, but never deletes it, and it would lock a later role of the same name out (aws/containers-roadmap#2631).
func (p *Pool) HoldsAccessEntry() bool {
	return !p.IAM.Existing() && (!p.EKS.Managed || p.IAM.RoleName.Text != "")
}
