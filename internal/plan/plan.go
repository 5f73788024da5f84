// Package plan holds every decision about a cluster, in a form that knows no output format.
// The compiler writes a Plan; everything after it only reads. Slices are in a stable order.
package plan

import (
	"net/netip"

	"github.com/kac-project/kac/internal/aws"
	"github.com/kac-project/kac/internal/spec"
)

// Plan is one compiled cluster.
type Plan struct {
	Name      string
	FleetKey  string
	Region    string
	Account   string // empty if the bundle deploys to any
	Partition aws.Partition
	Version   spec.Version
	Tags      map[string]string
	KMSKeyARN string
	IAM       RoleDefaults

	TrustedCAs []TrustedCA
	Logins     Logins

	Bucket       Value
	CreateBucket bool

	Network        Network
	SecurityGroups []SecurityGroup // those that roles share

	// A self-managed control plane. Controllers is nil if existing hosts run it.
	Etcd          Etcd
	Controllers   *Group
	LoadBalancers []LoadBalancer
	NodeEndpoint  Endpoint   // how nodes reach the API server
	Endpoints     []Endpoint // how people do; the kubeconfig's current context is the first
	Joining       spec.Joining
	ServerNames   []string // for the API server's certificate, besides the load balancers' own

	EKS *EKS

	Pools     []*Pool
	Karpenter *Karpenter // nil without the add-on
	Hosts     []*Host
	// Clients leaves out the hosts, whose routes are not kac's.
	Clients []Client

	Issuer *Issuer // nil unless a self-managed cluster has service account roles, or asks for an issuer
	// IdleIssuer is the host of the issuer's bucket while no role needs it. The API server accepts its tokens, and signs none.
	IdleIssuer          Value
	ServiceAccountRoles []ServiceAccountRole

	Addons      []Addon // in the order in which they are applied
	AddonSet    AddonSet
	Extensions  Extensions
	Overrides   spec.Overrides
	Credentials Credentials
	OIDC        *spec.OIDC

	// Resolved returns the same decisions in the fields of the input. It builds them anew at each call.
	Resolved func() *spec.Resolved
}

// The base names of the stacks. A pool's is its role.
const (
	AssetsStack       = "assets"
	NetworkStack      = "network"
	EtcdStack         = "etcd"
	ControlPlaneStack = "control-plane"
	AddonsStack       = "addons" // on EKS
)

// RoleID is the logical ID of the machines' IAM role in a pool's stack. Other stacks put a prefix before it.
const RoleID = "Role"

// Network is the VPC and the cluster's ranges.
type Network struct {
	VPC             Value
	CreateVPC       bool
	CIDRs           []netip.Prefix // the first is the primary range
	InternetGateway Value          // of an existing VPC
	Subnets         []Subnet       // in name order
	NATGateways     []NATGateway
	S3Endpoint      bool
	PrivateLink     *PrivateLink // nil without interface endpoints

	CNI                 string // empty under EKS
	PodCIDR             netip.Prefix
	NodePrefixLength    int
	ServiceCIDR         netip.Prefix
	KubernetesServiceIP netip.Addr
	DNSServiceIP        netip.Addr

	// With spec.IPv6 the three above are not valid: EKS chooses the range.
	IPFamily          spec.IPFamily
	EgressOnlyGateway Value        // of an existing VPC
	PodIPv6CIDR       netip.Prefix // Both are valid only with spec.DualStack.
	ServiceIPv6CIDR   netip.Prefix
}

// Subnet returns the subnet of that name, or nil.
func (n *Network) Subnet(name string) *Subnet {
	for i := range n.Subnets {
		if n.Subnets[i].Name == name {
			return &n.Subnets[i]
		}
	}
	return nil
}

type Subnet struct {
	Name       string
	Zone       string
	CIDR       netip.Prefix
	Kind       spec.SubnetKind
	ID         Value
	Create     bool
	RouteTable Value  // an existing one; without it a created subnet gets its own
	NAT        string // the zone of the gateway that its default route goes to
	Tags       map[string]string
	IPv6       *SubnetIPv6 // nil unless kac gives it a range
}

// HasWayOut reports whether kac itself routes the subnet to the internet.
func (s *Subnet) HasWayOut() bool {
	return s.Create && s.RouteTable == nil && (s.Kind == spec.PublicSubnet || s.NAT != "")
}

// NATGateway is named by its zone.
type NATGateway struct {
	Zone   string
	Subnet string
	IP     netip.Addr // set where AWS's own choice could take an etcd member's address
}

// LoadBalancer is a network load balancer in front of the API servers.
type LoadBalancer struct {
	Name          string // NodesLoadBalancer, or "api-<endpoint>"
	Public        bool
	DualStack     bool // clients reach it over IPv6 too; it reaches its targets over IPv4
	Subnets       []string
	Port          int
	SecurityGroup string
	DNSName       string // with HostedZoneID, an alias record
	HostedZoneID  string
	HealthCheck   HealthCheck
	DrainSeconds  int // how long a leaving controller keeps its connections
}

// HealthCheck is how a load balancer tells which API servers to use.
type HealthCheck struct {
	Protocol, Path               string
	IntervalSeconds              int
	HealthyAfter, UnhealthyAfter int // checks in a row
}

// NodesLoadBalancer names the internal load balancer that nodes use.
const NodesLoadBalancer = "nodes"

// APIServerPort is where every controller listens.
const APIServerPort = 6443

// Endpoint is an address of the API server.
type Endpoint struct {
	Name         string
	Host         Value // literal if the user chose a name
	Port         int
	Public       bool
	LoadBalancer string // empty for an existing address
}

// The ports of every etcd member.
const (
	EtcdClientPort = 2379
	EtcdPeerPort   = 2380
)

// Etcd has no members under EKS.
type Etcd struct {
	Members        []EtcdMember
	Endpoints      []string
	InitialCluster string
	Version        spec.Version // empty on existing hosts
	// Irreplaceable lists the types of resource that an update of the stack may not replace or delete.
	Irreplaceable []string
}

type EtcdMember struct {
	Name       string
	Subnet     string // empty on an existing host
	Zone       string
	IP         netip.Addr
	Hostname   string
	DataVolume spec.Volume
	Group      *Group // nil on an existing host
}

// Credentials says what `kac credentials` makes and where the bundle finds it.
type Credentials struct {
	Path                    string // from the bundle, with slashes
	CAValidityDays          int
	CertificateValidityDays int
	// EtcdLastsAsItsCA keeps a cluster alive that nobody renews: no machine holds the key of that CA.
	EtcdLastsAsItsCA bool
}

// Groups returns every group of machines: etcd's, the controllers', the pools', then Karpenter's.
func (p *Plan) Groups() []*Group {
	var groups []*Group
	for _, member := range p.Etcd.Members {
		if member.Group != nil {
			groups = append(groups, member.Group)
		}
	}
	if p.Controllers != nil {
		groups = append(groups, p.Controllers)
	}
	for _, pool := range p.Pools {
		groups = append(groups, &pool.Group)
	}
	if p.Karpenter != nil {
		groups = append(groups, &p.Karpenter.Group)
	}
	return groups
}
