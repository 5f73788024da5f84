package spec

import (
	"net/netip"
	"strings"
)

// ID names an existing AWS resource, directly or as "export:NAME".
type ID string

// Export returns the name of the stack export that holds the ID, if it is given that way.
func (id ID) Export() (string, bool) { return strings.CutPrefix(string(id), "export:") }

// MainRouteTable stands for the route table that a VPC gives to subnets that name none.
const MainRouteTable ID = "main"

type Network struct {
	VPCID             ID                `json:"vpcID"`
	CIDR              netip.Prefix      `json:"cidr"`
	SecondaryCIDRs    []netip.Prefix    `json:"secondaryCIDRs"`
	PodSubnetsCIDR    netip.Prefix      `json:"podSubnetsCIDR"`
	TakenCIDRs        []netip.Prefix    `json:"takenCIDRs"`
	InternetGatewayID ID                `json:"internetGatewayID"`
	Zones             []string          `json:"zones"`
	Subnets           map[string]Subnet `json:"subnets"`
	NAT               NATMode           `json:"nat"`
	S3Endpoint        bool              `json:"s3Endpoint"`
	PrivateLink       *PrivateLink      `json:"privateLink"`
	PodCIDR           netip.Prefix      `json:"podCIDR"`
	NodePrefixLength  int               `json:"nodePrefixLength"`
	ServiceCIDR       netip.Prefix      `json:"serviceCIDR"`
	DNSServiceIP      netip.Addr        `json:"dnsServiceIP"`
	CNI               string            `json:"cni"`

	IPFamily            IPFamily     `json:"ipFamily"`
	EgressOnlyGatewayID ID           `json:"egressOnlyGatewayID"`
	PodIPv6CIDR         netip.Prefix `json:"podIPv6CIDR"`
	ServiceIPv6CIDR     netip.Prefix `json:"serviceIPv6CIDR"`
}

// IPFamily says which addresses pods and Services have.
type IPFamily string

const (
	IPv4      IPFamily = "ipv4"
	DualStack IPFamily = "dual"
	IPv6      IPFamily = "ipv6"
)

// HasIPv6 reports whether the VPC and the nodes have IPv6 addresses, beside their IPv4 ones.
func (f IPFamily) HasIPv6() bool { return f == DualStack || f == IPv6 }

type PrivateLink struct {
	Services []string `json:"services"`
	Existing []string `json:"existing"`
	Subnets  []string `json:"subnets"`
}

type NATMode string

const (
	NATPerZone NATMode = "perZone"
	NATSingle  NATMode = "single"
	NATNone    NATMode = "none"
)

type SubnetKind string

const (
	PrivateSubnet SubnetKind = "private"
	PublicSubnet  SubnetKind = "public"
	EtcdSubnet    SubnetKind = "etcd"
	PodSubnet     SubnetKind = "pod"
)

type Subnet struct {
	ID           ID           `json:"id"`
	Zone         string       `json:"zone"`
	CIDR         netip.Prefix `json:"cidr"`
	Kind         SubnetKind   `json:"kind"`
	RouteTableID ID           `json:"routeTableID"`
	IPv6Index    *int         `json:"ipv6Index"`
	IPv6CIDR     netip.Prefix `json:"ipv6CIDR"`
}

type APIEndpoint struct {
	Public       *bool             `json:"public"`
	AllowedCIDRs []netip.Prefix    `json:"allowedCIDRs"`
	Subnets      []string          `json:"subnets"`
	DNSName      string            `json:"dnsName"`
	HostedZoneID string            `json:"hostedZoneID"`
	ExtraNames   []string          `json:"extraNames"`
	Existing     *ExistingEndpoint `json:"existing"`
}

type ExistingEndpoint struct {
	Address        string `json:"address"`
	Port           int    `json:"port"`
	TargetGroupARN ID     `json:"targetGroupARN"`
}
